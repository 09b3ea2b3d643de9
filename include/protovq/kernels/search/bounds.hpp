#pragma once

// Upkeep of the lower bounds on the distances from samples to groups of prototypes. A group's bounds form one row.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include <protovq/kernels/simd/pack_math.hpp>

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

/// Brings each sample's value in `lowest` down to the lowest of its bounds.
struct LowestBounds {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<Scalar> bounds, Size groups, Scalar* lowest) {
    using P = Pack<Scalar, Bytes>;
    for (Size group = 0; group < groups; ++group) {
      for (Size i = 0; i < bounds.stride; i += P::size)
        min(P::load(bounds[group] + i), P::load(lowest + i)).store(lowest + i);
    }
  }
};

/// Lists the samples whose lower bound does not exceed their upper one, and returns how many they are.
struct OpenRows {
  /// `rows` has room for this many more than all.
  static constexpr int overshoot = 4;

  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Size run(const Scalar* lower, const Scalar* upper, Size padded_count, std::int32_t* rows) {
    constexpr Size batch = 16 * bounds_padding;
    Size count = 0;
    for (Size top = 0; top < padded_count; top += batch) {
      // All flags come first, or each mispredicted branch below would wait for the next ones.
      std::uint64_t flags[batch / bounds_padding];
      const Size end = std::min(top + batch, padded_count);
      for (Size i = top; i < end; i += bounds_padding) {
        flags[(i - top) / bounds_padding] =
            open_among_32<Bytes>(lower + i, upper + i) | open_among_32<Bytes>(lower + i + 32, upper + i + 32) << 32U;
      }
      for (Size i = top; i < end; i += bounds_padding)
        count += list(flags[(i - top) / bounds_padding], i, rows + count);
    }
    return count;
  }

 private:
  PROTOVQ_INLINE static int list(std::uint64_t open, Size first, std::int32_t* rows) {
    const int count = std::popcount(open);
    do {
      PROTOVQ_UNROLL for (int i = 0; i < overshoot; ++i, open &= open - 1) {
        *rows++ = static_cast<std::int32_t>(first + std::countr_zero(open | std::uint64_t{1} << 63U));
      }
    } while (open != 0);
    return count;
  }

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
