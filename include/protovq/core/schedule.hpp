#pragma once

#include <cmath>

#include <protovq/core/errors.hpp>
#include <protovq/core/types.hpp>

namespace protovq {

/// A value that moves from `first` towards `last` during a run: a learning rate, a radius, β.
struct Schedule {
  enum class Shape {
    linear,
    geometric,  ///< by the same factor each step
    inverse,    ///< its reciprocal is linear, as in a / (1 + b·t)
  };

  double first = 0;
  double last = 0;
  Shape shape = Shape::linear;

  [[nodiscard]] static constexpr Schedule constant(double value) { return {value, value, Shape::linear}; }
  [[nodiscard]] static constexpr Schedule linear(double from, double to) { return {from, to, Shape::linear}; }
  [[nodiscard]] static constexpr Schedule geometric(double from, double to) { return {from, to, Shape::geometric}; }
  [[nodiscard]] static constexpr Schedule inverse(double from, double to) { return {from, to, Shape::inverse}; }

  /// The value when `fraction` of the run has passed; past the end it stays at `last`.
  [[nodiscard]] double at(double fraction) const {
    if (fraction >= 1) return last;
    if (shape == Shape::geometric) return first * std::pow(last / first, fraction);
    if (shape == Shape::inverse) return first / (1 + (first / last - 1) * fraction);
    return first + (last - first) * fraction;
  }

  /// The value at `step`, counted from 0, of `steps`.
  [[nodiscard]] double at(Index step, Index steps) const {
    return at(static_cast<double>(step) / static_cast<double>(steps));
  }

  bool operator==(const Schedule&) const = default;
};

namespace detail {

/// Rejects a schedule that leaves the range from `low` to `high`, or whose shape cannot reach its ends.
inline void require_within(const char* name, const Schedule& schedule, double low, double high) {
  require_within(name, schedule.first, low, high);
  require_within(name, schedule.last, low, high);
  require(schedule.shape == Schedule::Shape::linear || (schedule.first > 0 && schedule.last > 0), name, " runs from ",
          schedule.first, " to ", schedule.last, " but only a linear schedule can reach zero");
}

}  // namespace detail
}  // namespace protovq
