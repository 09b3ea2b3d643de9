// Pictures of a map with one value or category for each unit.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/io/svg/colour_bar.hpp>
#include <protovq/io/svg/map_canvas.hpp>
#include <protovq/models/map.hpp>

namespace protovq {
namespace detail {

inline svg::Picture draw_values(const Topology& topology, const std::vector<double>& values,
                                const svg::MapOptions& options) {
  const MapCanvas canvas(topology, options);
  canvas.check_count(values.size(), "values");
  svg::Range seen;
  bool whole_numbers = true;
  for (const double& value : values) {
    if (!is_finite(value)) continue;
    seen.include(value);
    whole_numbers = whole_numbers && value == std::floor(value);
  }
  const svg::Range range = divisible(options.range.empty() ? usual_range(values, 0.07, 1.5) : options.range);
  std::vector<svg::Colour> colours;
  for (const double& value : values) {
    colours.push_back(is_finite(value) ? shade(options.shades, std::clamp(range.fraction_of(value), 0.0, 1.0))
                                       : svg::white);
  }
  return canvas.picture(colours, colour_bar(options.shades, range, seen, options.value_label, canvas.bar_height(),
                                            whole_numbers && range.length() >= 1));
}

}  // namespace detail

namespace svg {

/// A map's cells, coloured by one value for each unit, with a colour bar. A cell whose value is NaN stays white.
template <detail::NumberList Values>
[[nodiscard]] Picture cells(const Topology& topology, const Values& values, const MapOptions& options = {}) {
  std::vector<double> numbers;
  detail::for_each_number("values", values, [&](auto value) { numbers.push_back(static_cast<double>(value)); });
  return detail::draw_values(topology, numbers, options);
}

/// A map's cells, coloured by a class, level or region for each unit, with a legend. `names[j]` is the name of category
/// j; without names its number is. A cell whose category is negative stays white.
[[nodiscard]] inline Picture categories(const Topology& topology, const Labels& of_unit,
                                        const std::vector<std::string>& names = {}, const MapOptions& options = {}) {
  const detail::MapCanvas canvas(topology, options);
  canvas.check_count(detail::to_size(of_unit.size()), "categories");
  std::vector<Colour> of_class;
  std::vector<detail::LegendEntry> legend;
  for (const Label label : of_unit.classes()) {
    of_class.push_back(label < 0 ? white : palette(names.empty() ? std::ssize(legend) : label));
    if (label >= 0) legend.push_back({detail::group_name(names, label), {.fill = of_class.back()}});
  }
  std::vector<Colour> colours;
  for (Index unit = 0; unit < topology.size(); ++unit) colours.push_back(of_class[detail::to_size(of_unit[unit])]);
  Picture picture = canvas.picture(colours, Picture(1, 1), legend);
  if (options.regions.empty() || !options.labels.empty()) return picture;

  // Where the categories are the regions, each gets its number on the unit nearest to its others.
  std::map<Label, std::vector<Point>> members;
  for (Index unit = 0; unit < topology.size(); ++unit) {
    if (of_unit.value(unit) != options.regions[detail::to_size(unit)]) return picture;
    if (of_unit.value(unit) >= 0) members[of_unit.value(unit)].push_back(canvas.centre(unit));
  }
  std::vector<Point> middles;
  std::vector<std::string> shown;
  for (const auto& [label, points] : members) {
    Point mean;
    for (const auto& [x, y] : points) mean = {mean.x + x / double(points.size()), mean.y + y / double(points.size())};
    middles.push_back(std::ranges::min(points, {}, [&](Point p) { return std::hypot(p.x - mean.x, p.y - mean.y); }));
    shown.push_back(detail::group_name(names, label));
  }
  detail::draw_badges(picture, middles, shown);
  return picture;
}

/// The U-matrix, whose ridges part the clusters.
template <Real Scalar>
[[nodiscard]] Picture u_matrix(const Map<Scalar>& map, MapOptions options = {.title = "U-matrix"}) {
  const std::vector<double> heights = map.u_matrix();
  if (options.value_label.empty()) options.value_label = "mean distance to neighbours";
  // One stray unit raises all its neighbours, so more cells than usual may be outliers.
  if (options.range.empty()) options.range = detail::usual_range(heights, 0.25, 4);
  return cells(map.topology(), heights, options);
}

/// How many rows of `x` each unit wins.
template <Real Scalar>
[[nodiscard]] Picture hits(const Map<Scalar>& map, const std::type_identity_t<Samples<Scalar>>& x,
                           MapOptions options = {.title = "Hits"}) {
  if (options.value_label.empty()) options.value_label = "samples";
  return cells(map.topology(), map.hits(x), options);
}

/// One panel for each feature, titled by `names` if there are any.
template <Real Scalar>
[[nodiscard]] Picture component_planes(const Map<Scalar>& map, const std::vector<std::string>& names = {},
                                       MapOptions options = {}) {
  const Index features = map.prototypes().cols();
  detail::require(names.empty() || std::ssize(names) == features, "there are ", names.size(), " names but ", features,
                  " features");
  if (options.cell_width == 0) options.cell_width = detail::CellLayout(map.topology(), 0).cell() / 2;
  std::vector<Picture> panels;
  for (Index j = 0; j < features; ++j) {
    options.title = names.empty() ? "feature " + std::to_string(j) : names[detail::to_size(j)];
    panels.push_back(cells(map.topology(), map.component_plane(j), options));
  }
  return side_by_side(panels, std::lround(std::ceil(std::sqrt(static_cast<double>(features)))));
}

}  // namespace svg
}  // namespace protovq
