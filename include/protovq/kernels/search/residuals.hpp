#pragma once

// The weighted sums of x - w over each prototype's cell, in double.

#include <algorithm>
#include <cstdint>
#include <utility>

#include <protovq/kernels/dense/transpose.hpp>
#include <protovq/kernels/search/exact_distances.hpp>

namespace protovq::kernels {

/// A sample that joins a prototype's cell or, with its weight negated, leaves it.
struct Transfer {
  std::int32_t row;
  std::int32_t prototype;
  double weight;
};

template <class Scalar>
struct ResidualOperands {
  Strided<Scalar> samples;
  Size rows;
  Size features;  ///< at most `RowWindow::most_features`
  Rows<const Scalar> prototypes;
  Rows<double> sums;
  double* weights;  ///< null if another call keeps them
};

/// Gives rows in one piece, in rising order. Of column-major data it transposes several, which share their cache lines.
template <class Scalar>
class RowWindow {
 public:
  static constexpr Size most_features = 256;

  /// `soon` is the row that will be asked for a few calls later.
  PROTOVQ_INLINE const Scalar* row(const ResidualOperands<Scalar>& p, Size row, Size soon) {
    const Scalar* first = p.samples.data + row * p.samples.row_stride;
    if (p.samples.column_stride == 1) return first;
    if (row >= top_ + height && (p.samples.row_stride != 1 || p.features < 16 || soon >= row + height)) {
      for (Size j = 0; j < p.features; ++j) values_[j] = first[j * p.samples.column_stride];
      return values_;
    }
    if (row >= top_ + height) {
      top_ = row;
      dispatch<Transpose>(Rows<const Scalar>{first, p.samples.column_stride}, Rows<Scalar>{values_, most_features},
                          p.features, std::min(height, p.rows - row));
    }
    return values_ + (row - top_) * most_features;
  }

 private:
  static constexpr Size height = 32;

  Size top_ = -height;
  alignas(widest_bytes) Scalar values_[height * most_features];
};

/// Adds each transfer's weight, and weight·(x - w), to its prototype's sums. Returns the sum of weight·‖x - w‖².
struct AddResiduals {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static double run(const ResidualOperands<Scalar>& operands, const Transfer* transfers, Size count) {
    using P = Pack<double, Bytes>;
    const ResidualOperands<Scalar> p = operands;  // a copy that the stores cannot alias
    double total = 0;
    P totals = P::all(0);
    RowWindow<Scalar> window;
    for (Size i = 0; i < count; ++i) {
      const auto [row, prototype, weight] = transfers[i];
      const Size soon = transfers[std::min(i + 8, count - 1)].row;
      prefetch_row(p.samples, soon, p.features);
      if (p.weights != nullptr) p.weights[prototype] += weight;
      const Scalar* x = window.row(p, row, soon);
      const Scalar* w = p.prototypes[prototype];
      double* sum = p.sums[prototype];
      P squares = P::all(0);
      double square = 0;
      Size j = 0;
      for (; j + P::size <= p.features; j += P::size) {
        const P residual = load_widened<P>(x + j) - load_widened<P>(w + j);
        multiply_add(residual, P::all(weight), P::load(sum + j)).store(sum + j);
        squares = multiply_add(residual, residual, squares);
      }
      for (; j < p.features; ++j) {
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

}  // namespace protovq::kernels
