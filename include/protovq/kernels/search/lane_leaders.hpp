#pragma once

// The two smallest of many distances, and where they were, with no branch.

#include <algorithm>
#include <bit>

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// The distances with their bits under `place_mask` replaced by the places.
template <class Scalar, int Bytes, class Bits>
PROTOVQ_INLINE Pack<Scalar, Bytes> keys(const Pack<Scalar, Bytes>& distances, const Bits& places,
                                        BitsOf<Scalar> place_mask) {
#ifdef PROTOVQ_VECTOR_EXTENSIONS
  const Bits bits = reinterpret<BitsOf<Scalar>>(distances);
  return reinterpret<Scalar>(Bits{(bits.lanes & Bits::all(~place_mask).lanes) | places.lanes});
#else
  Bits bits = Bits::load(distances.lanes.data());
  for (int i = 0; i < Bits::size; ++i) bits.lanes[i] = (bits[i] & ~place_mask) | places[i];
  return Pack<Scalar, Bytes>::load(bits.lanes.data());
#endif
}

template <int Odd>
constexpr int every_other_lane(int lane) {
  return 2 * lane + Odd;
}

/// The two smallest values that each lane has seen.
template <class P>
struct LaneLeaders {
  P best;
  P second;

  PROTOVQ_INLINE void admit(const P& value) {
    second = min(second, max(best, value));
    best = min(best, value);
  }

  /// Joins neighbouring lanes: this one's into the lower half, `other`'s into the upper.
  PROTOVQ_INLINE LaneLeaders halved_with(const LaneLeaders& other) const {
    LaneLeaders result{best.template permuted<every_other_lane<0>>(other.best),
                       min(second.template permuted<every_other_lane<0>>(other.second),
                           second.template permuted<every_other_lane<1>>(other.second))};
    result.admit(best.template permuted<every_other_lane<1>>(other.best));
    return result;
  }
};

/// Stores a pack to `best` and one to `second`, whose value i is the smallest and the next over all lanes of rows[i].
template <class P, std::size_t Height, class Scalar>
PROTOVQ_INLINE void store_leaders(LaneLeaders<P> (&rows)[Height], Scalar* best, Scalar* second) {
  constexpr int rounds = std::countr_zero(unsigned{P::size});
  PROTOVQ_UNROLL for (int round = 0; round < rounds; ++round) {
    const int left = std::max(1, int{Height} >> round);
    PROTOVQ_UNROLL for (int i = 0; i < int{Height}; i += 2) {
      if (i < left) rows[i / 2] = rows[i].halved_with(rows[std::min(i + 1, left - 1)]);
    }
  }
  rows[0].best.store(best);
  rows[0].second.store(second);
}

}  // namespace protovq::kernels
