#pragma once

// Upkeep of the lower bounds on the distances from samples to groups of prototypes. A group's bounds form one row.

#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include <protovq/kernels/pack_math.hpp>

namespace protovq::kernels {

/// Rows of bounds are padded to a multiple of this.
inline constexpr Size bounds_padding = 64;

/// Lowers each group's bounds by its drift, rounding down, and finds each sample's smallest bound.
struct LowerBounds {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<Scalar> bounds, const Scalar* drifts, Size groups, Scalar* smallest) {
    using P = Pack<Scalar, Bytes>;
    const P shrink = P::all(1 - 2 * std::numeric_limits<Scalar>::epsilon());
    for (Size group = 0; group < groups; ++group) {
      const P drift = P::all(-drifts[group]);
      for (Size i = 0; i < bounds.stride; i += P::size) {
        const P lowered = multiply_add(P::load(bounds[group] + i), shrink, drift);
        lowered.store(bounds[group] + i);
        (group == 0 ? lowered : min(lowered, P::load(smallest + i))).store(smallest + i);
      }
    }
  }
};

/// Lists the samples whose lower bound does not exceed their upper one, and returns how many they are.
struct OpenRows {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Size run(const Scalar* lower, const Scalar* upper, Size padded_count, std::int32_t* rows) {
    Size count = 0;
    for (Size first = 0; first < padded_count; first += bounds_padding) {
      std::uint64_t open = open_among_32<Bytes>(lower + first, upper + first) |
                           open_among_32<Bytes>(lower + first + 32, upper + first + 32) << 32U;
      for (; open != 0; open &= open - 1) rows[count++] = static_cast<std::int32_t>(first + std::countr_zero(open));
    }
    return count;
  }

 private:
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static std::uint64_t open_among_32(const Scalar* lower, const Scalar* upper) {
    using P = Pack<Scalar, Bytes>;
    using Bits = Pack<BitsOf<Scalar>, Bytes>;
    static constexpr auto flags = [] {
      std::array<BitsOf<Scalar>, 32> powers{};
      for (unsigned i = 0; i < 32; ++i) powers[i] = static_cast<BitsOf<Scalar>>(std::uint64_t{1} << i);
      return powers;
    }();
    Bits open = Bits::all(0);
    PROTOVQ_UNROLL for (int i = 0; i < 32; i += P::size) {
      open = open + if_less(P::load(upper + i), P::load(lower + i), Bits::all(0), Bits::load(flags.data() + i));
    }
    return static_cast<std::uint32_t>(open.sum());
  }
};

}  // namespace protovq::kernels
