#pragma once

// Direct distances, and the ordering of prototypes into groups of neighbours that a search can skip together.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <protovq/core/ranked.hpp>
#include <protovq/kernels/search/exact_distances.hpp>

namespace protovq::detail {

/// A prototype's or a row's number, where millions are stored.
using Id = std::int32_t;

/// 0, 1, ..., count - 1.
inline std::vector<Id> all_ids(Index count) {
  std::vector<Id> ids(to_size(count));
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

/// distances[i] = ‖samples[i] - prototypes.row(which[i])‖², in double. A stride of 0 repeats one sample.
template <Real Scalar>
void exact_distances(kernels::Rows<const Scalar> samples, const Matrix<Scalar>& prototypes, std::span<const Id> which,
                     double* distances) {
  kernels::dispatch<kernels::ExactDistances>(samples, kernels::Rows<const Scalar>{prototypes.data(), prototypes.cols()},
                                             which.data(), Index{std::ssize(which)}, prototypes.cols(), distances);
}

template <Real Scalar>
std::vector<double> distances_from(const Scalar* point, const Matrix<Scalar>& prototypes, std::span<const Id> which) {
  std::vector<double> distances(which.size());
  exact_distances<Scalar>({point, 0}, prototypes, which, distances.data());
  return distances;
}

template <Real Scalar>
Vector<Scalar> mean_of(const Matrix<Scalar>& prototypes, std::span<const Id> which) {
  Vector<Scalar> mean = Vector<Scalar>::Zero(prototypes.cols());
  const Scalar share = 1 / static_cast<Scalar>(which.size());
  for (const Id id : which) mean += share * prototypes.row(id).transpose();
  return mean;
}

/// Sorts the ids by their scores; equal scores by id.
inline void sort_by(std::span<Id> ids, const std::vector<double>& scores) {
  std::vector<Ranked> ranked(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) ranked[i] = {scores[i], ids[i]};
  std::sort(ranked.begin(), ranked.end());
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<Id>(ranked[i].second);
}

/// The mean of the inner half of the prototypes, which outliers do not drag along.
template <Real Scalar>
Vector<Scalar> robust_centre(const Matrix<Scalar>& prototypes) {
  std::vector<Id> ids = all_ids(prototypes.rows());
  sort_by(ids, distances_from(mean_of<Scalar>(prototypes, ids).data(), prototypes, ids));
  ids.resize(ids.size() / 2 + 1);
  return mean_of<Scalar>(prototypes, ids);
}

/// Reorders `ids` so that each run of `group_size` lies close together, by splitting them in two again and again.
template <Real Scalar>
void order_into_groups(const Matrix<Scalar>& prototypes, std::span<Id> ids, Index group_size) {
  const Index groups = block_count(std::ssize(ids), group_size);
  if (groups < 2) return;
  const std::span<Id> left = ids.first(to_size(groups / 2 * group_size));
  const std::span<Id> right = ids.subspan(left.size());
  sort_by(ids, distances_from(&prototypes(ids[0], 0), prototypes, ids));
  for (int round = 0; round < 3; ++round) {  // 2-means with fixed sizes
    std::vector<double> scores = distances_from(mean_of<Scalar>(prototypes, left).data(), prototypes, ids);
    const std::vector<double> to_right = distances_from(mean_of<Scalar>(prototypes, right).data(), prototypes, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) scores[i] -= to_right[i];
    sort_by(ids, scores);
  }
  order_into_groups(prototypes, left, group_size);
  order_into_groups(prototypes, right, group_size);
}

}  // namespace protovq::detail
