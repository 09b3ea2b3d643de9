#pragma once

// The space in which ITLVQ measures distances: each feature through its curve, and then shared drifts taken out.

#include <cmath>
#include <utility>

#include <protovq/core/linalg/columns.hpp>
#include <protovq/core/linalg/orthogonal.hpp>
#include <protovq/core/random.hpp>
#include <protovq/features/curves.hpp>

namespace protovq {

/// Shrinks rows along a few orthonormal axes B: u = x + (x·Bᵀ)·diag(factors - 1)·B. Without axes it does nothing.
template <Real Scalar>
class Whitening {
 public:
  Whitening() = default;
  /// `axes` has a row for each of the positive `factors`.
  Whitening(const Samples<Scalar>& axes, const Vector<Scalar>& factors)
      : factors_(factors), axes_(padded_copy(axes)), shrinks_(axes_), stretches_(axes_) {
    detail::require(axes.rows() == factors.size(), "there are ", axes.rows(), " axes but ", factors.size(), " factors");
    detail::check_values(axes, "the matrix of axes");
    if (axes.rows() > 0) transpose_into<Scalar>(axes, transposed_);
    for (Index r = 0; r < axes.rows(); ++r) {
      detail::require_within("an axis's factor", factors[r], 1e-9, 1e9);
      combine(factors[r] - 1, axes_.row(r), 0, shrinks_.row(r));
      combine(1 / factors[r] - 1, axes_.row(r), 0, stretches_.row(r));
    }
  }

  [[nodiscard]] ConstPanel<Scalar> axes() const { return axes_.panel(); }
  [[nodiscard]] const Vector<Scalar>& factors() const { return factors_; }

  /// Both work in place.
  void apply(const Panel<Scalar>& x, Scratch& scratch) const { add_along_axes(x, shrinks_, scratch); }
  void undo(const Panel<Scalar>& u, Scratch& scratch) const { add_along_axes(u, stretches_, scratch); }

 private:
  void add_along_axes(const Panel<Scalar>& x, const PaddedMatrix<Scalar>& changes, Scratch& scratch) const {
    if (axes_.empty()) return;
    const Panel<Scalar> scores = scratch.panel<Scalar>(x.rows(), axes_.rows());
    multiply(x, transposed_.panel(), scores);
    add_product(scores, changes.panel(), x);
  }

  Vector<Scalar> factors_;
  PaddedMatrix<Scalar> axes_;
  PaddedMatrix<Scalar> shrinks_;
  PaddedMatrix<Scalar> stretches_;
  PaddedMatrix<Scalar> transposed_;
};

/// The way from the caller's units to the points that a representation gets, and back.
template <Real Scalar>
struct FeatureSpace {
  FeatureCurves<Scalar> curves;
  Whitening<Scalar> whitening = {};

  /// Whether rows are their own points.
  [[nodiscard]] bool is_identity() const {
    bool same = curves.segments() == 1 && whitening.factors().size() == 0;
    for (Index j = 0; same && j < curves.features(); ++j)
      same = curves.centre()(0, j) == 0 && curves.slopes()(0, j) == 1 && curves.knots()(1, j) == largest_value<Scalar>;
    return same;
  }

  /// to = the points of `from`, which may be the same panel.
  void apply(const ConstPanel<Scalar>& from, const Panel<Scalar>& to, Scratch& scratch) const {
    curves.apply(from, to);
    whitening.apply(to, scratch);
  }

  /// The points of some rows, in `scratch`.
  [[nodiscard]] Panel<Scalar> points(const Samples<Scalar>& x, Scratch& scratch) const {
    const Panel<Scalar> result = scratch.panel<Scalar>(x.rows(), x.cols());
    x.copy_to(detail::output_rows(result));
    apply(read_only(result), result, scratch);
    return result;
  }

  /// The points of some rows.
  [[nodiscard]] PaddedMatrix<Scalar> points(const Samples<Scalar>& x) const {
    Scratch scratch;
    return padded_copy<Scalar>(points(x, scratch));
  }

  /// Points in the caller's units again.
  [[nodiscard]] Matrix<Scalar> restored(PaddedMatrix<Scalar> points) const {
    Scratch scratch;
    whitening.undo(points.panel(), scratch);
    curves.undo(points.panel());
    return Samples<Scalar>(points.panel()).copy();
  }

  /// Moves points into the range of the curves.
  void confine(const Panel<Scalar>& points, Scratch& scratch) const {
    const Panel<Scalar> bounds = scratch.panel<Scalar>(2, points.cols());
    curves.range(bounds);
    whitening.undo(points, scratch);
    detail::clamp_columns(points, read_only(bounds));
    whitening.apply(points, scratch);
  }
};

namespace detail {

/// The space in which the rows `x` are about white, by factor analysis with up to `count` shared factors.
/// In turn, the axes take a step of subspace iteration, and each feature is scaled by what they leave of it.
template <Real Scalar>
FeatureSpace<Scalar> whitened_space(const FeatureCurves<Scalar>& curves, const Samples<Scalar>& x, Index count,
                                    Random& random) {
  constexpr int rounds = 24;
  constexpr double largest_gain = 2000;  // beyond it a feature only repeats others, and rounding would be its signal
  const Index features = x.cols();
  const auto rows = static_cast<double>(x.rows());
  PaddedMatrix<Scalar> points = FeatureSpace<Scalar>{curves}.points(x);
  centre_rows(points);
  const PaddedMatrix<Scalar> spreads = column_squares(points);
  PaddedMatrix<Scalar> axes(count, features);
  for (Index i = 0; i < count * features; ++i) axes(i / features, i % features) = Scalar(random.uniform() - 0.5);
  PaddedMatrix<Scalar> columns;
  PaddedMatrix<Scalar> scores(x.rows(), count);
  Matrix<Scalar> slopes = Samples<Scalar>(curves.slopes()).copy();
  std::vector<double> gains(to_size(features), 1);
  Vector<Scalar> factors(count);
  Scratch scratch;
  for (int round = 0;; ++round) {
    for (int pass = 0; pass < 2; ++pass) {
      transpose_into<Scalar>(axes.panel(), columns);
      multiply(points.panel(), columns.panel(), scores.panel());
      multiply(Samples<Scalar>(scores.panel()).transposed(), points.panel(), axes.panel());
      for (Index r = 0; r < count; ++r) {
        const double variance = orthonormalise(axes, 0, r, 1e-3 * rows) / rows;
        orthonormalise(axes, 0, r, 0.5);  // the first time leaves the rounding of much longer rows
        factors[r] = static_cast<Scalar>(1 / std::sqrt(std::max(variance, 1.0)));
      }
    }
    Whitening<Scalar> whitening(axes.panel(), factors);
    if (round == rounds) return {{curves.centre(), curves.knots(), slopes}, std::move(whitening)};

    PaddedMatrix<Scalar> white = points;
    scratch.release();
    whitening.apply(white.panel(), scratch);
    PaddedMatrix<Scalar> steps = column_squares(white);
    for (Index j = 0; double& gain : gains) {
      const double wanted = steps(0, j) > 0 ? gain * std::sqrt(spreads(0, j) / steps(0, j)) : gain;
      const double next = std::clamp(wanted, 1.0, largest_gain);
      steps(0, j) = static_cast<Scalar>(next / std::exchange(gain, next));
      slopes.col(j) *= steps(0, j);
      ++j;
    }
    scale_columns<Scalar>(read_only(points.panel()), steps, points.panel());
  }
}

}  // namespace detail
}  // namespace protovq
