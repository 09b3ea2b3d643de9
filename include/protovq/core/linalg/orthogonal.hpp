#pragma once

// The Gram-Schmidt process, on rows whose padding is zero.

#include <cmath>
#include <span>

#include <protovq/core/linalg/dense.hpp>

namespace protovq::detail {

/// Takes from a padded row its components along `count` orthonormal rows of `basis`, from `first` on.
template <Real Scalar>
void remove_components(std::span<Scalar> row, const PaddedMatrix<Scalar>& basis, Index first, Index count) {
  for (Index i = first; i < first + count; ++i) combine(-dot<Scalar>(row, basis.row(i)), basis.row(i), 1, row);
}

/// Makes row `row` orthonormal to those from `first` up to it, and returns the length that it had beyond them. A row
/// with no more than `least_length` left becomes zero.
template <Real Scalar>
double orthonormalise(PaddedMatrix<Scalar>& basis, Index first, Index row, double least_length) {
  const std::span<Scalar> values = basis.row(row);
  remove_components(values, basis, first, row - first);
  const double length = std::sqrt(dot<Scalar>(values, values));
  combine(length > least_length ? 1 / length : 0, values, 0, values);
  return length > least_length ? length : 0;
}

}  // namespace protovq::detail
