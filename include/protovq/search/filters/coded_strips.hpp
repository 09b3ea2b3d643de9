#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include <protovq/search/filters/coded_rows.hpp>
#include <protovq/search/index/uncertainty.hpp>

namespace protovq::detail {

/// The codes of prototypes, laid out for the search kernel.
template <Real Scalar>
class CodedStrips {
 public:
  CodedStrips() = default;

  /// `places` is a multiple of the strip width.
  CodedStrips(Index places, Index features)
      : words_(2 * block_count(features, 4)),
        strips_(to_size(places * words_)),
        scales_(to_size(places)),
        squared_norms_(to_size(places), kernels::no_distance<Scalar>),
        errors_(to_size(places)) {}

  /// Fills the strip that starts at the place `first` with `count` rows. Call `complete` after the last.
  void set_strip(Index first, const kernels::CodedRows<Scalar>& rows, Index count) {
    std::int32_t* to = strips_.data() + first * words_;
    for (Index word = 0, last = words_; word < last; word += 2) {
      for (Index i = 0; i < count; ++i) {
        std::memcpy(to + word * kernels::strip_width + 2 * i, rows.words.row(i) + word, 2 * sizeof(*to));
      }
    }
    std::copy_n(rows.sizes.scales, count, scales_.data() + first);
    std::copy_n(rows.sizes.squared_norms, count, squared_norms_.data() + first);
    std::copy_n(rows.sizes.errors, count, errors_.data() + first);
  }

  void complete() {
    largest_error_ = largest_shift_ = 0;
    for (std::size_t i = 0; i < errors_.size(); ++i) {
      largest_error_ = std::max(largest_error_, errors_[i]);
      largest_shift_ = std::max(largest_shift_, errors_[i] * scales_[i]);
    }
  }

  kernels::CodeProducts<Scalar> products(const kernels::CodedRows<Scalar>& x) const {
    return {x.words, strips_.data(), words_ / 2, x.sizes, {scales_.data(), squared_norms_.data(), errors_.data()}};
  }

  /// A function that gives a coded row's uncertainty, which is `plain` and more. Coding has moved x by its error, and w
  /// by at most ρ‖w‖ ≤ ρ(‖x‖ + distance), and by no more than it has moved any prototype, which is less if they all lie
  /// near the centre.
  /// The integer product is exact, and what follows it is off by at most 5ε(‖x‖² + ‖w‖²) ≤ 15ε‖x‖² + 10ε·distance².
  auto uncertainty(const kernels::CodedRows<Scalar>& rows, const Uncertainty<Scalar>& plain) const {
    return [plain, error = largest_error_, shift = largest_shift_, x = rows.sizes](Index row) {
      constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
      const Scalar at_same_norm = error * x.scales[row];
      const Scalar with_distance = shift <= at_same_norm ? 0 : error / kernels::code_length;
      return Uncertainty<Scalar>{plain.relative + with_distance, plain.of_square + 16 * epsilon * x.squared_norms[row],
                                 x.errors[row] * x.scales[row] + std::min(shift, at_same_norm)};
    };
  }

 private:
  Index words_ = 0;
  AlignedVector<std::int32_t> strips_;
  AlignedVector<Scalar> scales_;
  AlignedVector<Scalar> squared_norms_;
  AlignedVector<Scalar> errors_;
  Scalar largest_error_ = 0;  // ρ·code_length
  Scalar largest_shift_ = 0;  // the farthest that coding has moved a prototype
};

}  // namespace protovq::detail
