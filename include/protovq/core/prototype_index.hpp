#pragma once

// Prototypes laid out for the search kernel, and how far its answers can be from the true distances.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/coded_rows.hpp>
#include <protovq/core/prototype_groups.hpp>
#include <protovq/core/workers.hpp>

namespace protovq::detail {

/// How to search. It changes the speed and never the result.
struct SearchPlan {
  /// A key gives up log₂ of this many bits of its distance.
  static constexpr Index largest_group = 4096;

  bool coded = false;                ///< measure between 16-bit codes
  Index group_size = largest_group;  ///< a multiple of the strip width
  bool neighbours = false;           ///< group prototypes that lie close together

  /// Whether codes save time at this many features.
  static bool suits_codes(Index features) { return kernels::has_short_codes && features >= 32 && features <= 65'536; }
};

/// Turns the kernel's squared distance for one sample into bounds on the true distance.
template <Real Scalar>
struct Uncertainty {
  Scalar relative = 0;
  Scalar of_square = 0;
  Scalar absolute = 0;

  Scalar at_least(Scalar key) const {
    return std::sqrt(std::max(key, of_square) - of_square) * (1 - relative) - absolute;
  }
  Scalar at_most(Scalar key) const { return (std::sqrt(key + of_square) + absolute) * (1 + 2 * relative); }
};

/// Owns the prototypes. They are searched group by group; a prototype's "place" is its position in that order.
template <Real Scalar>
class PrototypeIndex {
 public:
  PrototypeIndex(Matrix<Scalar> prototypes, SearchPlan plan, Workers& workers)
      : prototypes_(std::move(prototypes)), plan_(plan), order_(all_ids(size())) {
    plan_.group_size = std::min(plan.group_size, places());
    place_mask_ = static_cast<kernels::BitsOf<Scalar>>(std::bit_ceil(to_size(plan_.group_size)) - 1);
    if (plan.neighbours) order_into_groups<Scalar>(prototypes_, order_, plan_.group_size);
    if (plan.coded) {
      centre_.resize(to_size(kernels::padded<Scalar>(features())));
      std::copy_n(robust_centre(prototypes_).data(), features(), centre_.data());
      coded_strips_.resize(to_size(places() * words()));
      scales_.resize(to_size(places()));
    } else {
      strips_.resize(to_size(places() * words()));
    }
    offsets_.resize(to_size(places()), kernels::no_distance<Scalar>);
    lay_out(workers);
  }

  /// Takes new values for the same prototypes, which stay in their groups.
  void move_to(const Matrix<Scalar>& prototypes, Workers& workers) {
    prototypes_ = prototypes;
    lay_out(workers);
  }

  const Matrix<Scalar>& prototypes() const { return prototypes_; }
  Index size() const { return prototypes_.rows(); }
  Index features() const { return prototypes_.cols(); }
  Index groups() const { return block_count(size(), plan_.group_size); }
  bool coded() const { return plan_.coded; }
  const Scalar* centre() const { return centre_.data(); }

  std::span<const Id> members(Index group) const {
    const Index first = group * plan_.group_size;
    return {order_.data() + first, to_size(std::min(plan_.group_size, size() - first))};
  }

  /// The prototype that a key of this group names.
  Id prototype_of(Index group, Scalar key) const {
    return order_[to_size(group * plan_.group_size + (std::bit_cast<kernels::BitsOf<Scalar>>(key) & place_mask_))];
  }

  kernels::BestTwoOperands<Scalar> operands(Index group, std::span<const Id> rows, Scalar* best, Scalar* second) const {
    const Index first = group * plan_.group_size;
    return {rows.data(), std::ssize(rows), first, first + std::ssize(members(group)), place_mask_, best, second};
  }

  kernels::Differences<Scalar> metric(const Samples<Scalar>& x) const {
    return {x.strided(), strips_.data(), words(), offsets_.data()};
  }

  kernels::CodeProducts<Scalar> metric(const CodedRows<Scalar>& x) const {
    return {x.words(), coded_strips_.data(), words(), x.sizes(), {scales_.data(), offsets_.data()}};
  }

  /// For Σ(x - w)²: half an epsilon for each term, twice over because the deciding distance in double rounds too, and
  /// the key's borrowed bits, all halved by the root; a few more for the bounds' own arithmetic; and underflow.
  Uncertainty<Scalar> uncertainty() const {
    const auto terms = static_cast<Scalar>(features() + 4);
    return {epsilon * ((terms + static_cast<Scalar>(place_mask_)) / 2 + 12), terms * kernels::least_distance<Scalar>,
            0};
  }

  /// For codes, given the uncertainty above and the sample's squared norm. Coding moves x by at most ρ‖x‖, and w by
  /// ρ‖w‖ ≤ ρ(‖x‖ + distance). The integer product is exact, and the few operations after it are off by at most
  /// 5ε(‖x‖² + ‖w‖²) ≤ 15ε‖x‖² + 10ε·distance².
  static Uncertainty<Scalar> widened(Uncertainty<Scalar> plain, Scalar rho, Scalar scale, Scalar squared_norm) {
    return {plain.relative + rho, plain.of_square + 16 * epsilon * squared_norm,
            2 * rho * kernels::code_length * scale};
  }

 private:
  static constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  static constexpr Index width = kernels::strip_width;

  Index places() const { return block_count(size(), width) * width; }
  Index words() const { return coded() ? block_count(features(), 2) : features(); }

  void lay_out(Workers& workers) {
    workers.for_each(
        places() / width, 50.0 * width * static_cast<double>(features()), [&](Index strip, int /*worker*/) {
          const Index first = strip * width;
          const Index count = std::min(width, size() - first);
          std::vector<Scalar> rows(to_size(count * features()));
          for (Index i = 0; i < count; ++i) {
            std::copy_n(&prototypes_(order_[to_size(first + i)], 0), features(), rows.data() + i * features());
          }
          const Samples<Scalar> gathered(rows.data(), count, features(), features(), 1);
          if (coded()) return lay_out_codes(gathered, first);
          gathered.transposed().copy_to({strips_.data() + first * words(), width});
          std::fill_n(offsets_.data() + first, count, kernels::least_distance<Scalar>);
        });
  }

  void lay_out_codes(const Samples<Scalar>& rows, Index first) {
    CodedRows<Scalar> codes;
    codes.encode(rows, centre());
    const kernels::Strided<std::int32_t> from = codes.words();
    std::int32_t* to = coded_strips_.data() + first * words();
    for (Index word = 0, count = words(); word < count; ++word) {
      for (Index i = 0; i < rows.rows(); ++i) to[word * width + i] = from.data[i * from.row_stride + word];
    }
    std::copy_n(codes.sizes().scales, rows.rows(), scales_.data() + first);
    std::copy_n(codes.sizes().squared_norms, rows.rows(), offsets_.data() + first);
  }

  Matrix<Scalar> prototypes_;
  SearchPlan plan_;
  std::vector<Id> order_;
  kernels::BitsOf<Scalar> place_mask_ = 0;
  AlignedVector<Scalar> offsets_;  // what each place's distances start from: next to nothing, or its code's ‖w‖²
  AlignedVector<Scalar> strips_;
  AlignedVector<std::int32_t> coded_strips_;
  AlignedVector<Scalar> scales_;
  AlignedVector<Scalar> centre_;
};

}  // namespace protovq::detail
