#pragma once

#include <cstdint>

#include <protovq/core/random.hpp>

namespace support {

/// Points spread evenly over the part of the unit square (or, with three dimensions, cube) where `inside(point)` holds.
template <class Inside>
protovq::Matrix<float> uniform_points(Eigen::Index count, Eigen::Index dimensions, std::uint64_t seed, Inside inside) {
  protovq::Random random(seed);
  protovq::Matrix<float> points(count, dimensions);
  for (Eigen::Index i = 0; i < count;) {
    for (Eigen::Index j = 0; j < dimensions; ++j) points(i, j) = static_cast<float>(random.uniform());
    if (inside(&points(i, 0))) ++i;
  }
  return points;
}

}  // namespace support
