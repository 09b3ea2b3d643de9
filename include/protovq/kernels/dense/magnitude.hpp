#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// The bits of |x|. They order like |x|, with NaN above infinity, and -ffast-math cannot assume either away.
template <class Scalar>
PROTOVQ_INLINE BitsOf<Scalar> magnitude_bits(const Scalar& x) {
  BitsOf<Scalar> bits = 0;
  std::memcpy(&bits, &x, sizeof(bits));
  return bits & std::numeric_limits<BitsOf<Scalar>>::max();
}

/// The largest `magnitude_bits` in `lines` runs of `length` adjacent values.
struct LargestMagnitude {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static BitsOf<Scalar> run(Rows<const Scalar> values, Size lines, Size length) {
    using Bits = Pack<BitsOf<Scalar>, Bytes>;
    Bits largest = Bits::all(0);
    BitsOf<Scalar> largest_short = 0;
    for (Size i = 0; i < lines; ++i) {
      if (length < Bits::size) {
        for (Size j = 0; j < length; ++j) largest_short = std::max(largest_short, magnitude_bits(values[i][j]));
        continue;
      }
      Bits line = without_sign_bit(Bits::load(values[i] + length - Bits::size));
      const Scalar* next = values[std::min(i + 1, lines - 1)];  // a jump that the processor would not see coming
      for (Size j = 0; j + Bits::size < length; j += Bits::size) {
        prefetch(next + j);
        line = max(line, without_sign_bit(Bits::load(values[i] + j)));
      }
      largest = max(largest, line);
    }
    return std::max(largest.largest(), largest_short);
  }
};

}  // namespace protovq::kernels
