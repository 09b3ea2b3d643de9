#pragma once

// What is done to a block of rows before it is searched.

#include <cmath>
#include <cstring>
#include <limits>

#include <protovq/kernels/search/exact_distances.hpp>

namespace protovq::kernels {

/// Copies `count` rows of a narrow type, such as bytes, into rows of `Scalar` without gaps.
struct WidenRows {
  template <int Bytes, class Narrow, class Scalar>
  PROTOVQ_INLINE static void run(Strided<Narrow> from, Size count, Size features, Scalar* to) {
    constexpr Size lanes = Bytes;  // the compiler vectorises a fixed count that cannot overlap the target
    for (Size i = 0; i < count; ++i, to += features) {
      Size j = 0;
      for (; from.column_stride == 1 && j + lanes <= features; j += lanes) {
        Narrow values[lanes];
        std::memcpy(static_cast<void*>(values), from.row(i) + j, sizeof(values));
        for (Size lane = 0; lane < lanes; ++lane) to[j + lane] = static_cast<Scalar>(values[lane]);
      }
      for (; j < features; ++j) to[j] = static_cast<Scalar>(from.row(i)[from.column(j)]);
    }
  }
};

/// Scales rows to length 1. One that has it to rounding keeps its bits, and one too short to be squared becomes zero.
struct ScaleToUnitLength {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<Scalar> rows, Size count, Size features) {
    using P = Pack<double, Bytes>;
    using Limits = std::numeric_limits<double>;
    const double rounding =
        4 * std::numeric_limits<Scalar>::epsilon() + static_cast<double>(features) * Limits::epsilon() / 2;
    const Size packed = features / P::size * P::size;
    for (Size i = 0; i < count; ++i) {
      Scalar* row = rows[i];
      P squares = P::all(0);
      for (Size j = 0; j < packed; j += P::size) {
        const P values = load_widened<P>(row + j);
        squares = multiply_add(values, values, squares);
      }
      double sum = squares.sum();
      for (Size j = packed; j < features; ++j) sum += double{row[j]} * double{row[j]};
      if (std::abs(sum - 1) <= rounding) continue;
      const double scale = sum < Limits::min() / Limits::epsilon() ? 0 : 1 / std::sqrt(sum);
      for (Size j = 0; j < packed; j += P::size)
        convert<Scalar>(load_widened<P>(row + j) * P::all(scale)).store(row + j);
      for (Size j = packed; j < features; ++j) row[j] = static_cast<Scalar>(row[j] * scale);
    }
  }
};

}  // namespace protovq::kernels
