#pragma once

#include <cstdint>
#include <numeric>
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

/// The label with the most weight among some rows, the lowest on a tie. `votes` is all zeros before and after.
inline Label majority(std::span<const std::int32_t> rows, const Labels& y, const Weights& weights,
                      std::vector<double>& votes) {
  for (const Index row : rows) votes[to_size(y[row])] += weights[row];
  std::size_t best = to_size(y[rows.front()]);
  for (const Index row : rows) {
    const std::size_t other = to_size(y[row]);
    if (votes[other] > votes[best] || (votes[other] == votes[best] && other < best)) best = other;
  }
  for (const Index row : rows) votes[to_size(y[row])] = 0;
  return y.classes()[best];
}

}  // namespace detail

/// Gives each prototype of a codebook or map the label that most of its samples have, by weight, and the lowest on a
/// tie. A prototype that wins no sample takes the label of the nearest one that does.
template <Real Scalar>
LabelledCodebook<Scalar> label_by_majority(const Codebook<Scalar>& codebook,
                                           const std::type_identity_t<Samples<Scalar>>& x, const Labels& y,
                                           const Weights& weights = {}, int threads = 0) {
  Dataset<Scalar>(x, y, weights).require_labels();
  const std::vector<std::int32_t> winners = codebook.template encode<std::int32_t>(x, threads);
  const detail::RowGroups cells(x.rows(), weights, codebook.size(),
                                [&](Index row) { return winners[detail::to_size(row)]; });

  std::vector<Label> labels(detail::to_size(codebook.size()));
  std::vector<double> votes(y.classes().size());
  std::vector<Index> voted;
  std::vector<Index> idle;
  for (Index k = 0; k < codebook.size(); ++k) (cells[k].empty() ? idle : voted).push_back(k);
  for (const Index k : voted) labels[detail::to_size(k)] = detail::majority(cells[k], y, weights, votes);

  const std::vector<Index> nearest = Codebook<Scalar>(codebook.decode(voted)).assign(codebook.decode(idle), threads);
  for (std::size_t i = 0; i < idle.size(); ++i) {
    labels[detail::to_size(idle[i])] = labels[detail::to_size(voted[detail::to_size(nearest[i])])];
  }
  return {codebook.prototypes(), labels};
}

}  // namespace protovq
