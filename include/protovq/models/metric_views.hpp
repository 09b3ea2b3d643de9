#pragma once

// What a learned metric tells about the data.

#include <algorithm>
#include <array>
#include <limits>

#include <protovq/models/itlvq_classifier.hpp>

namespace protovq {

/// Each feature's share of the log loss that it costs to shuffle a feature among the training rows. The shares sum
/// to 1. For a model that training did not measure, they are the shares of the diagonal of ΩᵀΩ.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> feature_relevances(const ItlvqClassifier<Scalar, LearnedMetric<Scalar>>& model) {
  if (model.relevances().size() > 0) return model.relevances();
  const LearnedMetric<Scalar>& metric = model.representation();
  Vector<Scalar> squares = metric.gates().panel().transpose().array().square();
  if (metric.shape() == MetricShape::matrix) squares.array() *= metric.v().colwise().squaredNorm().transpose().array();
  return squares / std::max(squares.sum(), std::numeric_limits<Scalar>::min());
}

namespace detail {

/// The two leading eigenvectors of ΩᵀΩ as rows, each times the root of its eigenvalue, by subspace iteration.
template <Real Scalar>
PaddedMatrix<Scalar> leading_metric_axes(const LearnedMetric<Scalar>& metric, Index features) {
  Random random(0);
  PaddedMatrix<Scalar> axes(2, features);
  for (Index i = 0; i < 2 * features; ++i) axes(i % 2, i / 2) = static_cast<Scalar>(random.normal());
  std::array<double, 2> values{};
  Scratch scratch;
  for (int iteration = 0; iteration < 100; ++iteration) {
    scratch.release();
    axes = padded_copy<Scalar>(metric.weighed(read_only(axes.panel()), scratch));
    values[0] = orthonormalise(axes, 0, 0, 0);
    values[1] = orthonormalise(axes, 0, 1, 1e-6 * values[0]);
  }
  for (Index axis = 0; const double value : values) {
    combine(0, axes.row(axis), std::sqrt(value), axes.row(axis));
    ++axis;
  }
  return axes;
}

}  // namespace detail

/// The rows of X as points in the plane that the learned metric weighs most. With a metric of rank 2, distances in
/// that plane are the model's own.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> project(const ItlvqClassifier<Scalar, LearnedMetric<Scalar>>& model,
                                     const detail::AnyLayout<Scalar>& x) {
  detail::check_width(x.cols(), model.features());
  detail::check_values(x);
  const PaddedMatrix<Scalar> axes = detail::leading_metric_axes(model.representation(), model.features());
  constexpr Index block = 256;
  Scratch scratch;
  Matrix<Scalar> points(x.rows(), 2);
  for (Index task = 0; task < detail::block_count(x.rows(), block); ++task) {
    scratch.release();
    const Panel<Scalar> z = model.space().points(x.block(task, block), scratch);
    points.middleRows(task * block, z.rows()) = z.lazyProduct(axes.panel().transpose());
  }
  return points;
}

}  // namespace protovq
