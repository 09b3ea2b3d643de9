#pragma once

#include <protovq/kernels/search/best_two.hpp>

namespace protovq::kernels {

/// Boxes along the axes, by their lowest and highest corners. A point is a box whose corners are the same.
template <class Corners>
struct Boxes {
  Corners low;
  Corners high;
  Size count;
};

/// gaps[i][j] is a little less than the distance between box i of `a` and box j of `b`. The boxes of `a` are rows, and
/// those of `b` are padded columns.
struct BoxGaps {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Boxes<Strided<Scalar>> a, Boxes<Rows<const Scalar>> b, Size features,
                                 Rows<Scalar> gaps) {
    using P = Pack<Scalar, Bytes>;
    const P least = P::all(least_distance<Scalar>);
    for (Size i = 0; i < a.count; ++i) {
      for (Size j = 0; j < b.count; j += P::size) {
        P sum = P::all(0);
        for (Size k = 0; k < features; ++k) {
          const P below = P::all(a.low.row(i)[a.low.column(k)]) - P::load(b.high[k] + j);
          const P above = P::load(b.low[k] + j) - P::all(a.high.row(i)[a.high.column(k)]);
          const P gap = max(max(below, above), P::all(0));
          sum = multiply_add(gap, gap, sum);
        }
        const P root = sum * inverse_sqrt(max(sum, least));
        (root * P::all(Scalar(0.999))).store(gaps[i] + j);
      }
    }
  }
};

}  // namespace protovq::kernels
