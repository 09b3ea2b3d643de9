#pragma once

#include <cstdint>

#include <protovq/kernels/best_two.hpp>

namespace protovq::kernels {

/// Lists the places among `count` whose squared distance from row 0 of the metric is at most `limit`, counted from
/// `first`, the start of a strip. Returns how many they are.
struct PlacesWithin {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Size run(const Differences<Scalar>& metric, Size first, Size count, Scalar limit,
                                 std::int32_t* places) {
    using P = Pack<Scalar, Bytes>;
    Size found = 0;
    for (Size place = 0; place < count; place += P::size) {
      const Scalar* lanes = metric.strips + (first + place - place % strip_width) * metric.steps + place % strip_width;
      P sums[4] = {P::all(0), P::all(0), P::all(0), P::all(0)};  // one would wait for itself
      for (Size j = 0; j < metric.steps; j += 4) {
        PROTOVQ_UNROLL for (int i = 0; i < 4; ++i) {
          if (j + i >= metric.steps) break;
          const P sample = P::all(metric.samples.data[metric.samples.column(j + i)]);
          sums[i] = SquaredDifference::add(sample, P::load(lanes + (j + i) * strip_width), sums[i]);
        }
      }
      const P distances = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      if (distances.smallest() > limit) continue;
      Scalar values[P::size];
      distances.store(values);
      for (int lane = 0; lane < P::size && place + lane < count; ++lane) {
        places[found] = static_cast<std::int32_t>(place + lane);
        found += values[lane] <= limit ? 1 : 0;
      }
    }
    return found;
  }
};

}  // namespace protovq::kernels
