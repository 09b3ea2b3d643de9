#pragma once

// Work on each column of padded rows, for a metric's gates and the prototypes' range.

#include <protovq/kernels/simd/pack.hpp>

namespace protovq::kernels {

/// z = factors·x in each row.
struct ScaleColumns {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> x, const Scalar* factors, Rows<Scalar> z, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size)
        (P::load(x[i] + j) * P::load(factors + j)).store(z[i] + j);
    }
  }
};

/// sums += factor·Σᵢ weightᵢ·aᵢ·bᵢ, value by value. Without `weights` they are 1.
struct AddColumnProducts {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Scalar factor, const Scalar* weights, Rows<const Scalar> a, Rows<const Scalar> b,
                                 Scalar* sums, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      const P weight = P::all(weights != nullptr ? factor * weights[i] : factor);
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size)
        multiply_add(weight * P::load(a[i] + j), P::load(b[i] + j), P::load(sums + j)).store(sums + j);
    }
  }
};

/// Keeps each value between its column's entries in the two rows of `bounds`.
struct ClampColumns {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<Scalar> x, Rows<const Scalar> bounds, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size)
        min(max(P::load(x[i] + j), P::load(bounds[0] + j)), P::load(bounds[1] + j)).store(x[i] + j);
    }
  }
};

}  // namespace protovq::kernels
