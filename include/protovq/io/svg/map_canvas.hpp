// What all pictures of a map share: cells, numbered rows and columns, labels, and the borders of regions.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/io/svg/cells.hpp>
#include <protovq/io/svg/frame.hpp>

namespace protovq {
namespace svg {

struct MapOptions {
  std::string title = {};
  std::string value_label = {};  ///< Beside the colour bar.
  /// None, or one for each unit; '\n' starts a new line. Labels that would overprint become dots with a legend.
  std::vector<std::string> labels = {};
  Shades shades = Shades::viridis;
  Range range = {};                 ///< Of the colour bar; by default that of the values, without outliers.
  double cell_width = 0;            ///< In pixels; by default chosen from the map's size.
  double font_size = 11;            ///< Of the units' labels.
  std::vector<Index> regions = {};  ///< None, or one for each unit. A line is drawn where they change.
};

}  // namespace svg

namespace detail {

class MapCanvas {
 public:
  /// Both arguments must outlive the canvas.
  MapCanvas(const Topology& topology, const svg::MapOptions& options)
      : topology_(topology), options_(options), layout_(topology, options.cell_width) {
    if (!options.labels.empty()) check_count(options.labels.size(), "labels");
    if (!options.regions.empty()) check_count(options.regions.size(), "regions");
    require(options.cell_width == 0 || options.cell_width >= 1, "cell_width is ", options.cell_width,
            " but must be at least 1");
    require_within("font_size", options.font_size, 1, 1000);
  }

  void check_count(std::size_t count, const char* what) const {
    require(count == to_size(topology_.size()), "there are ", count, ' ', what, " but ", topology_.size(), " units");
  }

  double bar_height() const { return std::clamp(layout_.size().y, 120.0, 400.0); }
  svg::Point centre(Index unit) const { return layout_.centre(unit, origin()); }

  /// The cells in these colours, with `bar` beside them and a legend below.
  svg::Picture picture(const std::vector<svg::Colour>& colours, const svg::Picture& bar,
                       std::vector<LegendEntry> entries = {}) const {
    const std::map<std::string, svg::Colour> dots = label_dots(std::ssize(entries));
    for (const auto& [name, colour] : dots) entries.push_back({name, {.fill = colour}});
    const auto [left, top] = origin();
    const double title_width = title_font.size * text_width(options_.title) + 8;
    const double bar_left = left + layout_.size().x + 14;
    const double width = std::max(bar_left + bar.width(), title_width);
    const double bottom = top + std::max(layout_.size().y, bar.height() - 16) + 26;
    const svg::Picture key = legend(entries, width - left);

    svg::Picture picture(width, bottom + (entries.empty() ? 0 : key.height()));
    picture.text({std::max(left + layout_.size().x / 2, title_width / 2), title_height / 2}, options_.title,
                 title_font);
    picture.place(bar, {bar_left, top - 8});
    picture.place(key, {left, bottom});
    draw_structure(picture);
    for (const auto [unit, colour] : std::views::enumerate(colours)) {
      picture.draw(layout_.outline(centre(unit)),
                   {.fill = colour, .stroke = blend(colour, svg::grey, 0.5), .stroke_width = 0.5});
    }
    draw_borders(picture);
    for (const auto [unit, label] : std::views::enumerate(options_.labels)) {
      if (dots.empty()) {
        draw_label(picture, centre(unit), label, readable_on(colours[to_size(unit)]));
      } else if (!label.empty()) {
        picture.draw(svg::Path().circle(centre(unit), layout_.cell() / 4), {dots.at(label), svg::white});
      }
    }
    return picture;
  }

 private:
  static constexpr double line_pitch = 1.1;

  svg::Point origin() const { return {32, options_.title.empty() ? 12 : title_height}; }

  svg::Point label_size(std::string_view lines) const {
    svg::Point size;
    for (const auto line : std::views::split(lines, '\n')) {
      size = {std::max(size.x, options_.font_size * text_width(std::string_view(line))),
              size.y + line_pitch * options_.font_size};
    }
    return size;
  }

  // A colour for each different label if those of any neighbours would overprint, and there are colours enough.
  std::map<std::string, svg::Colour> label_dots(Index first_colour) const {
    const auto overprint = [&](const Topology::Edge& edge) {
      const auto [a, b] = edge;
      const svg::Point one = label_size(options_.labels[to_size(a)]);
      const svg::Point other = label_size(options_.labels[to_size(b)]);
      return one.x > 0 && other.x > 0 && 2 * std::abs(centre(a).x - centre(b).x) < one.x + other.x &&
             2 * std::abs(centre(a).y - centre(b).y) < one.y + other.y;
    };
    std::map<std::string, svg::Colour> dots;
    if (options_.labels.empty() || std::ranges::none_of(topology_.edges(), overprint)) return dots;
    for (const std::string& label : options_.labels) dots[label];
    dots.erase("");
    for (auto& [name, colour] : dots) colour = svg::palette(first_colour++);
    if (first_colour > most_legend_entries) dots.clear();
    return dots;
  }

  // Numbers the rows and columns of a lattice, or joins the units of any other graph.
  void draw_structure(svg::Picture& picture) const {
    if (!topology_.lattice()) {
      svg::Path edges;
      for (const auto& [from, to] : topology_.edges()) edges.segment(centre(from), centre(to));
      return picture.draw(edges, {.stroke = svg::grey});
    }
    const Lattice& lattice = *topology_.lattice();
    Index step = 1;
    for (int i = 0; static_cast<double>(step) * layout_.cell() < 24; ++i) step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    for (Index row = 0; row < lattice.rows; row += step) {
      picture.text({origin().x - 5, centre(lattice.unit(row, 0)).y}, std::to_string(row),
                   {.size = tick_font.size, .anchor = svg::Anchor::end});
    }
    for (Index layer = 0; layer < lattice.layers; ++layer) {
      for (Index column = 0; column < lattice.columns; column += step) {
        const double x = centre(lattice.unit(lattice.rows - 1, column, layer)).x;
        picture.text({x, origin().y + layout_.size().y + 11}, std::to_string(column), tick_font);
      }
    }
  }

  // A dark line with a light rim shows on any colour.
  void draw_borders(svg::Picture& picture) const {
    if (options_.regions.empty()) return;
    svg::Path borders;
    for (const auto& [a, b] : topology_.edges()) {
      if (options_.regions[to_size(a)] != options_.regions[to_size(b)])
        layout_.add_border(borders, centre(a), centre(b));
    }
    const double width = std::clamp(layout_.cell() / 10, 1.0, 2.5);
    picture.draw(borders, {.stroke = svg::white, .stroke_width = 2 * width});
    picture.draw(borders, {.stroke = svg::black, .stroke_width = width});
  }

  // Centres the lines on a unit, except that none may stick out of the map.
  void draw_label(svg::Picture& picture, svg::Point at, std::string_view lines, svg::Colour colour) const {
    const auto inside = [](double middle, double length, double start, double room) {
      return length < room ? std::clamp(middle, start + length / 2, start + room - length / 2) : middle;
    };
    const double size = options_.font_size;
    const double height = label_size(lines).y;
    double y = inside(at.y, height, origin().y, layout_.size().y) - (height - line_pitch * size) / 2;
    for (const auto part : std::views::split(lines, '\n')) {
      const std::string_view line(part);
      const double x = inside(at.x, size * (text_width(line) + 1), origin().x, layout_.size().x);
      picture.text({x, y}, line, {.size = size, .colour = colour});
      y += line_pitch * size;
    }
  }

  const Topology& topology_;
  const svg::MapOptions& options_;
  CellLayout layout_;
};

}  // namespace detail
}  // namespace protovq
