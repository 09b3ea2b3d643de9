#pragma once

// Distances between the units of a map, from one unit at a time, so that a large map needs no table of all pairs.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <protovq/core/linalg/scratch.hpp>
#include <protovq/models/topology.hpp>

namespace protovq::detail {

/// Breadth-first search in a topology.
class GraphWalk {
 public:
  struct Visit {
    Index unit;
    Index edges;
  };

  /// The units at most `reach` edges from `start`, nearest first.
  std::span<const Visit> from(const Topology& topology, Index start, double reach) {
    seen_.resize(to_size(topology.size()));
    visits_.assign(1, {start, 0});
    seen_[to_size(start)] = 1;
    for (std::size_t next = 0; next < visits_.size() && static_cast<double>(visits_[next].edges + 1) <= reach; ++next) {
      const Visit visit = visits_[next];
      for (const Index other : topology.neighbours(visit.unit)) {
        if (std::exchange(seen_[to_size(other)], 1) == 0) visits_.push_back({other, visit.edges + 1});
      }
    }
    for (const Visit& visit : visits_) seen_[to_size(visit.unit)] = 0;
    return visits_;
  }

 private:
  std::vector<char> seen_;
  std::vector<Visit> visits_;
};

/// The squared distance between two rows of coordinates.
inline double squared_gap(const Matrix<double>& coordinates, Index a, Index b) {
  return (coordinates.row(a) - coordinates.row(b)).squaredNorm();
}

/// The size of a map in one kind of distance.
struct MapScale {
  double spacing = 1;   ///< between neighbours
  double diameter = 0;  ///< of the largest connected part; a double search, exact on lattices and trees
};

inline MapScale map_scale(const Topology& topology, UnitDistance distance) {
  MapScale scale;
  const Matrix<double>& coordinates = topology.coordinates();
  const auto everywhere = static_cast<double>(topology.size());
  GraphWalk walk;
  std::vector<bool> done(to_size(topology.size()));
  for (Index unit = 0; unit < topology.size(); ++unit) {
    if (done[to_size(unit)]) continue;
    const Index border = walk.from(topology, unit, everywhere).back().unit;
    for (const auto& [other, edges] : walk.from(topology, border, everywhere)) {
      done[to_size(other)] = true;
      auto squared = static_cast<double>(edges * edges);
      if (distance == UnitDistance::euclidean) {
        const auto& lattice = topology.lattice();
        squared =
            lattice ? squared_distance(*lattice, border, other, distance) : squared_gap(coordinates, border, other);
      }
      scale.diameter = std::max(scale.diameter, std::sqrt(squared));
    }
  }
  if (distance == UnitDistance::euclidean && !topology.lattice()) {
    const std::vector<Topology::Edge> edges = topology.edges();
    scale.spacing = 0;
    for (const auto& [a, b] : edges) scale.spacing += std::sqrt(squared_gap(coordinates, a, b)) / double(edges.size());
  }
  return scale;
}

/// The units from `first` to before `end`.
struct UnitRange {
  Index first;
  Index end;
};

/// Rows of squared distances. With `keep_rows`, a small map keeps each row that it has worked out.
template <Real Scalar>
class UnitDistances {
 public:
  /// Stands for units that no path leads to, and for a row's padding.
  static constexpr Scalar unreachable = std::numeric_limits<Scalar>::max();

  UnitDistances(const Topology& topology, UnitDistance distance, bool keep_rows)
      : distance_(distance),
        units_(topology.size()),
        stride_(kernels::padded<Scalar>(units_)),
        known_(keep_rows && units_ * stride_ * Index{sizeof(Scalar)} <= most_kept_bytes ? to_size(units_) : 0),
        rows_(std::max<std::size_t>(known_.size(), 1) * to_size(stride_), unreachable) {
    if (topology.lattice()) tabulate(*topology.lattice());
  }

  /// A range of whole panels that holds all units within `reach` of `unit`.
  UnitRange around(Index unit, double reach) const {
    const Index most = units_per_distance_ == 0 ? units_ : static_cast<Index>(reach * units_per_distance_) + 1;
    constexpr Index lanes = kernels::padded<Scalar>(1);
    return {std::max<Index>(unit - most, 0) / lanes * lanes,
            std::min(kernels::padded<Scalar>(unit + most + 1), stride_)};
  }

  /// The squared distances from `unit`, valid in `around(unit, reach)`. Those beyond the reach may be too large.
  const Scalar* from(const Topology& topology, Index unit, double reach) {
    if (known_.empty()) return fill(topology, unit, reach, rows_.data());
    Scalar* row = rows_.data() + unit * stride_;
    return std::exchange(known_[to_size(unit)], 1) != 0 ? row : fill(topology, unit, double(units_), row);
  }

 private:
  static constexpr Index most_kept_bytes = 1 << 23;

  // A lattice looks the same from every cell, so one table of offsets serves all units. It has a line for each number
  // of layers and rows between two cells, with an entry for each number of columns from -columns on.
  void tabulate(const Lattice& lattice) {
    for (Index line = 0; line < lattice.layers * lattice.rows; ++line) {
      const Index shift = half_column(lattice, line * lattice.columns);
      for (Index columns = -lattice.columns; columns < lattice.columns; ++columns) {
        const CellOffset offset{line / lattice.rows, line % lattice.rows, 2 * columns + shift};
        offsets_.push_back(static_cast<Scalar>(squared_length(lattice, offset, distance_)));
      }
    }
    if (lattice.wraps) return;
    const double per_row = lattice.rows > 1 ? double(lattice.columns) / std::sqrt(squared_row_spacing(lattice)) : 0;
    units_per_distance_ = 1 + per_row + (lattice.layers > 1 ? double(lattice.rows * lattice.columns) : 0);
  }

  const Scalar* fill(const Topology& topology, Index unit, double reach, Scalar* row) {
    if (topology.lattice()) {
      copy_offsets(*topology.lattice(), unit, around(unit, reach), row);
    } else if (distance_ == UnitDistance::euclidean) {
      for (Index k = 0; k < units_; ++k) row[k] = static_cast<Scalar>(squared_gap(topology.coordinates(), unit, k));
    } else {
      std::fill_n(row, units_, unreachable);
      for (const auto& [k, edges] : walk_.from(topology, unit, reach)) row[k] = static_cast<Scalar>(edges * edges);
    }
    return row;
  }

  void copy_offsets(const Lattice& lattice, Index unit, UnitRange range, Scalar* row) const {
    const Index columns = lattice.columns;
    for (Index first = range.first, end = std::min(range.end, units_); first < end;) {
      const Index count = std::min(columns - lattice.column(first), end - first);
      const Index line = std::abs(lattice.layer(first) - lattice.layer(unit)) * lattice.rows +
                         std::abs(lattice.row(first) - lattice.row(unit));
      const Index entry = (2 * columns + half_column(lattice, first) - half_column(lattice, unit)) / 2;
      std::copy_n(offsets_.data() + line * 2 * columns + entry, count, row + first);
      first += count;
    }
  }

  UnitDistance distance_;
  Index units_;
  Index stride_;
  std::vector<char> known_;  // empty if rows are not kept
  AlignedVector<Scalar> rows_;
  std::vector<Scalar> offsets_;
  double units_per_distance_ = 0;  // bounds the difference of two units' numbers; 0 if nothing does
  GraphWalk walk_;
};

}  // namespace protovq::detail
