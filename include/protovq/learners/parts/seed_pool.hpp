#pragma once

// Greedy k-means++ among rows that stand for a whole data set, and are the same on all ranks.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/data/draws.hpp>
#include <protovq/core/linalg/dense.hpp>
#include <protovq/search/nearest.hpp>

namespace protovq::detail {

/// A contiguous range as an Eigen array.
template <std::ranges::contiguous_range Range>
[[nodiscard]] auto as_array(Range& values) {
  using Array = Eigen::Array<std::ranges::range_value_t<Range>, Eigen::Dynamic, 1>;
  constexpr bool read_only = std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Range>>>;
  return Eigen::Map<std::conditional_t<read_only, const Array, Array>>(values.data(), std::ssize(values));
}

template <Real Scalar>
struct SeedPool {
  Samples<Scalar> rows;
  std::vector<double> weights = {};
  std::vector<double> nearest = {};  ///< the squared distances to the seeds so far
  Scratch room = {};
  Scalar* values = nullptr;  ///< of the rows, in `room`, unless they are part of another pool
};

/// The weighted sum over all ranks of the own rows' squared distances.
template <Real Scalar>
[[nodiscard]] double total_error(const Dataset<Scalar>& data, const std::vector<double>& nearest) {
  double total = 0;
  for (const auto [i, distance] : std::views::enumerate(nearest)) total += data.weights()[i] * distance;
  return data.ranks().sum(total);
}

/// Takes about `size` rows, each with a chance in proportion to its part of the error and with its weight divided by
/// that chance; or all rows with any error, if they are no more than that.
template <Real Scalar>
[[nodiscard]] SeedPool<Scalar> draw_pool(const Dataset<Scalar>& data, const std::vector<double>& nearest, Index size,
                                         std::uint64_t key, Workers& workers) {
  const Weights& weights = data.weights();
  const double total = total_error(data, nearest);
  const double certain = data.rows() <= size ? 0 : total / static_cast<double>(size);  // this error is always taken
  std::vector<double> taken;
  for (const auto [i, distance] : std::views::enumerate(nearest)) {
    const Index row = data.first_own_row() + i;
    const double error = weights[i] * distance;
    if (luck_of(row, key) * certain >= error) continue;
    taken.insert(taken.end(), {static_cast<double>(row), weights[i] * std::max(1.0, certain / error), distance});
  }
  taken = data.ranks().concatenate(taken);

  SeedPool<Scalar> pool;
  std::vector<Index> rows;
  for (std::size_t i = 0; i < taken.size(); i += 3) {
    rows.push_back(static_cast<Index>(taken[i]));
    pool.weights.push_back(taken[i + 1]);
    pool.nearest.push_back(taken[i + 2]);
  }
  pool.values = pool.room.template take<Scalar>(std::ssize(rows) * data.cols()).data();
  Eigen::Map<Matrix<Scalar>> values(pool.values, std::ssize(rows), data.cols());
  if (data.ranks().count() == 1) {
    data.read(rows, {values.data(), data.cols()}, workers);
  } else {
    values = data.fetch(rows);
  }
  pool.rows = values;
  return pool;
}

/// Chooses seeds in a pool, one after another.
template <Real Scalar>
class GreedySeeds {
 public:
  struct Seed {
    const Scalar* row;
    double gain;     ///< by how much it lowered the error
    double nearest;  ///< its squared distance to the seeds before it
  };

  GreedySeeds(SeedPool<Scalar> pool, std::uint64_t seed) : pool_(std::move(pool)), key_(seed) { sum_errors(); }

  /// What is left of the pool's weighted squared distances.
  [[nodiscard]] double error() const { return running_errors_.empty() ? 0 : running_errors_.back(); }

  [[nodiscard]] const std::vector<Seed>& seeds() const { return seeds_; }

  /// Draws candidates by their part of the error, and takes the one that lowers it most.
  void choose(Workers& workers, Scratch& scratch) {
    const Samples<Scalar>& rows = pool_.rows;
    scratch.release();
    Panel<Scalar> columns = scratch.panel<Scalar>(rows.cols(), candidates);
    std::array<Index, candidates> drawn{};
    for (auto [c, row] : std::views::enumerate(drawn)) {
      row = weighted_index(running_errors_, unit_interval(mix(key_, draws_++)));
      columns.col(c) = rows.matrix().row(row).transpose();
    }
    const Panel<Scalar> distances = scratch.panel<Scalar>(rows.rows(), candidates);
    const Index best = best_candidate(columns, distances, workers);
    const Index row = drawn[to_size(best)];
    const double nearest = std::exchange(pool_.nearest[to_size(row)], 0);
    as_array(pool_.nearest) = as_array(pool_.nearest).min(distances.col(best).array().template cast<double>());
    const double before = error();
    sum_errors();
    seeds_.push_back({&rows(row, 0), before - error(), nearest});
  }

 private:
  static constexpr Index candidates = kernels::CandidateErrors::candidates;

  Index best_candidate(const Panel<Scalar>& columns, Panel<Scalar> distances, Workers& workers) const {
    constexpr Index block = 256;
    Matrix<double> errors(block_count(pool_.rows.rows(), block), candidates);
    workers.for_each(errors.rows(), block * search_cost(candidates, columns.rows()) / 2, [&](Index task, int) {
      const Index first = task * block;
      const Samples<Scalar> rows = pool_.rows.block(task, block);
      const Panel<Scalar> own = panel_at(&distances(first, 0), rows.rows(), candidates);
      squared_distances(rows, columns, own);
      kernels::dispatch<kernels::CandidateErrors>(input_rows(own), pool_.nearest.data() + first,
                                                  pool_.weights.data() + first, rows.rows(), &errors(task, 0));
    });
    const Vector<double> left = errors.colwise().sum().transpose();
    // Two rows that are each other's only gain tie, and rounding must not be what tells them apart.
    const double least = left.minCoeff() + 1e-12 * error();
    return std::ranges::find_if(left, [&](double value) { return value <= least; }) - left.begin();
  }

  void sum_errors() {
    running_errors_.resize(pool_.nearest.size());
    as_array(running_errors_) = as_array(pool_.weights) * as_array(pool_.nearest);
    std::partial_sum(running_errors_.begin(), running_errors_.end(), running_errors_.begin());
  }

  SeedPool<Scalar> pool_;
  std::uint64_t key_;
  std::uint64_t draws_ = 0;
  std::vector<double> running_errors_;
  std::vector<Seed> seeds_;
};

}  // namespace protovq::detail
