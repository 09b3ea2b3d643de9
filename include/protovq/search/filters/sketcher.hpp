#pragma once

// A sketch of a row y is (Ay, √(‖y‖² - ‖Ay‖²)): its place along a few axes, and the length of what is left. As long as
// A stretches nothing, two sketches are no farther apart than their rows, and along the data's main axes hardly nearer.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include <protovq/core/linalg/principal_axes.hpp>
#include <protovq/search/filters/coded_rows.hpp>
#include <protovq/search/input.hpp>

namespace protovq::detail {

/// Turns codes of 16 bits into the codes of their sketches.
template <Real Scalar>
class Sketcher {
 public:
  /// `axes` are nearly orthogonal rows of any length, one fewer than a multiple of 16.
  explicit Sketcher(const Samples<Scalar>& axes)
      : features_(axes.rows() + 1),
        words_(block_count(axes.cols(), 2)),
        axes_(to_size(words_ * features_)),
        scales_(to_size(axes.rows())) {
    Scratch scratch;
    const AlignedVector<Scalar> origin(to_size(kernels::padded<Scalar>(axes.cols())));
    const kernels::CodedRows<Scalar> codes = encode_rows(axes, origin.data(), 16, scratch, scratch);
    for (Index i = 0; i < axes.rows(); ++i) {
      for (Index word = 0; word < words_; ++word) axes_[to_size(word * features_ + i)] = codes.words.row(i)[word];
    }
    // A is made of the codes. By Gershgorin's theorem, it stretches nothing once each is divided by the root of
    // its row's sum in |AAᵀ|.
    const std::int32_t* products = multiply(codes, 0, axes.rows(), scratch.take<std::int32_t>(axes.rows() * features_));
    for (double& scale : scales_) {
      double sum = 1;
      for (Index j = 0; j < features_; ++j) sum += std::abs(*products++);
      scale = 1 / std::sqrt(sum);
    }
  }

  /// The sketcher along the main axes of some of the rows, unless its sketches would miss much of the others.
  static std::optional<Sketcher> for_rows(const Input<Scalar>& x, const Scalar* centre, Index features) {
    const auto spaced_rows = [&](Index count, Index first) {
      Matrix<Scalar> rows(count, x.cols());
      for (Index i = 0; i < count; ++i) x.copy_rows(first + x.rows() / count * i, 1, &rows(i, 0));
      return rows;
    };
    constexpr Index probes = 32;
    constexpr double most_missed = 0.4;  // of the squared length; beyond it, sketches rule out too few groups
    if (x.rows() < 8 * features) return std::nullopt;
    Sketcher sketcher(principal_axes(spaced_rows(4 * features, 0), features - 1, 0, /*iterations=*/2).axes);
    const Matrix<Scalar> sketches = sketcher.sketches_of(spaced_rows(probes, 1), centre);
    const auto squares = sketches.template cast<double>().array().square();
    const double missed = (squares.col(0) / squares.rowwise().sum().max(std::numeric_limits<double>::min())).mean();
    return missed < most_missed ? std::optional(std::move(sketcher)) : std::nullopt;
  }

  Index features() const { return features_; }

  /// The sketches of some rows as plain numbers.
  Matrix<Scalar> sketches_of(const Samples<Scalar>& x, const Scalar* centre) const {
    Scratch scratch;
    return decode_rows(sketch(encode_rows(x, centre, 16, scratch, scratch), x.rows(), scratch, scratch), x.rows(),
                       features_);
  }

  /// The sketches of `count` coded rows, on the same scales. The result lies in `room`, which may be the scratch.
  kernels::CodedRows<Scalar> sketch(const kernels::CodedRows<Scalar>& rows, Index count, Scratch& room,
                                    Scratch& scratch) const {
    constexpr Index batch = 48;
    std::int32_t* words = room.take<std::int32_t>(count * features_ / 2).data();
    Scalar* sizes = room.take<Scalar>(3 * count).data();
    const std::span<std::int32_t> products = scratch.take<std::int32_t>(std::min(batch, count) * features_);
    const std::span<std::int16_t> code = scratch.take<std::int16_t>(features_);
    for (Index i = 0; i < count; ++i) {
      if (i % batch == 0) multiply(rows, i, std::min(batch, count - i), products);
      const double scale = rows.sizes.scales[i];
      const double squares =
          round(products.data() + i % batch * features_, rows.sizes.squared_norms[i] / scale / scale, code);
      std::memcpy(words + i * features_ / 2, code.data(), code.size_bytes());
      sizes[i] = rows.sizes.scales[i];
      sizes[count + i] = static_cast<Scalar>(scale * squares * scale);
      sizes[2 * count + i] = rows.sizes.errors[i] + added_error();
    }
    return {{words, features_ / 2, 2}, {sizes, sizes + count, sizes + 2 * count}};
  }

 private:
  // The exact products of some coded rows with the axes' codes.
  const std::int32_t* multiply(const kernels::CodedRows<Scalar>& rows, Index first, Index count,
                               std::span<std::int32_t> result) const {
    if constexpr (kernels::has_short_codes) {
      const kernels::Strided<std::int32_t> words{rows.words.row(first), rows.words.row_stride, 1};
      const kernels::ProductOperands<std::int32_t> operands{
          words, {axes_.data(), features_}, {result.data(), features_}, count, words_, features_, false};
      count == 1 ? kernels::dispatch_for_codes<kernels::RowProduct<kernels::PairProducts>>(operands)
                 : kernels::dispatch_for_codes<kernels::Product<kernels::PairProducts>>(operands);
    }
    return result.data();
  }

  // Writes one sketch, the rest first, and returns its squared length.
  double round(const std::int32_t* products, double squared_length, std::span<std::int16_t> code) const {
    std::int64_t squares = 0;
    const auto write = [&](std::size_t place, double value) {
      code[place] = static_cast<std::int16_t>(static_cast<int>(value + 32768.5) - 32768);
      squares += code[place] * code[place];
    };
    for (std::size_t j = 0; j < scales_.size(); ++j) {
      const double value = products[j] * scales_[j];
      squared_length -= value * value;
      write(j + 1, value);
    }
    write(0, std::sqrt(std::max(squared_length, 0.0)));
    return static_cast<double>(squares);
  }

  // Rounding each value, and the root of what the last bits of the row's squared norm are off by.
  Scalar added_error() const {
    return std::sqrt(static_cast<Scalar>(features_)) / 2 + Scalar(5e-4) * kernels::code_length;
  }

  Index features_;
  Index words_;
  AlignedVector<std::int32_t> axes_;  // codes, as columns of words
  std::vector<double> scales_;
};

}  // namespace protovq::detail
