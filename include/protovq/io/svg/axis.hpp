#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include <protovq/core/errors.hpp>
#include <protovq/core/ranked.hpp>

namespace protovq {
namespace svg {

/// The numbers from `low` to `high`. It starts empty.
struct Range {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();

  [[nodiscard]] bool empty() const { return low > high; }
  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] double at(double fraction) const { return low + fraction * length(); }
  [[nodiscard]] double fraction_of(double value) const { return (value - low) / length(); }
  [[nodiscard]] bool contains(double value) const { return value >= low && value <= high; }

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// The range with the same middle and `factor` times the length.
  [[nodiscard]] Range scaled(double factor) const { return {at(0.5 - factor / 2), at(0.5 + factor / 2)}; }
};

}  // namespace svg

namespace detail {

/// The range itself, or a wider one if it is empty or too short to divide.
inline svg::Range divisible(svg::Range range) {
  if (range.empty()) return {0, 1};
  require_within("a range's low end", range.low, -1e150, 1e150);
  require_within("a range's high end", range.high, -1e150, 1e150);
  const double magnitude = std::max(std::abs(range.low), std::abs(range.high));
  if (magnitude < 1e-150) return {-1, 1};
  if (range.length() < 1e-10 * magnitude) return {range.low - magnitude / 10, range.high + magnitude / 10};
  return range;
}

/// The range of the finite values, without outliers. Those lie beyond the middle ones, which leave out `tail` at each
/// end, by over `reach` times the length of their range.
inline svg::Range usual_range(std::vector<double> values, double tail, double reach) {
  std::erase_if(values, [](const double& value) { return !is_finite(value); });
  if (values.empty()) return {};
  const svg::Range middle{quantile(std::span(values), tail), quantile(std::span(values), 1 - tail)};
  const svg::Range fence = middle.scaled(1 + 2 * reach);
  svg::Range range;
  for (const double value : values) {
    if (values.size() < 10 || middle.length() == 0 || fence.contains(value)) range.include(value);
  }
  return range;
}

/// A number to that many digits, or whole if it has up to nine, with a true minus sign (U+2212).
inline std::string number_text(double value, int digits) {
  const double size = std::abs(value);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(size >= 1e3 && size < 1e9 ? std::max(digits, 1 + static_cast<int>(std::log10(size))) : digits);
  text << (value < 0 ? "\xe2\x88\x92" : "") << size;
  return text.str();
}

struct Tick {
  double fraction;  ///< of the way along the axis
  std::string label;
};

/// Ticks that cut the range into at most `most` (or five) parts, at the multiples of 1, 2 or 5 times a power of ten and
/// at least `least_step` apart.
inline std::vector<Tick> ticks(svg::Range range, double most, double least_step = 0) {
  const double rough = std::max(range.length() / std::max(most, 5.0), least_step);
  const double power = std::pow(10.0, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= rough * 0.999) step = factor * power;
  }
  std::vector<Tick> result;
  const long long last = std::llround(std::floor(range.high / step + 1e-6));
  for (long long i = std::llround(std::ceil(range.low / step - 1e-6)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    result.push_back({range.fraction_of(value), number_text(value, 12)});
  }
  return result;
}

}  // namespace detail
}  // namespace protovq
