#pragma once

// A piecewise-linear curve for each column, as a sum over its segments:
// c(x) = Σ_b slope_b·(clamp_b(x) - anchor_b), where clamp_b keeps x between the knots b and b + 1.

#include <algorithm>

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// Padded rows whose padding is zero. `knots` has one row more than there are segments.
template <class Scalar>
struct CurveOperands {
  Rows<const Scalar> knots;
  Rows<const Scalar> anchors;
  Rows<const Scalar> slopes;
  Size segments;
  Size columns;
};

/// to = c(from), which may be the same rows. The padding becomes zero.
struct ApplyCurves {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const CurveOperands<Scalar>& operands, Rows<const Scalar> from, Rows<Scalar> to,
                                 Size rows) {
    using P = Pack<Scalar, Bytes>;
    const CurveOperands<Scalar> p = operands;
    Size top = 0;
    for (; top + 4 <= rows; top += 4) strip<P, 4>(p, from, to, top);
    for (; top < rows; ++top) strip<P, 1>(p, from, to, top);
  }

 private:
  template <class P, int Height, class Scalar>
  PROTOVQ_INLINE static void strip(const CurveOperands<Scalar>& p, Rows<const Scalar> from, Rows<Scalar> to, Size top) {
    for (Size j = 0; j < padded<Scalar>(p.columns); j += P::size) {
      P x[Height];
      P sums[Height];
      PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
        x[i] = if_less(P::iota(), P::all(Scalar(p.columns - j)), P::load(from[top + i] + j), P::all(0));
        sums[i] = P::all(0);
      }
      for (Size b = 0; b < p.segments; ++b) {
        const P low = P::load(p.knots[b] + j);
        const P high = P::load(p.knots[b + 1] + j);
        const P anchor = P::load(p.anchors[b] + j);
        const P slope = P::load(p.slopes[b] + j);
        PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
          sums[i] = multiply_add(min(max(x[i], low), high) - anchor, slope, sums[i]);
        }
      }
      PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) sums[i].store(to[top + i] + j);
    }
  }
};

/// ∂F/∂log slope_b = slope_b·Σᵢ ∂F/∂c(xᵢ)·(clamp_b(xᵢ) - anchor_b).
struct CurveGradient {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const CurveOperands<Scalar>& operands, Rows<const Scalar> x,
                                 Rows<const Scalar> value_gradient, Rows<Scalar> gradient, Size rows) {
    using P = Pack<Scalar, Bytes>;
    constexpr int tile = 3;
    const CurveOperands<Scalar> p = operands;
    for (Size j = 0; j < padded<Scalar>(p.columns); j += P::size) {
      for (Size first = 0; first < p.segments; first += tile) {
        P knots[tile + 1];
        P anchors[tile];
        P sums[tile];
        PROTOVQ_UNROLL for (int b = 0; b <= tile; ++b) knots[b] = P::load(p.knots[std::min(first + b, p.segments)] + j);
        PROTOVQ_UNROLL for (int b = 0; b < tile; ++b) {
          anchors[b] = P::load(p.anchors[std::min(first + b, p.segments - 1)] + j);
          sums[b] = P::all(0);
        }
        for (Size i = 0; i < rows; ++i) {
          const P value = if_less(P::iota(), P::all(Scalar(p.columns - j)), P::load(x[i] + j), P::all(0));
          const P pull = P::load(value_gradient[i] + j);
          PROTOVQ_UNROLL for (int b = 0; b < tile; ++b) {
            sums[b] = multiply_add(min(max(value, knots[b]), knots[b + 1]) - anchors[b], pull, sums[b]);
          }
        }
        PROTOVQ_UNROLL for (int b = 0; b < tile; ++b) {
          if (first + b < p.segments) (sums[b] * P::load(p.slopes[first + b] + j)).store(gradient[first + b] + j);
        }
      }
    }
  }
};

/// values = start·e^exponent, for padded values. The exponents are first brought within ±`limit`.
struct ScaleByExponents {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const Scalar* start, Scalar* exponents, Scalar limit, Scalar* values, Size count) {
    using P = Pack<Scalar, Bytes>;
    const P smallest = exp(P::all(-limit));  // our exp takes no positive argument
    for (Size j = 0; j < count; j += P::size) {
      const P exponent = min(max(P::load(exponents + j), P::all(-limit)), P::all(limit));
      exponent.store(exponents + j);
      (P::load(start + j) * (exp(exponent - P::all(limit)) / smallest)).store(values + j);
    }
  }
};

}  // namespace protovq::kernels
