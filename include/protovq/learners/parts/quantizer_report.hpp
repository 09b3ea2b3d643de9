#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/report.hpp>
#include <protovq/models/codebook.hpp>
#include <protovq/search/summed_error.hpp>

namespace protovq {

/// The report of Lloyd, Kohonen, Som and BatchSom.
struct QuantizerReport : Report {
  double distortion = 0;        ///< of the returned model on the training data
  Index prototypes_in_use = 0;  ///< those that are nearest to a sample with any weight
};

namespace detail {

/// Completes the report of a run on rows in memory.
template <Real Scalar>
QuantizerReport measured(const Report& run, const Codebook<Scalar>& model, const Dataset<Scalar>& data, int threads) {
  Workers workers(threads);
  const PrototypeIndex<Scalar> index(model.prototypes(), workers, model.metric());
  std::vector<std::atomic<bool>> in_use(to_size(model.size()));
  const double error =
      summed_error(index, *data.in_memory(), data.weights(), workers, [&](double weight, Id nearest, double distance) {
        if (weight > 0 && !in_use[to_size(nearest)]) in_use[to_size(nearest)] = true;
        return weight * distance;
      });
  return {run, error / data.total_weight(), std::count(in_use.begin(), in_use.end(), true)};
}

}  // namespace detail
}  // namespace protovq
