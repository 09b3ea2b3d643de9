#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <protovq/core/samples.hpp>
#include <protovq/core/scratch.hpp>
#include <protovq/kernels/short_codes.hpp>

namespace protovq::detail {

/// Rows rounded to 16 bits a value, each on its own scale about a common centre.
template <Real Scalar>
class CodedRows {
 public:
  static Index stride_for(Index features) { return kernels::padded<Scalar>(features) / 2; }

  /// A coded row is off by at most this fraction of `code_length` times its scale, which is its length.
  static Scalar relative_error(Index features) {
    return static_cast<Scalar>(0.53 * std::sqrt(static_cast<double>(features)) / kernels::code_length);
  }

  /// Replaces the content by `x`. The centre is padded with zeros.
  void encode(const Samples<Scalar>& x, const Scalar* centre) {
    constexpr Index batch = 64;
    stride_ = stride_for(x.cols());
    words_.resize(to_size(x.rows() * stride_));
    scales_.resize(to_size(x.rows()));
    squared_norms_.resize(scales_.size());
    AlignedVector<Scalar> padded(to_size(std::min(batch, x.rows()) * 2 * stride_));
    for (Index first = 0; first < x.rows(); first += batch) {
      const Index count = std::min(batch, x.rows() - first);
      x.middle_rows(first, count).copy_to({padded.data(), 2 * stride_});
      if constexpr (kernels::has_short_codes) {
        kernels::dispatch<kernels::Encode>(
            kernels::Rows<const Scalar>{padded.data(), 2 * stride_}, count, centre,
            kernels::Rows<std::int32_t>{words_.data() + first * stride_, stride_},
            kernels::CodeSizes<Scalar>{scales_.data() + first, squared_norms_.data() + first});
      }
    }
  }

  kernels::Strided<std::int32_t> words() const { return {words_.data(), stride_, 1}; }
  kernels::CodeSizes<const Scalar> sizes() const { return {scales_.data(), squared_norms_.data()}; }

 private:
  Index stride_ = 0;
  std::vector<std::int32_t> words_;
  std::vector<Scalar> scales_;
  std::vector<Scalar> squared_norms_;
};

}  // namespace protovq::detail
