#pragma once

// Prototypes laid out for the search kernel, and how far its answers can be from the true distances.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/parallel/workers.hpp>
#include <protovq/kernels/search/best_two.hpp>
#include <protovq/kernels/search/places_within.hpp>
#include <protovq/search/filters/coded_strips.hpp>
#include <protovq/search/filters/group_screen.hpp>
#include <protovq/search/filters/sketcher.hpp>
#include <protovq/search/search_plan.hpp>

namespace protovq::detail {

/// Owns the prototypes. They are searched group by group. Each group starts a new strip, and a prototype's "place" is
/// its position among the strips' lanes.
template <Real Scalar>
class PrototypeIndex {
 public:
  /// The prototypes conform to the metric. Sketches take their axes from the `rows` that will be searched or, if none
  /// are given, from the prototypes.
  PrototypeIndex(Matrix<Scalar> prototypes, Metric metric, SearchPlan plan, Workers& workers,
                 const std::optional<Input<Scalar>>& rows = {})
      : prototypes_(std::move(prototypes)), metric_(metric), plan_(plan) {
    plan_.group_size = std::min(plan.group_size, size());
    groups_ = block_count(size(), plan_.group_size);
    group_places_ = whole_strips(plan_.group_size);
    fits_one_visit_ = (groups_ == 1 && !coded()) || (plan.screened && places() <= SearchPlan::largest_group);
    place_mask_ =
        static_cast<kernels::BitsOf<Scalar>>(std::bit_ceil(to_size(fits_one_visit_ ? places() : group_places_)) - 1);
    if (coded()) {
      centre_.resize(to_size(kernels::padded<Scalar>(features())));
      std::copy_n(robust_centre(prototypes_).data(), features(), centre_.data());
    }
    if (plan.sketch_features > 0)
      sketcher_ = Sketcher<Scalar>::for_rows(rows.value_or(prototypes_), centre(), plan.sketch_features);
    if (sketcher_) sketches_ = {places(), sketcher_->features(), 16};
    const bool bytes =
        !sketcher_ && plan.may_use_bytes(size(), features()) && bytes_suffice(prototypes_, centre(), groups_);
    if (coded()) codes_ = {places(), features(), bytes ? 8 : 16};
    strips_.resize(to_size(places() * features()));
    offsets_.resize(to_size(places()), kernels::no_distance<Scalar>);
    form_groups();
    lay_out(workers);
  }

  /// An index for samples that are searched once.
  PrototypeIndex(const Samples<Scalar>& prototypes, Workers& workers, Metric metric = Metric::euclidean)
      : PrototypeIndex(prototypes.copy(), metric,
                       SearchPlan::for_one_pass<Scalar>(prototypes.rows(), prototypes.cols()), workers) {}

  /// Takes new values for the same prototypes, which stay in their groups unless told to `regroup`.
  void move_to(const Matrix<Scalar>& prototypes, bool regroup, Workers& workers) {
    prototypes_ = prototypes;
    if (regroup) form_groups();
    lay_out(workers);
  }

  const Matrix<Scalar>& prototypes() const { return prototypes_; }
  Index size() const { return prototypes_.rows(); }
  Index features() const { return prototypes_.cols(); }
  Index groups() const { return groups_; }
  Metric metric() const { return metric_; }
  bool coded() const { return plan_.coded; }
  bool keeps_codes() const { return plan_.keeps_codes; }
  const Scalar* centre() const { return centre_.data(); }
  const CodedStrips<Scalar>& codes() const { return codes_; }
  const std::optional<Sketcher<Scalar>>& sketcher() const { return sketcher_; }
  const CodedStrips<Scalar>& sketches() const { return sketches_; }
  const std::optional<GroupScreen<Scalar>>& screen() const { return screen_; }

  std::span<const Id> members(Index group) const {
    const Index first = group * plan_.group_size;
    return {ids_.data() + group * group_places_, to_size(std::min(plan_.group_size, size() - first))};
  }

  /// Codes rows like the prototypes. The result lies in `room`, which may be the scratch.
  kernels::CodedRows<Scalar> encode(const Samples<Scalar>& x, Scratch& room, Scratch& scratch) const {
    return encode_rows(x, centre(), codes_.bits(), room, scratch);
  }

  /// Whether one visit of the kernel answers a search: its keys name any place, as if all were in group 0.
  bool fits_one_visit() const { return fits_one_visit_; }

  /// Whether a sample with this key lies too near a prototype to hold a value that is out of range.
  bool proves_valid(Scalar key) const {
    return kernels::magnitude_bits(key) < kernels::magnitude_bits(least_suspect_key_);
  }

  /// The prototype that a key of this group names.
  Id prototype_of(Index group, Scalar key) const {
    return ids_[to_size(group * group_places_ + (std::bit_cast<kernels::BitsOf<Scalar>>(key) & place_mask_))];
  }

  kernels::PlaceRange<Scalar> places_of(Index group) const {
    return {group * group_places_, group * group_places_ + std::ssize(members(group)), place_mask_};
  }

  /// For an index that `fits_one_visit`.
  kernels::PlaceRange<Scalar> all_places() const { return {0, places_of(groups_ - 1).last, place_mask_}; }

  /// Calls `visit(prototype)` for each in these places that may be no farther from the sample than `distance`.
  template <class Visit>
  void for_each_within(const kernels::PlaceRange<Scalar>& range, const Scalar* sample, Scalar distance,
                       const Visit& visit) const {
    constexpr Index batch = 256;
    const Scalar limit = uncertainty().largest_key(distance);
    const kernels::Differences<Scalar> from_sample = differences({sample, 1, features(), features(), 1});
    for (Index first = range.first; first < range.last; first += batch) {
      std::array<Id, batch> places;
      const Index found = kernels::dispatch<kernels::PlacesWithin>(
          from_sample, first, std::min(batch, range.last - first), limit, places.data());
      for (const Id place : std::span(places.data(), to_size(found))) visit(ids_[to_size(first + place)]);
    }
  }

  kernels::Differences<Scalar> differences(const Samples<Scalar>& x) const {
    return {x.strided(), strips_.data(), features(), offsets_.data()};
  }

  /// For Σ(x - w)²: half an epsilon for each term, twice over because the deciding distance in double rounds too, and
  /// the key's borrowed bits, all halved by the root; a few more for the bounds' own arithmetic; and underflow.
  Uncertainty<Scalar> uncertainty() const {
    const auto terms = static_cast<Scalar>(features() + 4);
    return {epsilon * ((terms + static_cast<Scalar>(place_mask_)) / 2 + 12), terms * kernels::least_distance<Scalar>,
            0};
  }

 private:
  static constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  static constexpr Index width = kernels::strip_width;

  static Index whole_strips(Index count) { return block_count(count, width) * width; }

  Index places() const {
    return (groups_ - 1) * group_places_ + whole_strips(size() - (groups_ - 1) * plan_.group_size);
  }

  std::vector<Id> order_in_groups() const {
    std::vector<Id> order = all_ids(size());
    const Index size = plan_.group_size;
    if (sketcher_) {
      order_into_groups<Scalar>(sketcher_->sketches_of(prototypes_, centre()), order, size);
    } else if (plan_.by_neighbours) {
      order_into_groups<Scalar>(prototypes_, order, size);
    }
    return order;
  }

  void form_groups() {
    ids_.resize(to_size(places()));
    for (Index i = 0; const Id id : order_in_groups()) {
      ids_[to_size(i / plan_.group_size * group_places_ + i % plan_.group_size)] = id;
      ++i;
    }
  }

  void lay_out(Workers& workers) {
    PerWorker<Scratch> scratches(workers);
    workers.for_each(places() / width, 50.0 * width * static_cast<double>(features()), [&](Index strip, int worker) {
      const Index first = strip * width;
      const Index count = std::min(width, places_of(first / group_places_).last - first);
      Scratch& scratch = scratches[worker];
      scratch.release();
      Scalar* rows = scratch.template take<Scalar>(count * features()).data();
      for (Index i = 0; i < count; ++i) {
        std::copy_n(&prototypes_(ids_[to_size(first + i)], 0), features(), rows + i * features());
      }
      const Samples<Scalar> gathered(rows, count, features(), features(), 1);
      gathered.transposed().copy_to({strips_.data() + first * features(), width});
      std::fill_n(offsets_.data() + first, count, kernels::least_distance<Scalar>);
      if (!coded()) return;
      const kernels::CodedRows<Scalar> codes = encode(gathered, scratch, scratch);
      codes_.set_strip(first, codes, count);
      if (sketcher_) sketches_.set_strip(first, sketcher_->sketch(codes, count, scratch, scratch), count);
    });
    if (!coded()) {
      const Scalar margin = largest_value<Scalar> - std::bit_cast<Scalar>(largest_magnitude_bits<Scalar>(prototypes_));
      least_suspect_key_ = margin * margin / 2;
    }
    codes_.complete();
    sketches_.complete();
    if (plan_.screened) screen_.emplace(prototypes_, groups_, [this](Index group) { return members(group); });
  }

  Matrix<Scalar> prototypes_;
  Metric metric_;
  SearchPlan plan_;
  std::vector<Id> ids_;  // of the prototype in each place
  Index groups_ = 0;
  Index group_places_ = 0;
  bool fits_one_visit_ = false;
  kernels::BitsOf<Scalar> place_mask_ = 0;
  Scalar least_suspect_key_ = 0;
  AlignedVector<Scalar> offsets_;
  AlignedVector<Scalar> strips_;
  AlignedVector<Scalar> centre_;
  CodedStrips<Scalar> codes_;
  std::optional<Sketcher<Scalar>> sketcher_;
  CodedStrips<Scalar> sketches_;
  std::optional<GroupScreen<Scalar>> screen_;
};

}  // namespace protovq::detail
