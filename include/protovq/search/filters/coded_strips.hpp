#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <ranges>

#include <protovq/search/filters/coded_rows.hpp>
#include <protovq/search/index/prototype_groups.hpp>
#include <protovq/search/index/uncertainty.hpp>

namespace protovq::detail {

/// The codes of prototypes, laid out for the search kernel.
template <Real Scalar>
class CodedStrips {
 public:
  CodedStrips() = default;

  /// `places` is a multiple of the strip width.
  CodedStrips(Index places, Index features, int bits)
      : words_(2 * block_count(features * bits, 64)),
        strips_(to_size(places * words_)),
        scales_(to_size(places)),
        squared_norms_(to_size(places), kernels::no_distance<Scalar>),
        errors_(to_size(places)),
        lengths_(to_size(bits == 8 ? places : 0)),
        biases_(lengths_.size()) {}

  [[nodiscard]] int bits() const { return biases_.empty() ? 16 : 8; }

  /// Fills the strip that starts at the place `first` with `count` rows. Call `complete` after the last.
  void set_strip(Index first, const kernels::CodedRows<Scalar>& rows, Index count) {
    std::int32_t* to = strips_.data() + first * words_;
    const std::uint64_t bias = bits() == 8 ? 0x8080'8080'8080'8080 : 0;  // prototypes are signed
    for (Index word = 0, last = words_; word < last; word += 2) {
      for (Index i = 0; i < count; ++i) {
        std::uint64_t column = 0;
        std::memcpy(&column, rows.words.row(i) + word, sizeof(column));
        column ^= bias;
        std::memcpy(to + word * kernels::strip_width + 2 * i, &column, sizeof(column));
      }
    }
    std::copy_n(rows.sizes.scales, count, scales_.data() + first);
    std::copy_n(rows.sizes.squared_norms, count, squared_norms_.data() + first);
    std::copy_n(rows.sizes.errors, count, errors_.data() + first);
    if (bits() == 16) return;
    std::copy_n(rows.sizes.lengths, count, lengths_.data() + first);
    for (Index i = 0; i < count; ++i) {
      const Eigen::Map<const Vector<std::uint8_t>> bytes(reinterpret_cast<const std::uint8_t*>(rows.words.row(i)),
                                                         4 * words_);
      biases_[to_size(first + i)] = kernels::byte_bias * (bytes.cast<int>().array() - kernels::byte_bias).sum();
    }
  }

  void complete() {
    largest_error_ = largest_shift_ = longest_ = 0;
    for (const auto [error, scale] : std::views::zip(errors_, scales_)) {
      largest_error_ = std::max(largest_error_, error);
      largest_shift_ = std::max(largest_shift_, error * scale);
    }
    if (bits() == 8) longest_ = std::ranges::max(lengths_);
  }

  kernels::CodeProducts<Scalar> products(const kernels::CodedRows<Scalar>& x) const {
    return {x.words,
            strips_.data(),
            words_ / 2,
            x.sizes,
            {scales_.data(), squared_norms_.data(), errors_.data(), lengths_.data()},
            bits() == 8 ? biases_.data() : nullptr};
  }

  /// A function that gives a coded row's uncertainty, which is `plain` and more. Coding has moved x by its error, and w
  /// by at most ρ‖w‖ ≤ ρ(‖x‖ + distance), and by no more than it has moved any prototype, which is less if they all lie
  /// near the centre.
  /// The integer product is exact, and what follows it is off by at most 5ε(‖x‖² + ‖w‖²) ≤ 15ε‖x‖² + 10ε·distance².
  /// With 8 bits the key already allows for coding, and the norms are sums that round like those of `plain`.
  auto uncertainty(const kernels::CodedRows<Scalar>& rows, const Uncertainty<Scalar>& plain) const {
    return [plain, error = largest_error_, shift = largest_shift_, longest = longest_, x = rows.sizes](Index row) {
      constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
      if (longest > 0) {
        return Uncertainty<Scalar>{plain.relative, 3 * plain.of_square + 4 * plain.relative * x.squared_norms[row], 0,
                                   4 * (x.errors[row] * longest + x.lengths[row] * error)};
      }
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
  AlignedVector<Scalar> lengths_;
  AlignedVector<std::int32_t> biases_;
  Scalar longest_ = 0;        // of the lengths, so positive only with 8 bits
  Scalar largest_error_ = 0;  // with 16 bits, ρ·code_length
  Scalar largest_shift_ = 0;  // the farthest that coding has moved a prototype
};

/// Whether codes of 8 bits are fine enough for prototypes in this many groups. A few prototypes stand in for the
/// samples, and count the others that rounding could make their nearest. Each of those costs a group's visit at a
/// quarter of the speed.
template <Real Scalar>
[[nodiscard]] bool bytes_suffice(const Matrix<Scalar>& prototypes, const Scalar* centre, Index groups) {
  using Array = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::DontAlign>;
  constexpr Index probes = 8;
  const auto offsets = prototypes.rowwise() - Eigen::Map<const Matrix<Scalar>>(centre, 1, prototypes.cols()).row(0);
  const Array lengths = offsets.rowwise().norm().template cast<double>();
  const double error_by_largest = std::sqrt(static_cast<double>(prototypes.cols()) / 12) / kernels::byte_bias;
  const Array errors = error_by_largest * offsets.cwiseAbs().rowwise().maxCoeff().template cast<double>();
  const std::vector<Id> all = all_ids(prototypes.rows());
  Array distances(prototypes.rows());
  Index rivals = 0;
  for (Index probe = 0; probe < probes; ++probe) {
    const Index k = probe * prototypes.rows() / probes;
    exact_distances<Scalar>({&prototypes(k, 0), 0}, prototypes, all, distances.data());
    distances[k] = std::numeric_limits<double>::max();
    rivals += (distances - 2 * (errors[k] * lengths + lengths[k] * errors) <= distances.minCoeff()).count();
  }
  return 6 * rivals <= probes * groups;
}

}  // namespace protovq::detail
