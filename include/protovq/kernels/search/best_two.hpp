#pragma once

// The search kernel: the two smallest squared distances from each sample to a range of prototypes, with no distance
// ever stored. Prototypes lie in the lanes and samples are broadcast, so any rows can be searched where they are.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <protovq/kernels/search/lane_leaders.hpp>
#include <protovq/kernels/search/strips.hpp>

namespace protovq::kernels {

/// Some prototypes to search. A result is a key: a squared distance whose bits under `mask` hold the prototype's place
/// in the range instead, so that a minimum finds both at once.
template <class Scalar>
struct PlaceRange {
  Size first;  ///< at the start of a strip
  Size last;   ///< one past the last
  BitsOf<Scalar> mask;
};

template <class Scalar>
struct BestTwoOperands {
  PlaceRange<Scalar> places;
  const std::int32_t* rows;  ///< in rising order
  Size count;
  Scalar* best;  ///< a key for each row, with room for a strip more
  Scalar* second;
};

/// Many sums at a time keep the multipliers busy: those of several samples or, if `Single`, partial sums of one.
template <bool Single>
struct BestTwo {
  template <int Bytes, class Metric, class Scalar>
  PROTOVQ_INLINE static void run(const Metric& shared_metric, const BestTwoOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    constexpr int width = packs_of_strip<Metric, Bytes>;
    constexpr int registers = registers_for_sums<Bytes>;
    constexpr int height = Single ? 1 : tile_height<Metric, Bytes>;
    constexpr int chains = Single ? chains_for_one_row<Metric, Bytes> : 1;
    // Several strips share each broadcast. Codes come from a farther cache, which one sample had better read in order.
    constexpr int strips = !Single                      ? std::min(2, registers / height / width)
                           : Metric::words_at_once == 1 ? std::min(chains, 4)
                                                        : 1;
    // Copies, which the stores cannot alias. For one sample they would take as long as the search.
    const std::conditional_t<Single, const Metric&, Metric> metric = shared_metric;
    const std::conditional_t<Single, const BestTwoOperands<Scalar>&, BestTwoOperands<Scalar>> p = operands;
    const Size ahead = std::min<Size>(metric.steps * Metric::words_at_once, 128);  // the hardware fetches the rest
    for (Size top = 0; top < p.count; top += height) {
      Size rows[height];  // the last tile repeats its last row
      LaneLeaders<P> leaders[height];
      PROTOVQ_UNROLL for (int i = 0; i < height; ++i) {
        rows[i] = p.rows[std::min(top + i, p.count - 1)];
        if (!Single && top + 3 * height <= p.count) prefetch_row(metric.samples, p.rows[top + 2 * height + i], ahead);
        leaders[i] = {P::all(no_distance<Scalar>), P::all(no_distance<Scalar>)};
      }
      Size place = p.places.first;
      if constexpr (strips > 1) {
        for (; place + (strips - 1) * strip_width < p.places.last; place += strips * strip_width)
          visit<strips, 1>(metric, p, rows, place, leaders);
      }
      for (; place < p.places.last; place += strip_width) visit<1, chains>(metric, p, rows, place, leaders);
      store_leaders(leaders, p.best + top, p.second + top);
    }
  }

 private:
  // Shows each row's leaders the prototypes of the strips from `place` on.
  template <int Strips, int Chains, class Metric, class Scalar, int Bytes, std::size_t Height>
  PROTOVQ_INLINE static void visit(const Metric& metric, const BestTwoOperands<Scalar>& p, const Size (&rows)[Height],
                                   Size place, LaneLeaders<Pack<Scalar, Bytes>> (&leaders)[Height]) {
    using P = Pack<Scalar, Bytes>;
    using Bits = Pack<BitsOf<Scalar>, Bytes>;
    Pack<typename Metric::Word, Bytes> sums[Height * Chains][Strips * packs_of_strip<Metric, Bytes>];
    sum_strips<Chains>(metric, rows, place, sums);
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Height; ++i) {
      PROTOVQ_UNROLL for (int lane = 0; lane < Strips * strip_width; lane += P::size) {
        const P distances = metric.template distances<P>(sums[i], lane, rows[i], place + lane);
        const Bits places = Bits::iota() + Bits::all(static_cast<BitsOf<Scalar>>(place + lane - p.places.first));
        leaders[i].admit(keys(distances, places, p.places.mask));
      }
    }
  }
};

template <bool Single, class Scalar>
void find_best_two(const Differences<Scalar>& metric, const BestTwoOperands<Scalar>& operands) {
  dispatch<BestTwo<Single>>(metric, operands);
}

}  // namespace protovq::kernels
