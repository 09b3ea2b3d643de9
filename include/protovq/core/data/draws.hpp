#pragma once

// Random rows by weight. A row's luck is a function of the key and its number alone, so the choice is the same in
// memory, from chunks and over ranks.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/random.hpp>
#include <protovq/core/ranked.hpp>

namespace protovq::detail {

inline double luck_of(Index row, std::uint64_t key) { return unit_interval(mix(key, static_cast<std::uint64_t>(row))); }

/// Draws `quotas[j]` rows of each class j in turn, without replacement as long as the class has rows left. If no
/// `classes` are given, all rows are of class 0.
template <Real Scalar>
Matrix<Scalar> draw_rows(const Dataset<Scalar>& data, std::span<const Index> quotas, const Labels& classes,
                         std::uint64_t key) {
  // Each row waits an exponential time at the rate of its weight, and the earliest are drawn.
  std::vector<std::vector<Ranked>> earliest(quotas.size());
  for (Index own = 0; own < data.own_rows(); ++own) {
    const Index row = data.first_own_row() + own;
    const double luck = luck_of(row, key);
    const auto offer = [&](Index j, double share) {
      std::vector<Ranked>& heap = earliest[to_size(j)];
      const double rate = data.weights()[own] * std::max(share, 1e-100);
      const bool full = std::ssize(heap) == quotas[to_size(j)];
      if (rate == 0 || (full && (heap.empty() || luck > heap.front().first * rate))) return;  // spares the logarithm
      keep_smallest(heap, quotas[to_size(j)], {-std::log1p(-luck) / rate, row});
    };
    classes.given() ? classes.for_each_class(own, offer) : offer(0, 1);
  }

  std::vector<double> offers;
  for (std::size_t j = 0; j < earliest.size(); ++j) {
    for (const auto& [time, row] : earliest[j]) {
      for (const double value : {double(j), time, double(row)}) offers.push_back(value);
    }
    earliest[j].clear();
  }
  offers = data.ranks().concatenate(offers);
  for (std::size_t i = 0; i < offers.size(); i += 3) {
    const auto j = static_cast<std::size_t>(offers[i]);
    keep_smallest(earliest[j], quotas[j], {offers[i + 1], static_cast<Index>(offers[i + 2])});
  }

  std::vector<Index> rows;
  for (std::size_t j = 0; j < earliest.size(); ++j) {
    std::sort(earliest[j].begin(), earliest[j].end());
    for (std::size_t i = 0; i < to_size(quotas[j]); ++i) rows.push_back(earliest[j][i % earliest[j].size()].second);
  }
  return data.fetch(rows);
}

/// `count` rows of any class.
template <Real Scalar>
Matrix<Scalar> draw_rows(const Dataset<Scalar>& data, Index count, std::uint64_t key) {
  return draw_rows(data, {&count, 1}, Labels(), key);
}

/// `count` rows, one from each of as many equal parts of the total weight.
template <Real Scalar>
Matrix<Scalar> stratified_rows(const Dataset<Scalar>& data, Index count, std::uint64_t seed) {
  double own_weight = 0;
  for (Index i = 0; i < data.own_rows(); ++i) own_weight += data.weights()[i];
  const std::vector<double> rank_weights = data.ranks().gather(own_weight);
  const double before = std::accumulate(rank_weights.begin(), rank_weights.begin() + data.ranks().rank(), 0.0);
  const auto point = [&](Index part) {
    return (static_cast<double>(part) + luck_of(part, seed)) / static_cast<double>(count) * data.total_weight();
  };

  std::vector<double> own;
  Index part = 0;
  while (part < count && point(part) < before) ++part;
  double passed = before;
  for (Index i = 0; i < data.own_rows(); ++i) {
    passed += data.weights()[i];
    for (; part < count && point(part) < passed; ++part) own.push_back(static_cast<double>(data.first_own_row() + i));
  }
  std::vector<Index> rows;
  for (const double row : data.ranks().concatenate(own)) rows.push_back(static_cast<Index>(row));
  return data.fetch(rows);
}

}  // namespace protovq::detail
