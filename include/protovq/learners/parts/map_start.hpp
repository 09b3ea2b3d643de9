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
#include <protovq/search/training_data.hpp>

namespace protovq {

enum class MapStart {
  automatic,             ///< principal components, unless the map wraps round or has no coordinates
  principal_components,  ///< the map lies flat along the data's main axes, its longest side along the first
  random_samples,
};

namespace detail {

template <Real Scalar>
Matrix<Scalar> flat_prototypes(const Topology& topology, const Dataset<Scalar>& data, std::uint64_t seed) {
  const Matrix<double>& coordinates = topology.coordinates();
  require(coordinates.cols() > 0, "start is principal_components but the topology has no coordinates");
  const Vector<double> low = coordinates.colwise().minCoeff();
  const Vector<double> length = coordinates.colwise().maxCoeff().transpose() - low;
  std::vector<Index> sides;  // those that have any length, longest first; of equal sides, rows come before columns
  for (const Index j : {1, 0, 2}) {
    if (j >= length.size() || length[j] == 0) continue;
    sides.insert(std::ranges::find_if(sides, [&](Index side) { return length[side] < length[j]; }), j);
  }
  auto [mean, axes] = principal_axes(typical_rows(data, seed), std::max<Index>(1, std::ssize(sides)), seed);

  Matrix<double> w = mean.transpose().replicate(topology.size(), 1);
  for (const auto [i, side] : std::views::enumerate(sides)) {
    // A side for which the data has no direction left runs between the units of the side before, so no two are equal.
    if (i > 0 && axes.row(i).isZero(0)) axes.row(i) = axes.row(i - 1) / (2 + length[sides[to_size(i - 1)]]);
    const Vector<double> place = 2 * (coordinates.col(side).array() - low[side]) / length[side] - 1;
    w += std::numbers::sqrt3 * place.lazyProduct(axes.row(i));
  }
  return w.cwiseMax(-largest_value<Scalar>).cwiseMin(largest_value<Scalar>).template cast<Scalar>();
}

/// Whether a map starts along the principal components.
inline bool starts_flat(const Topology& topology, MapStart start) {
  if (start != MapStart::automatic) return start == MapStart::principal_components;
  return topology.coordinates().cols() > 0 && !(topology.lattice() && topology.lattice()->wraps);
}

/// The map with these prototypes, made to fit the metric.
template <Real Scalar>
Map<Scalar> map_of(const Topology& topology, Matrix<Scalar> prototypes, Metric metric) {
  conform_to(metric, prototypes);
  return {topology, prototypes, metric};
}

/// The map that a learner begins with, if it is given these prototypes.
template <Real Scalar, class Options>
Map<Scalar> given_map(const Topology& topology, const Codebook<Scalar>& start, const Options& options) {
  require(options.start == MapStart::automatic, "the option start is set, but a start is given");
  require(start.size() == topology.size(), "the start has ", start.size(), " prototypes but the topology has ",
          topology.size(), " units");
  require(start.metric() == Metric::euclidean || start.metric() == options.metric,
          "the start has the cosine metric but the option metric is euclidean");
  return map_of(topology, start.prototypes(), options.metric);
}

/// The same if it is given none.
template <Real Scalar, class Options>
Map<Scalar> start_map(const Topology& topology, const TrainingData<Scalar>& training, const Options& options) {
  const Dataset<Scalar>& data = training.dataset();
  Matrix<Scalar> w = starts_flat(topology, options.start) ? flat_prototypes(topology, data, options.seed)
                                                          : random_samples(data, topology.size(), options.seed);
  // If nearly all rows are equal, a draw may hold no other, and a batch map never parts prototypes that are all equal.
  if (std::equal(w.data() + w.cols(), w.data() + w.size(), w.data()) && data.rows() >= w.rows()) {
    w = kmeans_plus_plus(data, w.rows(), options.seed, 1);
  }
  return map_of(topology, std::move(w), options.metric);
}

}  // namespace detail

/// The map laid flat through the data's mean, along its principal components, over ±√3 standard deviations: the range
/// of uniform data. The components are those of about a thousand rows.
template <Real Scalar>
[[nodiscard]] Map<Scalar> pca_start(const Topology& topology, const Dataset<Scalar>& data, std::uint64_t seed = 0) {
  return {topology, detail::flat_prototypes(topology, data, seed)};
}

}  // namespace protovq
