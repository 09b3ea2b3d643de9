#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <protovq/core/random.hpp>

#include "labelled.hpp"

namespace support {

/// Two interleaved half circles with Gaussian noise, in the geometry of scikit-learn's `make_moons`. The classes 0
/// and 1 alternate.
template <class Scalar = float>
Labelled<Scalar> two_moons(Eigen::Index samples, double noise, std::uint64_t seed) {
  protovq::Random random(seed);
  Labelled<Scalar> moons{Rows<Scalar>(samples, 2), {}};
  for (Eigen::Index i = 0; i < samples; ++i) {
    const bool lower = i % 2 == 1;
    const Eigen::Index place = i / 2;
    const Eigen::Index last = ((lower ? samples : samples + 1) / 2) - 1;
    const double angle = last > 0 ? std::numbers::pi * static_cast<double>(place) / static_cast<double>(last) : 0;
    moons.X(i, 0) = static_cast<Scalar>((lower ? 1 - std::cos(angle) : std::cos(angle)) + noise * random.normal());
    moons.X(i, 1) = static_cast<Scalar>((lower ? 0.5 - std::sin(angle) : std::sin(angle)) + noise * random.normal());
    moons.y.push_back(lower ? 1 : 0);
  }
  return moons;
}

}  // namespace support
