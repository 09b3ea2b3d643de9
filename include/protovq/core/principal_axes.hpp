#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <protovq/core/dense.hpp>
#include <protovq/core/random.hpp>

namespace protovq::detail {

/// Makes the rows orthonormal in their order, and returns the length that each had beyond those before it. A row with
/// next to nothing left becomes zero.
template <Real Scalar>
std::vector<double> orthonormalise(Panel<Scalar> rows) {
  std::vector<double> lengths;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index before = 0; before < i; ++before) rows.row(i) -= rows.row(i).dot(rows.row(before)) * rows.row(before);
    const double length = rows.row(i).norm();
    lengths.push_back(length > (i == 0 ? 0 : 1e-6 * lengths.front()) ? length : 0);
    rows.row(i) *= static_cast<Scalar>(lengths.back() > 0 ? 1 / length : 0);
  }
  return lengths;
}

struct PrincipalAxes {
  std::vector<double> mean;
  Matrix<double> axes;  ///< rows, each as long as the standard deviation along it
};

/// Subspace iteration. Axes of nearly equal variance stay mixed, which does a start or a picture no harm.
template <Real Scalar>
PrincipalAxes principal_axes(const Matrix<Scalar>& x, Index count, std::uint64_t seed) {
  constexpr int iterations = 30;
  PrincipalAxes result{std::vector<double>(to_size(x.cols())), Matrix<double>(count, x.cols())};
  Eigen::Map<Eigen::RowVectorXd> mean(result.mean.data(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) mean += x.row(i).template cast<double>();
  mean /= static_cast<double>(x.rows());

  PaddedMatrix<Scalar> rows(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) rows.panel().row(i) = x.row(i) - mean.cast<Scalar>();
  const Scalar scale = rows.panel().cwiseAbs().maxCoeff();
  if (scale > 0) rows.panel() /= scale;  // fourth powers of the data would overflow
  PaddedMatrix<Scalar> columns;
  transpose_into<Scalar>(rows.panel(), columns);

  PaddedMatrix<Scalar> axes(count, x.cols());
  PaddedMatrix<Scalar> scores(count, x.rows());
  Random random(seed);
  for (Scalar& value : axes.flat()) value = static_cast<Scalar>(random.uniform() - 0.5);
  std::vector<double> squares;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    multiply<Scalar>(axes.panel(), columns.panel(), scores.panel());
    multiply<Scalar>(scores.panel(), rows.panel(), axes.panel());
    squares = orthonormalise(axes.panel());
  }
  for (Index i = 0; i < count; ++i) {
    const Scalar* axis = &axes.panel()(i, 0);
    const auto [low, high] = std::minmax_element(axis, axis + x.cols());
    const double deviation = scale * std::sqrt(squares[to_size(i)] / static_cast<double>(x.rows()));
    for (Index j = 0; j < x.cols(); ++j) result.axes(i, j) = axis[j] * (*high < -*low ? -deviation : deviation);
  }
  return result;
}

}  // namespace protovq::detail
