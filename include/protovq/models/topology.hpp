#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/data/samples.hpp>
#include <protovq/models/lattice.hpp>

namespace protovq {

/// The undirected graph that ties the units of a map together. Its memory grows with its edges, not with all pairs.
class Topology {
 public:
  using Edge = std::pair<Index, Index>;

  static constexpr Index most_units = 1 << 22;

  /// Any graph on the units 0 to `units - 1`. `coordinates`, if given, has a row of one to three numbers for each unit.
  Topology(Index units, const std::vector<Edge>& edges, const Samples<double>& coordinates = {}) {
    check_size(static_cast<double>(units));
    detail::require(coordinates.cols() == 0 || (coordinates.rows() == units && coordinates.cols() <= 3),
                    "coordinates is ", coordinates.rows(), " x ", coordinates.cols(), " but must have ", units,
                    " rows and at most 3 columns");
    detail::check_values(coordinates, "coordinates");
    coordinates_ = coordinates.cols() == 0 ? Matrix<double>(units, 0) : coordinates.copy();
    connect(edges);
  }

  /// Any regular arrangement. The functions below name the usual ones.
  explicit Topology(const Lattice& lattice) : lattice_(lattice) {
    check(lattice);
    coordinates_.resize(lattice.rows * lattice.columns * lattice.layers, lattice.layers == 1 ? 2 : 3);
    for (Index unit = 0; unit < size(); ++unit) {
      coordinates_(unit, 0) = static_cast<double>(detail::half_column(lattice, unit)) / 2;
      coordinates_(unit, 1) = static_cast<double>(lattice.row(unit)) * std::sqrt(detail::squared_row_spacing(lattice));
      if (lattice.layers > 1) coordinates_(unit, 2) = static_cast<double>(lattice.layer(unit));
    }
    connect(edges_of(lattice));
  }

  [[nodiscard]] static Topology chain(Index units) { return grid(1, units); }
  [[nodiscard]] static Topology ring(Index units) { return torus(1, units); }
  [[nodiscard]] static Topology hexagonal(Index rows, Index columns) { return grid(rows, columns, Cells::hexagonal); }

  [[nodiscard]] static Topology grid(Index rows, Index columns, Cells cells = Cells::square) {
    return Topology({.rows = rows, .columns = columns, .cells = cells});
  }

  /// A grid whose opposite borders are joined. With hexagonal cells, `rows` must be even.
  [[nodiscard]] static Topology torus(Index rows, Index columns, Cells cells = Cells::square) {
    return Topology({.rows = rows, .columns = columns, .cells = cells, .wraps = true});
  }

  [[nodiscard]] static Topology grid_3d(Index rows, Index columns, Index layers) {
    return Topology({.rows = rows, .columns = columns, .layers = layers});
  }

  /// The number of units.
  [[nodiscard]] Index size() const { return coordinates_.rows(); }

  /// The regular arrangement, unless this was built from edges.
  [[nodiscard]] const std::optional<Lattice>& lattice() const { return lattice_; }

  /// A row for each unit; no columns for a graph that was given none. On a lattice x counts columns, y rows and z
  /// layers, and cells that share a side are 1 apart.
  [[nodiscard]] const Matrix<double>& coordinates() const { return coordinates_; }

  /// A unit's row and column. A graph that was built from edges counts as a single row.
  [[nodiscard]] Index row(Index unit) const { return arrangement().row(checked(unit)); }
  [[nodiscard]] Index column(Index unit) const { return arrangement().column(checked(unit)); }

  /// The units that share an edge with `unit`, in ascending order.
  [[nodiscard]] std::span<const Index> neighbours(Index unit) const {
    const std::size_t index = detail::to_size(checked(unit));
    return {neighbours_.data() + starts_[index], neighbours_.data() + starts_[index + 1]};
  }

  [[nodiscard]] bool adjacent(Index a, Index b) const { return std::ranges::binary_search(neighbours(a), checked(b)); }

  /// Every edge once, as (lower unit, higher unit), in ascending order.
  [[nodiscard]] std::vector<Edge> edges() const {
    std::vector<Edge> result;
    for (Index unit = 0; unit < size(); ++unit) {
      for (const Index other : neighbours(unit)) {
        if (unit < other) result.emplace_back(unit, other);
      }
    }
    return result;
  }

 private:
  static void check_size(double units) {
    detail::require(units >= 1 && units <= most_units, "a topology has from 1 to ", most_units, " units, not ", units);
  }

  static void check(const Lattice& lattice) {
    detail::require_at_least("rows", lattice.rows, 1);
    detail::require_at_least("columns", lattice.columns, 1);
    detail::require_at_least("layers", lattice.layers, 1);
    check_size(double(lattice.rows) * double(lattice.columns) * double(lattice.layers));
    if (lattice.cells != Cells::hexagonal) return;
    detail::require(lattice.layers == 1, "layers is ", lattice.layers, " but a hexagonal lattice has 1");
    detail::require(!lattice.wraps || lattice.rows % 2 == 0, "rows is ", lattice.rows,
                    " but a hexagonal torus needs an even number");
  }

  // Tries the cells around each unit. Coordinates are taken round the borders, where only a torus finds a neighbour.
  static std::vector<Edge> edges_of(const Lattice& lattice) {
    std::vector<Edge> edges;
    const Index depth = lattice.layers > 1 ? 1 : 0;
    const auto round = [](Index place, Index count) { return (place + count) % count; };
    for (Index unit = 0; unit < lattice.rows * lattice.columns * lattice.layers; ++unit) {
      for (Index z = -depth; z <= depth; ++z) {
        for (Index around = 0; around < 9; ++around) {
          const Index other = lattice.unit(round(lattice.row(unit) + around / 3 - 1, lattice.rows),
                                           round(lattice.column(unit) + around % 3 - 1, lattice.columns),
                                           round(lattice.layer(unit) + z, lattice.layers));
          if (unit < other && detail::squared_distance(lattice, unit, other, UnitDistance::graph) == 1) {
            edges.emplace_back(unit, other);
          }
        }
      }
    }
    return edges;
  }

  void connect(const std::vector<Edge>& edges) {
    std::vector<Edge> directed;
    directed.reserve(2 * edges.size());
    for (const auto& [a, b] : edges) {
      detail::require(a != b && std::min(a, b) >= 0 && std::max(a, b) < size(), "the edge (", a, ", ", b,
                      ") must join two different units from 0 to ", size() - 1);
      directed.emplace_back(a, b);
      directed.emplace_back(b, a);
    }
    std::sort(directed.begin(), directed.end());
    directed.erase(std::unique(directed.begin(), directed.end()), directed.end());
    starts_.resize(detail::to_size(size() + 1));
    neighbours_.reserve(directed.size());
    for (const auto& [from, to] : directed) {
      ++starts_[detail::to_size(from + 1)];
      neighbours_.push_back(to);
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  Lattice arrangement() const { return lattice_.value_or(Lattice{.columns = size()}); }

  Index checked(Index unit) const {
    detail::require(unit >= 0 && unit < size(), "unit is ", unit, " but the topology has ", size(), " units");
    return unit;
  }

  std::optional<Lattice> lattice_;
  Matrix<double> coordinates_;
  std::vector<Index> starts_;  // where each unit's neighbours begin
  std::vector<Index> neighbours_;
};

}  // namespace protovq
