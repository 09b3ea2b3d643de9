#pragma once

// Random numbers that are the same with every standard library: its engines are specified, its distributions are not.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <span>

#include <protovq/core/errors.hpp>
#include <protovq/core/types.hpp>

namespace protovq {

/// A well-mixed function of two numbers (SplitMix64's), to derive the key of a step, epoch or block from a seed.
constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t counter) {
  std::uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31U);
}

/// Random bits as a number in [0, 1).
constexpr double unit_interval(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

/// The index at `fraction` of the total weight, given the weights' running sums. Never one with weight zero.
[[nodiscard]] inline Index weighted_index(std::span<const double> running_sums, double fraction) {
  detail::require(!running_sums.empty(), "running_sums is empty");
  const auto last = std::ranges::lower_bound(running_sums, running_sums.back());
  return std::upper_bound(running_sums.begin(), last, fraction * running_sums.back()) - running_sums.begin();
}

/// A seeded sequence of draws.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }

  /// Uniform in [0, 1).
  double uniform() { return unit_interval(bits()); }

  /// Uniform among 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(count)); }

  /// Exponential with mean 1.
  double exponential() { return -std::log(1 - uniform()); }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

/// A shuffle of 0, ..., size - 1 that takes no memory and can be entered anywhere: a Feistel network, repeated until
/// its result is in range.
class Permutation {
 public:
  Permutation(Index size, std::uint64_t key)
      : size_(static_cast<std::uint64_t>(size)), key_(mix(key, size_)), bits_(std::max(4U, width_of(size_ - 1))) {}

  Index operator[](Index position) const {
    const unsigned low_bits = bits_ / 2;
    const std::uint64_t low_mask = (std::uint64_t{1} << low_bits) - 1;
    const std::uint64_t high_mask = (std::uint64_t{1} << (bits_ - low_bits)) - 1;
    auto value = static_cast<std::uint64_t>(position);
    do {
      std::uint64_t low = value & low_mask;
      std::uint64_t high = value >> low_bits;
      for (std::uint64_t round = 0; round < 4; round += 2) {
        high = (high + mix(key_ + round, low)) & high_mask;
        low = (low + mix(key_ + round + 1, high)) & low_mask;
      }
      value = high << low_bits | low;
    } while (value >= size_);
    return static_cast<Index>(value);
  }

 private:
  static unsigned width_of(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

  std::uint64_t size_;
  std::uint64_t key_;
  unsigned bits_;
};

}  // namespace protovq
