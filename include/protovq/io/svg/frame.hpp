// What surrounds a plot's data: axes, title and legend.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/io/svg/axis.hpp>
#include <protovq/io/svg/picture.hpp>

namespace protovq {
namespace svg {

struct PlotOptions {
  std::string title = {};
  std::string x_label = {};
  std::string y_label = {};
  std::vector<std::string> class_names = {};  ///< For the legend, by ascending label; by default the labels.
  Range x_range = {};                         ///< By default that of the data, with a margin.
  Range y_range = {};
  double width = 360;  ///< Of the area inside the axes, in pixels.
  double height = 270;
  bool equal_scale = false;  ///< Widens one range until a circle is round.
  bool axes = true;
};

}  // namespace svg

namespace detail {

inline constexpr double title_height = 30;
inline constexpr svg::Font title_font{.size = 13, .bold = true};
inline constexpr svg::Font tick_font{.size = 11};

/// A frame's or a legend's thin dark lines.
inline constexpr svg::Style thin_line{.stroke = svg::ink, .stroke_width = 0.8};

inline double widest_label(const std::vector<Tick>& marks) {
  double width = 0;
  for (const Tick& mark : marks) width = std::max(width, tick_font.size * text_width(mark.label));
  return width;
}

struct LegendEntry {
  std::string name;
  svg::Style style;  ///< With a fill it is shown as a dot, without as a line.
};

/// More colours than this cannot be told apart.
inline constexpr Index most_legend_entries = 35;

/// `names[group]`, or without names the number.
inline std::string group_name(const std::vector<std::string>& names, Label group) {
  if (names.empty()) return std::to_string(group);
  require(group >= 0 && group < std::ssize(names), "there are ", names.size(), " names but one is needed for ", group);
  return names[to_size(group)];
}

/// A white disc at each place, with the first number in its name or else the first letter. One that would cover an
/// earlier one is left out, and all are if two would read the same.
inline void draw_badges(svg::Picture& picture, const std::vector<svg::Point>& places,
                        const std::vector<std::string>& names) {
  constexpr std::string_view digits = "0123456789";
  std::vector<std::string_view> texts;
  for (const std::string_view name : names) {
    const std::string_view rest = name.substr(std::min(name.find_first_of(digits), name.size()));
    const std::string_view letter = name.empty() ? name : name.substr(0, xml_character_length(name));
    const std::string_view text = rest.empty() ? letter : rest.substr(0, rest.find_first_not_of(digits));
    if (text.size() > 3 || std::ranges::contains(texts, text)) return;
    texts.push_back(text);
  }
  std::vector<svg::Point> taken;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const svg::Point at = places[i];
    if (std::ranges::any_of(taken, [&](svg::Point p) { return std::hypot(p.x - at.x, p.y - at.y) < 15; })) continue;
    taken.push_back(at);
    picture.draw(svg::Path().circle(at, 9), {svg::white, svg::black});
    picture.text(at, texts[i], {.size = tick_font.size, .bold = true});
  }
}

/// The entries in as many rows as `width` needs.
inline svg::Picture legend(const std::vector<LegendEntry>& entries, double width) {
  constexpr double row_height = 18;
  std::vector<svg::Point> places;
  svg::Point next{0, row_height / 2};
  const auto length_of = [](const LegendEntry& entry) { return 32 + tick_font.size * text_width(entry.name); };
  double total = 0;
  double longest = 0;
  for (const LegendEntry& entry : entries) {
    total += length_of(entry);
    longest = std::max(longest, length_of(entry));
  }
  for (const LegendEntry& entry : entries) {
    const double length = total > width + 12 ? longest : length_of(entry);  // several rows form columns
    if (next.x > 0 && next.x + length > width + 12) next = {0, next.y + row_height};
    places.push_back(next);
    next.x += length;
  }
  svg::Picture picture(width, entries.empty() ? 1 : next.y + row_height);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto [x, y] = places[i];
    const svg::Style& style = entries[i].style;
    picture.draw(style.fill ? svg::Path().circle({x + 9, y}, 4) : svg::Path().segment({x, y}, {x + 14, y}), style);
    picture.text({x + 19, y}, entries[i].name, {.size = tick_font.size, .anchor = svg::Anchor::start});
  }
  return picture;
}

/// The picture of a plot, given that of the area inside its axes.
inline svg::Picture framed(const svg::Picture& area, const svg::PlotOptions& options,
                           const std::vector<LegendEntry>& entries) {
  const double width = area.width();
  const double height = area.height();
  const std::vector<Tick> x_ticks = options.axes ? ticks(options.x_range, width / 45) : std::vector<Tick>();
  const std::vector<Tick> y_ticks = options.axes ? ticks(options.y_range, height / 35) : std::vector<Tick>();

  const double left = 16 + widest_label(y_ticks) + (options.y_label.empty() ? 0 : 20);
  const double top = options.title.empty() ? 12 : title_height;
  const double bottom = top + height;
  const double below = bottom + 8 + (options.axes ? 16 : 0) + (options.x_label.empty() ? 0 : 18);
  const svg::Picture key = legend(entries, width);

  svg::Picture picture(left + width + 18, below + key.height());
  picture.place(area, {left, top});
  picture.place(key, {left, below});
  svg::Path rules;
  if (options.axes) rules.rectangle({left, top}, width, height);
  for (const Tick& tick : x_ticks) {
    const double x = left + tick.fraction * width;
    rules.segment({x, bottom}, {x, bottom + 4});
    picture.text({x, bottom + 13}, tick.label, tick_font);
  }
  for (const Tick& tick : y_ticks) {
    const double y = bottom - tick.fraction * height;
    rules.segment({left - 4, y}, {left, y});
    picture.text({left - 7, y}, tick.label, {.size = tick_font.size, .anchor = svg::Anchor::end});
  }
  picture.draw(rules, thin_line);
  picture.text({left + width / 2, title_height / 2}, options.title, title_font);
  picture.text({left + width / 2, below - 12}, options.x_label);
  picture.text({14, top + height / 2}, options.y_label, {.upwards = true});
  return picture;
}

}  // namespace detail
}  // namespace protovq
