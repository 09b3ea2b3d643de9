#pragma once

// Ward's merging of cells: joining two raises the squared error by their means' squared distance times w₁w₂/(w₁ + w₂).

#include <algorithm>
#include <limits>
#include <vector>

#include <protovq/search/nearest.hpp>

namespace protovq::detail {

inline double merging_cost(double squared_distance, double weight, double other) {
  return weight == 0 ? 0 : squared_distance * weight * (other / (weight + other));
}

/// Joins the two cells that cost least to join until `count` are left, and returns their means.
template <Real Scalar>
Matrix<Scalar> merged_means(Matrix<Scalar> means, std::vector<double> weights, Index count) {
  std::vector<Id> left = all_ids(means.rows());
  const auto cheapest_partner = [&](Id cell) {
    const std::vector<double> distances = distances_from(&means(cell, 0), means, left);
    const double weight = weights[to_size(cell)];
    Ranked cheapest{std::numeric_limits<double>::max(), cell};
    for (std::size_t i = 0; i < left.size(); ++i) {
      const double cost = merging_cost(distances[i], weight, weights[to_size(left[i])]);
      if (cost < cheapest.first && left[i] != cell) cheapest = {cost, left[i]};
    }
    return cheapest;
  };

  // A merge never makes another cheaper, so a cost that is out of date is still a lower bound.
  // For the lighter cell of any pair, so is half its weight times the squared distance to its nearest neighbour.
  std::vector<double> costs(weights.size());
  Workers alone(1);
  for_each_nearest_few(means, means, 2, alone, [&](Index cell, std::span<const Ranked> nearest) {
    costs[to_size(cell)] = nearest.back().first * weights[to_size(cell)] / 2;
  });
  while (std::ssize(left) > count) {
    const Id cell = std::ranges::min(left, {}, [&](Id id) { return costs[to_size(id)]; });
    const auto [cost, partner] = cheapest_partner(cell);
    if (cost > costs[to_size(cell)]) {
      costs[to_size(cell)] = cost;
      continue;
    }
    // Rounding decides which of the two came up, so that must not decide the order of the result.
    const Id kept = std::min(cell, static_cast<Id>(partner));
    const Id gone = std::max(cell, static_cast<Id>(partner));
    const double weight = weights[to_size(gone)];
    const double share = weight == 0 ? 0 : weight / (weights[to_size(kept)] += weight);
    means.row(kept) += static_cast<Scalar>(share) * (means.row(gone) - means.row(kept));
    costs[to_size(kept)] = cost;
    std::erase(left, gone);
  }
  return means(left, Eigen::indexing::all);
}

}  // namespace protovq::detail
