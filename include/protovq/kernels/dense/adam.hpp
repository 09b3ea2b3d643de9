#pragma once

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

template <class Scalar>
struct AdamOperands {
  Scalar* values;
  const Scalar* gradient;
  Scalar* mean;
  Scalar* mean_square;
  Size count;
  Scalar gradient_scale;
  Scalar step;  ///< the rate with both bias corrections
};

/// One step of Adam (Kingma and Ba) on padded values.
struct AdamStep {
  static constexpr double mean_decay = 0.9;
  static constexpr double square_decay = 0.999;

  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const AdamOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const AdamOperands<Scalar> p = operands;
    const P epsilon_squared = P::all(Scalar(1e-16));
    const P tiny = P::all(Scalar(1e-25));
    for (Size j = 0; j < p.count; j += P::size) {
      const P gradient = P::load(p.gradient + j) * P::all(p.gradient_scale);
      const P square = multiply_add(gradient, gradient, epsilon_squared);
      const P mean = multiply_add(P::load(p.mean + j) - gradient, P::all(Scalar(mean_decay)), gradient);
      const P mean_square = multiply_add(P::load(p.mean_square + j) - square, P::all(Scalar(square_decay)), square);
      // An idle mean becomes zero before it decays into slow denormals.
      if_less(max(mean, P::all(0) - mean), tiny, P::all(0), mean).store(p.mean + j);
      mean_square.store(p.mean_square + j);
      multiply_add(mean * inverse_sqrt(mean_square), P::all(-p.step), P::load(p.values + j)).store(p.values + j);
    }
  }
};

}  // namespace protovq::kernels
