#pragma once

// What a convolution needs around the tile product: pooling with activation, and the sparse steps of its gradient.

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// A left operand for the tile product: A(i, k) = data[rows[i] + columns[k]]. With the windows' corners as rows and
/// the places within a window as columns, the product is a convolution that copies no patch.
template <class Scalar>
struct Gathered {
  const Scalar* data;
  const Size* rows;
  const Size* columns;

  PROTOVQ_INLINE const Scalar* row(Size i) const { return data + rows[i]; }
  PROTOVQ_INLINE Size column(Size k) const { return columns[k]; }
};

enum class Activation { none, tanh, relu };

template <class P>
PROTOVQ_INLINE P activate(Activation activation, const P& x) {
  if (activation == Activation::none) return x;
  const P zero = P::all(0);
  if (activation == Activation::relu) return max(x, zero);
  const P e = exp(max(min(x, zero - x) * P::all(2), P::all(-40)));
  const P magnitude = (P::all(1) - e) / (P::all(1) + e);
  return if_less(x, zero, zero - magnitude, magnitude);
}

/// The gradient before an activation, from the one behind it and the activation's result y.
template <class P>
PROTOVQ_INLINE P through(Activation activation, const P& y, const P& gradient) {
  if (activation == Activation::none) return gradient;
  if (activation == Activation::relu) return if_less(P::all(0), y, gradient, P::all(0));
  return gradient * (P::all(1) - y * y);
}

/// A layer's outputs, `units` to a cell without padding. Each array has a register's room behind its last cell.
template <class Scalar>
struct Cells {
  Scalar* values;
  Scalar* winners;  ///< which of its pool's sums each value came from, or null
  Size count;
  Size units;
  int pool;  ///< sums to a cell
  Activation activation;
};

/// value = activation(bias + the largest of the cell's sums). Activations rise, so pooling first changes nothing.
struct PoolAndActivate {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> sums, const Scalar* bias, Cells<Scalar> cells) {
    using P = Pack<Scalar, Bytes>;
    for (Size cell = 0; cell < cells.count; ++cell) {
      for (Size unit = 0; unit < cells.units; unit += P::size) {
        P best = P::load(sums[cell * cells.pool] + unit);
        P winner = P::all(0);
        PROTOVQ_UNROLL for (int i = 1; i < 4; ++i) {
          if (i >= cells.pool) break;
          const P sum = P::load(sums[cell * cells.pool + i] + unit);
          winner = if_less(best, sum, P::all(static_cast<Scalar>(i)), winner);
          best = max(best, sum);
        }
        activate(cells.activation, best + P::load(bias + unit)).store(cells.values + cell * cells.units + unit);
        if (cells.winners != nullptr) winner.store(cells.winners + cell * cells.units + unit);
      }
    }
  }
};

/// The reverse: turns the gradient for the values into that for the sums, and adds to that for the bias.
struct Unpool {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Cells<Scalar> cells, const Scalar* gradient, Rows<Scalar> sums, Scalar* bias) {
    using P = Pack<Scalar, Bytes>;
    for (Size unit = 0; unit < cells.units; unit += P::size) {
      P total = P::load(bias + unit);
      for (Size cell = 0, at = unit; cell < cells.count; ++cell, at += cells.units) {
        P rest = through(cells.activation, P::load(cells.values + at), P::load(gradient + at));
        total = total + rest;
        PROTOVQ_UNROLL for (int i = 3; i > 0; --i) {
          if (i >= cells.pool) continue;
          const P share = if_less(P::load(cells.winners + at), P::all(static_cast<Scalar>(i)), P::all(0), rest);
          share.store(sums[cell * cells.pool + i] + unit);
          rest = rest - share;
        }
        rest.store(sums[cell * cells.pool] + unit);
      }
      total.store(bias + unit);
    }
  }
};

/// A window whose sum has a gradient other than zero.
template <class Scalar>
struct Hit {
  Size corner;
  Scalar gradient;
};

/// The hits of every filter. A window is `runs` pieces of `run_length` values that start `run_stride` apart in the
/// image and lie end to end in a filter.
template <class Scalar>
struct Hits {
  const Hit<Scalar>* hits;
  const Size* starts;  ///< filter f has the hits from starts[f] to starts[f + 1]
  Size filters;
  Size runs;
  Size run_length;
  Size run_stride;
};

/// Holds a piece of a filter in registers while it visits the filter's hits. With `ToFilters`, each hit adds
/// gradient · window to the filter; without, gradient · filter to the window.
template <bool ToFilters>
struct AddHits {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Hits<Scalar> h, const Scalar* from, Scalar* to) {
    for (Size f = 0; f < h.filters; ++f) {
      const Hit<Scalar>* first = h.hits + h.starts[f];
      const Hit<Scalar>* last = h.hits + h.starts[f + 1];
      for (Size line = 0; line < h.runs && first != last; ++line) {
        const Size in_filter = (f * h.runs + line) * h.run_length;
        const Size in_image = line * h.run_stride;
        pieces<Pack<Scalar, Bytes>, 10>(first, last, from + (ToFilters ? in_image : in_filter),
                                        to + (ToFilters ? in_filter : in_image), h.run_length);
      }
    }
  }

 private:
  template <class P, int Width, class Scalar>
  PROTOVQ_INLINE static void pieces(const Hit<Scalar>* first, const Hit<Scalar>* last, const Scalar* from, Scalar* to,
                                    Size length) {
    constexpr Size step = Size{Width} * P::size;
    for (; length >= step; length -= step, from += step, to += step) {
      P held[Width];
      PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) held[j] = P::load((ToFilters ? to : from) + j * P::size);
      for (const Hit<Scalar>* hit = first; hit != last; ++hit) {
        const P gradient = P::all(hit->gradient);
        const Size corner = hit->corner;
        PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) {
          const Size at = corner + j * P::size;
          if constexpr (ToFilters) {
            held[j] = multiply_add(gradient, P::load(from + at), held[j]);
          } else {
            multiply_add(gradient, held[j], P::load(to + at)).store(to + at);
          }
        }
      }
      if constexpr (ToFilters) {
        PROTOVQ_UNROLL for (int j = 0; j < Width; ++j) held[j].store(to + j * P::size);
      }
    }
    if constexpr (Width > 1) {
      pieces<P, Width == 10 ? 4 : 1>(first, last, from, to, length);
    } else {
      for (const Hit<Scalar>* hit = first; hit != last && length > 0; ++hit) {
        for (Size k = 0; k < length; ++k) {
          to[ToFilters ? k : hit->corner + k] += hit->gradient * from[ToFilters ? hit->corner + k : k];
        }
      }
    }
  }
};

}  // namespace protovq::kernels
