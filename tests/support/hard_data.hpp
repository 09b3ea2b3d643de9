// Data that breaks careless nearest searches, and the plain search that is their reference.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/core/types.hpp>

namespace test {

enum class Hardship { none, offset, duplicated, tied, heavy_tailed, badly_scaled, far_clusters, tiny, huge };

inline constexpr std::array hardships{Hardship::none,         Hardship::offset,       Hardship::duplicated,
                                      Hardship::tied,         Hardship::heavy_tailed, Hardship::badly_scaled,
                                      Hardship::far_clusters, Hardship::tiny,         Hardship::huge};

template <class Scalar>
protovq::Matrix<Scalar> hard_rows(Hardship hardship, protovq::Index rows, protovq::Index cols, std::uint64_t seed) {
  protovq::Random random(seed);
  protovq::Matrix<Scalar> x(rows, cols);
  for (protovq::Index i = 0; i < rows; ++i) {
    const double tail = std::pow(1 - random.uniform(), -2);
    const protovq::Index kind = random.below(30);
    for (protovq::Index j = 0; j < cols; ++j) {
      const double value = random.uniform() - 0.5;
      const std::array choices{value,
                               value + 20'000,
                               std::sin(double(kind * cols + j)),
                               std::round(2 * value),
                               value * std::min(tail, 1e12),
                               value * std::pow(10, double(j % 7) * 2 - 6),
                               value + 3000 * double(kind % 3),
                               value * (i == 0 ? 1e-10 : 1e-21),
                               value * 1e15};
      x(i, j) = Scalar(choices.at(std::size_t(hardship)));
    }
  }
  return x;
}

/// The squared distance to each prototype with its index, of which the first `count` are the nearest in order.
template <class Scalar>
std::vector<std::pair<double, protovq::Index>> ranked_directly(const protovq::Matrix<Scalar>& prototypes,
                                                               const Scalar* sample, protovq::Index count) {
  std::vector<std::pair<double, protovq::Index>> ranked;
  for (protovq::Index k = 0; k < prototypes.rows(); ++k) {
    double sum = 0;
    for (protovq::Index j = 0; j < prototypes.cols(); ++j) {
      const double difference = double(sample[j]) - double(prototypes(k, j));
      sum += difference * difference;
    }
    ranked.emplace_back(sum, k);
  }
  std::partial_sort(ranked.begin(), ranked.begin() + count, ranked.end());
  return ranked;
}

/// Whether `answer` has this rank. Sums in another order may only swap distances that differ in their last bits; equal
/// ones must come in the order of their indices if the arithmetic is exact.
inline bool has_rank(const std::vector<std::pair<double, protovq::Index>>& ranked, protovq::Index rank,
                     protovq::Index answer, Hardship hardship) {
  const auto [distance, expected] = ranked[std::size_t(rank)];
  if (answer == expected || hardship == Hardship::tied || hardship == Hardship::duplicated) return answer == expected;
  const auto found = std::ranges::find(ranked, answer, [](const auto& entry) { return entry.second; });
  return found != ranked.end() && std::abs(found->first - distance) <= 1e-14 * distance;
}

}  // namespace test
