#pragma once

// Views of the caller's data, and the check that its values can be computed with.

#include <bit>
#include <memory>
#include <ranges>

#include <protovq/core/errors.hpp>
#include <protovq/core/types.hpp>
#include <protovq/kernels/dense/magnitude.hpp>
#include <protovq/kernels/dense/transpose.hpp>

namespace protovq {

/// No value may be larger than this in magnitude, so that squared distances stay finite.
template <Real Scalar>
inline constexpr Scalar largest_value = static_cast<Scalar>(sizeof(Scalar) == 4 ? 1e15 : 1e140);

/// Training data that is not all zero must reach this magnitude, so that squared distances do not vanish.
template <Real Scalar>
inline constexpr Scalar smallest_range = static_cast<Scalar>(sizeof(Scalar) == 4 ? 1e-12 : 1e-130);

namespace detail {

/// Whether `data()` and the strides say where the values lie. An indexed view, as in `X(i, seq(0, last, 2))`, claims so
/// too, but lacks them in Eigen 3.4 and can have wrong ones in Eigen 5. So does any view of such a view.
template <class T>
consteval bool has_true_strides() {
  if constexpr ((static_cast<unsigned>(T::Flags) & Eigen::DirectAccessBit) == 0 ||
                requires(const T& x) { x.rowIndices(); }) {
    return false;
  } else if constexpr (requires(const T& x) { x.nestedExpression(); }) {
    return has_true_strides<std::remove_cvref_t<decltype(std::declval<const T&>().nestedExpression())>>();
  } else {
    return true;
  }
}

template <class T, class Scalar>
concept StoredAs = DenseExpression<T> && std::same_as<typename T::Scalar, Scalar> && has_true_strides<T>();

}  // namespace detail

/// Samples as rows. Converts from any dense Eigen matrix: one that lies in memory as `Scalar` is viewed in place, in
/// either storage order, and must outlive the view. An expression, an indexed view or another scalar type is evaluated
/// once.
template <Real Scalar>
class Samples {
 public:
  using View = Eigen::Map<const Matrix<Scalar>, Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

  Samples() = default;

  Samples(const Scalar* data, Index rows, Index cols, Index row_stride, Index column_stride)
      : values_{data, row_stride, cols == 1 ? 1 : column_stride}, rows_(rows), cols_(cols) {}

  template <detail::StoredAs<Scalar> T>
  Samples(const T& x) : Samples(x.derived().data(), x.rows(), x.cols(), x.rowStride(), x.colStride()) {}

  template <DenseExpression T>
    requires(!detail::StoredAs<T, Scalar>)
  Samples(const T& x) : Samples(std::make_shared<const Matrix<Scalar>>(x.unaryExpr(Convert()))) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] const kernels::Strided<Scalar>& strided() const { return values_; }

  /// Whether each row lies in one piece.
  [[nodiscard]] bool has_contiguous_rows() const { return values_.column_stride == 1; }

  const Scalar& operator()(Index row, Index column) const {
    return values_.data[row * values_.row_stride + column * values_.column_stride];
  }

  /// The samples as an Eigen expression.
  [[nodiscard]] View matrix() const {
    return {values_.data, rows_, cols_, {values_.row_stride, values_.column_stride}};
  }

  /// A view of `count` rows from `first` on.
  [[nodiscard]] Samples middle_rows(Index first, Index count) const {
    return {values_.data + first * values_.row_stride, count, cols_, values_.row_stride, values_.column_stride};
  }

  /// A view of block `number`, when the rows are cut into blocks of `size`. The last may be shorter.
  [[nodiscard]] Samples block(Index number, Index size) const {
    return middle_rows(number * size, std::min(size, rows_ - number * size));
  }

  [[nodiscard]] Samples transposed() const {
    Samples result(values_.data, cols_, rows_, values_.column_stride, values_.row_stride);
    result.evaluated_ = evaluated_;
    return result;
  }

  /// Copies the samples into contiguous rows.
  [[gnu::noinline]] void copy_to(kernels::Rows<Scalar> to) const {
    if (has_contiguous_rows()) {
      for (Index i = 0; i < rows_; ++i) std::copy_n(&(*this)(i, 0), cols_, to[i]);
    } else if (values_.row_stride == 1) {
      kernels::dispatch<kernels::Transpose>(kernels::Rows<const Scalar>{values_.data, values_.column_stride}, to, cols_,
                                            rows_);
    } else {
      for (Index i = 0; i < rows_; ++i) {
        for (Index j = 0; j < cols_; ++j) to[i][j] = (*this)(i, j);
      }
    }
  }

  [[nodiscard]] Matrix<Scalar> copy() const {
    Matrix<Scalar> result(rows_, cols_);
    if (result.size() > 0) copy_to({result.data(), cols_});
    return result;
  }

 private:
  // Unlike `cast`, this also hides from Eigen a claim of direct access.
  struct Convert {
    template <class Value>
    Scalar operator()(const Value& value) const {
      return static_cast<Scalar>(value);
    }
  };

  explicit Samples(std::shared_ptr<const Matrix<Scalar>> evaluated) : Samples(*evaluated) {
    evaluated_ = std::move(evaluated);
  }

  kernels::Strided<Scalar> values_{nullptr, 0, 1};
  Index rows_ = 0;
  Index cols_ = 0;
  std::shared_ptr<const Matrix<Scalar>> evaluated_;
};

/// One sample, as a view with one row. Converts from an Eigen row or column, or a contiguous range of `Scalar`.
template <Real Scalar>
class Sample : public Samples<Scalar> {
 public:
  template <DenseExpression T>
  Sample(const T& x) : Samples<Scalar>(x.cols() == 1 ? Samples<Scalar>(x).transposed() : Samples<Scalar>(x)) {
    detail::require(this->rows() == 1, "x is ", x.rows(), " x ", x.cols(), " but one sample is one row or column");
  }

  // Asking whether an indexed view is a range would not compile.
  template <class T>
    requires(!DenseExpression<T> && std::ranges::contiguous_range<T> &&
             std::same_as<std::ranges::range_value_t<T>, Scalar>)
  Sample(const T& x) : Samples<Scalar>(std::ranges::data(x), 1, std::ranges::ssize(x), std::ranges::ssize(x), 1) {}
};

namespace detail {

template <Real Scalar>
kernels::BitsOf<Scalar> largest_magnitude_bits(const Samples<Scalar>& x) {
  const auto scan = [](const Scalar* data, Index stride, Index lines, Index length) {
    const bool one_run = stride == length;
    return kernels::dispatch<kernels::LargestMagnitude>(kernels::Rows<const Scalar>{data, stride}, one_run ? 1 : lines,
                                                        one_run ? lines * length : length);
  };
  const auto [data, row_stride, column_stride] = x.strided();
  if (column_stride == 1) return scan(data, row_stride, x.rows(), x.cols());
  if (row_stride == 1) return scan(data, column_stride, x.cols(), x.rows());
  kernels::BitsOf<Scalar> largest = 0;
  for (Index i = 0; i < x.rows(); ++i) largest = std::max(largest, scan(&x(i, 0), column_stride, x.cols(), 1));
  return largest;
}

/// Whether all values are finite and within `largest_value`.
template <Real Scalar>
bool has_valid_values(const Samples<Scalar>& x) {
  return largest_magnitude_bits(x) <= kernels::magnitude_bits(largest_value<Scalar>);
}

/// Rejects NaN, infinities and values past `largest_value`, naming the first; `first_row` is the number of x's row 0.
/// Returns the largest magnitude.
template <Real Scalar>
Scalar check_values(const Samples<Scalar>& x, const char* name = "X", Index first_row = 0) {
  const auto limit = kernels::magnitude_bits(largest_value<Scalar>);
  const auto largest = largest_magnitude_bits(x);
  for (Index i = 0; largest > limit && i < x.rows(); ++i) {
    for (Index j = 0; j < x.cols(); ++j) {
      require(kernels::magnitude_bits(x(i, j)) <= limit, name, " has ", x(i, j), " in row ", first_row + i, ", column ",
              j, "; values must be finite and in the range ±", largest_value<Scalar>);
    }
  }
  return std::bit_cast<Scalar>(largest);
}

/// Rejects a table whose rows are not probability distributions.
template <Real Scalar>
void check_distributions(const Samples<Scalar>& table, const char* name) {
  check_values(table, name);
  for (Index i = 0; i < table.rows(); ++i) {
    double sum = 0;
    for (Index j = 0; j < table.cols(); ++j) {
      require(table(i, j) >= 0, name, " has the probability ", table(i, j), " in row ", i);
      sum += table(i, j);
    }
    require(std::abs(sum - 1) < 1e-3, "row ", i, " of ", name, " sums to ", sum, " but must sum to 1");
  }
}

/// Rejects samples of another width than a model's.
inline void check_width(Index columns, Index features) {
  require(columns == features, "X has ", columns, " columns but the prototypes have ", features);
}

/// Rejects training data whose largest magnitude is too small to compute with.
template <Real Scalar>
void check_range(Scalar largest, const char* name) {
  require(largest == 0 || largest >= smallest_range<Scalar>, "the largest value in ", name, " is ", largest,
          " but the range must reach ", smallest_range<Scalar>, "; scale X up");
}

}  // namespace detail
}  // namespace protovq
