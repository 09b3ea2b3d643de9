// Where the units of a map lie in its picture.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include <protovq/io/svg/axis.hpp>
#include <protovq/io/svg/picture.hpp>
#include <protovq/models/topology.hpp>

namespace protovq::detail {

/// A lattice becomes squares or hexagons that touch, with row 0 on top and its layers side by side. Any other graph
/// becomes discs, at its first two coordinates or else on a circle.
class CellLayout {
 public:
  /// `cell` is the width of one cell in pixels; 0 chooses one.
  CellLayout(const Topology& topology, double cell)
      : tiled_(topology.lattice().has_value()),
        hexagonal_(tiled_ && topology.lattice()->cells == Cells::hexagonal),
        centres_(tiled_ ? on_lattice(topology) : of_graph(topology)) {
    const auto [x, y] = extent(centres_);
    const double cell_height = hexagonal_ ? 2 * std::numbers::inv_sqrt3 : 1;
    cell_ = cell > 0 ? cell : std::clamp(400 / (1 + std::max(x.length(), y.length())), 3.0, 64.0);
    for (svg::Point& centre : centres_) {
      centre = {cell_ * (centre.x - x.low + 0.5), cell_ * (centre.y - y.low + cell_height / 2)};
    }
    size_ = {cell_ * (x.length() + 1), cell_ * (y.length() + cell_height)};
  }

  double cell() const { return cell_; }
  svg::Point size() const { return size_; }

  /// A unit's centre, when the map's top left corner is at `origin`.
  svg::Point centre(Index unit, svg::Point origin) const {
    return {origin.x + centres_[to_size(unit)].x, origin.y + centres_[to_size(unit)].y};
  }

  /// The outline of the cell around `centre`.
  svg::Path outline(svg::Point centre) const {
    const auto [x, y] = centre;
    const double half = cell_ / 2;
    if (!tiled_) return svg::Path().circle(centre, 0.8 * half);
    if (!hexagonal_) return svg::Path().rectangle({x - half, y - half}, cell_, cell_);
    const double side = cell_ * std::numbers::inv_sqrt3;
    const std::array<svg::Point, 6> corners{{{x, y - side},
                                             {x + half, y - side / 2},
                                             {x + half, y + side / 2},
                                             {x, y + side},
                                             {x - half, y + side / 2},
                                             {x - half, y - side / 2}}};
    return svg::Path().polygon(corners);
  }

  /// Adds the side that two cells share, if they do, or for discs a stroke across the edge between them.
  void add_border(svg::Path& path, svg::Point a, svg::Point b) const {
    const double gap = std::hypot(b.x - a.x, b.y - a.y);
    if (gap == 0 || (tiled_ && gap > 1.01 * cell_)) return;
    const double reach = cell_ * (hexagonal_ ? std::numbers::inv_sqrt3 : 1) / 2 / gap;
    const svg::Point middle{(a.x + b.x) / 2, (a.y + b.y) / 2};
    const svg::Point across{reach * (a.y - b.y), reach * (b.x - a.x)};
    path.segment({middle.x - across.x, middle.y - across.y}, {middle.x + across.x, middle.y + across.y});
  }

 private:
  static std::array<svg::Range, 2> extent(const std::vector<svg::Point>& points) {
    std::array<svg::Range, 2> ranges;
    for (const svg::Point& point : points) {
      ranges[0].include(point.x);
      ranges[1].include(point.y);
    }
    return ranges;
  }

  static std::vector<svg::Point> on_lattice(const Topology& topology) {
    const Lattice& lattice = *topology.lattice();
    std::vector<svg::Point> centres(to_size(topology.size()));
    for (Index unit = 0; unit < topology.size(); ++unit) {
      const auto shift = static_cast<double>(lattice.layer(unit) * (lattice.columns + 1));
      centres[to_size(unit)] = {topology.coordinates()(unit, 0) + shift, topology.coordinates()(unit, 1)};
    }
    return centres;
  }

  // Scaled so that evenly spread units are about one cell apart.
  static std::vector<svg::Point> of_graph(const Topology& topology) {
    const Matrix<double>& given = topology.coordinates();
    const auto units = static_cast<double>(topology.size());
    std::vector<svg::Point> centres(to_size(topology.size()));
    for (Index unit = 0; unit < topology.size(); ++unit) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(unit) / units;
      centres[to_size(unit)] = given.cols() == 0 ? svg::Point{std::sin(angle), -std::cos(angle)}
                                                 : svg::Point{given(unit, 0), given.cols() > 1 ? given(unit, 1) : 0};
    }
    const auto [x, y] = extent(centres);
    const double cells_across = given.cols() > 1 ? 2 * std::sqrt(units) : (given.cols() == 1 ? units : 1 + units / 2);
    const double scale = cells_across / std::max({x.length(), y.length(), 1e-150});
    for (svg::Point& centre : centres) centre = {scale * (centre.x - x.low), scale * (centre.y - y.low)};
    return centres;
  }

  bool tiled_;
  bool hexagonal_;
  std::vector<svg::Point> centres_;
  double cell_ = 0;
  svg::Point size_;
};

}  // namespace protovq::detail
