#pragma once

// The rows that a search is given. Those that it cannot use as they lie are converted a block at a time.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/search/metric.hpp>

namespace protovq {
namespace detail {

/// An Eigen matrix, Map or block of bytes, 16-bit integers or 16-bit floats.
template <class T>
concept NarrowRows = requires(const T& x) {
  x.derived().rowStride();
  requires sizeof(typename T::Scalar) <= 2;
} && has_true_strides<T>();

}  // namespace detail

/// Samples as rows. Converts from whatever `Samples` does, but views `std::uint8_t`, `std::int8_t`, `Eigen::half` and
/// other values of up to two bytes in place too.
template <Real Scalar>
class Input {
 public:
  template <class T>
    requires(!detail::NarrowRows<T> && std::convertible_to<const T&, Samples<Scalar>>)
  Input(const T& x) : samples_(x), rows_(samples_.rows()), cols_(samples_.cols()) {}

  Input(const Scalar* data, Index rows, Index cols, Index row_stride, Index column_stride)
      : Input(Samples<Scalar>(data, rows, cols, row_stride, column_stride)) {}

  template <detail::NarrowRows T>
  Input(const T& x)
      : narrow_{x.derived().data(), x.rowStride(), x.colStride()},
        widen_(&widen<typename T::Scalar>),
        value_bytes_(sizeof(typename T::Scalar)),
        rows_(x.rows()),
        cols_(x.cols()) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }

  /// The size of one of the caller's values.
  [[nodiscard]] Index value_bytes() const { return value_bytes_; }

  /// The same rows as the metric sees them.
  [[nodiscard]] Input under(Metric metric) const {
    Input result = *this;
    result.metric_ = metric;
    return result;
  }

  /// The rows if they need no conversion, else null.
  [[nodiscard]] const Samples<Scalar>* in_place() const {
    return widen_ == nullptr && metric_ == Metric::euclidean ? &samples_ : nullptr;
  }

  /// `count` rows from `first` on, in place or in the scratch. `first_row` is the number by which an error names row 0.
  [[nodiscard]] Samples<Scalar> middle_rows(Index first, Index count, Scratch& scratch, Index first_row = 0) const {
    if (in_place() != nullptr) return samples_.middle_rows(first, count);
    return copy_rows(first, count, scratch.take<Scalar>(count * cols_).data(), first_row);
  }

  /// The same, but only the `needed` ones among them, counted from `first`, may be read.
  [[nodiscard]] Samples<Scalar> some_rows(Index first, Index count, std::span<const std::int32_t> needed,
                                          Scratch& scratch) const {
    if (in_place() != nullptr || std::ssize(needed) == count) return middle_rows(first, count, scratch);
    Scalar* values = scratch.take<Scalar>(count * cols_).data();
    for (const Index row : needed) copy_rows(first + row, 1, values + row * cols_);
    return {values, count, cols_, cols_, 1};
  }

  /// Block `number`, when the rows are cut into blocks of `size`. The last may be shorter.
  [[nodiscard]] Samples<Scalar> block(Index number, Index size, Scratch& scratch, Index first_row = 0) const {
    return middle_rows(number * size, std::min(size, rows_ - number * size), scratch, first_row);
  }

  /// Writes `count` rows from `first` on without gaps, and returns a view of them.
  [[gnu::noinline]] Samples<Scalar> copy_rows(Index first, Index count, Scalar* to, Index first_row = 0) const {
    const Samples<Scalar> copy(to, count, cols_, cols_, 1);
    if (widen_ == nullptr) {
      samples_.middle_rows(first, count).copy_to({to, cols_});
    } else {
      widen_(narrow_, first, count, cols_, to);
    }
    if (metric_ == Metric::cosine) {
      detail::check_values(copy, "X", first_row + first);  // scaling would hide what was wrong
      detail::scale_to_unit_length(to, count, cols_);
    }
    return copy;
  }

 private:
  using Untyped = kernels::Strided<void>;

  template <class Narrow>
  static void widen(const Untyped& x, Index first, Index count, Index cols, Scalar* to) {
    const kernels::Strided<Narrow> rows{static_cast<const Narrow*>(x.data) + first * x.row_stride, x.row_stride,
                                        x.column_stride};
    kernels::dispatch<kernels::WidenRows>(rows, count, cols, to);
  }

  Samples<Scalar> samples_;
  Untyped narrow_{};
  void (*widen_)(const Untyped&, Index, Index, Index, Scalar*) = nullptr;
  Index value_bytes_ = sizeof(Scalar);
  Index rows_;
  Index cols_;
  Metric metric_ = Metric::euclidean;
};

}  // namespace protovq
