#pragma once

// Distances and errors that are summed in double whatever the data's type.

#include <cstdint>
#include <utility>

#include <protovq/kernels/dense/product.hpp>

namespace protovq::kernels {

template <class P, class Scalar, int... Lane>
PROTOVQ_INLINE P load_widened(const Scalar* from, std::integer_sequence<int, Lane...> /*lanes*/) {
  const auto narrow = Pack<Scalar, P::size * sizeof(Scalar)>::load(from);
  return {typename P::Lanes{static_cast<double>(narrow[Lane])...}};
}

/// A pack of doubles from floats or doubles.
template <class P, class Scalar>
PROTOVQ_INLINE P load_widened(const Scalar* from) {
  return load_widened<P>(from, std::make_integer_sequence<int, P::size>{});
}

/// distances[i] = ‖samples[i] - prototypes[which[i]]‖². This defines "nearest"; a stride of 0 repeats one sample.
struct ExactDistances {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> samples, Rows<const Scalar> prototypes, const std::int32_t* which,
                                 Size count, Size features, double* distances) {
    using P = Pack<double, Bytes>;
    for (Size i = 0; i < count; ++i) {
      const Scalar* x = samples[i];
      const Scalar* w = prototypes[which[i]];
      double sum = 0;
      Size j = 0;
      if (features >= 2 * P::size) {
        P sums[2] = {P::all(0), P::all(0)};
        for (; j + 2 * P::size <= features; j += 2 * P::size) {
          sums[0] = SquaredDifference::add(load_widened<P>(x + j), load_widened<P>(w + j), sums[0]);
          sums[1] = SquaredDifference::add(load_widened<P>(x + j + P::size), load_widened<P>(w + j + P::size), sums[1]);
        }
        sum = (sums[0] + sums[1]).sum();
      }
      for (; j < features; ++j) sum += (double{x[j]} - double{w[j]}) * (double{x[j]} - double{w[j]});
      distances[i] = sum;
    }
  }
};

/// errors[c] = Σᵢ weights[i]·min(nearest[i], distances[i][c]): what is left if candidate c becomes a prototype.
struct CandidateErrors {
  static constexpr int candidates = 16;

  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> distances, const double* nearest, const double* weights, Size count,
                                 double* errors) {
    using P = Pack<double, Bytes>;
    P sums[candidates / P::size];
    PROTOVQ_UNROLL for (P& sum : sums) sum = P::all(0);
    for (Size i = 0; i < count; ++i) {
      PROTOVQ_UNROLL for (int c = 0; c < candidates; c += P::size) {
        const P left = min(load_widened<P>(distances[i] + c), P::all(nearest[i]));
        sums[c / P::size] = multiply_add(left, P::all(weights[i]), sums[c / P::size]);
      }
    }
    PROTOVQ_UNROLL for (int c = 0; c < candidates; c += P::size) sums[c / P::size].store(errors + c);
  }
};

}  // namespace protovq::kernels
