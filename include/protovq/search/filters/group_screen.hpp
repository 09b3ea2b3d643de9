#pragma once

// With short rows, a pass in 16-bit integers names the one group that most samples have to be measured against.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <vector>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/aligned_memory.hpp>
#include <protovq/kernels/search/screen.hpp>
#include <protovq/search/index/prototype_groups.hpp>

namespace protovq::detail {

/// Prototypes on a grid, in at most as many groups as a strip has lanes.
template <Real Scalar>
class GroupScreen {
  using Operands = kernels::ScreenOperands<Scalar>;

 public:
  /// `members(group)` names each of the groups' prototypes, of which the first has the most.
  template <std::invocable<Index> Members>
  GroupScreen(const Matrix<Scalar>& prototypes, Index groups, const Members& members)
      : features_(prototypes.cols()),
        group_size_(std::ssize(members(0))),
        centres_(to_size(Operands::batch * features_)),
        half_norms_(to_size(block_count(group_size_, Operands::strips_at_once) * Operands::strips_at_once * width),
                    Operands::no_score),
        strips_(half_norms_.size() * to_size(block_count(features_, 2))) {
    const std::vector<Id> all = all_ids(prototypes.rows());
    const Vector<Scalar> centre = mean_of<Scalar>(prototypes, all);
    for (Index i = 0; i < Operands::batch; ++i) std::copy_n(centre.data(), features_, centres_.data() + i * features_);
    const double radius = std::sqrt(std::ranges::max(distances_from(centre.data(), prototypes, all)));
    scale_ = static_cast<Scalar>(grid_radius / std::max<double>(radius, smallest_range<Scalar>));
    for (Index group = 0; group < groups; ++group) {
      for (Index member = 0; const Id id : members(group)) place(&prototypes(id, 0), member++, group);
    }
    // In the grid's units, rounding moves x and w by e in all: half a unit a feature each, and a little for the
    // arithmetic. If D is the distance to the leading group, a lead above 2eD + e²/2 puts every other group farther
    // away. The scores' last bits and their conversion take up to 128 more.
    const Scalar e = Scalar(1.03) * std::sqrt(static_cast<Scalar>(features_));
    least_lead_ = e * e / 2 + 128;
    reach_by_lead_ = 1 / (2 * e * scale_);
    longest_reach_ = static_cast<Scalar>(std::pow(2 * grid_radius / scale_, 2));
  }

  /// See `kernels::Screen`.
  void find_groups(const Scalar* samples, Index count, Id* groups, Scalar* reaches) const {
    const Operands operands{features_,   centres_.data(), scale_,         strips_.data(), half_norms_.data(),
                            group_size_, least_lead_,     reach_by_lead_, longest_reach_};
    if constexpr (kernels::has_short_codes)
      kernels::dispatch_for_codes<kernels::Screen>(operands, samples, count, groups, reaches);
  }

 private:
  static constexpr Index width = kernels::strip_width;
  // Of the farthest prototype. A sample within twice this of any prototype fits 16 bits.
  static constexpr double grid_radius = 10'900;
  static_assert(Operands::most_features <= 32, "with more, the score of a sample at the grid's corner passes 32 bits");

  void place(const Scalar* prototype, Index member, Index group) {
    std::int16_t code[Operands::most_features] = {};
    std::int32_t squared_norm = 0;
    for (Index j = 0; j < features_; ++j) {
      code[j] = static_cast<std::int16_t>(-std::lround((prototype[j] - centres_[to_size(j)]) * scale_));
      squared_norm += code[j] * code[j];
    }
    half_norms_[to_size(member * width + group)] = squared_norm / 2;
    for (Index word = 0, words = block_count(features_, 2); word < words; ++word)
      std::memcpy(&strips_[to_size((member * words + word) * width + group)], code + 2 * word, sizeof(std::int32_t));
  }

  Index features_;
  Index group_size_;
  AlignedVector<Scalar> centres_;
  AlignedVector<std::int32_t> half_norms_;
  AlignedVector<std::int32_t> strips_;
  Scalar scale_ = 0;
  Scalar least_lead_ = 0;
  Scalar reach_by_lead_ = 0;
  Scalar longest_reach_ = 0;
};

}  // namespace protovq::detail
