#pragma once

// The cells that prototypes cut a data set into, followed as the prototypes move: the pass that Lloyd's algorithm and
// the batch map share.

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <protovq/search/cell_sums.hpp>
#include <protovq/search/nearest.hpp>
#include <protovq/search/training_data.hpp>

namespace protovq::detail {

/// Each prototype's cell: its weight, and the weighted sum of its residuals x - w, over all ranks. Rows in memory keep
/// their bounds from pass to pass, and only those that change cells are added again.
template <Real Scalar>
class Partition {
 public:
  /// Makes the first pass, with prototypes that conform to the metric. The data and the workers must outlive the
  /// partition.
  Partition(const TrainingData<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers)
      : Partition(data, prototypes, workers, plan_with_bounds(data.resident(), prototypes.rows())) {}

  /// The same for the Euclidean metric.
  Partition(const Dataset<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers)
      : Partition({data, Metric::euclidean}, prototypes, workers) {}

  /// Makes a pass with new values of the same prototypes.
  void move_to(const Matrix<Scalar>& prototypes) {
    const double distortion_before = distortion();
    // After a long move the bounds are of no use anyway, and sketches find new ones cheaply if the groups are tight.
    const bool bounds_help = remembered_ && shift(prototypes) <= distortion_before / 4;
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

  /// Moves a copy of the prototypes to the means of their cells, and returns how much that lowers the distortion.
  double move_to_means(Matrix<Scalar>& copy) const {
    return totals().move_to_means(copy, index_.metric(), workers_) / data_.total_weight();
  }

  /// The squared distance from each own row to its cell's row of `points`. Must be called on all ranks.
  std::vector<double> squared_distances(const Matrix<Scalar>& points) {
    std::vector<double> result(to_size(data_.own_rows()));
    const auto measure = [&](Index first, const Samples<Scalar>& rows, std::span<const Id> labels, Scratch& scratch) {
      exact_distances(contiguous_rows(rows, scratch), points, labels, result.data() + first);
    };
    const auto measure_block = [&](Index task, int worker) {
      const Block& block = blocks_[to_size(task)];
      const std::span<const Id> labels = block.search.labels();
      Scratch& scratch = scratches_[worker];
      scratch.release();
      measure(block.first, remembered_->middle_rows(block.first, std::ssize(labels), scratch), labels, scratch);
    };
    if (remembered_) {
      const double cost = search_cost(1, points.cols()) * double(data_.own_rows()) / double(blocks_.size());
      data_.ranks().together([&] { workers_.for_each(std::ssize(blocks_), cost, measure_block); });
      return result;
    }
    source_.for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
      for_each_block(index_, x, {0, x.rows(), first}, workers_, scratches_, [&](const SearchedBlock<Scalar>& block) {
        measure(first + block.first, block.samples, block.labels, block.scratch);
      });
    });
    return result;
  }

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

  static std::optional<SearchPlan> plan_with_bounds(const std::optional<Input<Scalar>>& x, Index prototypes) {
    if (!x || x->rows() == 0) return std::nullopt;
    return SearchPlan::for_many_passes<Scalar>(x->rows(), prototypes, x->cols(), x->value_bytes());
  }

  Partition(const TrainingData<Scalar>& data, const Matrix<Scalar>& prototypes, Workers& workers,
            std::optional<SearchPlan> plan)
      : data_(data.dataset()),
        source_(data.source()),
        workers_(workers),
        remembered_(plan ? data.resident() : std::nullopt),
        index_(prototypes, data.metric(),
               plan.value_or(SearchPlan::for_one_pass<Scalar>(prototypes.rows(), prototypes.cols())), workers,
               remembered_),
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
    if (remembered_) {
      data_.ranks().together([&] { follow(*remembered_); });
    } else {
      own_.clear();
      source_.for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) { add_chunk(x, first); });
    }
    if (data_.ranks().count() > 1) data_.sum(all_.emplace(own_).values());
  }

  void add_chunk(const Samples<Scalar>& chunk, Index first) {
    // The search and the sums would each gather long rows again.
    const bool worth_copying = !chunk.has_contiguous_rows() && (index_.coded() || chunk.cols() > 64) &&
                               chunk.rows() * chunk.cols() * Index{sizeof(Scalar)} <= (16 << 20);
    const Input<Scalar> x = Input<Scalar>(worth_copying ? copy_by_rows(chunk) : chunk).under(index_.metric());
    std::vector<Id> labels(to_size(x.rows()));
    for_each_block(index_, x, {0, x.rows(), first}, workers_, scratches_, [&](const SearchedBlock<Scalar>& block) {
      std::ranges::copy(block.labels, labels.data() + block.first);
    });
    own_.add<Scalar>(x, prototypes(), workers_, [&](const auto& emit) {
      for (Id row = 0; row < x.rows(); ++row) emit({row, labels[to_size(row)], data_.weights()[first + row]});
    });
  }

  void follow(const Input<Scalar>& x) {
    const Index block_rows = BlockSearch<Scalar>::rows_for(index_, x.rows(), workers_);
    const bool first_pass = blocks_.empty();
    blocks_.resize(to_size(block_count(x.rows(), block_rows)));
    const double cost = static_cast<double>(block_rows) * search_cost(index_.size(), index_.features());
    workers_.for_each(std::ssize(blocks_), cost, [&](Index task, int worker) {
      Block& block = blocks_[to_size(task)];
      block.first = task * block_rows;
      Scratch& scratch = scratches_[worker];
      scratch.release();
      if (!first_pass) return find_moves(block, x, scratch);
      block.search.start(index_, x.block(task, block_rows, scratch), rooms_[worker], scratch);
    });
    Index moves = 0;
    for (const Block& block : blocks_) moves += std::ssize(block.moves);
    const bool worth_updating = !first_pass && 2 * moves < x.rows();
    if (worth_updating) add_moves(x);
    if (!worth_updating || !own_.is_accurate()) add_all_anew(x);
  }

  void find_moves(Block& block, const Input<Scalar>& x, Scratch& scratch) const {
    const std::span<const Id> labels = block.search.labels();
    Id* before = scratch.take<Id>(std::ssize(labels)).data();
    std::ranges::copy(labels, before);
    block.search.follow(index_, x, block.first, drift_, scratch);
    Move* moves = scratch.take<Move>(std::ssize(labels)).data();
    Index count = 0;
    for (Id row = 0; const Id label : labels) {
      moves[count] = {row, before[row]};
      count += label != before[row++];
    }
    block.moves.assign(moves, moves + count);
  }

  void add_moves(const Input<Scalar>& x) {
    own_.add<Scalar>(x, prototypes(), workers_, [&](const auto& emit) {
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

  void add_all_anew(const Input<Scalar>& x) {
    own_.clear();
    own_.add<Scalar>(x, prototypes(), workers_, [&](const auto& emit) {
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
  const Dataset<Scalar>& source_;
  Workers& workers_;
  std::optional<Input<Scalar>> remembered_;  // the rows, if they keep their bounds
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
