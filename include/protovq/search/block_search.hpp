#pragma once

// The exact search for a block of samples. Each sample has an upper bound on the distance to its prototype and, for
// each group, a lower bound on the distances to all others. The kernel visits only the groups that the bounds leave
// open, and where its answer is too close to call, distances in double decide. When the prototypes move, the triangle
// inequality carries the bounds over, as in Yinyang k-means. Sketches raise them before any search.

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <protovq/kernels/search/bounds.hpp>
#include <protovq/search/close_call.hpp>
#include <protovq/search/input.hpp>

namespace protovq::detail {

/// Upper bounds on how far the prototypes have moved.
template <Real Scalar>
struct Drift {
  std::vector<Scalar> of_prototype;
  std::vector<Scalar> of_group;
  std::vector<Id> group_of;
};

/// A block's labels, bounds and codes. It holds no samples: each call is given the same ones.
template <Real Scalar>
class BlockSearch {
 public:
  /// How many rows a block should have: enough to fill the kernel's tiles, few enough for the cache and the workers.
  static Index rows_for(const PrototypeIndex<Scalar>& index, Index rows, const Workers& workers) {
    const Index row_bytes = index.features() * (index.coded() ? index.codes().bits() / 8 : Index{sizeof(Scalar)});
    constexpr Index most = 4032;  // at a power of 2, a sample's bounds would share one cache set
    const Index bytes = index.sketcher() ? 3 << 20 : 1 << 20;  // sketches leave few of the rows to be read
    const Index for_cache = std::clamp<Index>(bytes / row_bytes, 256, most);
    // Each round gives every worker a block of the same size.
    const Index rounds = block_count(rows, workers.count() * padded(for_cache));
    return padded(block_count(rows, rounds * workers.count()));
  }

  /// The nearest prototype of each row.
  std::span<const Id> labels() const { return labels_; }

  /// No prototype of the group but the row's own is nearer than this.
  Scalar lower_bound(Index group, Index row) const { return lower_[to_size(group * stride() + row)]; }

  /// Searches new rows. What it keeps of them lies in `room`, which may be the scratch.
  void start(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, Scratch& room, Scratch& scratch) {
    labels_ = room.take<Id>(x.rows());
    upper_ = room.take<Scalar>(padded(x.rows()));
    lower_ = room.take<Scalar>(index.groups() * stride());
    std::fill(std::fill_n(upper_.begin(), x.rows(), kernels::no_distance<Scalar>), upper_.end(), Scalar{0});
    for (Index group = 0; group < index.groups(); ++group) {  // the padding never opens
      std::fill(std::fill_n(lower()[group], x.rows(), Scalar{0}), lower()[group + 1], kernels::no_distance<Scalar>);
    }
    if (index.coded()) codes_ = index.encode(x, index.keeps_codes() ? room : scratch, scratch);
    if (index.sketcher()) sketches_ = index.sketcher()->sketch(codes_, x.rows(), room, scratch);
    const std::span<Id> open = scratch.take<Id>(x.rows());
    std::iota(open.begin(), open.end(), 0);
    if (index.fits_one_visit()) return search_simply(index, x, open, scratch);
    search(index, x, 0, open, Groups::all, scratch);
  }

  /// Searches the same rows, those of `x` from `first` on, again after the prototypes have moved.
  void follow(const PrototypeIndex<Scalar>& index, const Input<Scalar>& x, Index first, const Drift<Scalar>& drift,
              Scratch& scratch) {
    constexpr Scalar round_up = 1 + 2 * std::numeric_limits<Scalar>::epsilon();
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      upper_[i] = (upper_[i] + drift.of_prototype[to_size(labels_[i])]) * round_up;
    }
    Scalar* smallest = scratch.take<Scalar>(stride()).data();
    kernels::dispatch<kernels::LowerBounds>(lower(), drift.of_group.data(), index.groups(), smallest);
    const std::span<const Id> open =
        rows_within(smallest, upper_.data(), scratch.take<Id>(stride() + kernels::OpenRows::overshoot));
    if (index.coded() && !index.keeps_codes())
      codes_ = index.encode(x.middle_rows(first, std::ssize(labels_), scratch), scratch, scratch);
    // A sample that may have to move is measured against its own prototype too.
    for (const Id row : open) lower()[drift.group_of[to_size(labels_[to_size(row)])]][row] = 0;
    search(index, x, first, open, index.groups() > 1 ? Groups::open : Groups::all, scratch);
  }

 private:
  // Which groups a row is measured against.
  enum class Groups {
    all,
    open,             // those whose lower bound does not exceed the row's upper one
    likeliest_first,  // the same, once the group with the lowest bound has brought the upper one down
  };

  // Room for the kernel's answers on one group.
  struct Answers {
    Answers(Index rows, Scratch& scratch)
        : best(scratch.take<Scalar>(rows + kernels::strip_width).data()),
          second(scratch.take<Scalar>(rows + kernels::strip_width).data()),
          listed(scratch.take<Id>(rows + kernels::OpenRows::overshoot)) {}

    Scalar* best;
    Scalar* second;
    std::span<Id> listed;
  };

  // A bound that is set aside for a while.
  struct Shut {
    Scalar* bound;
    Scalar value;
  };

  static Index padded(Index rows) { return block_count(rows, kernels::bounds_padding) * kernels::bounds_padding; }

  Index stride() const { return std::ssize(upper_); }
  kernels::Rows<Scalar> lower() { return {lower_.data(), stride()}; }

  std::span<const Id> rows_within(const Scalar* bounds, const Scalar* limits, std::span<Id> room) const {
    return room.first(to_size(kernels::dispatch<kernels::OpenRows>(bounds, limits, stride(), room.data())));
  }

  // Leaves the bounds wide open: with few prototypes and features they would cost more than the search.
  void search_simply(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<const Id> rows,
                     Scratch& scratch) {
    const auto [best, second, unused] = Answers(stride(), scratch);
    kernels::find_best_two<false>(index.differences(x),
                                  {index.all_places(), rows.data(), std::ssize(rows), best, second});
    const Uncertainty<Scalar> uncertainty = index.uncertainty();
    for (const Id row : rows) {
      if (uncertainty.tells_apart(best[row], second[row])) {
        labels_[to_size(row)] = index.prototype_of(0, best[row]);
      } else {
        upper_[to_size(row)] = uncertainty.at_most(best[row]);
        labels_[to_size(row)] = decide(index, x, row, scratch);
      }
    }
  }

  // The bounds stay valid for whichever prototype wins, as those of the open groups leave no member out.
  [[gnu::noinline]] Id decide(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, Id row,
                              Scratch& scratch) const {
    const Scalar* sample = contiguous_rows(x.middle_rows(row, 1), scratch).data;
    return decide_close_call(index, sample, {&lower_[to_size(row)], stride()}, upper_[to_size(row)]);
  }

  // Each measure is finer than the one before it, and gets the rows which that could not settle.
  void search(const PrototypeIndex<Scalar>& index, const Input<Scalar>& input, Index first, std::span<const Id> open,
              Groups groups, Scratch& scratch) {
    const Uncertainty<Scalar> plain = index.uncertainty();
    if constexpr (kernels::has_short_codes) {
      if (index.sketcher()) {
        raise_bounds(index, index.sketches().products(sketches_), index.sketches().uncertainty(sketches_, plain),
                     scratch);
        groups = Groups::likeliest_first;
      }
      if (index.coded()) {
        open = settle(index, index.codes().products(codes_), index.codes().uncertainty(codes_, plain), open, groups,
                      scratch);
        // Bytes leave the upper bound loose.
        groups = index.codes().bits() == 8 ? Groups::likeliest_first : Groups::open;
      }
    }
    const Samples<Scalar> x = input.some_rows(first, std::ssize(labels_), open, scratch);
    open = settle(index, index.differences(x), [plain](Id /*row*/) { return plain; }, open, groups, scratch);
    for (const Id row : open) labels_[to_size(row)] = decide(index, x, row, scratch);
  }

  // Raises the open bounds by a measure that falls short of the true distance.
  template <class Measure, class UncertaintyOf>
  void raise_bounds(const PrototypeIndex<Scalar>& index, const Measure& measure, const UncertaintyOf uncertainty_of,
                    Scratch& scratch) {
    const auto [best, second, listed] = Answers(stride(), scratch);
    for (Id group = 0; group < index.groups(); ++group) {
      Scalar* bounds = lower()[group];
      const std::span<const Id> rows = rows_within(bounds, upper_.data(), listed);
      kernels::find_best_two<false>(measure, {index.places_of(group), rows.data(), std::ssize(rows), best, second});
      for (const Scalar* key = best; const Id row : rows)
        bounds[row] = std::max(bounds[row], uncertainty_of(row).at_least(*key++));
    }
  }

  // Measures the open rows against some groups, and returns the rows that are too close to call.
  template <class Measure, class UncertaintyOf>
  std::span<const Id> settle(const PrototypeIndex<Scalar>& index, const Measure& measure,
                             const UncertaintyOf uncertainty_of, std::span<const Id> open, Groups groups,
                             Scratch& scratch) {
    if (open.empty()) return open;
    Leaders<Scalar>* leaders = scratch.take<Leaders<Scalar>>(stride()).data();
    for (const Id row : open) leaders[row] = Leaders<Scalar>::none();
    const Answers answers(stride(), scratch);
    const auto visit_groups_within = [&](const Scalar* limits) {
      const auto [best, second, listed] = answers;
      for (Id group = 0; group < index.groups(); ++group) {
        Scalar* bounds = lower()[group];
        const std::span<const Id> rows = groups == Groups::all ? open : rows_within(bounds, limits, listed);
        kernels::find_best_two<false>(measure, {index.places_of(group), rows.data(), std::ssize(rows), best, second});
        for (std::size_t i = 0; i < rows.size(); ++i) {
          leaders[rows[i]].admit(group, best[i], second[i]);
          bounds[rows[i]] = uncertainty_of(rows[i]).at_least(best[i]);
        }
      }
    };

    // A row's leading group is shut while the others are visited, or its best would become its own runner-up.
    const std::span<Shut> shut = scratch.take<Shut>(groups == Groups::likeliest_first ? std::ssize(open) : 0);
    if (!shut.empty()) visit_groups_within(lowest_open_bounds(index.groups(), scratch));
    for (std::size_t i = 0; i < shut.size(); ++i) {
      const Id row = open[i];
      upper_[to_size(row)] = std::min(upper_[to_size(row)], uncertainty_of(row).at_most(leaders[row].best));
      Scalar* bound = &lower()[leaders[row].group][row];
      shut[i] = {bound, std::exchange(*bound, kernels::no_distance<Scalar>)};
    }
    visit_groups_within(upper_.data());
    for (const auto& [bound, value] : shut) *bound = value;
    return conclude(index, leaders, uncertainty_of, open, answers.listed);
  }

  // Each row's lowest bound, or its upper one if that is lower still.
  const Scalar* lowest_open_bounds(Index groups, Scratch& scratch) {
    Scalar* lowest = scratch.take<Scalar>(stride()).data();
    std::copy(upper_.begin(), upper_.end(), lowest);
    kernels::dispatch<kernels::LowestBounds>(lower(), groups, lowest);
    return lowest;
  }

  // Labels the rows whose leader is certain, and lists the others in `room`.
  template <class UncertaintyOf>
  std::span<const Id> conclude(const PrototypeIndex<Scalar>& index, const Leaders<Scalar>* leaders,
                               const UncertaintyOf uncertainty_of, std::span<const Id> open, std::span<Id> room) {
    std::size_t close_calls = 0;
    for (const Id row : open) {
      const Leaders<Scalar> found = leaders[row];
      const Uncertainty<Scalar> uncertainty = uncertainty_of(row);
      const Scalar upper = upper_[to_size(row)] = std::min(upper_[to_size(row)], uncertainty.at_most(found.best));
      const Scalar runner_up = uncertainty.at_least(found.second);
      if (upper < runner_up) {
        labels_[to_size(row)] = index.prototype_of(found.group, found.best);
        lower()[found.group][row] = runner_up;
      } else {
        room[close_calls++] = row;
      }
    }
    return room.first(close_calls);
  }

  std::span<Id> labels_;
  std::span<Scalar> upper_;
  std::span<Scalar> lower_;
  kernels::CodedRows<Scalar> codes_{};
  kernels::CodedRows<Scalar> sketches_{};
};

}  // namespace protovq::detail
