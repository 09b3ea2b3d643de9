#pragma once

#include <protovq/kernels/pack_math.hpp>

namespace protovq::kernels {

template <class Scalar>
struct SlopesOperands {
  Rows<const Scalar> s;
  Rows<const Scalar> q;
  const Scalar* weights;
  Scalar scale;
  Rows<Scalar> distances;  ///< becomes weight·scale·(q - s)
  Scalar* worth;           ///< optional: becomes the rows' sum of weight·log((1 - s) / (1 - q))
  Size rows;
  Size columns;
};

/// What ITLVQ learns from the gap between s and q, whose padding is zero. Returns Σ slope·distance.
struct Slopes {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Scalar run(const SlopesOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const SlopesOperands<Scalar> p = operands;
    const P almost_one = P::all(Scalar(1.00001));  // bounds the worth of one sample, and outweighs rounding
    P moment = P::all(0);
    for (Size j = 0; j < padded<Scalar>(p.columns); j += P::size) {
      const P columns_left = P::all(Scalar(p.columns - j));
      P worth = P::all(0);
      for (Size i = 0; i < p.rows; ++i) {
        const P s = P::load(p.s[i] + j);
        const P q = P::load(p.q[i] + j);
        const P slope = (q - s) * P::all(p.weights[i] * p.scale);
        moment = moment + if_less(P::iota(), columns_left, slope * P::load(p.distances[i] + j), P::all(0));
        slope.store(p.distances[i] + j);
        if (p.worth != nullptr)
          worth = multiply_add(log((almost_one - s) / (almost_one - q)), P::all(p.weights[i]), worth);
      }
      if (p.worth != nullptr) worth.store(p.worth + j);
    }
    return moment.sum();
  }
};

}  // namespace protovq::kernels
