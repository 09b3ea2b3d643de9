#pragma once

#include <cstdint>

#include <protovq/kernels/search/strips.hpp>

namespace protovq::kernels {

/// Lists the places among `count` whose squared distance from row 0 of the metric is at most `limit`, counted from
/// `first`, the start of a strip. Returns how many they are.
struct PlacesWithin {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Size run(const Differences<Scalar>& metric, Size first, Size count, Scalar limit,
                                 std::int32_t* places) {
    using P = Pack<Scalar, Bytes>;
    constexpr int width = packs_of_strip<Differences<Scalar>, Bytes>;
    constexpr int chains = chains_for_one_row<Differences<Scalar>, Bytes>;
    Size found = 0;
    for (Size place = 0; place < count; place += strip_width) {
      P sums[chains][width];
      sum_strips<chains>(metric, {0}, first + place, sums);
      Scalar distances[strip_width];
      P least = sums[0][0];
      PROTOVQ_UNROLL for (int j = 0; j < width; ++j) {
        sums[0][j].store(distances + j * P::size);
        least = min(least, sums[0][j]);
      }
      if (least.smallest() > limit) continue;
      for (int lane = 0; lane < strip_width && place + lane < count; ++lane) {
        places[found] = static_cast<std::int32_t>(place + lane);
        found += distances[lane] <= limit ? 1 : 0;
      }
    }
    return found;
  }
};

}  // namespace protovq::kernels
