#pragma once

// Ranks ways to cut the same rows into groups.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include <protovq/evaluation/cluster_scores.hpp>

namespace protovq::detail {

struct Cut {
  Index groups = 0;
  double silhouette = 0;
  double largest_share = 1;  ///< of the rows, in one group

  /// A few odd rows against all others have a high silhouette, but tell little.
  bool is_lopsided() const { return largest_share > 0.95; }

  /// The silhouette, less the price of many groups. Clear ones are worth any number, but the faint groups of a table
  /// with categories would go on splitting for ever smaller gains.
  double merit() const {
    const double faintness = std::clamp(1 - silhouette / 0.6, 0.0, 1.0);
    return silhouette * std::pow(static_cast<double>(groups) / 2, -faintness / 4);
  }
};

template <Real Scalar>
Cut cut_of(const Samples<Scalar>& x, const Labels& groups, const SilhouetteOptions& options) {
  Cut cut{groups.class_count()};
  if (cut.groups < 2 || cut.groups == x.rows()) return cut;
  std::vector<double> shares(to_size(cut.groups));
  for (Index row = 0; row < x.rows(); ++row) shares[to_size(groups[row])] += 1 / static_cast<double>(x.rows());
  return {cut.groups, silhouette_of(x, groups, options).mean, std::ranges::max(shares)};
}

/// The places of the cuts, the best first.
inline std::vector<std::size_t> best_first(const std::vector<Cut>& cuts) {
  const auto merit = [&](std::size_t i) { return cuts[i].merit() - (cuts[i].is_lopsided() ? 2 : 0); };
  std::vector<std::size_t> places(cuts.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(), merit);
  return places;
}

}  // namespace protovq::detail
