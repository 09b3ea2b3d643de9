// Pictures of a map with one value for each unit.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protovq/core/data/weights.hpp>
#include <protovq/io/svg/cells.hpp>
#include <protovq/io/svg/frame.hpp>
#include <protovq/models/map.hpp>

namespace protovq {
namespace svg {

struct MapOptions {
  std::string title = {};
  std::string value_label = {};          ///< Beside the colour bar.
  std::vector<std::string> labels = {};  ///< None, or one for each unit; '\n' starts a new line.
  Shades shades = Shades::viridis;
  Range range = {};       ///< Of the colour bar; by default that of the values.
  double cell_width = 0;  ///< In pixels; by default chosen from the map's size.
  double font_size = 11;  ///< Of the units' labels.
};

}  // namespace svg

namespace detail {

inline svg::Picture colour_bar(const svg::MapOptions& options, double height, bool whole_numbers) {
  constexpr double width = 12;
  constexpr double margin = 8;
  constexpr int bands = 64;
  const std::vector<Tick> marks = ticks(options.range, height / 35, whole_numbers ? 1 : 0);
  const double text_end = width + 8 + widest_label(marks);
  svg::Picture bar(text_end + (options.value_label.empty() ? 8 : 28), height + 2 * margin);
  for (int band = 0; band < bands; ++band) {
    const double top = height * band / bands;  // each band reaches the bottom, which leaves no seams
    bar.draw(svg::Path().rectangle({1, margin + top}, width, height - top),
             {.fill = shade(options.shades, 1 - band / (bands - 1.0))});
  }
  svg::Path rules;
  rules.rectangle({1, margin}, width, height);
  for (const Tick& mark : marks) {
    const double y = margin + height * (1 - mark.fraction);
    rules.segment({width + 1, y}, {width + 5, y});
    bar.text({width + 8, y}, mark.label, {.size = tick_font.size, .anchor = svg::Anchor::start});
  }
  bar.draw(rules, rule);
  bar.text({text_end + 12, margin + height / 2}, options.value_label, {.upwards = true});
  return bar;
}

/// Numbers the rows and columns of a lattice, or joins the units of any other graph.
inline void draw_structure(svg::Picture& picture, const Topology& topology, const CellLayout& layout,
                           svg::Point origin) {
  if (!topology.lattice()) {
    svg::Path edges;
    for (const auto& [from, to] : topology.edges())
      edges.segment(layout.centre(from, origin), layout.centre(to, origin));
    picture.draw(edges, {.stroke = svg::grey});
    return;
  }
  const Lattice& lattice = *topology.lattice();
  Index step = 1;
  for (int i = 0; static_cast<double>(step) * layout.cell() < 24; ++i) step = i % 3 == 1 ? step * 5 / 2 : step * 2;
  for (Index row = 0; row < lattice.rows; row += step) {
    picture.text({origin.x - 5, layout.centre(lattice.unit(row, 0), origin).y}, std::to_string(row),
                 {.size = tick_font.size, .anchor = svg::Anchor::end});
  }
  for (Index layer = 0; layer < lattice.layers; ++layer) {
    for (Index column = 0; column < lattice.columns; column += step) {
      const double x = layout.centre(lattice.unit(lattice.rows - 1, column, layer), origin).x;
      picture.text({x, origin.y + layout.size().y + 11}, std::to_string(column), tick_font);
    }
  }
}

/// Centres the lines on a unit, except that none may stick out of the map, which has this `size` and `origin`.
inline void draw_label(svg::Picture& picture, svg::Point centre, std::string_view lines, const svg::Font& font,
                       svg::Point origin, svg::Point size) {
  const auto inside = [](double middle, double length, double start, double room) {
    return length < room ? std::clamp(middle, start + length / 2, start + room - length / 2) : middle;
  };
  const double pitch = 1.1 * font.size;
  const double height = pitch * static_cast<double>(1 + std::count(lines.begin(), lines.end(), '\n'));
  double y = inside(centre.y, height, origin.y, size.y) - (height - pitch) / 2;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    picture.text({inside(centre.x, font.size * (text_width(line) + 1), origin.x, size.x), y}, line, font);
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    y += pitch;
  }
}

inline svg::Picture draw_map(const Topology& topology, const std::vector<double>& values, svg::MapOptions options) {
  const std::size_t units = to_size(topology.size());
  require(values.size() == units, "there are ", values.size(), " values but ", units, " units");
  require(options.labels.empty() || options.labels.size() == units, "there are ", options.labels.size(), " labels but ",
          units, " units");
  require(options.cell_width == 0 || options.cell_width >= 1, "cell_width is ", options.cell_width,
          " but must be at least 1");
  require_within("font_size", options.font_size, 1, 1000);
  svg::Range seen;
  bool whole_numbers = true;
  for (const double& value : values) {
    if (!is_finite(value)) continue;
    seen.include(value);
    whole_numbers = whole_numbers && value == std::floor(value);
  }
  options.range = divisible(options.range.empty() ? seen : options.range);

  const CellLayout layout(topology, options.cell_width);
  const svg::Point origin{32, options.title.empty() ? 12 : title_height};
  const double bar_height = std::clamp(layout.size().y, 120.0, 400.0);
  const svg::Picture bar = colour_bar(options, bar_height, whole_numbers && options.range.length() >= 1);
  const double bar_left = origin.x + layout.size().x + 14;
  svg::Picture picture(bar_left + bar.width(), origin.y + std::max(layout.size().y, bar_height) + 26);
  picture.text({origin.x + layout.size().x / 2, title_height / 2}, options.title, title_font);
  picture.place(bar, {bar_left, origin.y + (bar_height - bar.height()) / 2});
  draw_structure(picture, topology, layout, origin);

  const auto colour = [&](std::size_t unit) {
    if (!is_finite(values[unit])) return svg::white;
    return shade(options.shades, std::clamp(options.range.fraction_of(values[unit]), 0.0, 1.0));
  };
  for (std::size_t unit = 0; unit < units; ++unit) {
    picture.draw(layout.outline(layout.centre(static_cast<Index>(unit), origin)),
                 {.fill = colour(unit), .stroke = blend(colour(unit), svg::grey, 0.5), .stroke_width = 0.5});
  }
  for (std::size_t unit = 0; unit < options.labels.size(); ++unit) {
    draw_label(picture, layout.centre(static_cast<Index>(unit), origin), options.labels[unit],
               {.size = options.font_size, .colour = readable_on(colour(unit))}, origin, layout.size());
  }
  return picture;
}

}  // namespace detail

namespace svg {

/// A map's cells, coloured by one value for each unit, with a colour bar. A cell whose value is NaN stays white.
template <detail::NumberList Values>
Picture cells(const Topology& topology, const Values& values, MapOptions options = {}) {
  std::vector<double> numbers;
  detail::for_each_number("values", values, [&](auto value) { numbers.push_back(static_cast<double>(value)); });
  return detail::draw_map(topology, numbers, std::move(options));
}

/// The U-matrix, whose ridges part the clusters.
template <Real Scalar>
Picture u_matrix(const Map<Scalar>& map, MapOptions options = {.title = "U-matrix"}) {
  if (options.value_label.empty()) options.value_label = "mean distance to neighbours";
  return cells(map.topology(), map.u_matrix(), std::move(options));
}

/// How many rows of `x` each unit wins.
template <Real Scalar>
Picture hits(const Map<Scalar>& map, const std::type_identity_t<Samples<Scalar>>& x,
             MapOptions options = {.title = "Hits"}) {
  if (options.value_label.empty()) options.value_label = "samples";
  return cells(map.topology(), map.hits(x), std::move(options));
}

/// One panel for each feature, titled by `names` if there are any.
template <Real Scalar>
Picture component_planes(const Map<Scalar>& map, const std::vector<std::string>& names = {}, MapOptions options = {}) {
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
