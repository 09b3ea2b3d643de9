#pragma once

// The cells that prototypes cut a data set into, followed as the prototypes move: the pass that Lloyd's algorithm and
// the batch map share.

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/search/cell_sums.hpp>
#include <protovq/search/nearest.hpp>

namespace protovq::detail {

/// Each prototype's cell: its weight, and the weighted sum of its residuals x - w, over all ranks. Rows in memory keep
/// their bounds from pass to pass, and only those that change cells are added again.
template <Real Scalar>
class Partition {
 public:
  /// Makes the first pass. The data set and the workers must outlive the partition.
  Partition(const Dataset<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers)
      : Partition(data, prototypes, workers,
                  data.in_memory() && data.own_rows() > 0
                      ? SearchPlan::for_many_passes<Scalar>(data.own_rows(), prototypes.rows(), prototypes.cols())
                      : std::nullopt) {}

  /// Makes a pass with new values of the same prototypes.
  void move_to(const Matrix<Scalar>& prototypes) {
    const double distortion_before = distortion();
    // After a long move the bounds are of no use anyway, and sketches find new ones cheaply if the groups are tight.
    const bool bounds_help = remembers_ && shift(prototypes) <= distortion_before / 4;
    const bool regroup = index_.sketcher() && !bounds_help;
    if (regroup) std::ranges::fill(drift_.of_group, std::sqrt(kernels::no_distance<Scalar>));
    index_.move_to(prototypes, regroup, workers_);
    pass();
  }

  const Matrix<Scalar>& prototypes() const { return index_.prototypes(); }

  /// The weight of a cell: exactly 0 if it holds no weight.
  double weight(Index prototype) const { return totals().weights()[to_size(prototype)]; }

  /// The weighted sum of x - w over a cell, so that its mean is w + residual / weight.
  std::span<const double> residual(Index prototype) const { return totals().residual(prototype); }

  /// How many cells hold any weight.
  Index cells_in_use() const {
    return std::ranges::count_if(totals().weights(), [](double weight) { return weight > 0; });
  }

  /// The weighted mean of the squared distances to the nearest prototype.
  double distortion() const { return totals().error() / data_.total_weight(); }

 private:
  struct Move {
    Id row;  // in its block
    Id from;
  };

  struct Block {
    Index first = 0;
    BlockSearch<Scalar> search;
    std::vector<Move> moves;
  };

  Partition(const Dataset<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers,
            std::optional<SearchPlan> plan)
      : data_(data),
        workers_(workers),
        remembers_(plan.has_value()),
        index_(prototypes, plan.value_or(SearchPlan::for_one_pass<Scalar>(prototypes.rows(), prototypes.cols())),
               workers, data.in_memory() ? *data.in_memory() : Samples<Scalar>()),
        own_(prototypes.rows(), prototypes.cols()),
        scratches_(workers),
        rooms_(workers) {
    pass();
  }

  Samples<Scalar> copy_by_rows(const Samples<Scalar>& x) {
    const Index block = kernels::padded<float>(std::clamp<Index>((1 << 18) / x.cols(), 64, 1024));
    copy_room_.release();
    Scalar* copy = copy_room_.take<Scalar>(x.rows() * x.cols()).data();
    const auto copy_block = [&](Index task, int /*worker*/) {
      x.block(task, block).copy_to({copy + task * block * x.cols(), x.cols()});
    };
    workers_.for_each(block_count(x.rows(), block), 50.0 * static_cast<double>(block * x.cols()), copy_block);
    return {copy, x.rows(), x.cols(), x.cols(), 1};
  }

  const CellSums& totals() const { return all_ ? *all_ : own_; }

  void pass() {
    if (!remembers_) own_.clear();
    data_.for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
      remembers_ ? follow(x) : add_chunk(x, first);
    });
    if (data_.ranks().count() > 1) data_.sum(all_.emplace(own_).values());
  }

  void add_chunk(const Samples<Scalar>& chunk, Index first) {
    // The search and the sums would each gather long rows again.
    const bool worth_copying = !chunk.has_contiguous_rows() &&
                               (index_.coded() || chunk.cols() > 64) &&
                               chunk.rows() * chunk.cols() * Index{sizeof(Scalar)} <= (16 << 20);
    const Samples<Scalar> x = worth_copying ? copy_by_rows(chunk) : chunk;
    std::vector<Id> labels(to_size(x.rows()));
    for_each_block(index_, x, first, workers_, scratches_, [&](const SearchedBlock<Scalar>& block) {
      std::ranges::copy(block.labels, labels.data() + block.first);
    });
    own_.add(x, prototypes(), workers_, [&](const auto& emit) {
      for (Id row = 0; row < x.rows(); ++row) emit({row, labels[to_size(row)], data_.weights()[first + row]});
    });
  }

  void follow(const Samples<Scalar>& x) {
    const Index block_rows = BlockSearch<Scalar>::rows_for(index_, x.rows(), workers_);
    const bool first_pass = blocks_.empty();
    blocks_.resize(to_size(block_count(x.rows(), block_rows)));
    const double cost = static_cast<double>(block_rows) * search_cost(index_.size(), index_.features());
    workers_.for_each(std::ssize(blocks_), cost, [&](Index task, int worker) {
      Block& block = blocks_[to_size(task)];
      block.first = task * block_rows;
      const Samples<Scalar> rows = x.block(task, block_rows);
      Scratch& scratch = scratches_[worker];
      scratch.release();
      first_pass ? block.search.start(index_, rows, rooms_[worker], scratch) : find_moves(block, rows, scratch);
    });
    Index moves = 0;
    for (const Block& block : blocks_) moves += std::ssize(block.moves);
    const bool worth_updating = !first_pass && 2 * moves < x.rows();
    if (worth_updating) add_moves(x);
    if (!worth_updating || !own_.is_accurate()) add_all_anew(x);
  }

  void find_moves(Block& block, const Samples<Scalar>& rows, Scratch& scratch) const {
    const std::span<const Id> labels = block.search.labels();
    Id* before = scratch.take<Id>(rows.rows()).data();
    std::ranges::copy(labels, before);
    block.search.follow(index_, rows, drift_, scratch);
    Move* moves = scratch.take<Move>(rows.rows()).data();
    Index count = 0;
    for (Id row = 0; const Id label : labels) {
      moves[count] = {row, before[row]};
      count += label != before[row++];
    }
    block.moves.assign(moves, moves + count);
  }

  void add_moves(const Samples<Scalar>& x) {
    own_.add(x, prototypes(), workers_, [&](const auto& emit) {
      for (const Block& block : blocks_) {
        for (const Move& move : block.moves) {
          const auto row = static_cast<Id>(block.first + move.row);
          emit({row, move.from, -data_.weights()[row]});
          emit({row, block.search.labels()[to_size(move.row)], data_.weights()[row]});
        }
      }
    });
    if (!data_.weights().given()) own_.clear_empty_cells();
  }

  void add_all_anew(const Samples<Scalar>& x) {
    own_.clear();
    own_.add(x, prototypes(), workers_, [&](const auto& emit) {
      for (const Block& block : blocks_) {
        for (auto row = static_cast<Id>(block.first); const Id label : block.search.labels()) {
          emit({row, label, data_.weights()[row]});
          ++row;
        }
      }
    });
  }

  // Measures the drift, and makes the sums those of the new prototypes with the old cells. Returns the mean squared
  // step.
  double shift(const Matrix<Scalar>& to) {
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
        changes[to_size(group)] += own_.shift(id, &prototypes()(id, 0), &to(id, 0));
      }
    });
    own_.change_error(std::accumulate(changes.begin(), changes.end(), 0.0));
    const std::vector<Scalar>& steps = drift_.of_prototype;
    return std::inner_product(steps.begin(), steps.end(), steps.begin(), 0.0) / static_cast<double>(to.rows());
  }

  const Dataset<Scalar>& data_;
  Workers& workers_;
  bool remembers_;
  PrototypeIndex<Scalar> index_;
  CellSums own_;
  std::optional<CellSums> all_;  // of all ranks, if there are several
  Scratch copy_room_;
  Drift<Scalar> drift_;
  std::vector<Block> blocks_;
  PerWorker<Scratch> scratches_;
  PerWorker<Scratch> rooms_;  // for what the blocks keep
};

}  // namespace protovq::detail
