#pragma once

// Finds the coding of a column of numbers.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/features/table/census.hpp>
#include <protovq/features/table/table_coding.hpp>

namespace protovq::detail {

/// Collects a sample that depends on the rows' numbers alone, and so not on chunks or ranks.
template <Real Scalar>
class NumberSurvey {
 public:
  NumberSurvey(const ColumnCensus& census, double rows)
      : low_(census.low), high_(census.high), rate_(sample_size / census.numbers), gaps_(rows - census.numbers) {}

  /// `first` is the number of the chunk's first row among those of all ranks.
  void add(const Column& column, const Weights& weights, Index first) {
    for (Index row = 0; row < column.size(); ++row) {
      const bool drawn = unit_interval(mix(0, static_cast<std::uint64_t>(first + row))) < rate_;
      if (drawn && weights[row] > 0 && !column.is_missing(row)) sample_.push_back(column.number(row));
    }
  }

  [[nodiscard]] NumberCoding coding(const Ranks& ranks, Units units) {
    sample_ = ranks.concatenate(sample_);
    require(!sample_.empty(), "the source gave other rows than at first");
    std::sort(sample_.begin(), sample_.end());
    // One gap is no pattern to learn from.
    NumberCoding coding{.typical = sample_[sample_.size() / 2], .low = low_, .high = high_, .flags_gaps = gaps_ > 1};
    const auto [low, high] = bulk(coding.typical);
    if (units == Units::own) {
      fit_into_scalar(coding, high - low);
    } else {
      coding.low = std::max(low_, low - (high - low) / 2);
      coding.high = std::min(high_, high + (high - low) / 2);
      standardise(coding);
    }
    return coding;
  }

 private:
  static constexpr double sample_size = 8192;

  /// The range of the middle 90%. Where the median fills that, the other values decide.
  std::pair<double, double> bulk(double median) const {
    const auto middle = [&](const std::vector<double>& values) {
      const std::size_t tail = values.size() < 4 ? 0 : (values.size() + 19) / 20;
      return std::pair(std::min(median, values[tail]), std::max(median, values[values.size() - 1 - tail]));
    };
    if (const auto range = middle(sample_); range.first < range.second) return range;
    std::vector<double> others = sample_;
    std::erase(others, median);
    return others.empty() ? std::pair(low_, high_) : middle(others);
  }

  /// Scales by the deviation of the clipped values, but by so much that a few far ones do not outweigh a whole normal
  /// column. Two values are a category in all but name, and lie as far apart as two levels.
  void standardise(NumberCoding& coding) const {
    constexpr double widest_range = 7;
    const double range = coding.high - coding.low;
    const Eigen::ArrayXd clipped =
        Eigen::ArrayXd::Map(sample_.data(), std::ssize(sample_)).max(coding.low).min(coding.high);
    coding.centre = coding.typical = clipped.mean();  // a gap pulls towards no cluster
    if (range < 1 / Column::largest_number) return;
    const bool two_valued = (clipped == coding.low || clipped == coding.high).all();
    const double deviation = std::sqrt((clipped - coding.centre).square().mean());
    coding.factor = two_valued ? std::numbers::sqrt2 / range : 1 / std::max(deviation, range / widest_range);
  }

  /// Shifts, scales and clips only what Scalar could not hold otherwise, such as time stamps.
  static void fit_into_scalar(NumberCoding& coding, double range) {
    constexpr double reach = largest_value<Scalar> / 1000;
    if (std::abs(coding.typical) > 100 * range) coding.centre = coding.typical;
    if (range > 1 / Column::largest_number && (range < 1e-6 || range > 1e9)) coding.factor = 1 / range;
    coding.low = std::max(coding.low, coding.centre - reach / coding.factor);
    coding.high = std::min(coding.high, coding.centre + reach / coding.factor);
  }

  double low_;
  double high_;
  double rate_;
  double gaps_;
  std::vector<double> sample_;
};

}  // namespace protovq::detail
