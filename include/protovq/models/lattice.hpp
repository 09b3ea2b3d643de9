#pragma once

#include <algorithm>
#include <cstdlib>

#include <protovq/core/types.hpp>

namespace protovq {

/// The shape of a lattice's cells, which decides who is next to whom.
enum class Cells {
  square,                 ///< Four neighbours; six in three dimensions.
  square_with_diagonals,  ///< Eight neighbours; 26 in three dimensions.
  hexagonal,              ///< Six neighbours. Odd rows are shifted half a cell to the right.
};

/// How far apart two units of a map are.
enum class UnitDistance {
  graph,      ///< The number of edges on the shortest path.
  euclidean,  ///< The straight line between the units' coordinates.
};

/// A regular arrangement of units, numbered along each row, then row by row, then layer by layer.
struct Lattice {
  Index rows = 1;
  Index columns = 1;
  Index layers = 1;
  Cells cells = Cells::square;
  bool wraps = false;  ///< Opposite borders are joined, as in a ring or a torus.

  [[nodiscard]] Index row(Index unit) const { return unit / columns % rows; }
  [[nodiscard]] Index column(Index unit) const { return unit % columns; }
  [[nodiscard]] Index layer(Index unit) const { return unit / columns / rows; }
  [[nodiscard]] Index unit(Index row, Index column, Index layer = 0) const {
    return (layer * rows + row) * columns + column;
  }

  bool operator==(const Lattice&) const = default;
};

namespace detail {

/// The way from one cell to another. Columns count in halves, because hexagonal rows are shifted by one half.
struct CellOffset {
  Index layers = 0;
  Index rows = 0;
  Index half_columns = 0;
};

inline Index half_column(const Lattice& lattice, Index unit) {
  return 2 * lattice.column(unit) + (lattice.cells == Cells::hexagonal ? lattice.row(unit) % 2 : 0);
}

inline double squared_row_spacing(const Lattice& lattice) { return lattice.cells == Cells::hexagonal ? 0.75 : 1; }

inline double squared_length(const Lattice& lattice, const CellOffset& offset, UnitDistance distance) {
  const auto shortest = [&](Index way, Index period) {
    return static_cast<double>(lattice.wraps ? std::min(std::abs(way), period - std::abs(way)) : std::abs(way));
  };
  const double z = shortest(offset.layers, lattice.layers);
  const double y = shortest(offset.rows, lattice.rows);
  const double x = shortest(offset.half_columns, 2 * lattice.columns) / 2;
  if (distance == UnitDistance::euclidean) return x * x + squared_row_spacing(lattice) * y * y + z * z;

  double edges = x + y + z;
  if (lattice.cells == Cells::square_with_diagonals) edges = std::max({x, y, z});
  if (lattice.cells == Cells::hexagonal) edges = std::max(y, x + y / 2);  // A change of row covers half a column too.
  return edges * edges;
}

inline double squared_distance(const Lattice& lattice, Index from, Index to, UnitDistance distance) {
  const CellOffset offset{lattice.layer(to) - lattice.layer(from), lattice.row(to) - lattice.row(from),
                          half_column(lattice, to) - half_column(lattice, from)};
  return squared_length(lattice, offset, distance);
}

}  // namespace detail
}  // namespace protovq
