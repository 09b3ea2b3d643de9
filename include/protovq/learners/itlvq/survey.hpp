#pragma once

// What ITLVQ measures on the training data before it starts.

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include <protovq/core/dataset.hpp>
#include <protovq/core/feature_statistics.hpp>
#include <protovq/core/random.hpp>
#include <protovq/core/scaling.hpp>

namespace protovq::detail {

/// The sizes of the classes, over all ranks.
struct ClassSizes {
  std::vector<double> weights;
  std::vector<double> rows;    ///< those with positive weight; a soft label counts in parts
  std::vector<Index> present;  ///< the classes that have any
  double total_rows = 0;
  double entropy = 0;
};

template <Real Scalar>
ClassSizes class_sizes(const Dataset<Scalar>& data) {
  const std::vector<double> zeros(to_size(data.labels().class_count()));
  ClassSizes sizes{zeros, zeros, {}};
  for (Index row = 0; row < data.own_rows(); ++row) {
    data.labels().for_each_class(row, [&](Index j, double share) {
      sizes.weights[to_size(j)] += share * data.weights()[row];
      sizes.rows[to_size(j)] += data.weights()[row] > 0 ? share : 0;
    });
  }
  data.sum(sizes.weights);
  data.sum(sizes.rows);
  for (std::size_t j = 0; j < zeros.size(); ++j) {
    if (sizes.weights[j] > 0) sizes.present.push_back(static_cast<Index>(j));
    sizes.total_rows += sizes.rows[j];
    const double share = sizes.weights[j] / data.total_weight();
    if (share > 0) sizes.entropy -= share * std::log(share);
  }
  return sizes;
}

/// Moves the data's mean to the origin if it is far off. That changes no distance but keeps sums from cancelling.
template <Real Scalar>
FeatureScaling<Scalar> centring(const std::vector<FeatureStatistics>& features) {
  Vector<Scalar> centre(std::ssize(features));
  double excess = 0;
  for (Index j = 0; const auto& [mean, deviation, range] : features) {
    centre[j++] = static_cast<Scalar>(mean);
    excess += mean * mean - 4 * deviation * deviation;
  }
  if (excess <= 0) centre.setZero();
  return {centre, Vector<Scalar>::Ones(centre.size())};
}

/// Scales each feature to unit deviation, except one that rarely leaves its usual value: a pixel at the edge or a rare
/// flag would become huge when it does. No feature's range may span many more deviations than the typical one's.
template <Real Scalar>
FeatureScaling<Scalar> standardisation(const std::vector<FeatureStatistics>& features) {
  double weighted = 0;
  double total = 0;
  for (const auto& [mean, deviation, range] : features) {
    if (deviation == 0) continue;
    weighted += (deviation / range) * (deviation / range);
    total += deviation / range;
  }
  // In a table, flags must not set a standard by which every normal feature would be shrunk.
  const double typical = std::min(total > 0 ? weighted / total : 0, features.size() > 128 ? 1 : 0.2);
  Vector<Scalar> centre(std::ssize(features));
  Vector<Scalar> factor(std::ssize(features));
  for (Index j = 0; const auto& [mean, deviation, range] : features) {
    const double unit = deviation == 0 ? 0 : std::max(deviation, typical * range);
    centre[j] = static_cast<Scalar>(mean);
    factor[j++] = unit > 1e3 * std::numeric_limits<Scalar>::min() ? static_cast<Scalar>(1 / unit) : 0;
  }
  return {centre, factor};
}

/// Draws `quotas[g]` rows for each group g, by weight and without replacement as long as the group has rows left.
/// `groups_of(row, visit)` calls `visit(g, share)` for the groups of an own row. The rows come group by group.
template <Real Scalar, class Groups>
std::vector<Index> draw_rows(const Dataset<Scalar>& data, std::span<const Index> quotas, std::uint64_t key,
                             const Groups& groups_of) {
  // Each row waits an exponential time at the rate of its weight, and the earliest are drawn.
  std::vector<std::vector<std::pair<double, Index>>> earliest(quotas.size());
  const auto offer = [&](std::size_t group, double time, Index row) {
    auto& heap = earliest[group];
    const bool full = std::ssize(heap) == quotas[group];
    if (full && (heap.empty() || time >= heap.front().first)) return;
    heap.emplace_back(time, row);
    std::push_heap(heap.begin(), heap.end());
    if (!full) return;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  };
  for (Index own = 0; own < data.own_rows(); ++own) {
    if (data.weights()[own] == 0) continue;
    const Index row = data.first_own_row() + own;
    const double time = -std::log(1 - unit_interval(mix(key, static_cast<std::uint64_t>(row)))) / data.weights()[own];
    groups_of(own, [&](Index group, double share) { offer(to_size(group), time / std::max(share, 1e-100), row); });
  }
  std::vector<double> offers;
  for (std::size_t group = 0; group < earliest.size(); ++group) {
    for (const auto& [time, row] : std::exchange(earliest[group], {}))
      offers.insert(offers.end(), {double(group), time, double(row)});
  }
  offers = data.ranks().concatenate(offers);
  for (std::size_t i = 0; i < offers.size(); i += 3) offer(std::size_t(offers[i]), offers[i + 1], Index(offers[i + 2]));

  std::vector<Index> rows;
  for (std::size_t group = 0; group < earliest.size(); ++group) {
    std::ranges::sort(earliest[group]);
    for (Index i = 0; i < quotas[group]; ++i)
      rows.push_back(earliest[group][to_size(i) % earliest[group].size()].second);
  }
  return rows;
}

/// Up to 256 random rows.
template <Real Scalar>
Matrix<Scalar> draw_sample(const Dataset<Scalar>& data, std::uint64_t key) {
  const Index count = std::min<Index>(256, data.rows());
  return data.fetch(draw_rows(data, {&count, 1}, key, [](Index, const auto& visit) { visit(0, 1.0); }));
}

/// The median distance from a probe to the nearest row that differs from it; 0 if all rows are equal. A row that
/// occurs many times is known well, so its distance is divided by that number.
template <Real Scalar>
double neighbour_distance(const Dataset<Scalar>& data, const FeatureScaling<Scalar>& scaling,
                          const PaddedMatrix<Scalar>& probes, Workers& workers) {
  constexpr Index block = 96;
  constexpr double far = std::numeric_limits<Scalar>::max();
  const auto count = to_size(probes.rows());
  PaddedMatrix<Scalar> columns;
  transpose_into(probes.panel(), columns);
  PerWorker<std::vector<double>> nearest(workers);
  PerWorker<std::vector<double>> copies(workers);
  for (int worker = 0; worker < workers.count(); ++worker) {
    nearest[worker].assign(count, far);
    copies[worker].assign(count, 0);
  }
  PerWorker<Scratch> scratches(workers);
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    workers.for_each(
        block_count(x.rows(), block), double(block * probes.rows() * (x.cols() + 20)), [&](Index task, int worker) {
          scratches[worker].release();
          const Samples<Scalar> rows = x.middle_rows(task * block, std::min(block, x.rows() - task * block));
          const Panel<Scalar> distances = scratches[worker].panel<Scalar>(rows.rows(), probes.rows());
          squared_distances(scaling.scaled(rows, scratches[worker]), columns.panel(), distances);
          for (Index i = 0; i < rows.rows(); ++i) {
            if (data.weights()[first + task * block + i] == 0) continue;
            for (std::size_t probe = 0; probe < count; ++probe) {
              const double distance = distances(i, Index(probe));
              if (distance >= nearest[worker][probe]) continue;
              if (distance > 0) {
                nearest[worker][probe] = distance;
              } else {
                ++copies[worker][probe];
              }
            }
          }
        });
  });
  std::vector<double> all;
  for (int worker = 0; worker < workers.count(); ++worker)
    all.insert(all.end(), nearest[worker].begin(), nearest[worker].end());
  all = data.ranks().concatenate(all);
  for (std::size_t i = count; i < all.size(); ++i) all[i % count] = std::min(all[i % count], all[i]);
  all.resize(count);
  for (int worker = 1; worker < workers.count(); ++worker)
    std::ranges::transform(copies[0], copies[worker], copies[0].begin(), std::plus());
  data.sum(copies[0]);
  for (std::size_t i = 0; i < count; ++i)
    all[i] = all[i] < far ? all[i] / std::max(copies[0][i] * copies[0][i], 1.0) : far;
  std::ranges::sort(all);
  return all[count / 2] < far ? std::sqrt(all[count / 2]) : 0;
}

}  // namespace protovq::detail
