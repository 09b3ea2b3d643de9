#pragma once

#include <algorithm>
#include <vector>

#include <protovq/core/dataset.hpp>
#include <protovq/core/nearest.hpp>
#include <protovq/core/report.hpp>

namespace protovq {

/// The report of Lloyd, Kohonen, Som and BatchSom.
struct QuantizerReport : Report {
  double distortion = 0;        ///< of the returned model on the training data
  Index prototypes_in_use = 0;  ///< those that are nearest to a sample with any weight
};

namespace detail {

/// Completes the report of a run on rows in memory.
template <Real Scalar>
QuantizerReport measured(const Report& run, const Matrix<Scalar>& prototypes, const Dataset<Scalar>& data,
                         int threads) {
  Workers workers(threads);
  const PrototypeIndex<Scalar> index(prototypes, workers);
  std::vector<Id> winners(to_size(data.rows()));
  std::vector<double> distances(winners.size());
  for_each_block(index, *data.in_memory(), workers, [&](const SearchedBlock<Scalar>& block) {
    std::ranges::copy(block.labels, winners.data() + block.first);
    std::ranges::copy(block.squared_distances(), distances.data() + block.first);
  });

  double error = 0;
  std::vector<char> in_use(to_size(prototypes.rows()));
  for (Index row = 0; row < data.rows(); ++row) {
    error += data.weights()[row] * distances[to_size(row)];
    if (data.weights()[row] > 0) in_use[to_size(winners[to_size(row)])] = 1;
  }
  return {run, error / data.total_weight(), std::ranges::count(in_use, 1)};
}

}  // namespace detail
}  // namespace protovq
