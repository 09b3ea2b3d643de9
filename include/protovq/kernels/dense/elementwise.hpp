#pragma once

// Loops over padded rows that touch each value once.

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// y = a·x + b·y, in y's precision.
struct Combine {
  template <int Bytes, class X, class Y>
  PROTOVQ_INLINE static void run(Y a, const X* x, Y b, Y* y, Size count) {
    using P = Pack<Y, Bytes>;
    using Narrow = Pack<X, P::size* static_cast<int>(sizeof(X))>;
    for (Size j = 0; j < count; j += P::size) {
      multiply_add(P::all(a), convert<Y>(Narrow::load(x + j)), P::all(b) * P::load(y + j)).store(y + j);
    }
  }
};

struct Dot {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Scalar run(const Scalar* x, const Scalar* y, Size count) {
    using P = Pack<Scalar, Bytes>;
    P even = P::all(0);
    P odd = P::all(0);
    Size j = 0;
    for (; j + P::size < count; j += 2 * P::size) {
      even = multiply_add(P::load(x + j), P::load(y + j), even);
      odd = multiply_add(P::load(x + j + P::size), P::load(y + j + P::size), odd);
    }
    if (j < count) even = multiply_add(P::load(x + j), P::load(y + j), even);
    return (even + odd).sum();
  }
};

/// x = (x - centre)·factor in each row; the padding becomes zero.
struct ShiftAndScale {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<Scalar> x, const Scalar* centre, const Scalar* factor, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size) {
        P scaled = (P::load(x[i] + j) - P::load(centre + j)) * P::load(factor + j);
        if (j + P::size > columns) scaled = if_less(P::iota(), P::all(Scalar(columns - j)), scaled, P::all(0));
        scaled.store(x[i] + j);
      }
    }
  }
};

struct SumEachRow {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> x, Scalar* sums, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      P sum = P::all(0);
      for (Size j = 0; j < columns; j += P::size) sum = sum + P::load(x[i] + j);
      sums[i] = sum.sum();
    }
  }
};

/// y += a·white·mask + b·u + c·v, value by value.
struct AddNoise {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Scalar a, const Scalar* white, const Scalar* mask, Scalar b, const Scalar* u, Scalar c,
                                 const Scalar* v, Scalar* y, Size count) {
    using P = Pack<Scalar, Bytes>;
    for (Size j = 0; j < count; j += P::size) {
      const P shaped = multiply_add(P::all(b), P::load(u + j), multiply_add(P::all(c), P::load(v + j), P::load(y + j)));
      multiply_add(P::all(a) * P::load(white + j), P::load(mask + j), shaped).store(y + j);
    }
  }
};

}  // namespace protovq::kernels
