#pragma once

// Prototypes laid out in the lanes, and the sums over their features that every search starts with.

#include <algorithm>
#include <limits>

#include <protovq/kernels/dense/product.hpp>

namespace protovq::kernels {

/// Prototypes are stored in strips of this many, feature by feature.
inline constexpr Size strip_width = 16;

/// Distances are kept from falling below this, because flushing a denormal to zero would wipe out its low bits.
template <class Scalar>
inline constexpr Scalar least_distance = 4 * std::numeric_limits<Scalar>::min();

/// The distance to the empty lanes of a group's last strip.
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

template <class Metric, int Bytes>
inline constexpr int packs_of_strip = strip_width * Metric::words_at_once / Pack<typename Metric::Word, Bytes>::size;

/// Half of the instruction set's vector registers.
template <int Bytes>
inline constexpr int registers_for_sums = Bytes == 64 ? 16 : 8;

/// How many samples share each load of a strip.
template <class Metric, int Bytes>
inline constexpr int tile_height = std::min(
    {registers_for_sums<Bytes> / packs_of_strip<Metric, Bytes>, Pack<typename Metric::Scalar, Bytes>::size, 8});

/// Into how many partial sums a single sample's is split, so that none waits for itself.
template <class Metric, int Bytes>
inline constexpr int chains_for_one_row = std::max(1, registers_for_sums<Bytes> / 2 / packs_of_strip<Metric, Bytes>);

template <class Metric, std::size_t Height, class W, std::size_t Width>
PROTOVQ_INLINE void add_word(const Metric& metric, const Size (&rows)[Height], const typename Metric::Word* strip,
                             Size word, W (*sums)[Width]) {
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

/// sums[i] is the metric's sum for `rows[i]` and `Width` packs of prototypes from `place` on. A single row may have
/// several `Chains` of partial sums, which take up further rows of `sums`.
template <int Chains, class Metric, std::size_t Height, class W, std::size_t Sums, std::size_t Width>
PROTOVQ_INLINE void sum_strips(const Metric& metric, const Size (&rows)[Height], Size place, W (&sums)[Sums][Width]) {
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

}  // namespace protovq::kernels
