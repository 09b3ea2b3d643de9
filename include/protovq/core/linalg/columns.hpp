#pragma once

// Dense operations that treat each column by itself. Each names the Eigen expression that it equals.

#include <span>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/kernels/itlvq/columns.hpp>

namespace protovq::detail {

/// z = x * factors.asDiagonal()
template <Real Scalar>
void scale_columns(const ConstPanel<Scalar>& x, const PaddedMatrix<Scalar>& factors, const Panel<Scalar>& z) {
  kernels::dispatch<kernels::ScaleColumns>(input_rows(x), factors.flat().data(), output_rows(z), x.rows(), x.cols());
}

/// sums += factor * weights.transpose() * a.cwiseProduct(b), where no `weights` stand for ones.
template <Real Scalar>
void add_column_products(Scalar factor, std::span<const Scalar> weights, const ConstPanel<Scalar>& a,
                         const ConstPanel<Scalar>& b, PaddedMatrix<Scalar>& sums) {
  kernels::dispatch<kernels::AddColumnProducts>(factor, weights.data(), input_rows(a), input_rows(b),
                                                sums.flat().data(), a.rows(), a.cols());
}

/// x.row(i) = x.row(i).cwiseMax(bounds.row(0)).cwiseMin(bounds.row(1))
template <Real Scalar>
void clamp_columns(const Panel<Scalar>& x, const ConstPanel<Scalar>& bounds) {
  kernels::dispatch<kernels::ClampColumns>(output_rows(x), input_rows(bounds), x.rows(), x.cols());
}

/// rows.rowwise() -= rows.colwise().mean()
template <Real Scalar>
void centre_rows(PaddedMatrix<Scalar>& rows) {
  PaddedMatrix<Scalar> sum(1, rows.cols());
  sum_rows(rows.panel(), sum.panel());
  for (Index i = 0; i < rows.rows(); ++i) combine(-1 / static_cast<double>(rows.rows()), sum.flat(), 1, rows.row(i));
}

/// rows.colwise().squaredNorm()
template <Real Scalar>
PaddedMatrix<Scalar> column_squares(const PaddedMatrix<Scalar>& rows) {
  PaddedMatrix<Scalar> sums(1, rows.cols());
  add_column_products<Scalar>(1, {}, rows.panel(), rows.panel(), sums);
  return sums;
}

}  // namespace protovq::detail
