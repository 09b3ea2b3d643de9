#pragma once

// With few features, the distance to a box round a group of prototypes rules out most groups before any search.

#include <algorithm>
#include <span>
#include <tuple>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/kernels/search/box_gaps.hpp>
#include <protovq/search/index/prototype_groups.hpp>

namespace protovq::detail {

/// Reorders `ids` so that each run of `group_size` fills a box, by cutting the longest side in two again and again.
template <Real Scalar>
void order_into_boxes(const Matrix<Scalar>& prototypes, std::span<Id> ids, Index group_size) {
  const Index groups = block_count(std::ssize(ids), group_size);
  if (groups < 2) return;
  Ranked longest{0, 0};
  for (Index j = 0; j < prototypes.cols(); ++j) {
    const auto [low, high] = extent<Scalar>(prototypes, ids, j);
    longest = std::max(longest, {high - low, j});
  }
  const std::span<Id> left = ids.first(to_size(groups / 2 * group_size));
  std::nth_element(ids.begin(), ids.begin() + std::ssize(left), ids.end(),
                   [&](Id a, Id b) { return prototypes(a, longest.second) < prototypes(b, longest.second); });
  order_into_boxes(prototypes, left, group_size);
  order_into_boxes(prototypes, ids.subspan(left.size()), group_size);
}

/// The box round each group.
template <Real Scalar>
class GroupBoxes {
 public:
  GroupBoxes() = default;
  GroupBoxes(Index groups, Index features) : low_(features, groups), high_(features, groups) {}

  void enclose(Index group, const Matrix<Scalar>& prototypes, std::span<const Id> members) {
    for (Index j = 0; j < low_.rows(); ++j) std::tie(low_(j, group), high_(j, group)) = extent(prototypes, members, j);
  }

  /// Writes a lower bound on the distance from each row of `x` to each group, a padded row for each group.
  void bound(const Samples<Scalar>& x, kernels::Rows<Scalar> bounds, Scratch& scratch) const {
    const std::span<Scalar> values = scratch.take<Scalar>(x.cols() * bounds.stride);
    std::fill(values.begin(), values.end(), Scalar{0});
    x.transposed().copy_to({values.data(), bounds.stride});
    const kernels::Rows<const Scalar> columns{values.data(), bounds.stride};
    const BoxRows boxes{{low_.flat().data(), 1, stride()}, {high_.flat().data(), 1, stride()}, low_.cols()};
    kernels::dispatch<kernels::BoxGaps>(boxes, BoxColumns{columns, columns, x.rows()}, x.cols(), bounds);
  }

  /// The same for one sample, in one padded row.
  void bound_one(const Samples<Scalar>& x, Scalar* bounds) const {
    const BoxColumns boxes{{low_.flat().data(), stride()}, {high_.flat().data(), stride()}, low_.cols()};
    kernels::dispatch<kernels::BoxGaps>(BoxRows{x.strided(), x.strided(), 1}, boxes, x.cols(),
                                        kernels::Rows<Scalar>{bounds, 0});
  }

 private:
  using BoxRows = kernels::Boxes<kernels::Strided<Scalar>>;
  using BoxColumns = kernels::Boxes<kernels::Rows<const Scalar>>;

  Index stride() const { return kernels::padded<Scalar>(low_.cols()); }

  PaddedMatrix<Scalar> low_;  // a column for each group
  PaddedMatrix<Scalar> high_;
};

}  // namespace protovq::detail
