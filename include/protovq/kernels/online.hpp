#pragma once

// One step of online learning. Each prototype lies in one lane of a panel, which holds a cache line for each feature:
// a pass over the panels then moves and measures all prototypes with no sums across lanes.

#include <cmath>
#include <limits>

#include <protovq/kernels/pack_math.hpp>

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
    P best = P::load(distances);
    P indices = P::iota();
    P best_indices = indices;
    for (Size first = P::size; first < count; first += P::size) {
      const P next = P::load(distances + first);
      indices = indices + P::all(P::size);
      best_indices = if_less(next, best, indices, best_indices);
      best = min(next, best);
    }
    const Scalar distance = best.smallest();
    const P none = P::all(std::numeric_limits<Scalar>::max());
    return {static_cast<Size>(if_less(P::all(distance), best, none, best_indices).smallest()), distance};
  }
};

template <class Scalar>
struct OnlineOperands {
  Scalar* panels;
  Size prototypes;
  Size features;
  Scalar* rates;         ///< w += rate·(target - w) for each prototype; the kernel sets them back to zero
  Size first_moving;     ///< all rates before this one are zero
  Size end_moving;       ///< and all from this one on
  const Scalar* target;  ///< the previous sample
  const Scalar* sample;  ///< the next sample, or null to make only the moves
  Scalar* distances;     ///< gets ‖sample - w‖² for each prototype
  bool backwards;        ///< begins with the last panel
};

/// Makes the moves of the previous step and finds the winner of the next, in one pass over the prototypes.
struct MoveAndSearch {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static Winner<Scalar> run(const OnlineOperands<Scalar>& p) {
    using P = Pack<Scalar, Bytes>;
    constexpr Size wide = 4 * P::size;
    const Size tiles = (p.prototypes + P::size - 1) / wide;
    for (Size i = 0; i < tiles; ++i) tile<P, 4>(p, (p.backwards ? tiles - 1 - i : i) * wide);
    for (Size first = tiles * wide; first < p.prototypes; first += P::size) tile<P, 1>(p, first);
    return p.sample == nullptr ? Winner<Scalar>{} : FindWinner::run<Bytes>(p.distances, p.prototypes);
  }

 private:
  template <class P, int Width, class Scalar>
  PROTOVQ_INLINE static void tile(const OnlineOperands<Scalar>& p, Size first) {
    if (first < p.end_moving && first + Width * P::size > p.first_moving) {
      sweep<P, Width, true>(p, first, p.sample == nullptr ? p.target : p.sample);
    } else if (p.sample != nullptr) {
      sweep<P, Width, false>(p, first, p.sample);
    }
  }

  // Even and odd features have a sum each, at every width, so that equal prototypes get equal bits.
  template <class P, int Width, bool Moves, class Scalar>
  PROTOVQ_INLINE static void sweep(const OnlineOperands<Scalar>& p, Size first, const Scalar* sample) {
    const Size features = p.features;
    const Scalar* target = p.target;
    Scalar* prototypes[Width];
    P rates[Width];
    P even[Width];
    P odd[Width];
    PROTOVQ_UNROLL for (int i = 0; i < Width; ++i) {
      prototypes[i] = p.panels + panel_offset<Scalar>(first + i * P::size, features);
      even[i] = odd[i] = P::all(0);
      rates[i] = Moves ? P::load(p.rates + first + i * P::size) : P::all(0);
      if constexpr (Moves) P::all(0).store(p.rates + first + i * P::size);
    }
    Size j = 0;
    for (; j + 1 < features; j += 2) {
      add_feature<Moves>(prototypes, j, rates, target, sample, even);
      add_feature<Moves>(prototypes, j + 1, rates, target, sample, odd);
    }
    if (j < features) add_feature<Moves>(prototypes, j, rates, target, sample, even);
    PROTOVQ_UNROLL for (int i = 0; i < Width; ++i)(even[i] + odd[i]).store(p.distances + first + i * P::size);
  }

  template <bool Moves, class P, std::size_t Width, class Scalar>
  PROTOVQ_INLINE static void add_feature(Scalar* (&prototypes)[Width], Size j, const P (&rates)[Width],
                                         const Scalar* target, const Scalar* sample, P (&sums)[Width]) {
    const P x = P::all(sample[j]);
    const P goal = Moves ? P::all(target[j]) : x;
    PROTOVQ_UNROLL for (std::size_t i = 0; i < Width; ++i) {
      Scalar* place = prototypes[i] + j * panel_lanes<Scalar>;
      P w = P::load(place);
      if constexpr (Moves) {
        w = multiply_add(rates[i], goal - w, w);
        w.store(place);
      }
      const P difference = x - w;
      sums[i] = multiply_add(difference, difference, sums[i]);
    }
  }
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
