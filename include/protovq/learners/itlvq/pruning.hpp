#pragma once

// Which prototypes go, and the rule that every class keeps one.

#include <algorithm>
#include <span>
#include <vector>

#include <protovq/core/ranked.hpp>

namespace protovq::detail {

/// The numbers from 0 to `count - 1` that are not `missing`.
inline std::vector<Index> all_but(Index count, std::span<const Index> missing) {
  std::vector<Index> rest;
  for (Index k = 0; k < count; ++k) {
    if (!std::ranges::contains(missing, k)) rest.push_back(k);
  }
  return rest;
}

}  // namespace protovq::detail

namespace protovq::itlvq {

/// The prototypes to remove: the `at_least` cheapest, and then those that cost less than `threshold`, up to
/// `at_most` in all, but none that is `spared`. For the paper's rule the cost is p(w) and the threshold θ/m.
[[nodiscard]] inline std::vector<Index> cheapest(const Vector<double>& cost, double threshold, Index at_least,
                                                 Index at_most, std::span<const Index> spared = {}) {
  std::vector<detail::Ranked> candidates;
  for (const Index k : detail::all_but(cost.size(), spared)) candidates.emplace_back(cost[k], k);
  std::sort(candidates.begin(), candidates.end());
  std::vector<Index> chosen;
  for (const auto& [price, k] : candidates) {
    const Index count = std::ssize(chosen);
    if (count < at_least || (count < at_most && price < threshold)) chosen.push_back(k);
  }
  return chosen;
}

/// The class that prototype k predicts.
[[nodiscard]] inline Index class_of(const Matrix<double>& class_table, Index k) {
  const double* row = &class_table(k, 0);
  return std::max_element(row, row + class_table.cols()) - row;
}

/// Whether prototype k predicts class j by a margin that rounding to float keeps.
[[nodiscard]] inline bool predicts(const Matrix<double>& class_table, Index k, Index j) {
  for (Index other = 0; other < class_table.cols(); ++other) {
    if (other != j && class_table(k, other) > class_table(k, j) - 1e-6) return false;
  }
  return true;
}

/// A different prototype for each of `classes`, to be spared by pruning: the one with the highest `value` among those
/// that predict the class or, where none does, the free one that comes closest to predicting it.
[[nodiscard]] inline std::vector<Index> guardians(const Matrix<double>& class_table, const Vector<double>& value,
                                                  std::span<const Index> classes) {
  constexpr Index nobody = -1;
  std::vector<Index> best(detail::to_size(class_table.cols()), nobody);
  for (Index k = 0; k < class_table.rows(); ++k) {
    Index& holder = best[detail::to_size(class_of(class_table, k))];
    if (holder == nobody || value[k] > value[holder]) holder = k;
  }
  std::vector<Index> chosen;
  for (const Index j : classes) chosen.push_back(best[detail::to_size(j)]);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] != nobody) continue;
    Index closest = nobody;
    for (Index k = 0; k < class_table.rows(); ++k) {
      const bool closer = closest == nobody || class_table(k, classes[i]) > class_table(closest, classes[i]);
      if (closer && std::ranges::find(chosen, k) == chosen.end()) closest = k;
    }
    chosen[i] = closest;
  }
  return chosen;
}

/// Shifts prototype k's row towards class j until it predicts j by `margin`, which is at most 1.
inline void promote(Matrix<double>& class_table, Index k, Index j, double margin) {
  const double lag = class_table(k, class_of(class_table, k)) - class_table(k, j);
  const double shift = (margin + lag) / (1 + lag);
  class_table.row(k) *= 1 - shift;
  class_table(k, j) += shift;
}

}  // namespace protovq::itlvq
