#pragma once

// Differences between samples and prototypes, always taken and summed in double.

#include <algorithm>
#include <cstdint>
#include <utility>

#include <protovq/kernels/product.hpp>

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

template <class Scalar>
PROTOVQ_INLINE void prefetch([[maybe_unused]] const Scalar* values, [[maybe_unused]] Size count) {
#ifdef PROTOVQ_VECTOR_EXTENSIONS
  for (Size j = 0; j < count; j += padded<Scalar>(1)) __builtin_prefetch(values + j);
#endif
}

/// A sample that joins a prototype's cell or, with its weight negated, leaves it.
struct Transfer {
  std::int32_t row;
  std::int32_t prototype;
  double weight;
};

/// For each transfer, adds weight·(x - w) to the prototype's row of `sums` and, unless that is null, the weight to its
/// entry in `weights`. Returns the sum of weight·‖x - w‖².
struct AddResiduals {
  static constexpr Size most_features = 128;

  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static double run(Strided<Scalar> samples, Rows<const Scalar> prototypes, const Transfer* transfers,
                                   Size count, Size features, Rows<double> sums, double* weights) {
    using P = Pack<double, Bytes>;
    double total = 0;
    P totals = P::all(0);
    Scalar gathered[most_features];
    for (Size i = 0; i < count; ++i) {
      const auto [row, prototype, weight] = transfers[i];
      if (samples.column_stride == 1 && features >= P::size && i + 8 < count)
        prefetch(samples.data + transfers[i + 8].row * samples.row_stride, features);
      const Scalar* x = samples.data + row * samples.row_stride;
      if (samples.column_stride != 1) {
        for (Size j = 0; j < features; ++j) gathered[j] = x[j * samples.column_stride];
        x = gathered;
      }
      const Scalar* w = prototypes[prototype];
      double* sum = sums[prototype];
      if (weights != nullptr) weights[prototype] += weight;
      P squares = P::all(0);
      double square = 0;
      Size j = 0;
      for (; j + P::size <= features; j += P::size) {
        const P residual = load_widened<P>(x + j) - load_widened<P>(w + j);
        multiply_add(residual, P::all(weight), P::load(sum + j)).store(sum + j);
        squares = multiply_add(residual, residual, squares);
      }
      for (; j < features; ++j) {
        const double residual = double{x[j]} - double{w[j]};
        sum[j] += weight * residual;
        square += residual * residual;
      }
      totals = multiply_add(squares, P::all(weight), totals);
      total += square * weight;
    }
    return total + totals.sum();
  }
};

/// Moves the origin of a cell's summed residuals from one prototype to another, and returns the change in its error.
struct ShiftResiduals {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static double run(const Scalar* from, const Scalar* to, Size features, double weight, double* sum) {
    using P = Pack<double, Bytes>;
    P changes = P::all(0);
    Size j = 0;
    for (; j + P::size <= features; j += P::size) {
      const P back = load_widened<P>(from + j) - load_widened<P>(to + j);
      const P before = P::load(sum + j);
      const P after = multiply_add(back, P::all(weight), before);
      after.store(sum + j);
      changes = multiply_add(back, before + after, changes);
    }
    double change = changes.sum();
    for (; j < features; ++j) {
      const double back = double{from[j]} - double{to[j]};
      const double before = std::exchange(sum[j], sum[j] + back * weight);
      change += back * (before + sum[j]);
    }
    return change;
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
