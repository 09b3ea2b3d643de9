#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <protovq/core/ranked.hpp>

namespace protovq::detail {

/// Shares `count` prototypes among the classes that have rows: one each, and the rest in proportion to the square root
/// of their sizes. Classes of about the same size get the same number, and none gets more than it has rows while
/// another has rows to spare.
inline std::vector<Index> class_quotas(const Vector<double>& rows_of_each_class, Index count) {
  const double mean_rows = rows_of_each_class.sum() / static_cast<double>((rows_of_each_class.array() > 0).count());
  std::vector<Index> quotas(to_size(rows_of_each_class.size()));
  const auto claim_of = [&](Index j) {
    const auto held = static_cast<double>(quotas[to_size(j)]);
    const double rows = rows_of_each_class[j];
    if (held == 0) return std::numeric_limits<double>::max();
    return held < rows ? std::exp2(std::round(std::log2(rows / mean_rows)) / 2) / held : -held;
  };
  std::vector<Ranked> claims;
  for (Index j = 0; j < rows_of_each_class.size(); ++j) {
    if (rows_of_each_class[j] > 0) claims.emplace_back(claim_of(j), j);
  }
  std::make_heap(claims.begin(), claims.end());
  for (Index given = 0; given < count; ++given) {
    std::pop_heap(claims.begin(), claims.end());
    auto& [claim, j] = claims.back();
    ++quotas[to_size(j)];
    claim = claim_of(j);
    std::push_heap(claims.begin(), claims.end());
  }
  return quotas;
}

}  // namespace protovq::detail
