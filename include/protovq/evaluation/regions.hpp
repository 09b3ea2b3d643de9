#pragma once

// Groups on a map: Ward's merging of its units, where only neighbours may join.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <queue>
#include <ranges>
#include <set>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <protovq/core/data/draws.hpp>
#include <protovq/evaluation/cuts.hpp>
#include <protovq/learners/parts/merging.hpp>
#include <protovq/models/map.hpp>

namespace protovq {

struct RegionOptions {
  Index count = 0;  ///< 0 chooses from 2 to 20, by the rows' silhouette
  std::uint64_t seed = 0;
  int threads = 0;
};

/// Connected parts of a map, numbered from the one with the most rows down.
struct Regions {
  Index count = 0;
  std::vector<Index> of_unit = {};
  std::vector<Index> of_row = {};

  /// The region of each of some units, such as those that `map.assign` gives further rows.
  [[nodiscard]] std::vector<Index> of(std::vector<Index> units) const {
    for (Index& unit : units) {
      detail::require(unit >= 0 && unit < std::ssize(of_unit), "unit is ", unit, " but the map has ", of_unit.size());
      unit = of_unit[detail::to_size(unit)];
    }
    return units;
  }
};

namespace detail {

/// The pairs (kept, gone) that join, the cheapest first, until each connected part is one.
template <Real Scalar>
std::vector<Topology::Edge> merges_of(const Map<Scalar>& map, Vector<double> weights) {
  Matrix<double> means = map.prototypes().template cast<double>();
  const auto cost_of = [&](Index a, Index b) {
    return merging_cost((means.row(a) - means.row(b)).squaredNorm(), weights[a], weights[b]);
  };
  using Offer = std::tuple<double, Index, Index>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  std::vector<std::set<Index>> neighbours(to_size(map.size()));
  const auto connect = [&](Index a, Index b) {
    neighbours[to_size(a)].insert(b);
    neighbours[to_size(b)].insert(a);
    offers.emplace(cost_of(a, b), a, b);
  };
  for (const auto& [a, b] : map.topology().edges()) connect(a, b);

  std::vector<Topology::Edge> merges;
  while (!offers.empty()) {
    const auto [cost, kept, gone] = offers.top();
    offers.pop();
    if (!neighbours[to_size(kept)].contains(gone) || cost < (1 - 1e-9) * cost_of(kept, gone)) continue;  // out of date
    merges.emplace_back(kept, gone);
    weights[kept] += weights[gone];
    means.row(kept) += weights[gone] / weights[kept] * (means.row(gone) - means.row(kept));
    std::set<Index> around = std::exchange(neighbours[to_size(gone)], {});
    around.merge(neighbours[to_size(kept)]);
    neighbours[to_size(kept)].clear();
    for (const Index other : around) {
      neighbours[to_size(other)].erase(gone);
      if (other != kept && other != gone) connect(kept, other);
    }
  }
  return merges;
}

/// The regions that are left when there are `count`.
inline Regions regions_after(const std::vector<Topology::Edge>& merges, const std::vector<Index>& hits, Index count) {
  std::vector<Index> root(hits.size());
  std::iota(root.begin(), root.end(), 0);
  for (const auto& [kept, gone] : std::span(merges).first(hits.size() - to_size(count)) | std::views::reverse) {
    root[to_size(gone)] = root[to_size(kept)];
  }
  std::vector<double> rows(hits.size());
  for (const auto [unit, won] : std::views::zip(root, hits)) rows[to_size(unit)] += static_cast<double>(won);
  std::vector<Ranked> by_size;
  for (const auto [unit, own] : std::views::enumerate(root)) {
    if (own == unit) by_size.emplace_back(-rows[to_size(unit)], unit);
  }
  std::sort(by_size.begin(), by_size.end());
  std::vector<Index> number(hits.size());
  for (const auto [place, region] : std::views::enumerate(by_size)) number[to_size(region.second)] = place;
  for (Index& unit : root) unit = number[to_size(unit)];
  return {count, root};
}

}  // namespace detail

/// Parts a map into connected regions whose rows of `x` are alike, and gives each row its region.
template <Real Scalar>
[[nodiscard]] Regions find_regions(const Map<Scalar>& map, const std::type_identity_t<Samples<Scalar>>& x,
                                   const RegionOptions& options = {}) {
  const Dataset<Scalar> data(x);
  const std::vector<Index> hits = map.hits(x, options.threads);
  // A unit that wins no row joins its most similar neighbour at almost no cost.
  const auto weight_of = [&](Index unit) { return static_cast<double>(hits[detail::to_size(unit)]) + 1e-3; };
  const auto merges = detail::merges_of(map, Vector<double>::NullaryExpr(map.size(), weight_of));
  const Index parts = map.size() - std::ssize(merges);
  detail::require(options.count == 0 || (options.count >= parts && options.count <= map.size()), "count is ",
                  options.count, " but must be from the map's ", parts, " connected parts to its ", map.size(),
                  " units");

  Index count = options.count;
  if (count == 0) {
    const Matrix<Scalar> sample = detail::draw_rows(data, std::min<Index>(x.rows(), 4000), options.seed);
    const std::vector<Index> winners = map.assign(sample, options.threads);
    std::vector<detail::Cut> cuts;
    for (Index tried = parts; tried <= std::clamp<Index>(20, parts, map.size()); ++tried) {
      const Labels groups = detail::regions_after(merges, hits, tried).of(winners);
      cuts.push_back(detail::cut_of<Scalar>(sample, groups, {.threads = options.threads}));
    }
    count = parts + static_cast<Index>(detail::best_first(cuts).front());
  }
  Regions regions = detail::regions_after(merges, hits, count);
  regions.of_row = regions.of(map.assign(x, options.threads));
  return regions;
}

}  // namespace protovq
