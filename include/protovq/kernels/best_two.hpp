#pragma once

// The search kernel: the two smallest squared distances from each sample to a range of prototypes, with no distance
// ever stored. Prototypes lie in the lanes and samples are broadcast, so any rows can be searched where they are.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <protovq/kernels/exact_distances.hpp>
#include <protovq/kernels/pack_math.hpp>
#include <protovq/kernels/product.hpp>

namespace protovq::kernels {

/// Prototypes are stored in strips of this many, feature by feature.
inline constexpr Size strip_width = 16;

/// Distances are kept from falling below this, because flushing a denormal to zero would wipe out its low bits.
template <class Scalar>
inline constexpr Scalar least_distance = 4 * std::numeric_limits<Scalar>::min();

/// The distance to the empty lanes of the last strip.
template <class Scalar>
inline constexpr Scalar no_distance = std::numeric_limits<Scalar>::max() / 4;

/// Measures Σ(x - w)², whose rounding error is relative to the result wherever the data lies.
template <class Real>
struct Differences {
  using Scalar = Real;
  using Word = Real;
  static constexpr int words_at_once = 1;

  Strided<Word> samples;
  const Word* strips;
  Size steps;
  const Scalar* offsets;  ///< for each lane, `least_distance` or `no_distance`
  const Word* few;        ///< the prototypes by rows if they are few, else null

  template <class P>
  PROTOVQ_INLINE static P broadcast(const Word* word) {
    return P::all(*word);
  }

  template <class P>
  PROTOVQ_INLINE P first_sum(Size place) const {
    return P::load(offsets + place);
  }

  template <class P>
  PROTOVQ_INLINE static void add(P& sum, const P& sample, const P& prototypes) {
    sum = SquaredDifference::add(prototypes, sample, sum);
  }

  /// The squared distances from `row` to the prototypes from `place` on, which start at `lane` of the strip's sums.
  template <class P>
  PROTOVQ_INLINE P distances(const P* sums, int lane, Size /*row*/, Size /*place*/) const {
    return sums[lane / P::size];
  }
};

/// What to search. A result is a key: a squared distance whose bits under `place_mask` hold the prototype's place in
/// the range instead, so that a minimum finds both at once.
template <class Scalar>
struct BestTwoOperands {
  const std::int32_t* rows;  ///< in rising order
  Size count;
  Size first;  ///< the first prototype, at the start of a strip
  Size last;   ///< one past the last
  BitsOf<Scalar> place_mask;
  Scalar* best;  ///< `count` keys, with room for a strip more
  Scalar* second;
};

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

/// Many sums at a time keep the multipliers busy: those of several samples or, if `Single`, partial sums of one.
template <bool Single>
struct BestTwo {
  template <int Bytes, class Metric, class Scalar>
  PROTOVQ_INLINE static void run(const Metric& shared_metric, const BestTwoOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    constexpr int width = packs_of_strip<Metric, Bytes>;
    constexpr int registers = Bytes == 64 ? 16 : 8;  // for sums: half of all
    constexpr int height = Single ? 1 : std::min({registers / width, P::size, 8});
    constexpr int chains = Single ? std::max(1, registers / 2 / width) : 1;
    constexpr int rounds = std::countr_zero(unsigned{P::size});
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
      Size place = p.first;
      if constexpr (!Single && 2 * height * width <= registers) {  // two strips share each broadcast
        for (; place + strip_width < p.last; place += 2 * strip_width) visit<2, 1>(metric, p, rows, place, leaders);
      }
      for (; place < p.last; place += strip_width) visit<1, chains>(metric, p, rows, place, leaders);
      // After log₂(lanes) halvings, lane i holds the result of row i.
      PROTOVQ_UNROLL for (int round = 0; round < rounds; ++round) {
        const int left = std::max(1, height >> round);
        PROTOVQ_UNROLL for (int i = 0; i < height; i += 2) {
          if (i < left) leaders[i / 2] = leaders[i].halved_with(leaders[std::min(i + 1, left - 1)]);
        }
      }
      leaders[0].best.store(p.best + top);
      leaders[0].second.store(p.second + top);
    }
  }

 private:
  template <class Metric, int Bytes>
  static constexpr int packs_of_strip = strip_width * Metric::words_at_once / Pack<typename Metric::Word, Bytes>::size;

  // Shows each row's leaders the prototypes of the strips from `place` on.
  template <int Strips, int Chains, class Metric, class Scalar, int Bytes, std::size_t Height>
  PROTOVQ_INLINE static void visit(const Metric& metric, const BestTwoOperands<Scalar>& p, const Size (&rows)[Height],
                                   Size place, LaneLeaders<Pack<Scalar, Bytes>> (&leaders)[Height]) {
    using P = Pack<Scalar, Bytes>;
    using Bits = Pack<BitsOf<Scalar>, Bytes>;
    Pack<typename Metric::Word, Bytes> sums[Height * Chains][Strips * packs_of_strip<Metric, Bytes>];
    sum_strip<Chains>(metric, rows, place, sums);
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Height; ++i) {
      PROTOVQ_UNROLL for (int lane = 0; lane < Strips * strip_width; lane += P::size) {
        const P distances = metric.template distances<P>(sums[i], lane, rows[i], place + lane);
        const Bits places = Bits::iota() + Bits::all(static_cast<BitsOf<Scalar>>(place + lane - p.first));
        leaders[i].admit(keys(distances, places, p.place_mask));
      }
    }
  }

  template <int Chains, class Metric, std::size_t Height, class W, std::size_t Sums, std::size_t Width>
  PROTOVQ_INLINE static void sum_strip(const Metric& metric, const Size (&rows)[Height], Size place,
                                       W (&sums)[Sums][Width]) {
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Sums * Width; ++i) {
      sums[i / Width][i % Width] =
          i < Height * Width ? metric.template first_sum<W>(place + Size(i % Width) * W::size) : W::all(0);
    }
    const auto* strip = metric.strips + place * metric.steps * Metric::words_at_once;
    Size word = 0;
    if (Chains > 1 && metric.steps >= 3 * Chains) {  // shorter sums overlap with the next strip's by themselves
      for (; word + Chains <= metric.steps; word += Chains) {
        PROTOVQ_UNROLL for (int chain = 0; chain < Chains; ++chain) {
          add_word(metric, rows, strip, word + chain, sums + chain);
        }
      }
      PROTOVQ_UNROLL for (std::size_t i = Width; i < Sums * Width; ++i) {
        sums[0][i % Width] = sums[0][i % Width] + sums[i / Width][i % Width];
      }
    }
    for (; word < metric.steps; ++word) add_word(metric, rows, strip, word, sums);
  }

  template <class Metric, std::size_t Height, class W, std::size_t Width>
  PROTOVQ_INLINE static void add_word(const Metric& metric, const Size (&rows)[Height],
                                      const typename Metric::Word* strip, Size word, W (*sums)[Width]) {
    W prototypes[Width];
    constexpr Size packs = packs_of_strip<Metric, sizeof(W)>;
    PROTOVQ_UNROLL for (Size j = 0; j < Size{Width}; ++j) {
      prototypes[j] = W::load(strip + ((j / packs * metric.steps + word) * packs + j % packs) * W::size);
    }
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Height; ++i) {
      const auto* row = metric.samples.data + rows[i] * metric.samples.row_stride;
      const W sample = Metric::template broadcast<W>(row + word * metric.samples.column_stride);
      PROTOVQ_UNROLL for (std::size_t j = 0; j < Width; ++j) Metric::add(sums[i][j], sample, prototypes[j]);
    }
  }
};

}  // namespace protovq::kernels
