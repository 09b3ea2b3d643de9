#pragma once

#include <algorithm>

#include <protovq/core/linalg/dense.hpp>

namespace protovq {

/// The map from the caller's units to those that a model computes in: (x - centre) * factor, feature by feature.
/// A factor of 0 leaves a feature out.
template <Real Scalar>
class FeatureScaling {
 public:
  FeatureScaling(const Vector<Scalar>& centre, const Vector<Scalar>& factor) : rows_(2, centre.size()) {
    detail::require(factor.size() == centre.size(), "there are ", factor.size(), " factors but ", centre.size(),
                    " centres");
    for (Index j = 0; j < centre.size(); ++j) {
      detail::require(detail::is_finite(centre[j]) && detail::is_finite(factor[j]) && factor[j] >= 0, "feature ", j,
                      " has the centre ", centre[j], " and the factor ", factor[j]);
      rows_(0, j) = centre[j];
      rows_(1, j) = factor[j];
    }
  }

  /// The scaling that changes nothing.
  static FeatureScaling identity(Index features) {
    return {Vector<Scalar>::Zero(features), Vector<Scalar>::Ones(features)};
  }

  Index features() const { return rows_.cols(); }
  Eigen::Map<const Vector<Scalar>> centre() const { return {rows_.row(0).data(), features()}; }
  Eigen::Map<const Vector<Scalar>> factor() const { return {rows_.row(1).data(), features()}; }

  bool is_identity() const {
    return std::ranges::count(rows_.row(0), Scalar{0}) == std::ssize(rows_.row(0)) &&
           std::ranges::count(rows_.row(1), Scalar{1}) == features();
  }

  /// Scales rows in place; their padding becomes zero.
  void apply(const Panel<Scalar>& x) const {
    kernels::dispatch<kernels::ShiftAndScale>(detail::output_rows(x), rows_.row(0).data(), rows_.row(1).data(),
                                              x.rows(), x.cols());
  }

  /// A scaled copy of `x` in `scratch`.
  Panel<Scalar> scaled(const Samples<Scalar>& x, Scratch& scratch) const {
    const Panel<Scalar> result = scratch.panel<Scalar>(x.rows(), x.cols());
    x.copy_to(detail::output_rows(result));
    apply(result);
    return result;
  }

  /// A scaled copy of `x`.
  PaddedMatrix<Scalar> scaled(const Samples<Scalar>& x) const {
    PaddedMatrix<Scalar> result = padded_copy(x);
    apply(result.panel());
    return result;
  }

  /// Scaled rows in the caller's units again.
  Matrix<Scalar> restored(const PaddedMatrix<Scalar>& x) const {
    Matrix<Scalar> result(x.rows(), x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < x.cols(); ++j) result(i, j) = rows_(0, j) + (rows_(1, j) > 0 ? x(i, j) / rows_(1, j) : 0);
    }
    return result;
  }

 private:
  PaddedMatrix<Scalar> rows_;  // the centre, then the factor
};

namespace detail {

/// Clamps each feature j of scaled rows to ±limits[j]. A limit of 0, or an empty vector, stands for none.
template <Real Scalar>
void clamp_features(Panel<Scalar> x, const Vector<Scalar>& limits) {
  for (Index j = 0; j < limits.size(); ++j) {
    for (Index i = 0; limits[j] > 0 && i < x.rows(); ++i) x(i, j) = std::clamp(x(i, j), -limits[j], limits[j]);
  }
}

}  // namespace detail
}  // namespace protovq
