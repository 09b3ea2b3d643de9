#pragma once

#include <protovq/kernels/pack_math.hpp>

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
  Scalar* worth;           ///< optional: becomes the rows' sum of weight·log((1 - s) / (1 - q))
  Size rows;
  Size columns;
};

/// What ITLVQ learns from the gap between s and q, whose padding is zero.
struct Slopes {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const SlopesOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const SlopesOperands<Scalar> p = operands;
    const P almost_one = P::all(Scalar(1.00001));  // bounds the worth of one sample, and outweighs rounding
    for (Size j = 0; j < padded<Scalar>(p.columns); j += P::size) {
      const P sigma = P::load(p.sigma + j);
      P moment = P::all(0);
      P worth = P::all(0);
      for (Size i = 0; i < p.rows; ++i) {
        const P s = P::load(p.s[i] + j);
        const P q = P::load(p.q[i] + j);
        const P scale = sigma * P::all(p.weights[i]);
        moment = multiply_add((q - s) * scale, P::load(p.distances[i] + j), moment);
        (multiply_add(q, P::all(p.compactness), q - s) * scale).store(p.distances[i] + j);
        if (p.worth != nullptr)
          worth = multiply_add(log((almost_one - s) / (almost_one - q)), P::all(p.weights[i]), worth);
      }
      if_less(P::iota(), P::all(Scalar(p.columns - j)), moment, P::all(0)).store(p.moments + j);
      if (p.worth != nullptr) worth.store(p.worth + j);
    }
  }
};

}  // namespace protovq::kernels
