#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/models/labelled_codebook.hpp>

namespace protovq {
namespace detail {

/// The rows that have any weight, sorted into groups.
class RowGroups {
 public:
  template <class GroupOf>
  RowGroups(Index rows, const Weights& weights, Index groups, const GroupOf& group_of) : starts_(to_size(groups + 2)) {
    for (Index row = 0; row < rows; ++row) starts_[to_size(group_of(row)) + 2] += weights[row] > 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    rows_.resize(starts_.back());
    for (Index row = 0; row < rows; ++row) {
      if (weights[row] > 0) rows_[starts_[to_size(group_of(row)) + 1]++] = static_cast<std::int32_t>(row);
    }
  }

  std::span<const std::int32_t> operator[](Index group) const {
    return {rows_.data() + starts_[to_size(group)], rows_.data() + starts_[to_size(group + 1)]};
  }

  Vector<double> sizes() const {
    const auto size_of = [&](Index group) { return static_cast<double>((*this)[group].size()); };
    return Vector<double>::NullaryExpr(std::ssize(starts_) - 2, size_of);
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<std::int32_t> rows_;
};

/// The label with the most weight among some rows, the lowest on a tie.
inline Label majority(std::span<const std::int32_t> rows, const Labels& y, const Weights& weights) {
  std::map<Label, double> votes;
  for (const Index row : rows) votes[y.value(row)] += weights[row];
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace detail

/// Gives each prototype of a codebook or map the label that most of its samples have, by weight, and the lowest on a
/// tie. A prototype that wins no sample takes the label of the nearest one that does.
template <Real Scalar>
[[nodiscard]] LabelledCodebook<Scalar> label_by_majority(const Codebook<Scalar>& codebook,
                                                         const std::type_identity_t<Samples<Scalar>>& x,
                                                         const Labels& y, const Weights& weights = {},
                                                         int threads = 0) {
  Dataset<Scalar>(x, y, weights).require_labels();
  const std::vector<std::int32_t> winners = codebook.template encode<std::int32_t>(x, threads);
  const detail::RowGroups cells(x.rows(), weights, codebook.size(),
                                [&](Index row) { return winners[detail::to_size(row)]; });

  std::vector<Index> voted;
  std::vector<Index> idle;
  for (Index k = 0; k < codebook.size(); ++k) (cells[k].empty() ? idle : voted).push_back(k);
  Vector<Label> labels(codebook.size());
  for (const Index k : voted) labels[k] = detail::majority(cells[k], y, weights);
  const std::vector<Index> nearest =
      Codebook<Scalar>(codebook.decode(voted), codebook.metric()).assign(codebook.decode(idle), threads);
  for (const auto [k, place] : std::views::zip(idle, nearest)) labels[k] = labels[voted[detail::to_size(place)]];
  return {codebook.prototypes(), labels, codebook.metric()};
}

}  // namespace protovq
