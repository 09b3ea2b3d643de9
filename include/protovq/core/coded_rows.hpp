#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <protovq/core/samples.hpp>
#include <protovq/core/scratch.hpp>
#include <protovq/kernels/short_codes.hpp>

namespace protovq::detail {

/// The words that hold one coded row.
template <Real Scalar>
Index code_stride(Index features) {
  return kernels::padded<Scalar>(features) / 2;
}

/// Rounds rows to 16 bits a value, each on its own scale about a centre that is padded with zeros. `words` has
/// `code_stride` of room for each row, and `sizes` three values.
template <Real Scalar>
kernels::CodedRows<Scalar> encode_rows(const Samples<Scalar>& x, const Scalar* centre, std::int32_t* words,
                                       Scalar* sizes, Scratch& scratch) {
  constexpr Index batch = 64;
  const Index stride = code_stride<Scalar>(x.cols());
  const Index count = x.rows();
  const std::span<Scalar> padded = scratch.take<Scalar>(std::min(batch, count) * 2 * stride);
  std::fill(padded.begin(), padded.end(), Scalar{0});
  for (Index first = 0; first < count; first += batch) {
    const Samples<Scalar> rows = x.middle_rows(first, std::min(batch, count - first));
    rows.copy_to({padded.data(), 2 * stride});
    if constexpr (kernels::has_short_codes) {
      kernels::dispatch<kernels::Encode>(
          kernels::Rows<const Scalar>{padded.data(), 2 * stride}, rows.rows(), centre,
          kernels::Rows<std::int32_t>{words + first * stride, stride},
          kernels::CodeSizes<Scalar>{sizes + first, sizes + count + first, sizes + 2 * count + first});
    }
  }
  return {{words, stride, 2}, {sizes, sizes + count, sizes + 2 * count}};
}

/// The same, with the result in the scratch.
template <Real Scalar>
kernels::CodedRows<Scalar> encode_rows(const Samples<Scalar>& x, const Scalar* centre, Scratch& scratch) {
  std::int32_t* words = scratch.take<std::int32_t>(x.rows() * code_stride<Scalar>(x.cols())).data();
  return encode_rows(x, centre, words, scratch.take<Scalar>(3 * x.rows()).data(), scratch);
}

}  // namespace protovq::detail
