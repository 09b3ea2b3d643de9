#pragma once

// The first prototypes of a map.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <vector>

#include <protovq/core/principal_axes.hpp>
#include <protovq/learners/initialisers.hpp>
#include <protovq/models/map.hpp>

namespace protovq {

enum class MapStart {
  automatic,             ///< principal components, unless the map wraps round or has no coordinates
  principal_components,  ///< the map lies flat along the data's main axes, its longest side along the first
  random_samples,
};

namespace detail {

/// `count` rows, one from each of as many equal parts of the total weight.
template <Real Scalar>
Matrix<Scalar> stratified_rows(const Dataset<Scalar>& data, Index count, std::uint64_t seed) {
  double own_weight = 0;
  for (Index i = 0; i < data.own_rows(); ++i) own_weight += data.weights()[i];
  const std::vector<double> rank_weights = data.ranks().gather(own_weight);
  const double before = std::accumulate(rank_weights.begin(), rank_weights.begin() + data.ranks().rank(), 0.0);
  const auto point = [&](Index part) {
    return (static_cast<double>(part) + luck_of(part, seed)) / static_cast<double>(count) * data.total_weight();
  };

  std::vector<double> own;
  Index part = 0;
  while (part < count && point(part) < before) ++part;
  double passed = before;
  for (Index i = 0; i < data.own_rows(); ++i) {
    passed += data.weights()[i];
    for (; part < count && point(part) < passed; ++part) own.push_back(static_cast<double>(data.first_own_row() + i));
  }
  std::vector<Index> rows;
  for (const double row : data.ranks().concatenate(own)) rows.push_back(static_cast<Index>(row));
  return data.fetch(rows);
}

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
    const double low = coordinates.col(j).minCoeff();
    const MapSide side{j, std::midpoint(low, coordinates.col(j).maxCoeff()), (coordinates.col(j).maxCoeff() - low) / 2};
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
    Eigen::Matrix<double, 1, Eigen::Dynamic> w = Eigen::Map<Eigen::RowVectorXd>(mean.data(), data.cols());
    for (Index i = 0; const auto& [coordinate, middle, half_length] : sides) {
      w += std::numbers::sqrt3 * (coordinates(unit, coordinate) - middle) / half_length * axes.row(i++);
    }
    for (Index j = 0; j < data.cols(); ++j) {
      prototypes(unit, j) = std::clamp(static_cast<Scalar>(w(j)), -largest_value<Scalar>, largest_value<Scalar>);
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
