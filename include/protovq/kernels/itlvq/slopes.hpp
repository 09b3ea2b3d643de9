#pragma once

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

template <class Scalar>
struct SlopesOperands {
  Rows<const Scalar> s;
  Rows<const Scalar> q;
  const Scalar* weights;
  const Scalar* sigma;
  Scalar compactness;
  Rows<Scalar> distances;  ///< becomes weight·σ·(q - s + compactness·q)
  Scalar* moments;         ///< becomes the rows' sum of weight·σ·(q - s)·distance
  Scalar* surpluses;       ///< becomes the rows' sum of weight·(s - q)

  Size rows;
  Size columns;
};

/// What ITLVQ learns from the gap between s and q, whose padding is zero.
struct Slopes {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const SlopesOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const SlopesOperands<Scalar> p = operands;
    const Size width = padded<Scalar>(p.columns);
    for (Size j = 0; j < width; j += P::size) {
      P::all(0).store(p.moments + j);
      P::all(0).store(p.surpluses + j);
    }
    for (Size i = 0; i < p.rows; ++i) {
      for (Size j = 0; j < width; j += P::size) {
        const P q = P::load(p.q[i] + j);
        const P gap = q - P::load(p.s[i] + j);
        const P scale = P::load(p.sigma + j) * P::all(p.weights[i]);
        multiply_add(gap * scale, P::load(p.distances[i] + j), P::load(p.moments + j)).store(p.moments + j);
        multiply_add(gap, P::all(-p.weights[i]), P::load(p.surpluses + j)).store(p.surpluses + j);
        (multiply_add(q, P::all(p.compactness), gap) * scale).store(p.distances[i] + j);
      }
    }
    for (Size j = p.columns; j < width; ++j) p.moments[j] = 0;
  }
};

/// worth = Σᵢ weight·log((1 - s) / (1 - q)), for padded rows.
struct Worth {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> s, Rows<const Scalar> q, const Scalar* weights, Scalar* worth,
                                 Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    const Size width = padded<Scalar>(columns);
    for (Size i = 0; i < rows; ++i) {
      // Where the softmax has cut all other prototypes, the floors count the winner as needed.
      const P rest_of_s = P::all(minor_sum<P>(s[i], width) + Scalar(1e-14));
      const P rest_of_q = P::all(minor_sum<P>(q[i], width) + Scalar(1e-17));
      for (Size j = 0; j < width; j += P::size) {
        const P ratio = complement(P::load(s[i] + j), rest_of_s) / complement(P::load(q[i] + j), rest_of_q);
        multiply_add(log(ratio), P::all(weights[i]), i == 0 ? P::all(0) : P::load(worth + j)).store(worth + j);
      }
    }
  }

 private:
  // For a share above this, 1 - share would cancel, so the sum of the others stands in.
  static constexpr double major = 0.75;

  template <class P, class Scalar>
  PROTOVQ_INLINE static Scalar minor_sum(const Scalar* shares, Size width) {
    P sum = P::all(0);
    for (Size j = 0; j < width; j += P::size) {
      sum = sum + if_less(P::all(major), P::load(shares + j), P::all(0), P::load(shares + j));
    }
    return sum.sum();
  }

  template <class P>
  PROTOVQ_INLINE static P complement(const P& share, const P& rest) {
    return if_less(P::all(major), share, rest, P::all(1) - share);
  }
};

}  // namespace protovq::kernels
