#pragma once

// The exact nearest search. Nearest means the smallest ‖x - w‖² in double, and the lowest index among equals.

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <protovq/search/screened_search.hpp>

namespace protovq::detail {

/// The cost of searching one sample, in the unit of `Workers`.
inline double search_cost(Index prototypes, Index features) {
  return static_cast<double>(prototypes + 32) * static_cast<double>(features + 8);
}

/// One searched block of samples, as the visitor of `for_each_block` sees it.
template <Real Scalar>
struct SearchedBlock {
  Index first;  ///< the row that the block starts at
  Samples<Scalar> samples;
  std::span<const Id> labels;  ///< the nearest prototype of each row
  const PrototypeIndex<Scalar>& index;
  const BlockSearch<Scalar>& search;  ///< has the bounds, unless the index has a screen
  Scratch& scratch;

  /// The squared distance from each row to it.
  std::span<const double> squared_distances() const {
    const std::span<double> distances = scratch.take<double>(samples.rows());
    exact_distances(contiguous_rows(samples, scratch), index.prototypes(), labels, distances.data());
    return distances;
  }
};

template <Real Scalar>
using AnyInput = std::type_identity_t<Input<Scalar>>;

template <Real Scalar>
using BlockVisitor = std::type_identity_t<Callback<const SearchedBlock<Scalar>&>>;

/// The rows from `first` up to `end`, of which an error names row 0 by the number `first_row`.
struct RowRange {
  Index first;
  Index end;
  Index first_row = 0;
};

/// Checks and searches some of the samples block by block, and calls `visit(SearchedBlock)` on any of the workers.
template <Real Scalar>
void for_each_block(const PrototypeIndex<Scalar>& index, const AnyInput<Scalar>& input, RowRange range,
                    Workers& workers, PerWorker<Scratch>& scratches, const BlockVisitor<Scalar>& visit) {
  check_width(input.cols(), index.features());
  if (range.first == range.end) return;
  const Input<Scalar> x = input.under(index.metric());
  const Index block = BlockSearch<Scalar>::rows_for(index, range.end - range.first, workers);
  const double cost = static_cast<double>(block) * search_cost(index.size(), index.features());
  workers.for_each(block_count(range.end - range.first, block), cost, [&](Index task, int worker) {
    Scratch& scratch = scratches[worker];
    scratch.release();
    const Index first = range.first + task * block;
    const Samples<Scalar> rows = x.middle_rows(first, std::min(block, range.end - first), scratch, range.first_row);
    const Index first_row = range.first_row + first;
    BlockSearch<Scalar> search;
    if (index.screen())
      return visit({first, rows, search_screened(index, rows, first_row, scratch), index, search, scratch});
    check_values(rows, "X", first_row);
    search.start(index, rows, scratch, scratch);
    visit({first, rows, search.labels(), index, search, scratch});
  });
}

/// The same for all samples.
template <Real Scalar>
void for_each_block(const PrototypeIndex<Scalar>& index, const AnyInput<Scalar>& x, Workers& workers,
                    const BlockVisitor<Scalar>& visit) {
  PerWorker<Scratch> scratches(workers);
  for_each_block(index, x, {0, x.rows()}, workers, scratches, visit);
}

/// Calls `visit(squared distance in double, prototype)` for each member of the group.
template <Real Scalar, class Visit>
void for_each_distance(const PrototypeIndex<Scalar>& index, Index group, const Scalar* sample, const Visit& visit) {
  std::array<double, 64> distances;
  for (std::span<const Id> rest = index.members(group); !rest.empty();) {
    const std::span<const Id> batch = rest.first(std::min(rest.size(), distances.size()));
    exact_distances<Scalar>({sample, 0}, index.prototypes(), batch, distances.data());
    for (std::size_t i = 0; i < batch.size(); ++i) visit(distances[i], batch[i]);
    rest = rest.subspan(batch.size());
  }
}

/// Calls `visit(row, nearest)`, on any of the workers, with each row's `count` nearest prototypes and their squared
/// distances, nearest first.
template <Real Scalar, std::invocable<Index, std::span<const Ranked>> Visit>
void for_each_nearest_few(const Matrix<Scalar>& prototypes, const AnyInput<Scalar>& x, Index count, Workers& workers,
                          const Visit& visit, Metric metric = Metric::euclidean) {
  const PrototypeIndex<Scalar> index(
      prototypes, metric, SearchPlan::for_nearest_few<Scalar>(prototypes.rows(), prototypes.cols()), workers);
  for_each_block(index, x, workers, [&](const SearchedBlock<Scalar>& block) {
    const kernels::Rows<const Scalar> samples = contiguous_rows(block.samples, block.scratch);
    const std::span<const double> nearest_distances = block.squared_distances();
    std::vector<Ranked> nearest;
    std::vector<Ranked> groups;
    for (Index row = 0; row < block.samples.rows(); ++row) {
      const Id winner = block.labels[to_size(row)];
      nearest.clear();
      nearest.emplace_back(nearest_distances[to_size(row)], winner);
      const auto scan = [&](Index group) {
        for_each_distance(index, group, samples[row], [&](double distance, Id id) {
          if (id != winner) keep_smallest(nearest, count, {distance, id});
        });
      };
      // The groups with the lowest bounds go first, and most often rule out all the others.
      groups.clear();
      for (Index group = 0; group < index.groups(); ++group) {
        keep_smallest(groups, std::max<Index>(1, count - 1), {block.search.lower_bound(group, row), group});
      }
      for (const Ranked& group : groups) scan(group.second);
      for (Index group = 0; group < index.groups(); ++group) {
        const double bound = block.search.lower_bound(group, row);
        const bool may_hold_nearer =
            std::ssize(nearest) < count || bound <= 0 || bound * bound <= nearest.front().first;
        if (may_hold_nearer && groups.front() < Ranked{bound, group}) scan(group);
      }
      std::sort_heap(nearest.begin(), nearest.end());
      if (lacks_direction(metric, samples[row], x.cols())) {
        for (Index rank = 0; Ranked& tied : nearest) tied = {1, rank++};
      }
      visit(block.first + row, std::span<const Ranked>(nearest));
    }
  });
}

/// Searches some places for row 0 of the measure.
template <Real Scalar, class Measure>
PROTOVQ_INLINE Leaders<Scalar> search_one(const Measure& measure, const kernels::PlaceRange<Scalar>& places) {
  static constexpr std::array<Id, 1> row{0};
  alignas(kernels::widest_bytes) std::array<Scalar, kernels::strip_width> best;
  alignas(kernels::widest_bytes) std::array<Scalar, kernels::strip_width> second;
  kernels::find_best_two<true>(measure, {places, row.data(), 1, best.data(), second.data()});
  return {best[0], second[0], 0};
}

/// The search for one sample, in the same steps as for a block but on the stack.
template <Real Scalar>
class SingleSearch {
 public:
  /// Checks the values, too.
  [[gnu::noinline]] static Index nearest(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x) {
    check_values(x, "x");
    return SingleSearch(index, x).nearest_;
  }

 private:
  static constexpr Index most_coded_features = 2048;  // so that the stack has room

  SingleSearch(const PrototypeIndex<Scalar>& index, const Input<Scalar>& sample) : index_(index) {
    const Samples<Scalar> x = sample.under(index.metric()).middle_rows(0, 1, scratch_);
    lower_ = scratch_.take<Scalar>(index.groups()).data();
    std::fill_n(lower_, index.groups(), Scalar{0});
    if constexpr (kernels::has_short_codes) {
      if (index.coded() && x.cols() <= most_coded_features) {
        const kernels::CodedRows<Scalar> code = index.encode(x, scratch_, scratch_);
        if (index.sketcher()) bound_by(index.sketcher()->sketch(code, 1, scratch_, scratch_));
        if (settle(index.codes().products(code), index.codes().uncertainty(code, index.uncertainty())(0))) return;
      }
    }
    if (settle(index.differences(x), index.uncertainty())) return;
    nearest_ = decide_close_call(index, contiguous_rows(x, scratch_).data, {lower_, 1}, upper_);
  }

  void bound_by(const kernels::CodedRows<Scalar>& sketch) {
    const kernels::CodeProducts<Scalar> measure = index_.sketches().products(sketch);
    const Uncertainty<Scalar> uncertainty = index_.sketches().uncertainty(sketch, index_.uncertainty())(0);
    for (Id group = 0; group < index_.groups(); ++group)
      lower_[group] = uncertainty.at_least(search_one(measure, index_.places_of(group)).best);
  }

  template <class Measure>
  bool settle(const Measure& measure, const Uncertainty<Scalar>& uncertainty) {
    auto found = Leaders<Scalar>::none();
    const auto visit = [&](Id group) {
      const Leaders<Scalar> own = search_one(measure, index_.places_of(group));
      found.admit(group, own.best, own.second);
      lower_[group] = uncertainty.at_least(own.best);
      upper_ = std::min(upper_, uncertainty.at_most(own.best));
    };
    const auto groups = static_cast<Id>(index_.groups());
    const auto likeliest = static_cast<Id>(std::min_element(lower_, lower_ + groups) - lower_);
    visit(likeliest);
    for (Id group = 0; group < groups; ++group) {
      if (lower_[group] <= upper_ && group != likeliest) visit(group);
    }
    nearest_ = index_.prototype_of(found.group, found.best);
    return upper_ < uncertainty.at_least(found.second);
  }

  const PrototypeIndex<Scalar>& index_;
  Scalar* lower_ = nullptr;
  Scalar upper_ = kernels::no_distance<Scalar>;
  Index nearest_ = 0;
  StackScratch scratch_;
};

/// Checks one sample and finds its nearest prototype, without allocating.
template <Real Scalar>
PROTOVQ_INLINE Index nearest_one(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x) {
  check_width(x.cols(), index.features());
  if (index.fits_one_visit() && index.metric() == Metric::euclidean) {
    const Leaders<Scalar> found = search_one(index.differences(x), index.all_places());
    // Checking the values would take as long as this search.
    if (index.proves_valid(found.best)) {
      const Uncertainty<Scalar> uncertainty = index.uncertainty();
      if (uncertainty.tells_apart(found.best, found.second)) return index.prototype_of(0, found.best);
      if (x.has_contiguous_rows())
        return nearest_in_double(index, index.all_places(), &x(0, 0), uncertainty.at_most(found.best)).second;
    }
  }
  return SingleSearch<Scalar>::nearest(index, x);
}

}  // namespace protovq::detail
