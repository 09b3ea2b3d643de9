#pragma once

// The cells that prototypes cut a data set into, followed as the prototypes move: the pass that Lloyd's algorithm and
// the batch map share.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include <protovq/core/dataset.hpp>
#include <protovq/core/nearest.hpp>

namespace protovq::detail {

/// The plan for searching the same rows again and again, with as many groups as are worth a bound each, or none if its
/// bounds and codes would outgrow the data by more than 16 MB.
template <Real Scalar>
std::optional<SearchPlan> plan_for_many_passes(Index rows, Index prototypes, Index features) {
  constexpr Index width = kernels::strip_width;
  constexpr Index scalar = sizeof(Scalar);
  const bool coded = SearchPlan::suits_codes<Scalar>(features, 64);
  const Index code_bytes = coded ? 4 * code_stride<Scalar>(features) + 3 * scalar : 0;
  const Index most_groups = (features * scalar + (16 << 20) / rows - code_bytes) / scalar;
  const Index strips_for_memory = block_count(block_count(prototypes, width), std::max<Index>(1, most_groups));
  const Index strips_for_speed = std::min<Index>(4, block_count(48, (coded ? features / 2 : features) + 2));
  const Index group_size = width * std::max(strips_for_memory, strips_for_speed);
  if (group_size > SearchPlan::largest_group) return std::nullopt;
  return SearchPlan{.coded = coded, .group_size = group_size, .neighbours = true};
}

/// Each prototype's cell: its weight, and the weighted sum of its residuals x - w, over all ranks. Rows in memory keep
/// their bounds from pass to pass, and only those that change cells are added again.
template <Real Scalar>
class Partition {
 public:
  /// Makes the first pass. The data set and the workers must outlive the partition.
  Partition(const Dataset<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers)
      : Partition(data, prototypes, workers,
                  data.in_memory() && data.own_rows() > 0
                      ? plan_for_many_passes<Scalar>(data.own_rows(), prototypes.rows(), prototypes.cols())
                      : std::nullopt) {}

  /// Makes a pass with new values of the same prototypes.
  void move_to(const Matrix<Scalar>& prototypes) {
    if (remembers_) shift(prototypes);
    index_.move_to(prototypes, workers_);
    pass();
  }

  /// Clears the rounding that updating leaves in the sums and the distortion, which is up to 1e-9 of it.
  void recount() {
    data_.for_each_chunk([&](const Samples<Scalar>& x, Index /*first*/) {
      if (remembers_ && updated_) add_all_anew(x);
    });
    share();
  }

  const Matrix<Scalar>& prototypes() const { return index_.prototypes(); }

  /// The weight of a cell: exactly 0 if it holds no weight.
  double weight(Index prototype) const { return totals()[to_size(weights_at() + prototype)]; }

  /// The weighted sum of x - w over a cell, so that its mean is w + residual / weight.
  std::span<const double> residual(Index prototype) const {
    return {totals().data() + prototype * stride(), to_size(index_.features())};
  }

  /// The weighted mean of the squared distances to the nearest prototype.
  double distortion() const { return totals().back() / data_.total_weight(); }

 private:
  using Transfers = std::vector<kernels::Transfer>;

  struct Block {
    BlockSearch<Scalar> search;
    Transfers transfers;
  };

  // Subtraction may cancel this many parts of a weight or of the error before all is added anew.
  static constexpr double most_cancellation = 1e5;
  static constexpr Index batch_rows = 1 << 14;

  Partition(const Dataset<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers,
            std::optional<SearchPlan> plan)
      : data_(data),
        workers_(workers),
        remembers_(plan.has_value()),
        index_(prototypes, plan.value_or(SearchPlan::for_one_pass<Scalar>(prototypes.rows(), prototypes.cols())),
               workers),
        own_(to_size(weights_at() + prototypes.rows() + 1)),
        peaks_(to_size(prototypes.rows() + 1)),
        scratches_(workers) {
    pass();
  }

  // One array, for one sum over the ranks: the residuals, then the weights, then the error.
  Index stride() const {
    return index_.features() < 8 ? index_.features() : kernels::padded<double>(index_.features());
  }
  Index weights_at() const { return index_.size() * stride(); }
  const AlignedVector<double>& totals() const { return data_.ranks().count() > 1 ? all_ : own_; }

  void share() {
    if (data_.ranks().count() == 1) return;
    all_ = own_;
    data_.sum(all_);
  }

  void pass() {
    if (!remembers_) std::ranges::fill(own_, 0);
    data_.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
      if (remembers_) return follow(x);
      std::vector<Id> labels(to_size(x.rows()));
      for_each_block(index_, x, workers_, [&](const SearchedBlock<Scalar>& block) {
        std::ranges::copy(block.labels(), labels.data() + block.first);
      });
      add_rows(x, first, labels);
    });
    share();
  }

  void follow(const Samples<Scalar>& x) {
    const Index block_rows = BlockSearch<Scalar>::rows_for(index_, x.rows(), workers_);
    const bool first_pass = blocks_.empty();
    blocks_.resize(to_size(block_count(x.rows(), block_rows)));
    const double cost = static_cast<double>(block_rows) * search_cost(index_.size(), index_.features());
    workers_.for_each(std::ssize(blocks_), cost, [&](Index task, int worker) {
      const Index first = task * block_rows;
      const Samples<Scalar> rows = x.middle_rows(first, std::min(block_rows, x.rows() - first));
      scratches_[worker].release();
      Block& block = blocks_[to_size(task)];
      first_pass ? block.search.start(index_, rows, scratches_[worker])
                 : follow(block, rows, first, scratches_[worker]);
    });
    if (first_pass || !add_transfers(x)) add_all_anew(x);
  }

  void follow(Block& block, const Samples<Scalar>& rows, Index first, Scratch& scratch) const {
    const std::span<const Id> labels = block.search.labels();
    Id* before = scratch.take<Id>(rows.rows()).data();
    std::ranges::copy(labels, before);
    block.search.follow(index_, rows, drift_, scratch);
    Id* moved = scratch.take<Id>(rows.rows()).data();
    Index count = 0;
    for (Id row = 0; row < rows.rows(); ++row) {
      moved[count] = row;
      count += labels[to_size(row)] != before[row];
    }
    block.transfers.resize(to_size(2 * count));
    for (Index i = 0; i < count; ++i) {
      const auto row = static_cast<Id>(first + moved[i]);
      block.transfers[to_size(2 * i)] = {row, before[moved[i]], -data_.weights()[row]};
      block.transfers[to_size(2 * i + 1)] = {row, labels[to_size(moved[i])], data_.weights()[row]};
    }
  }

  // Returns whether that has made the sums accurate.
  bool add_transfers(const Samples<Scalar>& x) {
    Transfers transfers;
    for (const Block& block : blocks_)
      transfers.insert(transfers.end(), block.transfers.begin(), block.transfers.end());
    if (std::ssize(transfers) > x.rows()) return false;  // adding all anew is less work
    add(x, transfers);
    updated_ = true;
    bool accurate = true;
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
      const double value = own_[to_size(weights_at()) + i];
      peaks_[i] = std::max(peaks_[i], value);
      accurate = accurate && value * most_cancellation >= peaks_[i];
    }
    return accurate;
  }

  void add_all_anew(const Samples<Scalar>& x) {
    std::vector<Id> labels;
    labels.reserve(to_size(x.rows()));
    for (const Block& block : blocks_)
      labels.insert(labels.end(), block.search.labels().begin(), block.search.labels().end());
    std::ranges::fill(own_, 0);
    add_rows(x, 0, labels);
    std::copy_n(own_.data() + weights_at(), peaks_.size(), peaks_.data());
    updated_ = false;
  }

  void add_rows(const Samples<Scalar>& x, Index first, const std::vector<Id>& labels) {
    Transfers transfers;
    for (Index top = 0; top < x.rows(); top += batch_rows) {
      transfers.resize(to_size(std::min(batch_rows, x.rows() - top)));
      for (Index row = top; kernels::Transfer & transfer : transfers) {
        transfer = {static_cast<Id>(row), labels[to_size(row)], data_.weights()[first + row]};
        ++row;
      }
      add(x, transfers);
    }
  }

  // Workers share the features, not the rows, so every sum has one order and nothing has to be merged.
  void add(const Samples<Scalar>& x, const Transfers& transfers) {
    constexpr Index slice = kernels::AddResiduals::most_features;
    std::vector<double> errors(to_size(block_count(x.cols(), slice)));
    workers_.for_each(std::ssize(errors), 20.0 * slice * static_cast<double>(transfers.size()), [&](Index task, int) {
      const Index left = task * slice;
      errors[to_size(task)] = kernels::dispatch<kernels::AddResiduals>(
          kernels::Strided<Scalar>{&x(0, left), x.strided().row_stride, x.strided().column_stride},
          kernels::Rows<const Scalar>{&prototypes()(0, left), x.cols()}, transfers.data(), Index{std::ssize(transfers)},
          std::min(slice, x.cols() - left), kernels::Rows<double>{own_.data() + left, stride()},
          task == 0 ? own_.data() + weights_at() : nullptr);
    });
    for (const double error : errors) own_.back() += error;
  }

  // Measures the drift, and makes the residuals and the error those of the new prototypes with the old cells.
  void shift(const Matrix<Scalar>& to) {
    const Index features = to.cols();
    const Uncertainty<Scalar> uncertainty = index_.uncertainty();
    drift_.of_prototype.resize(to_size(to.rows()));
    drift_.group_of.resize(to_size(to.rows()));
    drift_.of_group.assign(to_size(index_.groups()), 0);
    std::vector<double> changes(drift_.of_group.size());
    const double cost = 50.0 * static_cast<double>(to.size()) / static_cast<double>(index_.groups());
    workers_.for_each(index_.groups(), cost, [&](Index group, int /*worker*/) {
      for (const Id& id : index_.members(group)) {
        double moved = 0;
        exact_distances<Scalar>({&to(id, 0), 0}, prototypes(), {&id, 1}, &moved);
        drift_.of_prototype[to_size(id)] = uncertainty.at_most(static_cast<Scalar>(moved));
        drift_.group_of[to_size(id)] = static_cast<Id>(group);
        drift_.of_group[to_size(group)] = std::max(drift_.of_group[to_size(group)], drift_.of_prototype[to_size(id)]);
        changes[to_size(group)] += kernels::dispatch<kernels::ShiftResiduals>(
            &prototypes()(id, 0), &to(id, 0), features, own_[to_size(weights_at() + id)], own_.data() + id * stride());
      }
    });
    for (const double change : changes) own_.back() += change;
    peaks_.back() = std::max(peaks_.back(), own_.back());
  }

  const Dataset<Scalar>& data_;
  Workers& workers_;
  bool remembers_;
  bool updated_ = false;
  PrototypeIndex<Scalar> index_;
  AlignedVector<double> own_;
  AlignedVector<double> all_;
  std::vector<double> peaks_;  // of the weights and the error
  Drift<Scalar> drift_;
  std::vector<Block> blocks_;
  PerWorker<Scratch> scratches_;
};

}  // namespace protovq::detail
