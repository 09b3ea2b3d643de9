#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/kernels/search/byte_codes.hpp>

namespace protovq::detail {

/// The memory that one row takes in 16 bits.
template <Real Scalar>
Index code_bytes(Index features) {
  return 2 * kernels::padded<Scalar>(features) + 3 * Index{sizeof(Scalar)};
}

/// Rounds rows to 16 or 8 `bits` a value, each on its own scale about a centre that is padded with zeros. The result
/// lies in `room`, which may be the scratch.
template <Real Scalar>
kernels::CodedRows<Scalar> encode_rows(const Samples<Scalar>& x, const Scalar* centre, int bits, Scratch& room,
                                       Scratch& scratch) {
  constexpr Index batch = 64;
  const Index length = kernels::padded<Scalar>(x.cols());
  const Index stride = length * bits / 32;
  const Index count = x.rows();
  std::int32_t* words = room.take<std::int32_t>(count * stride).data();
  Scalar* sizes = room.take<Scalar>((bits == 8 ? 4 : 3) * count).data();
  const bool in_place = x.has_contiguous_rows() && x.cols() == length;
  const std::span<Scalar> copy = scratch.take<Scalar>(in_place ? 0 : std::min(batch, count) * length);
  std::fill(copy.begin(), copy.end(), Scalar{0});
  for (Index first = 0; first < count; first += batch) {
    const Samples<Scalar> rows = x.block(first / batch, batch);
    if (!in_place) rows.copy_to({copy.data(), length});
    const kernels::Rows<const Scalar> padded{in_place ? &rows(0, 0) : copy.data(),
                                             in_place ? x.strided().row_stride : length};
    Scalar* own = sizes + first;
    kernels::encode(
        bits, padded, rows.rows(), length, centre, kernels::Rows<std::int32_t>{words + first * stride, stride},
        kernels::CodeSizes<Scalar>{own, own + count, own + 2 * count, bits == 8 ? own + 3 * count : nullptr});
  }
  return {{words, stride, 2}, {sizes, sizes + count, sizes + 2 * count, sizes + 3 * count}};
}

/// The rows that `count` codes of 16 bits stand for, less their centre.
template <Real Scalar>
Matrix<Scalar> decode_rows(const kernels::CodedRows<Scalar>& codes, Index count, Index features) {
  Matrix<std::int16_t> values(count, 2 * codes.words.row_stride);
  std::memcpy(values.data(), codes.words.data, to_size(values.size()) * sizeof(std::int16_t));
  return Eigen::Map<const Vector<Scalar>>(codes.sizes.scales, count).asDiagonal() *
         values.leftCols(features).template cast<Scalar>();
}

}  // namespace protovq::detail
