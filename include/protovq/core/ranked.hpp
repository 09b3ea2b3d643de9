#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/types.hpp>

namespace protovq::detail {

/// A score and whose it is. Equal scores go to the lower number.
using Ranked = std::pair<double, Index>;

[[gnu::noinline]] inline void push_bounded(std::vector<Ranked>& heap, Index count, Ranked candidate) {
  if (std::ssize(heap) == count) {
    if (heap.front() < candidate) return;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  }
  heap.push_back(candidate);
  std::push_heap(heap.begin(), heap.end());
}

/// Adds the candidate to a heap of the `count` smallest, whose front is the largest of them.
inline void keep_smallest(std::vector<Ranked>& heap, Index count, Ranked candidate) {
  if (std::ssize(heap) < count || candidate.first <= heap.front().first) push_bounded(heap, count, candidate);
}

/// The value whose rank is nearest to `share` of the way from the least to the greatest. Reorders the values.
template <Real Scalar>
Scalar quantile(std::span<Scalar> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace protovq::detail
