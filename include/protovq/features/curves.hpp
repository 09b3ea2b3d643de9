#pragma once

#include <algorithm>
#include <utility>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/features/scaling.hpp>
#include <protovq/kernels/itlvq/curves.hpp>

namespace protovq {

/// A rising, piecewise-linear curve c for each feature, from the caller's units to those that a model measures in.
/// It is 0 at the feature's centre, and flat outside its knots, so that no value can swamp the other features.
template <Real Scalar>
class FeatureCurves {
 public:
  /// Each matrix has a column for each feature. `knots` ascend, and have one row more than `slopes`. A feature with
  /// fewer knots repeats its last one, and its last slope. Slopes of 0 leave a feature out.
  FeatureCurves(const Samples<Scalar>& centre, const Samples<Scalar>& knots, const Samples<Scalar>& slopes)
      : centre_(padded_copy(centre)), knots_(padded_copy(knots)), slopes_(padded_copy(slopes)), anchors_(slopes_) {
    detail::require(centre.rows() == 1 && knots.cols() == features() && slopes.cols() == features() && segments() > 0 &&
                        knots.rows() == segments() + 1,
                    "the curves have ", centre.cols(), " centres, ", knots.rows(), " x ", knots.cols(), " knots and ",
                    slopes.rows(), " x ", slopes.cols(), " slopes");
    detail::check_values(centre, "the curves' centre");
    detail::check_values(knots, "the matrix of knots");
    for (Index b = 0; b < segments(); ++b) {
      for (Index j = 0; j < features(); ++j) {
        detail::require(knots(b, j) <= knots(b + 1, j) && detail::is_finite(slopes(b, j)) && slopes(b, j) >= 0,
                        "the curve of feature ", j, " does not rise in segment ", b);
        anchors_(b, j) = std::clamp(centre(0, j), knots(b, j), knots(b + 1, j));
      }
    }
  }

  /// Straight lines. Where `limits` is given and positive, feature j's line ends at the values ±limits[j].
  explicit FeatureCurves(const FeatureScaling<Scalar>& scaling, const Vector<Scalar>& limits = {})
      : FeatureCurves(Samples<Scalar>(scaling.centre()).transposed(), ends_of(scaling, limits),
                      Samples<Scalar>(scaling.factor()).transposed()) {}

  [[nodiscard]] Index features() const { return centre_.cols(); }
  [[nodiscard]] Index segments() const { return slopes_.rows(); }
  /// The matrices that the constructor takes.
  [[nodiscard]] ConstPanel<Scalar> centre() const { return centre_.panel(); }
  [[nodiscard]] ConstPanel<Scalar> knots() const { return knots_.panel(); }
  [[nodiscard]] ConstPanel<Scalar> slopes() const { return slopes_.panel(); }

  /// Where feature j's curve bends, in the caller's units and without repeats.
  [[nodiscard]] Vector<Scalar> knots(Index j) const {
    detail::require_within("the feature", double(j), 0, double(features() - 1));
    Vector<Scalar> all = knots().col(j);
    return all.head(std::unique(all.data(), all.data() + all.size()) - all.data());
  }
  /// The curve's values at `knots(j)`.
  [[nodiscard]] Vector<Scalar> values(Index j) const {
    return knots(j).unaryExpr([&](Scalar knot) { return static_cast<Scalar>(value(j, knot)); });
  }

  /// Whether feature j has any effect.
  [[nodiscard]] bool uses(Index j) const { return slopes_(0, j) > 0; }

  /// to = c(from), which may be the same panel.
  void apply(const ConstPanel<Scalar>& from, const Panel<Scalar>& to) const {
    kernels::dispatch<kernels::ApplyCurves>(operands(), detail::input_rows(from), detail::output_rows(to), from.rows());
  }

  /// The inverse of `apply`, in place. The results lie within the knots.
  void undo(Panel<Scalar> coded) const {
    for (Index j = 0; j < features(); ++j) {
      Vector<double> rises(segments() + 1);
      for (Index b = 0; b <= segments(); ++b) rises[b] = value(j, knots_(b, j));
      for (Index i = 0; i < coded.rows(); ++i) {
        // x = centre + Σ_b (clamp_b(c) - clamp_b(0)) / slope_b
        double x = centre_(0, j);
        for (Index b = 0; b < segments(); ++b) {
          const auto clamped = [&](double c) { return std::min(std::max(c, rises[b]), rises[b + 1]); };
          if (slopes_(b, j) > 0) x += (clamped(coded(i, j)) - clamped(0)) / slopes_(b, j);
        }
        coded(i, j) = static_cast<Scalar>(std::clamp<double>(x, knots_(0, j), knots_(segments(), j)));
      }
    }
  }

  /// Sets the two rows of `bounds` to the lowest and the highest value of each curve.
  void range(const Panel<Scalar>& bounds) const {
    const kernels::Rows<const Scalar> ends{knots().data(), segments() * knots().outerStride()};
    kernels::dispatch<kernels::ApplyCurves>(operands(), ends, detail::output_rows(bounds), Index{2});
  }

  /// The same curves, continued straight past their ends.
  [[nodiscard]] FeatureCurves extended() const {
    FeatureCurves result = *this;
    std::fill_n(result.knots_.row(0).data(), features(), -largest_value<Scalar>);
    std::fill_n(result.knots_.row(segments()).data(), features(), largest_value<Scalar>);
    return result;
  }

  /// Sets `gradient` to that for the logarithms of the slopes, given the samples and the gradient for their values.
  void differentiate(const ConstPanel<Scalar>& x, const ConstPanel<Scalar>& value_gradient,
                     PaddedMatrix<Scalar>& gradient) const {
    gradient.resize(segments(), features());
    kernels::dispatch<kernels::CurveGradient>(operands(), detail::input_rows(x), detail::input_rows(value_gradient),
                                              detail::output_rows(gradient.panel()), x.rows());
  }

  /// Sets the slopes to those of `start` times e^bends.
  void bend(const FeatureCurves& start, PaddedMatrix<Scalar>& bends) {
    constexpr Scalar sharpest = 5;
    kernels::dispatch<kernels::ScaleByExponents>(start.slopes().data(), bends.flat().data(), sharpest,
                                                 slopes_.flat().data(), std::ssize(slopes_.flat()));
  }

 private:
  static Matrix<Scalar> ends_of(const FeatureScaling<Scalar>& scaling, const Vector<Scalar>& limits) {
    detail::require(limits.size() == 0 || limits.size() == scaling.features(), "there are ", limits.size(),
                    " limits but ", scaling.features(), " features");
    constexpr Scalar far = largest_value<Scalar>;
    Matrix<Scalar> ends(2, scaling.features());
    for (Index j = 0; j < ends.cols(); ++j) {
      const bool limited = limits.size() > 0 && limits[j] != 0 && scaling.factor()[j] > 0;
      const Scalar reach = limited ? limits[j] / scaling.factor()[j] : 2 * far;
      ends(0, j) = std::max(scaling.centre()[j] - reach, -far);
      ends(1, j) = std::min(scaling.centre()[j] + reach, far);
    }
    return ends;
  }

  double value(Index j, Scalar x) const {
    double sum = 0;
    for (Index b = 0; b < segments(); ++b)
      sum += slopes_(b, j) * (double{std::clamp(x, knots_(b, j), knots_(b + 1, j))} - anchors_(b, j));
    return sum;
  }

  kernels::CurveOperands<Scalar> operands() const {
    return {detail::input_rows(knots()), detail::input_rows(anchors_.panel()), detail::input_rows(slopes()), segments(),
            features()};
  }

  PaddedMatrix<Scalar> centre_;
  PaddedMatrix<Scalar> knots_;
  PaddedMatrix<Scalar> slopes_;
  PaddedMatrix<Scalar> anchors_;  // each segment's point that is nearest to the centre
};

}  // namespace protovq
