#pragma once

// The distance Σⱼ ωⱼ²·(xⱼ - wⱼ)², on padded rows.

#include <protovq/kernels/simd/pack.hpp>

namespace protovq::kernels {

/// z = ω·x in each row.
struct ScaleColumns {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> x, const Scalar* omega, Rows<Scalar> z, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size)
        (P::load(x[i] + j) * P::load(omega + j)).store(z[i] + j);
    }
  }
};

/// The samples' part of ∂F/∂ω: 2·Σᵢ rᵢ·zᵢ·xᵢ, where rᵢ is the sum of row i of the slopes G.
struct DiagonalMetricSampleTerm {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> x, Rows<const Scalar> z, const Scalar* totals,
                                 Scalar* omega_gradient, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size) {
        const P so_far = i == 0 ? P::all(0) : P::load(omega_gradient + j);
        multiply_add(P::all(2 * totals[i]) * P::load(z[i] + j), P::load(x[i] + j), so_far).store(omega_gradient + j);
      }
    }
  }
};

/// From the pulls u = GᵀX and the sums c of G's columns: ∂F/∂w_k = 2ω²·(c_k·w_k - u_k), which replaces the pulls, and
/// the rest of ∂F/∂ω, 2ω·Σ_k w_k·(c_k·w_k - 2u_k), which is added.
struct DiagonalMetricGradient {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> w, const Scalar* omega, const Scalar* totals, Rows<Scalar> pulls,
                                 Scalar* omega_gradient, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    for (Size k = 0; k < rows; ++k) {
      for (Size j = 0; j < padded<Scalar>(columns); j += P::size) {
        const P weight = P::load(omega + j);
        const P pull = P::load(pulls[k] + j);
        const P offset = P::all(totals[k]) * P::load(w[k] + j) - pull;
        const P so_far = P::load(omega_gradient + j);
        multiply_add((weight + weight) * P::load(w[k] + j), offset - pull, so_far).store(omega_gradient + j);
        ((weight + weight) * weight * offset).store(pulls[k] + j);
      }
    }
  }
};

}  // namespace protovq::kernels
