#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <protovq/core/linalg/orthogonal.hpp>
#include <protovq/core/random.hpp>

namespace protovq::detail {

struct PrincipalAxes {
  Vector<double> mean;
  Matrix<double> axes;  ///< rows, each as long as the standard deviation along it
};

/// Subspace iteration, which costs the search far less time to run and to compile than a full decomposition. Axes of
/// nearly equal variance stay mixed, which does a start or a picture no harm.
template <Real Scalar>
PrincipalAxes principal_axes(const Matrix<Scalar>& x, Index count, std::uint64_t seed, int iterations = 30) {
  PrincipalAxes result{Vector<double>::Zero(x.cols()), Matrix<double>(count, x.cols())};
  for (const auto row : x.rowwise()) result.mean += row.template cast<double>();
  result.mean /= static_cast<double>(x.rows());
  PaddedMatrix<Scalar> rows(x.rowwise() - result.mean.transpose().template cast<Scalar>().eval());
  const Scalar scale = rows.panel().cwiseAbs().maxCoeff();
  if (scale > 0) rows.panel() /= scale;  // fourth powers of the data would overflow
  PaddedMatrix<Scalar> columns;
  transpose_into<Scalar>(rows.panel(), columns);

  PaddedMatrix<Scalar> axes(count, x.cols());
  PaddedMatrix<Scalar> scores(count, x.rows());
  Random random(seed);
  axes.panel() = Matrix<Scalar>::NullaryExpr(count, x.cols(), [&] { return Scalar(random.uniform() - 0.5); });
  Vector<double> squares(count);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    multiply<Scalar>(axes.panel(), columns.panel(), scores.panel());
    multiply<Scalar>(scores.panel(), rows.panel(), axes.panel());
    for (Index i = 0; i < count; ++i) squares[i] = orthonormalise(axes, 0, i, i == 0 ? 0 : 1e-6 * squares[0]);
  }
  for (Index i = 0; i < count; ++i) {
    const auto axis = axes.panel().row(i).template cast<double>().eval();
    const double deviation = scale * std::sqrt(squares[i] / static_cast<double>(x.rows()));
    result.axes.row(i) = axis * (axis.maxCoeff() < -axis.minCoeff() ? -deviation : deviation);
  }
  return result;
}

}  // namespace protovq::detail
