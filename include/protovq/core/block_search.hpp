#pragma once

// The exact search for a block of samples. Each sample has an upper bound on the distance to its prototype and, for
// each group, a lower bound on the distances to all others. The kernel visits only the groups that the bounds leave
// open, and where its answer is too close to call, distances in double decide. When the prototypes move, the triangle
// inequality carries the bounds over, as in Yinyang k-means.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include <protovq/core/prototype_index.hpp>
#include <protovq/kernels/bounds.hpp>

namespace protovq::detail {

/// Upper bounds on how far the prototypes have moved.
template <Real Scalar>
struct Drift {
  std::vector<Scalar> of_prototype;
  std::vector<Scalar> of_group;
  std::vector<Id> group_of;
};

/// The nearest prototype by distances in double, among the groups whose lower bounds do not exceed `upper`.
template <Real Scalar>
Id decide_close_call(const PrototypeIndex<Scalar>& index, const Scalar* sample, kernels::Rows<const Scalar> lower,
                     Scalar upper) {
  Ranked nearest{std::numeric_limits<double>::max(), 0};
  const auto measure = [&](const Id& id) {
    double distance = 0;
    exact_distances<Scalar>({sample, 0}, index.prototypes(), {&id, 1}, &distance);
    nearest = std::min(nearest, {distance, id});
  };
  for (Index group = 0; group < index.groups(); ++group) {
    if (*lower[group] > upper) continue;
    if (index.size() <= few_prototypes) {  // narrowing them down would cost more
      std::ranges::for_each(index.members(group), measure);
    } else {
      index.for_each_within(group, sample, upper, measure);
    }
  }
  return static_cast<Id>(nearest.second);
}

/// The rows of `x`, each in one piece: in place or in the scratch.
template <Real Scalar>
kernels::Rows<const Scalar> contiguous_rows(const Samples<Scalar>& x, Scratch& scratch) {
  if (x.has_contiguous_rows()) return {x.strided().data, x.strided().row_stride};
  Scalar* copy = scratch.take<Scalar>(x.rows() * x.cols()).data();
  x.copy_to({copy, x.cols()});
  return {copy, x.cols()};
}

/// The two smallest keys of one sample over the groups that were visited.
template <Real Scalar>
struct Leaders {
  Scalar best;
  Scalar second;
  Id group;

  static Leaders none() { return {kernels::no_distance<Scalar>, kernels::no_distance<Scalar>, 0}; }

  void admit(Id from_group, Scalar its_best, Scalar its_second) {
    group += (from_group - group) * Id{its_best < best};  // a branch here could not be predicted
    second = std::min(std::min(second, its_second), std::max(best, its_best));
    best = std::min(best, its_best);
  }
};

/// A block's labels, bounds and codes. It holds no samples: each call is given the same ones.
template <Real Scalar>
class BlockSearch {
 public:
  /// How many rows a block should have: enough to fill the kernel's tiles, few enough for the cache and the workers.
  static Index rows_for(const PrototypeIndex<Scalar>& index, Index rows, const Workers& workers) {
    const Index row_bytes = index.features() * (index.coded() ? 2 : Index{sizeof(Scalar)});
    constexpr Index most = 4032;  // at a power of 2, a sample's bounds would share one cache set
    const Index for_cache = std::clamp<Index>((1 << 20) / row_bytes, 256, most);
    return padded(std::min(for_cache, block_count(rows, 2 * Index{workers.count()})));
  }

  /// The nearest prototype of each row.
  std::span<const Id> labels() const { return labels_; }

  /// No prototype of the group but the row's own is nearer than this.
  Scalar lower_bound(Index group, Index row) const { return lower_[to_size(group * stride() + row)]; }

  /// Searches new rows.
  void start(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, Scratch& scratch) {
    labels_.resize(to_size(x.rows()));
    upper_.assign(to_size(padded(x.rows())), 0);
    lower_.assign(to_size(index.groups() * stride()), 0);
    for (Index group = 0; group < index.groups(); ++group) {  // the padding never opens
      std::fill(lower()[group] + x.rows(), lower()[group + 1], kernels::no_distance<Scalar>);
    }
    if (index.coded()) {
      code_words_.resize(to_size(x.rows() * code_stride<Scalar>(x.cols())));
      code_sizes_.resize(to_size(3 * x.rows()));
      codes_ = encode_rows(x, index.centre(), code_words_.data(), code_sizes_.data(), scratch);
    }
    const std::span<Id> open = scratch.take<Id>(x.rows());
    std::iota(open.begin(), open.end(), 0);
    std::fill_n(upper_.begin(), x.rows(), kernels::no_distance<Scalar>);
    index.is_simple() ? search_simply(index, x, open, scratch) : search(index, x, open, false, scratch);
  }

  /// Searches the same rows again after the prototypes have moved.
  void follow(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, const Drift<Scalar>& drift,
              Scratch& scratch) {
    constexpr Scalar round_up = 1 + 2 * std::numeric_limits<Scalar>::epsilon();
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      upper_[i] = (upper_[i] + drift.of_prototype[to_size(labels_[i])]) * round_up;
    }
    Scalar* smallest = scratch.take<Scalar>(stride()).data();
    kernels::dispatch<kernels::LowerBounds>(lower(), drift.of_group.data(), index.groups(), smallest);
    const std::span<const Id> open = open_rows(smallest, scratch.take<Id>(stride()));
    // A sample that may have to move is measured against its own prototype too.
    for (const Id row : open) lower()[drift.group_of[to_size(labels_[to_size(row)])]][row] = 0;
    search(index, x, open, index.groups() > 1, scratch);
  }

 private:
  static Index padded(Index rows) { return block_count(rows, kernels::bounds_padding) * kernels::bounds_padding; }

  Index stride() const { return std::ssize(upper_); }
  kernels::Rows<Scalar> lower() { return {lower_.data(), stride()}; }

  std::span<const Id> open_rows(const Scalar* lower_bounds, std::span<Id> room) const {
    return room.first(
        to_size(kernels::dispatch<kernels::OpenRows>(lower_bounds, upper_.data(), stride(), room.data())));
  }

  // Leaves the bounds wide open: with few prototypes and features they would cost more than the search.
  void search_simply(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<const Id> rows,
                     Scratch& scratch) {
    Scalar* best = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    Scalar* second = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    kernels::find_best_two<false>(index.metric(x), index.operands(0, rows, best, second));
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
  void search(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<const Id> open, bool skip_groups,
              Scratch& scratch) {
    if constexpr (kernels::has_short_codes) {
      if (index.coded()) {
        open = settle(index, index.metric(codes_), index.uncertainty(codes_), open, skip_groups, scratch);
        skip_groups = true;
      }
    }
    const auto same_for_all = [plain = index.uncertainty()](Id /*row*/) { return plain; };
    open = settle(index, index.metric(x), same_for_all, open, skip_groups, scratch);
    for (const Id row : open) labels_[to_size(row)] = decide(index, x, row, scratch);
  }

  // Measures the open rows against their open groups, or all groups, and returns the rows that are too close to call.
  template <class Metric, class UncertaintyOf>
  std::span<const Id> settle(const PrototypeIndex<Scalar>& index, const Metric& metric,
                             const UncertaintyOf uncertainty_of, std::span<const Id> open, bool skip_groups,
                             Scratch& scratch) {
    if (open.empty()) return open;
    Leaders<Scalar>* leaders = scratch.take<Leaders<Scalar>>(stride()).data();
    Scalar* best = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    Scalar* second = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    const std::span<Id> room = scratch.take<Id>(stride());
    for (const Id row : open) leaders[row] = Leaders<Scalar>::none();

    for (Id group = 0; group < index.groups(); ++group) {
      Scalar* bounds = lower()[group];
      const std::span<const Id> rows = skip_groups ? open_rows(bounds, room) : open;
      kernels::find_best_two<false>(metric, index.operands(group, rows, best, second));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        leaders[rows[i]].admit(group, best[i], second[i]);
        bounds[rows[i]] = uncertainty_of(rows[i]).at_least(best[i]);
      }
    }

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

  std::vector<Id> labels_;
  AlignedVector<Scalar> upper_;
  AlignedVector<Scalar> lower_;
  AlignedVector<std::int32_t> code_words_;
  std::vector<Scalar> code_sizes_;
  kernels::CodedRows<Scalar> codes_{};  // a view of the two above
};

}  // namespace protovq::detail
