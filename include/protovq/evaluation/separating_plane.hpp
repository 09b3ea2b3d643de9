#pragma once

// The plane in which some groups of rows lie farthest apart, for a picture.

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/core/linalg/principal_axes.hpp>
#include <protovq/core/ranked.hpp>

namespace protovq::detail {

/// Two orthonormal rows; the second is zero if the data has no second direction. They maximise the sum over the pairs
/// of groups of log(0.05 + the share of their means' squared distance that the plane keeps). Principal components would
/// spend both axes on the farthest pairs, and let the others overlap.
template <Real Scalar>
Matrix<Scalar> separating_plane(Matrix<Scalar> x, const Labels& groups) {
  const double stray_share = x.rows() < 50 ? 0 : std::max(0.005, 1.5 / static_cast<double>(x.rows()));
  for (auto column : x.colwise()) {  // a stray value must not drag a mean along
    std::vector<Scalar> values(column.begin(), column.end());
    const Scalar low = quantile(std::span(values), stray_share);
    column = column.cwiseMax(low).cwiseMin(quantile(std::span(values), 1 - stray_share));
  }
  Matrix<Scalar> means = Matrix<Scalar>::Zero(groups.class_count(), x.cols());
  Vector<Scalar> shares = Vector<Scalar>::Zero(groups.class_count());
  for (Index i = 0; i < x.rows(); ++i) means.row(groups[i]) += (x.row(i) - means.row(groups[i])) / ++shares[groups[i]];
  shares /= static_cast<Scalar>(x.rows());
  for (Index i = 0; i < x.rows(); ++i) x.row(i) -= means.row(groups[i]);

  // The directions between the largest groups, and faintly those within them, which decide any axis that is left.
  std::vector<Ranked> largest;
  for (Index k = 0; k < shares.size(); ++k) keep_smallest(largest, 30, {-shares[k], k});
  const Index pairs = std::ssize(largest) * (std::ssize(largest) - 1) / 2;
  const Index within = std::min<Index>(x.rows(), 300);
  Matrix<Scalar> directions(pairs + within, x.cols());
  Vector<Scalar> weights = Vector<Scalar>::Constant(pairs + within, Scalar(1e-3) / static_cast<Scalar>(within));
  directions.bottomRows(within) = x.topRows(within);
  for (Index pair = 0; const auto& [minus_share, a] : largest) {
    for (const auto& [minus_other, b] : largest) {
      if (a >= b) continue;
      directions.row(pair) = means.row(a) - means.row(b);
      weights[pair++] = static_cast<Scalar>(std::sqrt(minus_share * minus_other));
    }
  }
  for (auto direction : directions.rowwise()) direction.normalize();

  Matrix<Scalar> plane = Matrix<Scalar>::Zero(2, x.cols());
  for (int round = 0; round < 8; ++round) {
    const auto kept = directions.lazyProduct(plane.transpose()).rowwise().squaredNorm().eval();
    const Matrix<Scalar> scaled =
        (weights.array() / (kept.array() + Scalar(0.05))).sqrt().matrix().asDiagonal() * directions;
    Matrix<Scalar> both_ways(2 * scaled.rows(), x.cols());
    both_ways << scaled, -scaled;
    plane = principal_axes(both_ways, 2, 0).axes.template cast<Scalar>();
    for (auto axis : plane.rowwise()) axis.normalize();
  }
  return plane;
}

}  // namespace protovq::detail
