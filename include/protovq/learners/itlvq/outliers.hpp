#pragma once

// One mistyped value, or a code such as -999, would set its feature's unit and squeeze all other values into a point.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <protovq/learners/itlvq/survey.hpp>

namespace protovq::detail {

/// Where a feature's values usually lie.
struct Bulk {
  Index feature = 0;
  double middle = 0;
  double width = 0;              ///< of the central 80% of the values
  FeatureStatistics usual = {};  ///< of the values within the fence

  double fence() const { return 4 * width; }
  double far() const { return 12 * width; }
};

/// The bulk of feature j in some rows. A flag or a pixel that is nearly always zero has none.
template <Real Scalar>
std::optional<Bulk> bulk_of(const Matrix<Scalar>& rows, Index j) {
  std::vector<double> values;
  for (Index i = 0; i < rows.rows(); ++i) values.push_back(rows(i, j));
  std::sort(values.begin(), values.end());
  std::vector<double> distinct = values;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  // Among the few levels of a rating, a code would be too large a part of the distinct values.
  const std::vector<double>& ranked = distinct.size() >= 16 ? distinct : values;
  const std::size_t count = ranked.size();
  Bulk bulk{j, ranked[count / 2], ranked[count - 1 - count / 10] - ranked[count / 10]};
  if (bulk.width == 0) return std::nullopt;

  std::erase_if(values, [&](double value) { return std::abs(value - bulk.middle) > bulk.fence(); });
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  bulk.usual = {mean, std::sqrt(squares / static_cast<double>(values.size())),
                std::ranges::max(values) - std::ranges::min(values)};
  return bulk;
}

/// The features with stray values: far from the bulk, not the end of an ordinary tail, and no large part of any class.
/// Once there is one, the features with long tails join it, or it alone would dominate the distances.
template <Real Scalar>
std::vector<Bulk> features_with_strays(const Dataset<Scalar>& data, const std::vector<FeatureStatistics>& features,
                                       const ClassSizes& classes, std::uint64_t key) {
  const Matrix<Scalar> sample = draw_sample(data, key);
  std::vector<Bulk> suspects;
  for (Index j = 0; j < data.cols(); ++j) {
    const std::optional<Bulk> bulk = bulk_of(sample, j);
    if (bulk && features[to_size(j)].range > 2 * bulk->far()) suspects.push_back(*bulk);
  }
  if (suspects.empty()) return {};

  PaddedMatrix<double> outside(std::ssize(suspects), std::ssize(classes.rows));  // rows beyond the fence, by class
  std::vector<double> tail(suspects.size());                                     // those that are not far
  data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
    for (Index i = 0; i < x.rows(); ++i) {
      for (std::size_t s = 0; data.weights()[first + i] > 0 && s < suspects.size(); ++s) {
        const double offset = std::abs(x(i, suspects[s].feature) - suspects[s].middle);
        if (offset <= suspects[s].fence()) continue;
        data.labels().for_each_class(first + i, [&](Index j, double share) { outside(Index(s), j) += share; });
        tail[s] += offset <= suspects[s].far() ? 1 : 0;
      }
    }
  });
  data.sum(outside.flat());
  data.sum(tail);

  std::vector<Bulk> found;
  bool has_strays = false;
  for (std::size_t s = 0; s < suspects.size(); ++s) {
    const std::span<const double> counts = outside.row(Index(s));
    const bool detached = std::accumulate(counts.begin(), counts.end(), 0.0) > 10 * tail[s];
    const bool vast = features[to_size(suspects[s].feature)].range > 2000 * suspects[s].width;
    const auto marked = [&](Index j) { return counts[to_size(j)] > 0.1 * classes.rows[to_size(j)]; };
    if (std::ranges::any_of(classes.present, marked)) continue;
    found.push_back(suspects[s]);
    has_strays = has_strays || detached || vast;
  }
  return has_strays ? found : std::vector<Bulk>();
}

/// The limits that hold stray values near their feature's bulk, where one of them would swamp all other features.
template <Real Scalar>
Vector<Scalar> limits_for(const std::vector<Bulk>& bulks, const FeatureScaling<Scalar>& scaling) {
  Vector<Scalar> limits = Vector<Scalar>::Zero(bulks.empty() ? 0 : scaling.features());
  for (const Bulk& bulk : bulks) {
    limits[bulk.feature] = static_cast<Scalar>(bulk.usual.range * scaling.factor()[bulk.feature]);
  }
  return limits;
}

}  // namespace protovq::detail
