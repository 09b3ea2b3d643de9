#pragma once

// The screen for short rows. Samples and prototypes are rounded to one grid of 16-bit integers, on which the score
// ‖w‖²/2 - x·w orders prototypes as their distances do. Each lane stands for a group and keeps only its lowest score.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include <protovq/kernels/search/short_codes.hpp>

namespace protovq::kernels {

template <class Scalar>
struct ScreenOperands {
  static constexpr Size most_features = 32;
  static constexpr Size batch = 32;  ///< rows that are rounded at once
  static constexpr Size strips_at_once = 2;
  static constexpr std::int32_t no_score = std::numeric_limits<std::int32_t>::max();

  Size features;
  const Scalar* centres;  ///< the grid's origin, once for each row of a batch
  Scalar scale;
  const std::int32_t* strips;      ///< -w. Lane g of strip m holds member m of group g; a word holds two features.
  const std::int32_t* half_norms;  ///< ‖w‖²/2, or `no_score` for an empty lane
  Size group_size;                 ///< there is room for a multiple of `strips_at_once`

  /// A lead over all other groups reaches as far as the squared distance ((lead - least_lead)·reach_by_lead)².
  Scalar least_lead;
  Scalar reach_by_lead;
  Scalar longest_reach;
};

/// Finds the leading group of each of `count` rows that follow each other, and its reach: if the group has a member
/// within that squared distance, it has the nearest prototype. Both results have room for a strip more.
struct Screen;

#ifdef PROTOVQ_X86_DISPATCH
struct GridScores {
  using Scalar = std::int32_t;
  using Word = std::int32_t;
  static constexpr int words_at_once = 1;

  Strided<std::int16_t> samples;  ///< the last word of an odd row ends in the next row, and meets a zero
  const Word* strips;
  Size steps;
  const Word* half_norms;

  template <class W>
  PROTOVQ_INLINE static W broadcast(const std::int16_t* pair) {
    Word word = 0;
    std::memcpy(&word, pair, sizeof(word));
    return W::all(word);
  }

  template <class W>
  PROTOVQ_INLINE W first_sum(Size place) const {
    return W::load(half_norms + place);
  }

  template <class W>
  PROTOVQ_INLINE static void add(W& sum, const W& sample, W& prototypes) {
    add_pair_products(sum, sample, prototypes);
  }
};

struct Screen {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const ScreenOperands<Scalar>& p, const Scalar* samples, Size count,
                                 std::int32_t* groups, Scalar* reaches) {
    using P = Pack<Scalar, Bytes>;
    using Whole = Pack<std::int32_t, P::size * sizeof(std::int32_t)>;
    constexpr int height = tile_height<GridScores, Bytes>;
    constexpr Size batch = ScreenOperands<Scalar>::batch;
    alignas(Bytes) std::int16_t codes[batch * ScreenOperands<Scalar>::most_features + strip_width];
    alignas(Bytes) std::int32_t best[batch + strip_width];
    alignas(Bytes) std::int32_t second[batch + strip_width];
    for (Size first = 0; first < count; first += batch) {
      const Size rows = std::min(batch, count - first);
      round_to_grid<P>(p, samples + first * p.features, rows * p.features, codes);
      for (Size top = 0; top < rows; top += height) {
        if (first + 2 * batch <= count)
          prefetch_row<Scalar>({samples + (first + batch + top) * p.features, height * p.features, 1}, 0,
                               height * p.features);
        const GridScores scores{
            {codes + top * p.features, p.features, 2}, p.strips, (p.features + 1) / 2, p.half_norms};
        rank_groups<Bytes, height, Scalar>(scores, rows - top, p.group_size, best + top, second + top);
      }
      for (Size i = 0; i < rows; i += P::size) {
        const P lead = convert<Scalar>(Whole::load(second + i)) - convert<Scalar>(Whole::load(best + i));
        const P reach = max(lead - P::all(p.least_lead), P::all(0)) * P::all(p.reach_by_lead);
        min(reach * reach, P::all(p.longest_reach)).store(reaches + first + i);
        Whole{Whole::load(best + i).lanes & (strip_width - 1)}.store(groups + first + i);
      }
    }
  }

 private:
  template <class P, class Scalar>
  PROTOVQ_INLINE static void round_to_grid(const ScreenOperands<Scalar>& p, const Scalar* values, Size count,
                                           std::int16_t* codes) {
    const P edge = P::all(std::numeric_limits<std::int16_t>::max());
    codes[count] = 0;
    for (Size j = 0; j < count; j += P::size) {
      Scalar rest[P::size];
      const bool whole = j + P::size <= count;
      for (int i = 0; !whole && i < P::size; ++i) rest[i] = values[std::min(j + i, count - 1)];
      const P scaled = (P::load(whole ? values + j : rest) - P::load(p.centres + j)) * P::all(p.scale);
      convert<std::int16_t>(rounded(max(min(scaled, edge), P::all(0) - edge))).store(codes + j);
    }
  }

  // The scores of the two leading groups, with the groups' numbers in their last bits.
  template <int Bytes, int Height, class Scalar>
  PROTOVQ_INLINE static void rank_groups(const GridScores& scores, Size count, Size group_size, std::int32_t* best,
                                         std::int32_t* second) {
    using W = Pack<std::int32_t, Bytes>;
    constexpr int width = packs_of_strip<GridScores, Bytes>;
    constexpr int strips =
        std::min<int>(registers_for_sums<Bytes> / Height / width, ScreenOperands<Scalar>::strips_at_once);
    const W none = W::all(ScreenOperands<Scalar>::no_score);
    Size rows[Height];  // the last tile repeats its last row
    W lowest[Height][width];
    PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
      rows[i] = std::min<Size>(i, count - 1);
      PROTOVQ_UNROLL for (W& pack : lowest[i]) pack = none;
    }
    for (Size member = 0; member < group_size; member += strips) {
      W sums[Height][strips * width];
      sum_strips<1>(scores, rows, member * strip_width, sums);
      PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
        PROTOVQ_UNROLL for (int j = width; j < strips * width; ++j) sums[i][j % width] =
            min(sums[i][j % width], sums[i][j]);
        PROTOVQ_UNROLL for (int j = 0; j < width; ++j) lowest[i][j] = min(lowest[i][j], sums[i][j]);
      }
    }
    LaneLeaders<W> leaders[Height];
    PROTOVQ_UNROLL for (int i = 0; i < Height; ++i) {
      leaders[i] = {none, none};
      PROTOVQ_UNROLL for (int j = 0; j < width; ++j) leaders[i].admit(
          keys(lowest[i][j], W::iota() + W::all(j * W::size), strip_width - 1));
    }
    store_leaders(leaders, best, second);
  }
};
#endif

}  // namespace protovq::kernels
