#pragma once

// The search kernel for so few prototypes that they would leave most lanes empty.

#include <protovq/kernels/search/best_two.hpp>

namespace protovq::kernels {

/// Column-major samples with more features than this are too many streams to be read where they are.
inline constexpr Size most_columns_in_place = 64;

/// Does the work of `BestTwo` with a sample in each lane. It suits long rows that lie in one piece, and runs of
/// consecutive rows whose columns do.
struct BestTwoOfFew {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const Differences<Scalar>& metric, const BestTwoOperands<Scalar>& p) {
    using P = Pack<Scalar, Bytes>;
    using Bits = Pack<BitsOf<Scalar>, Bytes>;
    const bool by_rows = has_long_rows(metric);
    for (Size next = 0; next < p.count; next += P::size) {
      // The last tile repeats its last row, or steps back.
      const Size top = by_rows ? next : std::min(next, p.count - P::size);
      const Scalar* rows[P::size] = {};
      rows[0] = metric.samples.row(p.rows[top]);
      for (int i = 1; by_rows && i < P::size; ++i) rows[i] = metric.samples.row(p.rows[std::min(top + i, p.count - 1)]);
      LaneLeaders<P> leaders{P::all(no_distance<Scalar>), P::all(no_distance<Scalar>)};
      for (Size place = p.places.first; place < p.places.last; ++place) {
        const Scalar* prototype = metric.few + place * metric.steps;
        const P squares = by_rows ? along_rows<P>(rows, prototype, metric.steps)
                                  : along_columns<P>(rows[0], metric.samples.column_stride, prototype, metric.steps);
        const Bits places = Bits::all(static_cast<BitsOf<Scalar>>(place - p.places.first));
        leaders.admit(keys(squares + P::all(least_distance<Scalar>), places, p.places.mask));
      }
      leaders.best.store(p.best + top);
      leaders.second.store(p.second + top);
    }
  }

  template <class Scalar>
  static bool suits(const Differences<Scalar>& metric, const BestTwoOperands<Scalar>& p) {
    if (metric.few == nullptr) return false;
    return has_long_rows(metric) ||
           (metric.samples.row_stride == 1 && p.count >= strip_width && p.rows[p.count - 1] - p.rows[0] == p.count - 1);
  }

 private:
  template <class Scalar>
  PROTOVQ_INLINE static bool has_long_rows(const Differences<Scalar>& metric) {
    return metric.samples.column_stride == 1 && metric.steps >= strip_width;
  }

  template <class P, class Scalar>
  PROTOVQ_INLINE static P along_columns(const Scalar* first, Size stride, const Scalar* prototype, Size features) {
    P sums[4] = {P::all(0), P::all(0), P::all(0), P::all(0)};  // one would wait for itself
    for (Size j = 0; j < features; j += 4) {
      PROTOVQ_UNROLL for (int i = 0; i < 4; ++i) {
        if (j + i < features)
          sums[i] = SquaredDifference::add(P::all(prototype[j + i]), P::load(first + (j + i) * stride), sums[i]);
      }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  template <class P, class Scalar>
  PROTOVQ_INLINE static P along_rows(const Scalar* const* rows, const Scalar* prototype, Size features) {
    // The last pack of a row steps back, and counts only the lanes that no other pack has.
    const Size last = features - P::size;
    const P overlap = P::all(static_cast<Scalar>((P::size - features % P::size) % P::size));
    P sums[P::size];
    PROTOVQ_UNROLL for (int i = 0; i < P::size; ++i) {
      const P square = SquaredDifference::add(P::load(rows[i] + last), P::load(prototype + last), P::all(0));
      sums[i] = if_less(P::iota(), overlap, P::all(0), square);
    }
    for (Size j = 0; j < last; j += P::size) {
      const P values = P::load(prototype + j);
      PROTOVQ_UNROLL for (int i = 0; i < P::size; ++i) {
        sums[i] = SquaredDifference::add(P::load(rows[i] + j), values, sums[i]);
      }
    }
    PROTOVQ_UNROLL for (int i = 0; i < 2 * P::size - 2; i += 2) {  // a tree of sums, in a ring of registers
      const P a = sums[i % P::size];
      const P b = sums[i % P::size + 1];
      sums[i / 2] = a.template permuted<every_other_lane<0>>(b) + a.template permuted<every_other_lane<1>>(b);
    }
    return sums[P::size - 2];
  }
};

template <bool Single, class Scalar>
void find_best_two(const Differences<Scalar>& metric, const BestTwoOperands<Scalar>& operands) {
  if (!Single && BestTwoOfFew::suits(metric, operands)) return dispatch<BestTwoOfFew>(metric, operands);
  dispatch<BestTwo<Single>>(metric, operands);
}

}  // namespace protovq::kernels
