#pragma once

#include <protovq/kernels/simd/pack.hpp>

namespace protovq::kernels {

template <int Lanes, int Half>
constexpr int interleaved_lane(int lane) {
  return Half * Lanes / 2 + lane / 2 + lane % 2 * Lanes;
}

/// Transposes a square of packs in registers: log₂(size) perfect shuffles.
template <class P, std::size_t Count>
PROTOVQ_INLINE void transpose_square(P (&square)[Count]) {
  PROTOVQ_UNROLL for (int round = 1; round < P::size; round *= 2) {
    P next[Count];
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Count / 2; ++i) {
      next[2 * i] = square[i].template permuted<interleaved_lane<P::size, 0>>(square[i + Count / 2]);
      next[2 * i + 1] = square[i].template permuted<interleaved_lane<P::size, 1>>(square[i + Count / 2]);
    }
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Count; ++i) square[i] = next[i];
  }
}

/// to(j, i) = from(i, j) for a `rows` x `columns` matrix. Neither side needs padding.
struct Transpose {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> from, Rows<Scalar> to, Size rows, Size columns) {
    using P = Pack<Scalar, Bytes>;
    if (rows < P::size || columns < P::size) {
      for (Size i = 0; i < rows; ++i) {
        for (Size j = 0; j < columns; ++j) to[j][i] = from[i][j];
      }
      return;
    }
    // The last square of a row or column steps back to overlap the one before it.
    for (Size i = 0; i < rows; i += P::size) {
      const Size top = std::min(i, rows - P::size);
      for (Size j = 0; j < columns; j += P::size) {
        const Size left = std::min(j, columns - P::size);
        P square[P::size];
        PROTOVQ_UNROLL for (int k = 0; k < P::size; ++k) square[k] = P::load(from[top + k] + left);
        // Each row is a short run, which the processor would not see coming.
        if (top + 2 * P::size <= rows) {
          PROTOVQ_UNROLL for (int k = 0; k < P::size; ++k) prefetch(from[top + P::size + k] + left);
        }
        transpose_square(square);
        PROTOVQ_UNROLL for (int k = 0; k < P::size; ++k) square[k].store(to[left + k] + top);
      }
    }
  }
};

}  // namespace protovq::kernels
