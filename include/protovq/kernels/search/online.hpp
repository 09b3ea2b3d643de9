#pragma once

// One step of online learning. Each prototype lies in one lane of a panel, which holds a cache line for each feature:
// a pass over the panels then moves and measures all prototypes with no sums across lanes.

#include <limits>

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

/// The prototypes in one panel.
template <class Scalar>
inline constexpr Size panel_lanes = padded<Scalar>(1);

/// Where the first feature of a prototype lies among the panels.
template <class Scalar>
constexpr Size panel_offset(Size prototype, Size features) {
  const Size lane = prototype & (panel_lanes<Scalar> - 1);
  return (prototype - lane) * features + lane;
}

/// A prototype and its squared distance from the sample.
template <class Scalar>
struct Winner {
  Size index;
  Scalar distance;
};

/// The smallest of `count` padded distances, with the lowest index on a tie.
struct FindWinner {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Winner<Scalar> run(const Scalar* distances, Size count) {
    using P = Pack<Scalar, Bytes>;
    const P none = P::all(std::numeric_limits<Scalar>::max());
    Contest<P> best = contest<P, 1>(distances, 0);
    Size first = P::size;
    for (; first + 3 * P::size < count; first += 4 * P::size) best = best.versus(contest<P, 4>(distances, first));
    for (; first < count; first += P::size) best = best.versus(contest<P, 1>(distances, first));
    const Scalar distance = best.distances.smallest();
    const P indices = if_less(P::all(distance), best.distances, none, best.firsts + P::iota());
    return {static_cast<Size>(indices.smallest()), distance};
  }

 private:
  // Each lane's smallest distance, and where the pack that it came from begins.
  template <class P>
  struct Contest {
    P distances;
    P firsts;

    PROTOVQ_INLINE Contest versus(const Contest& later) const {
      return {min(later.distances, distances), if_less(later.distances, distances, later.firsts, firsts)};
    }
  };

  template <class P, int Packs, class Scalar>
  PROTOVQ_INLINE static Contest<P> contest(const Scalar* distances, Size first) {
    if constexpr (Packs == 1) {
      return {P::load(distances + first), P::all(static_cast<Scalar>(first))};
    } else {
      return contest<P, Packs / 2>(distances, first)
          .versus(contest<P, Packs / 2>(distances, first + Packs / 2 * P::size));
    }
  }
};

/// Which prototypes a step measures.
enum class Measure {
  moved,      ///< those that move; the distances of the others are known
  all,        ///< all, in the pass that moves them
  all_twice,  ///< all, once they have moved, from this sample and the following one, which then needs only `moved`
};

template <class Scalar>
struct OnlineOperands {
  Scalar* panels;
  Size prototypes;
  Size features;
  Scalar* rates;             ///< w += rate·(target - w) for each prototype; the kernel sets them back to zero
  Size first_moving;         ///< all rates before this one are zero
  Size end_moving;           ///< and all from this one on
  const Scalar* target;      ///< the previous sample
  const Scalar* samples[2];  ///< this sample and the following one
  Scalar* distances[2];      ///< ‖sample - w‖² for each prototype
  Measure measure;
  bool backwards;  ///< begins with the last panel
};

/// Makes the moves of the previous step and finds the winner of this one.
struct MoveAndSearch {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Winner<Scalar> run(const OnlineOperands<Scalar>* operands) {
    using P = Pack<Scalar, Bytes>;
    const OnlineOperands<Scalar>& p = *operands;  // not copied: a step can be as short as that copy
    if (p.measure == Measure::all) {
      sweep<P, 4, 1>(p);
    } else {
      for (Size first = p.first_moving & -P::size; first < p.end_moving; first += P::size)
        tile<P, 1, 1, true>(p, first);
      if (p.measure == Measure::all_twice) sweep<P, Bytes == 64 ? 4 : 2, 2>(p);  // as many sums as fit the registers
    }
    return FindWinner::run<Bytes>(p.distances[0], p.prototypes);
  }

 private:
  template <class P, int Width, int Samples, class Scalar>
  PROTOVQ_INLINE static void sweep(const OnlineOperands<Scalar>& p) {
    constexpr Size wide = Width * P::size;
    const Size tiles = (p.prototypes + P::size - 1) / wide;
    for (Size i = 0; i < tiles; ++i) visit<P, Width, Samples>(p, (p.backwards ? tiles - 1 - i : i) * wide);
    for (Size first = tiles * wide; first < p.prototypes; first += P::size) visit<P, 1, Samples>(p, first);
  }

  template <class P, int Width, int Samples, class Scalar>
  PROTOVQ_INLINE static void visit(const OnlineOperands<Scalar>& p, Size first) {
    if constexpr (Samples == 1) {
      if (first < p.end_moving && first + Width * P::size > p.first_moving) return tile<P, Width, 1, true>(p, first);
    }
    tile<P, Width, Samples, false>(p, first);
  }

  // Even and odd features have a sum each in every kind of tile, so a distance has the same bits on every path.
  template <class P, int Width, int Samples, bool Moves, class Scalar>
  PROTOVQ_INLINE static void tile(const OnlineOperands<Scalar>& p, Size first) {
    const Size features = p.features;
    Scalar* const base = p.panels + panel_offset<Scalar>(first, features);
    Tile<P, Scalar, Width, Samples, Moves> t;
    t.target = p.target;
    P even[Samples][Width];
    P odd[Samples][Width];
    PROTOVQ_UNROLL for (int i = 0; i < Width; ++i) {
      t.prototypes[i] = base + panel_offset<Scalar>(i * P::size, features);
      PROTOVQ_UNROLL for (int s = 0; s < Samples; ++s) even[s][i] = odd[s][i] = P::all(0);
      if constexpr (Moves) {
        t.rates[i] = P::load(p.rates + first + i * P::size);
        P::all(0).store(p.rates + first + i * P::size);
      }
    }
    PROTOVQ_UNROLL for (int s = 0; s < Samples; ++s) t.samples[s] = p.samples[s];
    Size j = 0;
    for (; j + 1 < features; j += 2) {
      t.add_feature(j, even);
      t.add_feature(j + 1, odd);
    }
    if (j < features) t.add_feature(j, even);
    PROTOVQ_UNROLL for (int s = 0; s < Samples; ++s) {
      Scalar* const distances = p.distances[s] + first;
      PROTOVQ_UNROLL for (int i = 0; i < Width; ++i)(even[s][i] + odd[s][i]).store(distances + i * P::size);
    }
  }

  template <class P, class Scalar, int Width, int Samples, bool Moves>
  struct Tile {
    P rates[Width];
    Scalar* prototypes[Width];
    const Scalar* samples[Samples];
    const Scalar* target;

    PROTOVQ_INLINE void add_feature(Size j, P (&sums)[Samples][Width]) const {
      P x[Samples];
      PROTOVQ_UNROLL for (int s = 0; s < Samples; ++s) x[s] = P::all(samples[s][j]);
      const P goal = Moves ? P::all(target[j]) : x[0];
      PROTOVQ_UNROLL for (int i = 0; i < Width; ++i) {
        Scalar* place = prototypes[i] + j * panel_lanes<Scalar>;
        P w = P::load(place);
        if constexpr (Moves) {
          w = multiply_add(rates[i], goal - w, w);
          w.store(place);
        }
        PROTOVQ_UNROLL for (int s = 0; s < Samples; ++s) {
          const P difference = x[s] - w;
          sums[s][i] = multiply_add(difference, difference, sums[s][i]);
        }
      }
    }
  };
};

/// height·exp(-decay·d²) for d² up to `squared_reach`, and zero beyond. A bubble has no decay.
template <class Scalar>
struct Falloff {
  Scalar height;
  Scalar decay;
  Scalar squared_reach;
};

/// Turns `count` padded squared distances between units into rates.
struct NeighbourRates {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const Scalar* squared_distances, Scalar* rates, Size count, Falloff<Scalar> falloff) {
    using P = Pack<Scalar, Bytes>;
    const P reach = P::all(falloff.squared_reach);
    for (Size first = 0; first < count; first += P::size) {
      const P distance = P::load(squared_distances + first);
      P rate = P::all(falloff.height);
      if (falloff.decay != 0) rate = rate * exp(min(distance, reach) * P::all(-falloff.decay));
      if_less(reach, distance, P::all(0), rate).store(rates + first);
    }
  }
};

}  // namespace protovq::kernels
