// The scale from numbers to colours.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <protovq/io/svg/frame.hpp>

namespace protovq::detail {

/// A bar for `range`. Where the values reach beyond it, it ends in a point, beside which stands how far.
inline svg::Picture colour_bar(svg::Shades shades, svg::Range range, svg::Range values, const std::string& name,
                               double height, bool whole_numbers) {
  constexpr double width = 12;
  constexpr int bands = 64;
  const bool above = values.high > range.high;
  const bool below = values.low < range.low;
  const double top = above ? 24 : 8;
  const double length = height + 16 - top - (below ? 24 : 8);
  std::vector<Tick> marks = ticks(range, length / 35, whole_numbers ? 1 : 0);
  const std::size_t ruled = marks.size();
  if (above) marks.push_back({1 + 15 / length, "to " + number_text(values.high, 4)});
  if (below) marks.push_back({-15 / length, "to " + number_text(values.low, 4)});

  const double text_end = width + 8 + widest_label(marks);
  svg::Picture bar(text_end + (name.empty() ? 8 : 28), height + 16);
  for (int band = 0; band < bands; ++band) {
    const double skipped = length * band / bands;  // each band reaches the bottom, which leaves no seams
    bar.draw(svg::Path().rectangle({1, top + skipped}, width, length - skipped),
             {.fill = shade(shades, 1 - band / (bands - 1.0))});
  }
  const auto point = [&](double base, double tip, double fraction) {
    const std::array<svg::Point, 3> corners{{{1, base}, {1 + width / 2, tip}, {1 + width, base}}};
    bar.draw(svg::Path().polygon(corners), {shade(shades, fraction), thin_line.stroke, thin_line.stroke_width});
  };
  if (above) point(top, top - 16, 1);
  if (below) point(top + length, top + length + 16, 0);
  svg::Path rules;
  rules.rectangle({1, top}, width, length);
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const double y = top + length * (1 - marks[i].fraction);
    if (i < ruled) rules.segment({width + 1, y}, {width + 5, y});
    bar.text({width + 8, y}, marks[i].label, {.size = tick_font.size, .anchor = svg::Anchor::start});
  }
  bar.draw(rules, thin_line);
  bar.text({text_end + 12, bar.height() / 2}, name, {.upwards = true});
  return bar;
}

}  // namespace protovq::detail
