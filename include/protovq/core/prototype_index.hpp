#pragma once

// Prototypes laid out for the search kernel, and how far its answers can be from the true distances.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/coded_rows.hpp>
#include <protovq/core/prototype_groups.hpp>
#include <protovq/core/workers.hpp>
#include <protovq/kernels/few_prototypes.hpp>

namespace protovq::detail {

/// With no more prototypes than this, a pass takes as long as reading the rows, and codes do not repay their making.
inline constexpr Index few_prototypes = 4;

/// How to search. It changes the speed and never the result.
struct SearchPlan {
  /// A key gives up log₂ of this many bits of its distance.
  static constexpr Index largest_group = 4096;

  bool coded = false;                ///< measure between 16-bit codes
  Index group_size = largest_group;  ///< a multiple of the strip width
  bool neighbours = false;           ///< group prototypes that lie close together

  /// Whether codes can be used, and rows of this many features are long enough to gain by them.
  template <Real Scalar>
  static bool suits_codes(Index features, Index least_row_bytes) {
    return kernels::has_short_codes && features * Index{sizeof(Scalar)} >= least_row_bytes && features <= 65'536;
  }

  /// The fastest plan for samples that are searched once.
  template <Real Scalar>
  static SearchPlan for_one_pass(Index prototypes, Index features) {
    if (prototypes <= 48 || !suits_codes<Scalar>(features, 128)) {
      const Index in_first_cache = 24'000 / (features * Index{sizeof(Scalar)}) / 256 * 256;
      return {.group_size = std::clamp<Index>(in_first_cache, 256, 1024)};
    }
    return {.coded = true, .group_size = std::min(largest_group, 64 * block_count(prototypes, 1024))};
  }
};

/// Turns the kernel's squared distance for one sample into bounds on the true distance.
template <Real Scalar>
struct Uncertainty {
  Scalar relative;
  Scalar of_square;
  Scalar absolute;

  /// Whether `at_most(best) < at_least(second)` for certain, told without roots. Not for codes.
  bool tells_apart(Scalar best, Scalar second) const {
    return relative < Scalar(0.05) && (best + of_square) * (1 + 8 * relative) + of_square < second;
  }

  Scalar at_least(Scalar key) const {
    return std::sqrt(std::max(key, of_square) - of_square) * (1 - relative) - absolute;
  }
  /// No prototype within this distance has a larger key. Not for codes.
  Scalar largest_key(Scalar distance) const {
    return distance * distance * (1 + 2 * relative) * (1 + 2 * relative) + of_square;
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
    groups_ = block_count(size(), plan_.group_size);
    place_mask_ = static_cast<kernels::BitsOf<Scalar>>(std::bit_ceil(to_size(plan_.group_size)) - 1);
    if (plan.neighbours) order_into_groups<Scalar>(prototypes_, order_, plan_.group_size);
    if (plan.coded) {
      centre_.resize(to_size(kernels::padded<Scalar>(features())));
      std::copy_n(robust_centre(prototypes_).data(), features(), centre_.data());
      coded_strips_.resize(to_size(places() * words()));
      squared_norms_.resize(to_size(places()), kernels::no_distance<Scalar>);
      scales_.resize(to_size(places()));
      errors_.resize(to_size(places()));
    }
    strips_.resize(to_size(places() * features()));
    offsets_.resize(to_size(places()), kernels::no_distance<Scalar>);
    lay_out(workers);
  }

  /// An index for samples that are searched once.
  PrototypeIndex(const Samples<Scalar>& prototypes, Workers& workers)
      : PrototypeIndex(prototypes.copy(), SearchPlan::for_one_pass<Scalar>(prototypes.rows(), prototypes.cols()),
                       workers) {}

  /// Takes new values for the same prototypes, which stay in their groups.
  void move_to(const Matrix<Scalar>& prototypes, Workers& workers) {
    prototypes_ = prototypes;
    lay_out(workers);
  }

  const Matrix<Scalar>& prototypes() const { return prototypes_; }
  Index size() const { return prototypes_.rows(); }
  Index features() const { return prototypes_.cols(); }
  Index groups() const { return groups_; }
  bool coded() const { return plan_.coded; }
  const Scalar* centre() const { return centre_.data(); }

  std::span<const Id> members(Index group) const {
    const Index first = group * plan_.group_size;
    return {order_.data() + first, to_size(std::min(plan_.group_size, size() - first))};
  }

  /// Whether one visit of the kernel answers a search, with no bounds to keep between groups or measures.
  bool is_simple() const { return groups_ == 1 && !coded(); }

  /// The prototype that a key of this group names.
  Id prototype_of(Index group, Scalar key) const {
    return order_[to_size(group * plan_.group_size + (std::bit_cast<kernels::BitsOf<Scalar>>(key) & place_mask_))];
  }

  kernels::BestTwoOperands<Scalar> operands(Index group, std::span<const Id> rows, Scalar* best, Scalar* second) const {
    const Index first = group * plan_.group_size;
    return {rows.data(), std::ssize(rows), first, first + std::ssize(members(group)), place_mask_, best, second};
  }

  /// Calls `visit(prototype)` for each member of the group that may be no farther from the sample than `distance`.
  template <class Visit>
  void for_each_within(Index group, const Scalar* sample, Scalar distance, const Visit& visit) const {
    const Scalar limit = uncertainty().largest_key(distance);
    const Index first = group * plan_.group_size;
    for (Index place = first, last = first + std::ssize(members(group)); place < last; place += width) {
      std::array<Scalar, width> sums;
      const kernels::Rows<const Scalar> strip{strips_.data() + place * features(), width};
      kernels::dispatch<kernels::RowProduct<kernels::SquaredDifference>>(
          kernels::ProductOperands<Scalar>{{sample, 0, 1}, strip, {sums.data(), width}, 1, features(), width, false});
      for (Index i = 0; i < width; ++i) {
        if (sums[to_size(i)] <= limit && place + i < last) visit(order_[to_size(place + i)]);
      }
    }
  }

  kernels::Differences<Scalar> metric(const Samples<Scalar>& x) const {
    return {x.strided(), strips_.data(), features(), offsets_.data(),
            size() <= few_prototypes ? prototypes_.data() : nullptr};
  }

  kernels::CodeProducts<Scalar> metric(const kernels::CodedRows<Scalar>& x) const {
    return {
        x.words, coded_strips_.data(), words() / 2, x.sizes, {scales_.data(), squared_norms_.data(), errors_.data()}};
  }

  /// For Σ(x - w)²: half an epsilon for each term, twice over because the deciding distance in double rounds too, and
  /// the key's borrowed bits, all halved by the root; a few more for the bounds' own arithmetic; and underflow.
  Uncertainty<Scalar> uncertainty() const {
    const auto terms = static_cast<Scalar>(features() + 4);
    return {epsilon * ((terms + static_cast<Scalar>(place_mask_)) / 2 + 12), terms * kernels::least_distance<Scalar>,
            0};
  }

  /// The same as a function of a coded row. Coding has moved x by its error, and w by at most ρ‖w‖ ≤ ρ(‖x‖ + distance),
  /// and by no more than it has moved any prototype, which is less if they all lie near the centre.
  /// The integer product is exact, and what follows it is off by at most 5ε(‖x‖² + ‖w‖²) ≤ 15ε‖x‖² + 10ε·distance².
  auto uncertainty(const kernels::CodedRows<Scalar>& rows) const {
    return [plain = uncertainty(), error = largest_error_, shift = largest_shift_, x = rows.sizes](Index row) {
      const Scalar at_same_norm = error * x.scales[row];
      const Scalar with_distance = shift <= at_same_norm ? 0 : error / kernels::code_length;
      return Uncertainty<Scalar>{plain.relative + with_distance, plain.of_square + 16 * epsilon * x.squared_norms[row],
                                 x.errors[row] * x.scales[row] + std::min(shift, at_same_norm)};
    };
  }

 private:
  static constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  static constexpr Index width = kernels::strip_width;

  Index places() const { return block_count(size(), width) * width; }
  Index words() const { return 2 * block_count(features(), 4); }

  void lay_out(Workers& workers) {
    PerWorker<Scratch> scratches(workers);
    workers.for_each(places() / width, 50.0 * width * static_cast<double>(features()), [&](Index strip, int worker) {
      const Index first = strip * width;
      const Index count = std::min(width, size() - first);
      scratches[worker].release();
      Scalar* rows = scratches[worker].take<Scalar>(count * features()).data();
      for (Index i = 0; i < count; ++i) {
        std::copy_n(&prototypes_(order_[to_size(first + i)], 0), features(), rows + i * features());
      }
      const Samples<Scalar> gathered(rows, count, features(), features(), 1);
      gathered.transposed().copy_to({strips_.data() + first * features(), width});
      std::fill_n(offsets_.data() + first, count, kernels::least_distance<Scalar>);
      if (coded()) lay_out_codes(encode_rows(gathered, centre(), scratches[worker]), first, count);
    });
    largest_error_ = largest_shift_ = 0;
    for (std::size_t i = 0; i < errors_.size(); ++i) {
      largest_error_ = std::max(largest_error_, errors_[i]);
      largest_shift_ = std::max(largest_shift_, errors_[i] * scales_[i]);
    }
  }

  void lay_out_codes(const kernels::CodedRows<Scalar>& rows, Index first, Index count) {
    std::int32_t* to = coded_strips_.data() + first * words();
    for (Index word = 0, last = words(); word < last; word += 2) {
      for (Index i = 0; i < count; ++i) {
        std::memcpy(to + word * width + 2 * i, rows.words.data + i * rows.words.row_stride + word, 2 * sizeof(*to));
      }
    }
    std::copy_n(rows.sizes.scales, count, scales_.data() + first);
    std::copy_n(rows.sizes.squared_norms, count, squared_norms_.data() + first);
    std::copy_n(rows.sizes.errors, count, errors_.data() + first);
  }

  Matrix<Scalar> prototypes_;
  SearchPlan plan_;
  std::vector<Id> order_;
  Index groups_ = 0;
  kernels::BitsOf<Scalar> place_mask_ = 0;
  AlignedVector<Scalar> offsets_;
  AlignedVector<Scalar> strips_;
  AlignedVector<std::int32_t> coded_strips_;
  AlignedVector<Scalar> scales_;
  AlignedVector<Scalar> squared_norms_;
  AlignedVector<Scalar> errors_;
  AlignedVector<Scalar> centre_;
  Scalar largest_error_ = 0;  // ρ·code_length
  Scalar largest_shift_ = 0;  // the farthest that coding has moved a prototype
};

}  // namespace protovq::detail
