#pragma once

// What a learned metric tells about the data.

#include <algorithm>

#include <protovq/core/linalg/principal_axes.hpp>
#include <protovq/models/itlvq_classifier.hpp>

namespace protovq {

/// Each feature's share of the metric, the diagonal of ΩᵀΩ. The shares sum to 1 and, as the features are scaled first,
/// do not depend on their units.
template <Real Scalar>
Vector<Scalar> feature_relevances(const ItlvqClassifier<Scalar, LearnedMetric<Scalar>>& model) {
  const Vector<Scalar> squares = model.representation().parameters().panel().colwise().squaredNorm().transpose();
  return squares / std::max(squares.sum(), std::numeric_limits<Scalar>::min());
}

namespace detail {

/// The two leading eigenvectors of ΩᵀΩ as rows, each times the root of its eigenvalue.
template <Real Scalar>
Matrix<Scalar> leading_metric_axes(const LearnedMetric<Scalar>& metric) {
  const ConstPanel<Scalar> omega = metric.parameters().panel();
  if (metric.shape() == MetricShape::diagonal) {
    Matrix<Scalar> axes = Matrix<Scalar>::Zero(2, omega.cols());
    Vector<Scalar> left = omega.row(0).cwiseAbs().transpose();
    for (Index axis = 0, feature = 0; axis < 2; ++axis) {
      const Scalar weight = left.maxCoeff(&feature);
      axes(axis, feature) = weight;
      left[feature] = 0;
    }
    return axes;
  }
  // The rows of Ω and their negatives have mean zero and the covariance ΩᵀΩ / rank.
  Matrix<Scalar> rows(2 * omega.rows(), omega.cols());
  rows << omega, -omega;
  return (principal_axes(rows, 2, 0).axes * std::sqrt(static_cast<double>(omega.rows()))).template cast<Scalar>();
}

}  // namespace detail

/// The rows of X as points in the plane that the learned metric weighs most. With a metric of rank 2, distances in
/// that plane are the model's own.
template <Real Scalar>
Matrix<Scalar> project(const ItlvqClassifier<Scalar, LearnedMetric<Scalar>>& model,
                       const detail::AnyLayout<Scalar>& x) {
  detail::check_width(x.cols(), model.prototypes().cols());
  detail::check_values(x);
  const Matrix<Scalar> axes = detail::leading_metric_axes(model.representation());
  constexpr Index block = 256;
  Scratch scratch;
  Matrix<Scalar> points(x.rows(), 2);
  for (Index first = 0; first < x.rows(); first += block) {
    scratch.release();
    const Index count = std::min(block, x.rows() - first);
    const Panel<Scalar> scaled = model.scaling().scaled(x.middle_rows(first, count), scratch);
    detail::clamp_features(scaled, model.limits());
    points.middleRows(first, count) = scaled.lazyProduct(axes.transpose());
  }
  return points;
}

}  // namespace protovq
