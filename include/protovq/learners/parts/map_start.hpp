#pragma once

// The first prototypes of a map.

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include <protovq/core/linalg/principal_axes.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/models/map.hpp>
#include <protovq/search/index/prototype_groups.hpp>

namespace protovq {

enum class MapStart {
  automatic,             ///< principal components, unless the map wraps round or has no coordinates
  principal_components,  ///< the map lies flat along the data's main axes, its longest side along the first
  random_samples,
};

namespace detail {

/// One direction of a map's coordinates.
struct MapSide {
  Index coordinate;
  double middle;
  double half_length;
};

/// The sides that have any length, longest first; of equal sides, rows come before columns.
inline std::vector<MapSide> sides_of(const Matrix<double>& coordinates) {
  std::vector<MapSide> sides;
  for (const Index j : {1, 0, 2}) {
    if (j >= coordinates.cols()) continue;
    const auto [low, high] = extent(coordinates, all_ids(coordinates.rows()), j);
    const MapSide side{j, std::midpoint(low, high), (high - low) / 2};
    const auto shorter =
        std::ranges::find_if(sides, [&](const MapSide& s) { return s.half_length < side.half_length; });
    if (side.half_length > 0) sides.insert(shorter, side);
  }
  return sides;
}

}  // namespace detail

/// The map laid flat through the data's mean, along its principal components, over ±√3 standard deviations: the range
/// of uniform data. The components are those of about a thousand rows.
template <Real Scalar>
Map<Scalar> pca_start(const Topology& topology, const Dataset<Scalar>& data, std::uint64_t seed = 0) {
  const Matrix<double>& coordinates = topology.coordinates();
  detail::require(coordinates.cols() > 0, "start is principal_components but the topology has no coordinates");
  const std::vector<detail::MapSide> sides = detail::sides_of(coordinates);
  Index count = std::clamp<Index>((1 << 20) / data.cols(), 32, 1024);
  if (data.rows() < count) count -= count % data.rows();  // each row equally often
  auto [mean, axes] =
      detail::principal_axes(detail::stratified_rows(data, count, seed), std::max<Index>(1, std::ssize(sides)), seed);

  // A side for which the data has no direction left runs between the units of the side before, so no two are equal.
  for (Index i = 1; i < axes.rows(); ++i) {
    const double share = 1 / (2 + 2 * sides[detail::to_size(i - 1)].half_length);
    if (axes.row(i).isZero(0)) axes.row(i) = axes.row(i - 1) * share;
  }
  Matrix<Scalar> prototypes(topology.size(), data.cols());
  for (Index unit = 0; unit < topology.size(); ++unit) {
    std::vector<double> w = mean;
    for (Index i = 0; const auto& [coordinate, middle, half_length] : sides) {
      const double place = std::numbers::sqrt3 * (coordinates(unit, coordinate) - middle) / half_length;
      for (Index j = 0; double& value : w) value += place * axes(i, j++);
      ++i;
    }
    for (Index j = 0; const double value : w) {
      prototypes(unit, j++) = std::clamp(static_cast<Scalar>(value), -largest_value<Scalar>, largest_value<Scalar>);
    }
  }
  return {topology, prototypes};
}

namespace detail {

template <Real Scalar>
Map<Scalar> start_map(const Topology& topology, const Dataset<Scalar>& data, MapStart start, std::uint64_t seed) {
  const bool flat = topology.coordinates().cols() > 0 && !(topology.lattice() && topology.lattice()->wraps);
  const bool by_components = start == MapStart::principal_components || (start == MapStart::automatic && flat);
  Map<Scalar> map = by_components ? pca_start(topology, data, seed)
                                  : Map<Scalar>(topology, random_samples(data, topology.size(), seed));
  // If nearly all rows are equal, a draw may hold no other, and a batch map never parts prototypes that are all equal.
  const Scalar* w = map.prototypes().data();
  if (!std::equal(w + data.cols(), w + map.prototypes().size(), w) || data.rows() < map.size()) return map;
  return {topology, kmeans_plus_plus(data, map.size(), seed, 1)};
}

}  // namespace detail
}  // namespace protovq
