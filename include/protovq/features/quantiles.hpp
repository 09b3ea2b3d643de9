#pragma once

// The curves that training starts from: knots at quantiles, and slopes between a straight line and the normal scores.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include <protovq/features/curves.hpp>

namespace protovq::detail {

/// How one feature's values are spread.
class Quantiles {
 public:
  static constexpr Index most_knots = 16;

  /// `values` are a sample that holds the lowest and the highest.
  explicit Quantiles(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    const auto count = static_cast<double>(values.size());
    knots_ = knots_among(values);
    for (const double knot : knots_) {
      const auto [first, last] = std::ranges::equal_range(values, knot);
      ties_.push_back(static_cast<double>(last - first) / count);
      ranks_.push_back(static_cast<double>(first - values.begin()) / count + ties_.back() / 2);
    }
    while (middle_ + 1 < knots_.size() && ranks_[middle_] + ties_[middle_] / 2 < 0.5) ++middle_;
    collision_ = 0;
    for (auto first = values.begin(); first != values.end();) {
      const auto last = std::upper_bound(first, values.end(), *first);
      collision_ += std::pow(static_cast<double>(last - first) / count, 2);
      first = last;
    }
  }

  const std::vector<double>& knots() const { return knots_; }
  /// The knot at the median.
  double centre() const { return knots_[middle_]; }
  /// The chance that two rows have the same value.
  double collision() const { return collision_; }

  /// The slopes of a curve with about unit deviation. With an `evenness` of 1 it gives the normal scores. With 0 it is
  /// straight, except that it shortens wide gaps, such as the one before a stray value.
  std::vector<double> slopes(double evenness) const {
    constexpr double widest_gap = 6;
    std::vector<double> stretches;  // the feature's units for each unit of the normal score
    for (std::size_t b = 1; b < knots_.size(); ++b)
      stretches.push_back((knots_[b] - knots_[b - 1]) / (normal_score(ranks_[b]) - normal_score(ranks_[b - 1])));
    if (stretches.empty()) return {};
    std::vector<double> slopes = stretches;
    std::sort(slopes.begin(), slopes.end());
    const double usual = slopes[(slopes.size() - 1) / 2];
    for (std::size_t b = 0; b < slopes.size(); ++b)
      slopes[b] = std::pow(std::min(stretches[b] / usual, widest_gap), 1 - evenness) / stretches[b];
    const double unit = spread(slopes);
    for (double& slope : slopes) slope /= unit;
    return slopes;
  }

 private:
  // Tukey's approximation.
  static double normal_score(double p) { return 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14)); }

  // They lie closer in the tails, where the scores change fastest. A value that many rows share takes only one.
  static std::vector<double> knots_among(const std::vector<double>& sorted) {
    std::vector<double> knots = sorted;
    knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
    if (std::ssize(knots) <= most_knots) return knots;
    const std::size_t most_ties = sorted.size() / 64 + 1;
    std::vector<double> thinned;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      if (i < most_ties || sorted[i] != sorted[i - most_ties]) thinned.push_back(sorted[i]);
    }
    knots.clear();
    for (Index b = 0; b < most_knots; ++b) {
      const double place = (1 - std::cos(std::numbers::pi * double(b) / (most_knots - 1))) / 2;
      const double knot = thinned[to_size(std::lround(place * double(thinned.size() - 1)))];
      if (knots.empty() || knot > knots.back()) knots.push_back(knot);
    }
    return knots;
  }

  // The deviation of the curve's values. By that alone, a rare flag or a pixel at the edge would be huge when it is
  // set, so the distance at which the other rows lie from the centre counts too.
  double spread(const std::vector<double>& slopes) const {
    std::vector<double> values(knots_.size());
    for (std::size_t b = 1; b < values.size(); ++b)
      values[b] = values[b - 1] + slopes[b - 1] * (knots_[b] - knots_[b - 1]);
    double mean = 0;
    double square = 0;
    const auto add = [&](double share, double value) {
      mean += share * (value - values[middle_]);
      square += share * std::pow(value - values[middle_], 2);
    };
    for (std::size_t b = 0; b < values.size(); ++b) {
      add(ties_[b], values[b]);
      if (b > 0) add(ranks_[b] - ranks_[b - 1] - (ties_[b] + ties_[b - 1]) / 2, (values[b] + values[b - 1]) / 2);
    }
    return std::sqrt(std::max(square - mean * mean, 0.3 * square / (1 - ties_[middle_])));
  }

  std::vector<double> knots_;
  std::vector<double> ties_;   // the share of the rows on each knot
  std::vector<double> ranks_;  // the share below it, and half of those on it
  std::size_t middle_ = 0;
  double collision_ = 1;
};

/// The quantiles of each column, from its extremes and from evenly spaced rows.
template <Real Scalar>
std::vector<Quantiles> quantiles_of(const Matrix<Scalar>& x) {
  const Index step = block_count(x.rows(), 2048);
  constexpr Index block = 32;
  std::vector<Quantiles> quantiles;
  for (Index first = 0; first < block_count(x.cols(), block); ++first) {
    const Matrix<Scalar> columns = Samples<Scalar>(x).transposed().block(first, block).copy();
    for (Index j = 0; j < columns.rows(); ++j) {
      const std::span<const Scalar> column(&columns(j, 0), to_size(x.rows()));
      std::vector<double> values;
      for (Index i = 0; i < x.rows(); i += step) values.push_back(column[to_size(i)]);
      if (step > 1) values.insert(values.end(), {std::ranges::min(column), std::ranges::max(column)});
      quantiles.emplace_back(std::move(values));
    }
  }
  return quantiles;
}

/// Curves through the quantiles; see `Quantiles::slopes`. Unless they are `flexible`, they keep only the knots at which
/// they bend.
template <Real Scalar>
FeatureCurves<Scalar> curves_through(const std::vector<Quantiles>& quantiles, double evenness, bool flexible) {
  constexpr double steepest = 1e-7 * std::numeric_limits<Scalar>::max();
  Index segments = 1;
  std::vector<std::pair<std::vector<double>, std::vector<double>>> lines;
  for (const Quantiles& feature : quantiles) {
    auto& [own_knots, own_slopes] = lines.emplace_back(feature.knots(), feature.slopes(evenness));
    for (Index b = std::ssize(own_slopes) - 1; !flexible && b > 0; --b) {
      if (std::abs(own_slopes[to_size(b)] / own_slopes[to_size(b - 1)] - 1) > 1e-9) continue;
      own_knots.erase(own_knots.begin() + b);
      own_slopes.erase(own_slopes.begin() + b);
    }
    segments = std::max(segments, std::ssize(own_slopes));
  }
  Matrix<Scalar> centre(1, std::ssize(quantiles));
  Matrix<Scalar> knots(segments + 1, centre.cols());
  Matrix<Scalar> slopes(segments, centre.cols());
  const auto entry = [](const std::vector<double>& list, Index b) {
    return list.empty() ? 0 : list[std::min(to_size(b), list.size() - 1)];
  };
  for (Index j = 0; const auto& [own_knots, own_slopes] : lines) {
    centre(0, j) = static_cast<Scalar>(quantiles[to_size(j)].centre());
    for (Index b = 0; b <= segments; ++b) knots(b, j) = static_cast<Scalar>(entry(own_knots, b));
    for (Index b = 0; b < segments; ++b) slopes(b, j) = static_cast<Scalar>(std::min(entry(own_slopes, b), steepest));
    ++j;
  }
  return {centre, knots, slopes};
}

}  // namespace protovq::detail
