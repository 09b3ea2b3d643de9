#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <protovq/core/linalg/orthogonal.hpp>
#include <protovq/core/random.hpp>

namespace protovq::detail {

struct PrincipalAxes {
  std::vector<double> mean;
  Matrix<double> axes;  ///< rows, each as long as the standard deviation along it
};

/// Subspace iteration. Axes of nearly equal variance stay mixed, which does a start or a picture no harm.
template <Real Scalar>
PrincipalAxes principal_axes(const Matrix<Scalar>& x, Index count, std::uint64_t seed, int iterations = 30) {
  PrincipalAxes result{std::vector<double>(to_size(x.cols())), Matrix<double>(count, x.cols())};
  for (Index i = 0; i < x.rows(); ++i) {
    for (const Scalar* value = &x(i, 0); double& sum : result.mean) sum += *value++;
  }
  for (double& mean : result.mean) mean /= static_cast<double>(x.rows());

  PaddedMatrix<Scalar> rows(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < x.cols(); ++j) rows(i, j) = x(i, j) - static_cast<Scalar>(result.mean[to_size(j)]);
  }
  const Scalar scale = rows.panel().cwiseAbs().maxCoeff();
  if (scale > 0) rows.panel() /= scale;  // fourth powers of the data would overflow
  PaddedMatrix<Scalar> columns;
  transpose_into<Scalar>(rows.panel(), columns);

  PaddedMatrix<Scalar> axes(count, x.cols());
  PaddedMatrix<Scalar> scores(count, x.rows());
  Random random(seed);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < x.cols(); ++j) axes(i, j) = static_cast<Scalar>(random.uniform() - 0.5);
  }
  std::vector<double> squares(to_size(count));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    multiply<Scalar>(axes.panel(), columns.panel(), scores.panel());
    multiply<Scalar>(scores.panel(), rows.panel(), axes.panel());
    for (Index i = 0; i < count; ++i) squares[to_size(i)] = orthonormalise(axes, 0, i, i == 0 ? 0 : 1e-6 * squares[0]);
  }
  for (Index i = 0; i < count; ++i) {
    const Scalar* axis = &axes(i, 0);
    const auto [low, high] = std::minmax_element(axis, axis + x.cols());
    const double deviation = scale * std::sqrt(squares[to_size(i)] / static_cast<double>(x.rows()));
    for (Index j = 0; j < x.cols(); ++j) result.axes(i, j) = axis[j] * (*high < -*low ? -deviation : deviation);
  }
  return result;
}

}  // namespace protovq::detail
