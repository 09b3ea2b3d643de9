#pragma once

// The first prototypes of a map.

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <ranges>
#include <vector>

#include <protovq/core/linalg/principal_axes.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/learners/parts/strays.hpp>
#include <protovq/models/map.hpp>

namespace protovq {

enum class MapStart {
  automatic,             ///< principal components, unless the map wraps round or has no coordinates
  principal_components,  ///< the map lies flat along the data's main axes, its longest side along the first
  random_samples,
};

/// The map laid flat through the data's mean, along its principal components, over ±√3 standard deviations: the range
/// of uniform data. The components are those of about a thousand rows.
template <Real Scalar>
[[nodiscard]] Map<Scalar> pca_start(const Topology& topology, const Dataset<Scalar>& data, std::uint64_t seed = 0) {
  const Matrix<double>& coordinates = topology.coordinates();
  detail::require(coordinates.cols() > 0, "start is principal_components but the topology has no coordinates");
  const Vector<double> low = coordinates.colwise().minCoeff();
  const Vector<double> length = coordinates.colwise().maxCoeff().transpose() - low;
  std::vector<Index> sides;  // those that have any length, longest first; of equal sides, rows come before columns
  for (const Index j : {1, 0, 2}) {
    if (j >= length.size() || length[j] == 0) continue;
    sides.insert(std::ranges::find_if(sides, [&](Index side) { return length[side] < length[j]; }), j);
  }
  auto [mean, axes] =
      detail::principal_axes(detail::typical_rows(data, seed), std::max<Index>(1, std::ssize(sides)), seed);

  Matrix<double> w = mean.transpose().replicate(topology.size(), 1);
  for (const auto [i, side] : std::views::enumerate(sides)) {
    // A side for which the data has no direction left runs between the units of the side before, so no two are equal.
    if (i > 0 && axes.row(i).isZero(0)) axes.row(i) = axes.row(i - 1) / (2 + length[sides[detail::to_size(i - 1)]]);
    const Vector<double> place = 2 * (coordinates.col(side).array() - low[side]) / length[side] - 1;
    w += std::numbers::sqrt3 * place.lazyProduct(axes.row(i));
  }
  return {topology, w.cwiseMax(-largest_value<Scalar>).cwiseMin(largest_value<Scalar>)};
}

namespace detail {

/// Whether a map starts along the principal components.
inline bool starts_flat(const Topology& topology, MapStart start) {
  if (start != MapStart::automatic) return start == MapStart::principal_components;
  return topology.coordinates().cols() > 0 && !(topology.lattice() && topology.lattice()->wraps);
}

/// Rejects a start that is not one prototype for each unit, or that overrules the option `start`.
inline void check_start(const Topology& topology, Index prototypes, MapStart option = MapStart::automatic) {
  require(option == MapStart::automatic, "the option start is set, but a start is given");
  require(prototypes == topology.size(), "the start has ", prototypes, " prototypes but the topology has ",
          topology.size(), " units");
}

template <Real Scalar>
Map<Scalar> start_map(const Topology& topology, const Dataset<Scalar>& data, MapStart start, std::uint64_t seed) {
  Map<Scalar> map = starts_flat(topology, start) ? pca_start(topology, data, seed)
                                                 : Map<Scalar>(topology, random_samples(data, topology.size(), seed));
  // If nearly all rows are equal, a draw may hold no other, and a batch map never parts prototypes that are all equal.
  const Scalar* w = map.prototypes().data();
  if (!std::equal(w + data.cols(), w + map.prototypes().size(), w) || data.rows() < map.size()) return map;
  return {topology, kmeans_plus_plus(data, map.size(), seed, 1)};
}

}  // namespace detail
}  // namespace protovq
