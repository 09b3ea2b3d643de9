#pragma once

#include <algorithm>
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

}  // namespace protovq::detail
