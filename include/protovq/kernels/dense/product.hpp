#pragma once

// The tile product: C(i, j) = Σₖ term(A(i, k), B(k, j)). A may have any strides; rows of B and C are padded.

#include <algorithm>

#include <protovq/kernels/simd/pack.hpp>

namespace protovq::kernels {

/// The term of an ordinary matrix product.
struct Multiply {
  template <class P>
  PROTOVQ_INLINE static P add(const P& a, const P& b, const P& sum) {
    return multiply_add(a, b, sum);
  }
};

/// The term of a squared distance. Unlike ‖a‖² - 2a·b + ‖b‖², it cannot cancel.
struct SquaredDifference {
  template <class P>
  PROTOVQ_INLINE static P add(const P& a, const P& b, const P& sum) {
    const P difference = b - a;  // in this order, a can be broadcast straight from memory
    return multiply_add(difference, difference, sum);
  }
};

template <class Scalar, class Left = Strided<Scalar>>
struct ProductOperands {
  Left a;
  Rows<const Scalar> b;
  Rows<Scalar> c;
  Size rows;
  Size depth;
  Size columns;
  bool accumulate;  ///< add to C instead of replacing it
};

/// Keeps a tile of C in registers. Each element is one chain of terms, so its bits do not depend on the tiling.
template <class Term>
struct Product {
  template <int Bytes, class Scalar, class Left>
  PROTOVQ_INLINE static void run(const ProductOperands<Scalar, Left>& operands) {
    using P = Pack<Scalar, Bytes>;
    const ProductOperands<Scalar, Left> p = operands;  // a copy that the stores cannot alias
    Size column = 0;
    if constexpr (Bytes == 64) {  // 32 registers
      for (; p.columns - column > 3 * P::size; column += 4 * P::size) strip<P, 6, 4>(p, column);
    }
    for (; p.columns - column > P::size; column += 2 * P::size) strip<P, 6, 2>(p, column);
    if (column < p.columns) strip<P, 8, 1>(p, column);
  }

 private:
  template <class P, int Height, int Width, class Scalar, class Left>
  PROTOVQ_INLINE static void strip(const ProductOperands<Scalar, Left>& p, Size column) {
    for (Size top = 0; top < p.rows; top += Height) {
      // The last tile repeats its last row, which spares a tile of every height.
      const Size last = std::min<Size>(Height, p.rows - top) - 1;
      const Scalar* a[Height];
      P sums[Height][Width];
      PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
        const Size row = top + std::min<Size>(i, last);
        a[i] = p.a.row(row);
        PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) {
          sums[i][j] = p.accumulate ? P::load(p.c[row] + column + j * P::size) : P::all(0);
        }
      }
      const Scalar* b = p.b.data + column;
      for (Size k = 0; k < p.depth; ++k, b += p.b.stride) {
        const Size offset = p.a.column(k);
        P right[Width];
        PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) right[j] = P::load(b + j * P::size);
        PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
          const P left = P::all(a[i][offset]);
          PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) sums[i][j] = Term::add(left, right[j], sums[i][j]);
        }
      }
      PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
        Scalar* c = p.c[top + std::min<Size>(i, last)] + column;
        PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) sums[i][j].store(c + j * P::size);
      }
    }
  }
};

/// The product for a single row of A, where a tile would idle. Short chains hide the latency instead.
template <class Term>
struct RowProduct {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const ProductOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const ProductOperands<Scalar> p = operands;
    Size column = 0;
    for (; p.columns - column > 3 * P::size; column += 4 * P::size) strip<P, 2, 4>(p, column);
    for (; column < p.columns; column += P::size) strip<P, 4, 1>(p, column);
  }

 private:
  template <class P, int Chains, int Width, class Scalar>
  PROTOVQ_INLINE static void strip(const ProductOperands<Scalar>& p, Size column) {
    P sums[Chains][Width];
    PROTOVQ_UNROLL for (int i = 0; i < Chains; ++i) {
      PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) {
        sums[i][j] = i == 0 && p.accumulate ? P::load(p.c.data + column + j * P::size) : P::all(0);
      }
    }
    Size k = 0;
    for (; k + Chains <= p.depth; k += Chains) {
      PROTOVQ_UNROLL for (int i = 0; i < Chains; ++i) add_terms(p, k + i, column, sums[i]);
    }
    for (; k < p.depth; ++k) add_terms(p, k, column, sums[0]);
    PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) {
      PROTOVQ_UNROLL for (int i = 1; i < Chains; ++i) sums[0][j] = sums[0][j] + sums[i][j];
      sums[0][j].store(p.c.data + column + j * P::size);
    }
  }

  template <class P, std::size_t Width, class Scalar>
  PROTOVQ_INLINE static void add_terms(const ProductOperands<Scalar>& p, Size k, Size column, P (&sums)[Width]) {
    const P left = P::all(p.a.data[k * p.a.column_stride]);
    const Scalar* b = p.b[k] + column;
    PROTOVQ_UNROLL for (std::size_t j = 0; j < Width; ++j) sums[j] = Term::add(left, P::load(b + j * P::size), sums[j]);
  }
};

}  // namespace protovq::kernels
