#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/core/types.hpp>

namespace protovq::detail {

/// Turns the kernel's squared distance for one sample into bounds on the true distance.
template <Real Scalar>
struct Uncertainty {
  Scalar relative;
  Scalar of_square;
  Scalar absolute;
  Scalar shortfall = 0;  ///< how much further a key may lie below the square

  /// Whether `at_most(best) < at_least(second)` for certain, told without roots. Not for codes.
  bool tells_apart(Scalar best, Scalar second) const {
    return relative < Scalar(0.05) && (best + of_square) * (1 + 8 * relative) + of_square < second;
  }

  Scalar at_least(Scalar key) const {
    return std::sqrt(std::max(key, of_square) - of_square) * (1 - relative) - absolute;
  }
  /// No prototype within this distance has a larger key. Not for codes.
  Scalar largest_key(Scalar distance) const {
    return distance * distance * (1 + 2 * relative) * (1 + 2 * relative) + of_square;
  }

  Scalar at_most(Scalar key) const { return (std::sqrt(key + of_square + shortfall) + absolute) * (1 + 2 * relative); }
};

}  // namespace protovq::detail
