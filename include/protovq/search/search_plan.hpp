#pragma once

// How to search, chosen from the shape of the problem. It changes the speed and never the result.

#include <algorithm>
#include <cmath>
#include <optional>

#include <protovq/kernels/search/screen.hpp>
#include <protovq/search/filters/coded_rows.hpp>

namespace protovq::detail {

struct SearchPlan {
  /// A key gives up log₂ of this many bits of its distance.
  static constexpr Index largest_group = 4096;

  bool coded = false;         ///< measure between codes
  bool keeps_codes = true;    ///< else the rows are coded anew for each pass
  Index sketch_features = 0;  ///< the length of the sketches that go before the codes, if the data suits any
  Index group_size = largest_group;
  bool by_neighbours = false;  ///< group the prototypes that lie close together, not those that follow each other
  bool screened = false;       ///< ask a GroupScreen first; such a search keeps no bounds

  /// Whether the sums are long enough to gain from codes of 8 bits, should the data suit them.
  [[nodiscard]] bool may_use_bytes(Index prototypes, Index features) const {
    return coded && kernels::multiplies_bytes() && prototypes >= 512 && features >= 128;
  }

  /// The fastest plan for samples that are searched once.
  template <Real Scalar>
  static SearchPlan for_one_pass(Index prototypes, Index features) {
    // Rows that are searched once repay their codes only over more than three strips.
    if (prototypes <= 3 * kernels::strip_width || !suits_codes<Scalar>(features, /*least_row_bytes=*/128)) {
      if (suits_screen(prototypes, features))
        return {.group_size = block_count(prototypes, kernels::strip_width), .by_neighbours = true, .screened = true};
      const Index in_first_cache = 24'000 / (features * Index{sizeof(Scalar)}) / 256 * 256;
      return {.group_size = std::clamp<Index>(in_first_cache, 256, 1024)};
    }
    return {.coded = true,
            .sketch_features = prototypes >= 512 ? sketch_length(features) : 0,
            .group_size = std::min(largest_group, 64 * block_count(prototypes, 4096))};
  }

  /// The same for a search whose bounds lead on to the runners-up: small groups, with no screen, which keeps no bounds,
  /// and no sketches, whose bounds are loose.
  template <Real Scalar>
  static SearchPlan for_nearest_few(Index prototypes, Index features) {
    return {.coded = for_one_pass<Scalar>(prototypes, features).coded,
            .group_size = kernels::strip_width * (1 + static_cast<Index>(std::sqrt(prototypes) / 32))};
  }

  /// The plan for searching the same rows again and again, with as many groups as are worth a bound each, or none if
  /// its bounds and codes would outgrow the data by more than 16 MB.
  template <Real Scalar>
  static std::optional<SearchPlan> for_many_passes(Index rows, Index prototypes, Index features,
                                                   Index value_bytes = sizeof(Scalar)) {
    constexpr Index width = kernels::strip_width;
    constexpr Index scalar = sizeof(Scalar);
    SearchPlan plan{.coded = suits_codes<Scalar>(features, /*least_row_bytes=*/64),
                    .keeps_codes = value_bytes == scalar,
                    .by_neighbours = true};
    Index free_bytes = features * value_bytes + (16 << 20) / rows;
    if (plan.coded && plan.keeps_codes) free_bytes -= code_bytes<Scalar>(features);
    // Finding the axes takes as long as searching some thousand rows.
    if (plan.coded && prototypes >= 96 && rows * prototypes >= 1'000'000)
      plan.sketch_features = sketch_length(features);
    if (plan.sketch_features > 0) free_bytes -= code_bytes<Scalar>(plan.sketch_features);
    const Index strips_for_memory =
        block_count(block_count(prototypes, width), std::max<Index>(1, free_bytes / scalar));
    const Index strips_for_speed = std::min<Index>(4, block_count(48, (plan.coded ? features / 2 : features) + 2));
    plan.group_size = width * std::max(strips_for_memory, strips_for_speed);
    return plan.group_size <= largest_group ? std::optional(plan) : std::nullopt;
  }

 private:
  template <Real Scalar>
  static bool suits_codes(Index features, Index least_row_bytes) {
    return kernels::has_short_codes && features * Index{sizeof(Scalar)} >= least_row_bytes && features <= 65'536;
  }

  // With fewer prototypes, the visit to the leading group costs what the screen saves.
  static bool suits_screen(Index prototypes, Index features) {
    return kernels::has_short_codes && features <= kernels::ScreenOperands<float>::most_features && prototypes >= 128 &&
           prototypes <= kernels::strip_width * largest_group;
  }

  // Shorter rows are measured about as fast as their sketches.
  static Index sketch_length(Index features) {
    return features < 200 ? 0 : std::min<Index>(64, 16 * block_count(features, 200));
  }
};

}  // namespace protovq::detail
