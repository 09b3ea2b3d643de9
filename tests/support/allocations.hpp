// Counts heap allocations, Eigen's included wherever malloc can be observed (glibc and the sanitizers).
#pragma once

#include <cstddef>

namespace test {

struct Allocations {
  std::size_t count = 0;
  std::size_t bytes = 0;    ///< The sum of all requests, whether freed later or not.
  std::size_t largest = 0;  ///< The largest single request.
};

void reset_allocations();
Allocations allocations_since_reset();

/// What `action` allocates, on all threads. Keep Catch2's assertions outside it: they allocate.
template <class Action>
Allocations allocations_of(const Action& action) {
  reset_allocations();
  action();
  return allocations_since_reset();
}

}  // namespace test
