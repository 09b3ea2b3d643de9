#pragma once

#include <algorithm>
#include <cmath>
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

// Sums of a feature's offsets from one of its values, which cancel far less than sums of the values.
struct FeatureSums {
  double sum = 0;
  double square_sum = 0;
  double lowest = 0;
  double highest = 0;

  void merge(const FeatureSums& other) {
    sum += other.sum;
    square_sum += other.square_sum;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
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
std::vector<FeatureStatistics> feature_statistics(const Dataset<Scalar>& data, Workers& workers) {
  using Sums = std::vector<detail::FeatureSums>;
  const Index features = data.cols();
  const Matrix<Scalar> origin = detail::first_weighted_row(data);
  const Index block = std::clamp<Index>((1 << 17) / features, 16, 4096);

  Sums totals(detail::to_size(features));
  PerWorker<Sums> sums(workers);
  PerWorker<PaddedMatrix<Scalar>> copies(workers);
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    const auto add_block = [&](Index task, int worker) {
      const Index count = std::min(block, x.rows() - task * block);
      copies[worker].resize(std::min(block, x.rows()), features);
      x.middle_rows(task * block, count).copy_to({copies[worker].flat().data(), kernels::padded<Scalar>(features)});
      sums[worker].assign(totals.size(), {});
      for (Index i = 0; i < count; ++i) {
        const double weight = data.weights()[first + task * block + i] / data.total_weight();
        const Scalar* row = copies[worker].row(i).data();
        for (Index j = 0; weight > 0 && j < features; ++j) {
          const double offset = double{row[j]} - double{origin(0, j)};
          sums[worker][detail::to_size(j)].merge({weight * offset, weight * offset * offset, offset, offset});
        }
      }
    };
    workers.for_each_in_order(detail::block_count(x.rows(), block), 40.0 * double(block * features), add_block,
                              [&](Index /*task*/, int worker) {
                                for (std::size_t j = 0; j < totals.size(); ++j) totals[j].merge(sums[worker][j]);
                              });
  });

  std::vector<double> flat;
  for (const auto& own : totals) flat.insert(flat.end(), {own.sum, own.square_sum, own.lowest, own.highest});
  flat = data.ranks().concatenate(flat);
  totals.assign(totals.size(), {});
  for (std::size_t i = 0; i < flat.size(); i += 4) {
    totals[i / 4 % totals.size()].merge({flat[i], flat[i + 1], flat[i + 2], flat[i + 3]});
  }

  std::vector<FeatureStatistics> statistics;
  statistics.reserve(totals.size());
  for (Index j = 0; const auto& [sum, square_sum, lowest, highest] : totals) {
    statistics.push_back({origin(0, j++) + sum, std::sqrt(std::max(0.0, square_sum - sum * sum)), highest - lowest});
  }
  return statistics;
}

}  // namespace protovq
