#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>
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

/// Sums of offsets from one of the rows, which cancel far less than sums of the values.
template <Real Precise>
struct FeatureSums {
  using Values = Eigen::Array<Precise, Eigen::Dynamic, 1, Eigen::DontAlign>;

  Values mean;
  Values square;
  Values lowest;
  Values highest;

  explicit FeatureSums(Index features = 0) : mean(Values::Zero(features)), square(mean), lowest(mean), highest(mean) {}

  std::array<Values*, 4> all() { return {&mean, &square, &lowest, &highest}; }

  void merge(double weight, const Values& means, const Values& squares, const Values& low, const Values& high) {
    mean += weight * means;
    square += weight * squares;
    lowest = lowest.min(low);
    highest = highest.max(high);
  }

  void merge(const FeatureSums& other) { merge(1, other.mean, other.square, other.lowest, other.highest); }
};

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
  using Sums = detail::FeatureSums<std::common_type_t<Scalar, double>>;
  using Row = Eigen::Map<const Eigen::ArrayX<Scalar>>;
  const Matrix<Scalar> origin = detail::first_weighted_row(data);

  Sums own(features);
  PerWorker<Sums> parts(workers);
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    const auto add_block = [&](Index task, int worker) {
      const Matrix<Scalar> rows = x.block(task, block).copy();
      parts[worker] = Sums(features);
      typename Sums::Values offset;
      typename Sums::Values square;
      for (Index i = 0; i < rows.rows(); ++i) {
        const double weight = data.weights()[first + task * block + i] / data.total_weight();
        if (weight == 0) continue;
        offset =
            Row(&rows(i, 0), features).template cast<double>() - Row(origin.data(), features).template cast<double>();
        square = offset.square();
        parts[worker].merge(weight, offset, square, offset, offset);
      }
    };
    workers.for_each_in_order(detail::block_count(x.rows(), block), 40.0 * double(block * features), add_block,
                              [&](Index /*task*/, int worker) { own.merge(parts[worker]); });
  });
  std::vector<double> flat;
  for (const auto* values : own.all()) flat.insert(flat.end(), values->data(), values->data() + features);
  flat = data.ranks().concatenate(flat);
  Sums total(features);
  for (const double* next = flat.data(); next != flat.data() + flat.size(); total.merge(own)) {
    for (auto* values : own.all()) std::copy_n(std::exchange(next, next + features), features, values->data());
  }

  std::vector<FeatureStatistics> statistics;
  for (Index j = 0; j < features; ++j) {
    const double variance = std::max(0.0, total.square[j] - total.mean[j] * total.mean[j]);
    statistics.push_back({origin(0, j) + total.mean[j], std::sqrt(variance), total.highest[j] - total.lowest[j]});
  }
  return statistics;
}

}  // namespace protovq
