#pragma once

#include <algorithm>

#include <protovq/core/schedule.hpp>
#include <protovq/kernels/search/online.hpp>
#include <protovq/learners/parts/unit_distances.hpp>
#include <protovq/models/topology.hpp>

namespace protovq {

/// How strongly a unit at distance d from the winner follows it, for a radius r.
enum class Neighbourhood {
  gaussian,  ///< exp(-d²/r²)
  bubble,    ///< 1 for d ≤ r, else 0
};

namespace detail {

/// Rejects the neighbourhood options of a map learner that do not fit the topology.
template <class Options>
void check_neighbourhood(const Topology& topology, const Options& options) {
  if (options.radius) require_within("radius", *options.radius, 0, 1e9);
  require(options.distance == UnitDistance::graph || topology.coordinates().cols() > 0,
          "distance is euclidean but the topology has no coordinates");
}

/// The neighbourhood function h(winner, unit) of a map.
template <Real Scalar>
class NeighbourhoodFunction {
 public:
  NeighbourhoodFunction(const Topology& topology, Neighbourhood shape, UnitDistance distance, bool keep_rows)
      : gaussian_(shape == Neighbourhood::gaussian), distances_(topology, distance, keep_rows) {}

  /// Sets `rates[unit] = height·h(winner, unit)` in the returned range, outside which h is zero.
  /// `rates` is padded.
  UnitRange write(const Topology& topology, Index winner, double radius, double height, Scalar* rates) {
    // A Gaussian ends where it falls below the rounding error of its peak. A bubble of radius √3 includes d² = 3.
    constexpr double gaussian_reach = sizeof(Scalar) == 4 ? 4 : 6;
    const double reach = radius * (gaussian_ ? gaussian_reach : 1 + 1e-12);
    const double decay = gaussian_ ? 1 / std::max(radius * radius, 1e-30) : 0;
    const UnitRange range = distances_.around(winner, reach);
    kernels::dispatch<kernels::NeighbourRates>(
        distances_.from(topology, winner, reach) + range.first, rates + range.first, range.end - range.first,
        kernels::Falloff<Scalar>{Scalar(height), Scalar(decay), Scalar(reach * reach)});
    return range;
  }

  /// Sets `rates` to 1/d⁴, with which a unit is interpolated between the others (Shepard's method).
  UnitRange write_for_gap(const Topology& topology, Index unit, Scalar* rates) {
    const Index units = topology.size();
    const Eigen::Map<const Eigen::ArrayX<Scalar>> squared(distances_.from(topology, unit, double(units)), units);
    Eigen::ArrayX<Scalar>::Map(rates, units) = squared.max(Scalar(1e-15)).inverse().square();
    return {0, units};
  }

 private:
  bool gaussian_;
  UnitDistances<Scalar> distances_;
};

/// A coarse phase that orders the map, then a fine phase that fits it to the data.
struct Phases {
  Schedule coarse;
  Schedule fine;
  double coarse_share;

  /// One schedule for the whole run.
  static Phases single(const Schedule& schedule) { return {schedule, schedule, 0}; }

  double at(double fraction) const {
    return fraction < coarse_share ? coarse.at(fraction / coarse_share)
                                   : fine.at((fraction - coarse_share) / (1 - coarse_share));
  }
};

/// The radius that the options ask for, or else one that shrinks from half the map to little more than the winner.
template <class Options>
Phases radius_phases(const Topology& topology, const Options& options, double coarse_share) {
  if (options.radius) return Phases::single(*options.radius);
  const auto [spacing, diameter] = map_scale(topology, options.distance);
  const double middle = std::min(2 * spacing, diameter / 2);
  if (middle == 0) return Phases::single(Schedule::constant(0));
  // A Gaussian of 0.7 halves the topographic error that 0.4 leaves, but would blur the few units of a small map.
  const double least = options.neighbourhood == Neighbourhood::gaussian ? 0.4 : 0.7;
  const double last = std::min(middle, std::clamp(diameter / 20, least * spacing, 0.7 * spacing));
  return {Schedule::linear(diameter / 2, middle), Schedule::geometric(middle, last), coarse_share};
}

}  // namespace detail
}  // namespace protovq
