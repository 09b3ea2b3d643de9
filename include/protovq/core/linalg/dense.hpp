#pragma once

// The dense-matrix operations. Each names the Eigen expression that it equals, and runs it on the widest vector unit.
// Arguments of type `PaddedRows`, and all results, are panels (see scratch.hpp).

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/kernels/dense/elementwise.hpp>
#include <protovq/kernels/dense/product.hpp>
#include <protovq/kernels/dense/softmax.hpp>

namespace protovq {

/// A Panel or a ConstPanel.
template <class T, class Scalar>
concept PaddedRows = std::same_as<T, Panel<Scalar>> || std::same_as<T, ConstPanel<Scalar>>;

namespace detail {

template <class Scalar>
using AnyLayout = std::type_identity_t<Samples<Scalar>>;

template <class T>
kernels::Rows<const typename T::Scalar> input_rows(const T& matrix) {
  return {matrix.data(), matrix.outerStride()};
}

template <Real Scalar>
kernels::Rows<Scalar> output_rows(Panel<Scalar> panel) {
  return {panel.data(), panel.outerStride()};
}

/// How many of `size` values a kernel can take without reading past them.
template <Real Scalar>
constexpr std::size_t in_whole_vectors(std::size_t size) {
  return size - size % to_size(kernels::padded<Scalar>(1));
}

inline void require_room(const char* name, std::size_t size, Index needed) {
  require(size >= to_size(needed), name, " has ", size, " values but needs ", needed);
}

template <class Term, Real Scalar>
void product(const Samples<Scalar>& a, kernels::Rows<const Scalar> b, const Panel<Scalar>& c, bool accumulate) {
  const kernels::ProductOperands<Scalar> operands{a.strided(), b,        output_rows(c), a.rows(),
                                                  a.cols(),    c.cols(), accumulate};
  if (a.rows() == 1) {
    kernels::dispatch<kernels::RowProduct<Term>>(operands);
  } else {
    kernels::dispatch<kernels::Product<Term>>(operands);
  }
}

}  // namespace detail

/// c = a * b
template <Real Scalar, PaddedRows<Scalar> B>
void multiply(const detail::AnyLayout<Scalar>& a, const B& b, const Panel<Scalar>& c) {
  detail::product<kernels::Multiply>(a, detail::input_rows(b), c, false);
}

/// c += a * b
template <Real Scalar, PaddedRows<Scalar> B>
void add_product(const detail::AnyLayout<Scalar>& a, const B& b, const Panel<Scalar>& c) {
  detail::product<kernels::Multiply>(a, detail::input_rows(b), c, true);
}

/// distances(i, k) = (x.row(i) - points.col(k).transpose()).squaredNorm(); note that the points are columns.
template <Real Scalar, PaddedRows<Scalar> Points>
void squared_distances(const detail::AnyLayout<Scalar>& x, const Points& points, const Panel<Scalar>& distances) {
  detail::product<kernels::SquaredDifference>(x, detail::input_rows(points), distances, false);
}

/// sums = a.colwise().sum()
template <Real Scalar, PaddedRows<Scalar> A>
void sum_rows(const A& a, const Panel<Scalar>& sums) {
  static constexpr Scalar one = 1;
  multiply(Samples<Scalar>(&one, 1, a.rows(), 0, 0), a, sums);
}

/// Row `row` of a panel, with its padding.
template <class T>
  requires PaddedRows<T, typename T::Scalar>
auto padded_row(T panel, Index row) {
  return std::span(panel.data() + row * panel.outerStride(),
                   detail::to_size(kernels::padded<typename T::Scalar>(panel.cols())));
}

/// y = a * x + b * y, as far as both reach; fastest for padded rows. y may be more precise than x.
template <class X, Real Y>
  requires Real<std::remove_const_t<X>>
void combine(double a, std::span<X> x, double b, std::span<Y> y) {
  const std::size_t size = std::min(x.size(), y.size());
  const std::size_t whole = detail::in_whole_vectors<Y>(size);
  kernels::dispatch<kernels::Combine>(static_cast<Y>(a), static_cast<const X*>(x.data()), static_cast<Y>(b), y.data(),
                                      static_cast<Index>(whole));
  for (std::size_t j = whole; j < size; ++j) y[j] = static_cast<Y>(a * x[j] + b * y[j]);
}

/// x.dot(y), as far as both reach; fastest for rows whose padding is zero.
template <Real Scalar>
[[nodiscard]] Scalar dot(std::span<const Scalar> x, std::span<const Scalar> y) {
  const std::size_t size = std::min(x.size(), y.size());
  const std::size_t whole = detail::in_whole_vectors<Scalar>(size);
  Scalar sum = kernels::dispatch<kernels::Dot>(x.data(), y.data(), static_cast<Index>(whole));
  for (std::size_t j = whole; j < size; ++j) sum += x[j] * y[j];
  return sum;
}

/// sums = a.rowwise().sum(), for a panel whose padding is zero.
template <Real Scalar, PaddedRows<Scalar> A>
void sum_columns(const A& a, std::span<Scalar> sums) {
  detail::require_room("sums", sums.size(), a.rows());
  kernels::dispatch<kernels::SumEachRow>(detail::input_rows(a), sums.data(), a.rows(), a.cols());
}

/// `x` with padded rows.
template <Real Scalar>
PaddedMatrix<Scalar> padded_copy(const Samples<Scalar>& x) {
  PaddedMatrix<Scalar> result(x.rows(), x.cols());
  x.copy_to(detail::output_rows(result.panel()));
  return result;
}

/// to = from.transpose(), in `to`'s own storage.
template <Real Scalar>
void transpose_into(const detail::AnyLayout<Scalar>& from, PaddedMatrix<Scalar>& to) {
  to.resize(from.cols(), from.rows());
  from.transposed().copy_to(detail::output_rows(to.panel()));
}

/// The optional parts of a softmax.
template <Real Scalar>
struct SoftmaxTerms {
  std::span<const Scalar> column_scales = {};      ///< a further factor for each column; fastest if padded
  kernels::Rows<const Scalar> offsets = {};        ///< padded rows, of which one is added to each row of logits
  std::span<const std::int32_t> offset_rows = {};  ///< which one
  std::span<Scalar> log_sums = {};                 ///< gets the logarithm of each row's normaliser
};

/// Each row of `result` becomes the softmax of scale * values.row(i), with tails cut to exact zeros.
template <Real Scalar, PaddedRows<Scalar> Values>
void softmax(const Values& values, std::type_identity_t<Scalar> scale, const Panel<Scalar>& result,
             const std::type_identity_t<SoftmaxTerms<Scalar>>& terms = {}) {
  if (terms.offsets.data != nullptr) detail::require_room("offset_rows", terms.offset_rows.size(), values.rows());
  if (terms.log_sums.data() != nullptr) detail::require_room("log_sums", terms.log_sums.size(), values.rows());
  std::span<const Scalar> scales = terms.column_scales;
  PaddedMatrix<Scalar> padded_scales;
  if (scales.data() != nullptr && std::ssize(scales) < kernels::padded<Scalar>(values.cols())) {
    detail::require_room("column_scales", scales.size(), values.cols());
    padded_scales.reset(1, values.cols());
    std::ranges::copy(scales, padded_scales.flat().begin());
    scales = padded_scales.flat();
  }
  kernels::dispatch<kernels::Softmax>(kernels::SoftmaxOperands<Scalar>{
      detail::input_rows(values), scale, scales.data(), terms.offsets, terms.offset_rows.data(),
      detail::output_rows(result), terms.log_sums.data(), values.rows(), values.cols()});
}

}  // namespace protovq
