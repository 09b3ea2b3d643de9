#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/core/parallel/workers.hpp>

namespace protovq {

/// What the rows with positive weight say about one feature.
struct FeatureStatistics {
  double mean = 0;
  double deviation = 0;  ///< exactly 0 for a constant feature
  double range = 0;
};

namespace detail {

/// The first row with positive weight.
template <Real Scalar>
Matrix<Scalar> first_weighted_row(const Dataset<Scalar>& data) {
  Index own = 0;
  while (own < data.own_rows() && data.weights()[own] == 0) ++own;
  const Index row = own < data.own_rows() ? data.first_own_row() + own : data.rows();
  const auto first = static_cast<Index>(std::ranges::min(data.ranks().gather(static_cast<double>(row))));
  return data.fetch({&first, 1});
}

}  // namespace detail

/// The weighted statistics of every feature.
template <Real Scalar>
[[nodiscard]] std::vector<FeatureStatistics> feature_statistics(const Dataset<Scalar>& data, Workers& workers) {
  const Index features = data.cols();
  const Index block = std::clamp<Index>((1 << 17) / features, 16, 4096);
  // Offsets from one of the rows cancel far less than the values. A table of sums has a row each for their mean, their
  // mean square, the lowest and the highest.
  using Sums = Matrix<std::common_type_t<Scalar, double>>;
  const Sums origin = detail::first_weighted_row(data).template cast<double>();
  Sums totals = Sums::Zero(4, features);
  const auto merge = [&](const double* other) {
    const Eigen::Map<const Sums> part(other, 4, features);
    totals.topRows(2) += part.topRows(2);
    totals.row(2) = totals.row(2).cwiseMin(part.row(2));
    totals.row(3) = totals.row(3).cwiseMax(part.row(3));
  };

  PerWorker<Sums> parts(workers);
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    const auto add_block = [&](Index task, int worker) {
      const Matrix<Scalar> rows = x.block(task, block).copy();
      Sums& sums = parts[worker].setZero(4, features);
      Sums offset;
      for (Index i = 0; i < rows.rows(); ++i) {
        const double weight = data.weights()[first + task * block + i] / data.total_weight();
        if (weight == 0) continue;
        offset = rows.row(i).template cast<double>() - origin;
        sums.row(0) += weight * offset;
        sums.row(1) += weight * offset.cwiseAbs2();
        sums.row(2) = sums.row(2).cwiseMin(offset);
        sums.row(3) = sums.row(3).cwiseMax(offset);
      }
    };
    workers.for_each_in_order(detail::block_count(x.rows(), block), 40.0 * double(block * features), add_block,
                              [&](Index /*task*/, int worker) { merge(parts[worker].data()); });
  });
  const std::vector<double> of_ranks = data.ranks().concatenate({totals.data(), detail::to_size(totals.size())});
  totals.setZero();
  for (Index at = 0; at < std::ssize(of_ranks); at += totals.size()) merge(of_ranks.data() + at);

  std::vector<FeatureStatistics> statistics;
  for (Index j = 0; j < features; ++j) {
    const double variance = std::max(0.0, totals(1, j) - totals(0, j) * totals(0, j));
    statistics.push_back({origin(0, j) + totals(0, j), std::sqrt(variance), totals(3, j) - totals(2, j)});
  }
  return statistics;
}

}  // namespace protovq
