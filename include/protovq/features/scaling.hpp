#pragma once

#include <algorithm>

#include <protovq/core/linalg/dense.hpp>

namespace protovq {

/// A linear change of units: (x - centre) * factor, feature by feature.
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

 private:
  PaddedMatrix<Scalar> rows_;  // the centre, then the factor
};

}  // namespace protovq
