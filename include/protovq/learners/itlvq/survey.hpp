#pragma once

// What ITLVQ measures on the training data before it starts.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <protovq/core/data/draws.hpp>
#include <protovq/core/data/feature_statistics.hpp>
#include <protovq/features/scaling.hpp>

namespace protovq::detail {

/// Data with more features than this is taken for images or signals, which want other settings than tables.
inline constexpr double widest_table = 128;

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
  const double typical = std::min(total > 0 ? weighted / total : 0, double(features.size()) > widest_table ? 1 : 0.2);
  Vector<Scalar> centre(std::ssize(features));
  Vector<Scalar> factor(std::ssize(features));
  for (Index j = 0; const auto& [mean, deviation, range] : features) {
    const double unit = deviation == 0 ? 0 : std::max(deviation, typical * range);
    centre[j] = static_cast<Scalar>(mean);
    factor[j++] = unit > 1e3 * std::numeric_limits<Scalar>::min() ? static_cast<Scalar>(1 / unit) : 0;
  }
  return {centre, factor};
}

/// Up to 256 random rows.
template <Real Scalar>
Matrix<Scalar> draw_sample(const Dataset<Scalar>& data, std::uint64_t key) {
  return draw_rows(data, std::min<Index>(256, data.rows()), key);
}

/// For each of some probes, the squared distance to the nearest row that differs from it, and how many rows do not.
template <Real Scalar>
struct ProbeGaps {
  static constexpr double far = std::numeric_limits<Scalar>::max();

  std::vector<double> nearest;
  std::vector<double> copies;

  void add_row(const Scalar* distances) {
    for (std::size_t probe = 0; probe < nearest.size(); ++probe) {
      if (distances[probe] >= nearest[probe]) continue;
      distances[probe] > 0 ? nearest[probe] = distances[probe] : ++copies[probe];
    }
  }

  /// The root of the median gap over all ranks. A row that occurs many times is known well, so its gap is divided by
  /// that number.
  double median(const Ranks& ranks) {
    const std::vector<double> all = ranks.concatenate(nearest);
    ranks.sum(copies);
    for (std::size_t i = 0; i < all.size(); ++i)
      nearest[i % nearest.size()] = std::min(nearest[i % nearest.size()], all[i]);
    for (std::size_t probe = 0; probe < nearest.size(); ++probe) {
      if (nearest[probe] < far) nearest[probe] /= std::max(copies[probe] * copies[probe], 1.0);
    }
    std::sort(nearest.begin(), nearest.end());
    return nearest[nearest.size() / 2] < far ? std::sqrt(nearest[nearest.size() / 2]) : 0;
  }
};

/// The typical distance from a probe to the nearest row that differs from it; 0 if all rows are equal.
template <Real Scalar>
double neighbour_distance(const Dataset<Scalar>& data, const FeatureScaling<Scalar>& scaling,
                          const PaddedMatrix<Scalar>& probes, Workers& workers) {
  constexpr Index block = 96;
  PaddedMatrix<Scalar> columns;
  transpose_into(probes.panel(), columns);
  ProbeGaps<Scalar> gaps{std::vector<double>(to_size(probes.rows()), ProbeGaps<Scalar>::far),
                         std::vector<double>(to_size(probes.rows()), 0.0)};
  PerWorker<Scratch> scratches(workers);
  PerWorker<PaddedMatrix<Scalar>> distances(workers);
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    const auto measure = [&](Index task, int worker) {
      const Samples<Scalar> rows = x.block(task, block);
      scratches[worker].release();
      distances[worker].resize(rows.rows(), probes.rows());
      squared_distances(scaling.scaled(rows, scratches[worker]), columns.panel(), distances[worker].panel());
    };
    const auto add = [&](Index task, int worker) {
      for (Index i = 0; i < distances[worker].rows(); ++i) {
        if (data.weights()[first + task * block + i] > 0) gaps.add_row(distances[worker].row(i).data());
      }
    };
    workers.for_each_in_order(block_count(x.rows(), block), double(block * probes.rows() * (x.cols() + 20)), measure,
                              add);
  });
  return gaps.median(data.ranks());
}

}  // namespace protovq::detail
