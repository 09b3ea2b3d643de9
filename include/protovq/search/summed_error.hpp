#pragma once

#include <numeric>
#include <vector>

#include <protovq/core/data/weights.hpp>
#include <protovq/search/nearest.hpp>

namespace protovq::detail {

/// The sum of `error(weight, nearest prototype, squared distance)` over the rows. Any worker may call `error`, but the
/// order of the sum is fixed. The memory does not grow with the rows.
template <Real Scalar, std::invocable<double, Id, double> Error>
double summed_error(const PrototypeIndex<Scalar>& index, const AnyInput<Scalar>& x, const Weights& weights,
                    Workers& workers, const Error& error) {
  constexpr Index run = kernels::bounds_padding;  // blocks start at multiples of this
  constexpr Index part = 4096 * run;
  std::vector<double> sums;
  double total = 0;
  PerWorker<Scratch> scratches(workers);
  for (Index first = 0; first < x.rows(); first += part) {
    const Index end = std::min(first + part, x.rows());
    sums.assign(to_size(block_count(end - first, run)), 0);
    for_each_block(index, x, {first, end}, workers, scratches, [&](const SearchedBlock<Scalar>& block) {
      for (Index row = block.first; const double distance : block.squared_distances()) {
        sums[to_size((row - first) / run)] += error(weights[row], block.labels[to_size(row - block.first)], distance);
        ++row;
      }
    });
    total = std::accumulate(sums.begin(), sums.end(), total);
  }
  return total;
}

}  // namespace protovq::detail
