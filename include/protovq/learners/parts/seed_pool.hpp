#pragma once

// Greedy k-means++ among rows that stand for a whole data set, and are the same on all ranks.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <span>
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

/// A row that stands for others too.
struct PoolRow {
  Index number;
  double weight;
  double nearest;  ///< the squared distance to the seeds so far
};

/// Searches the own rows among some points, and calls `visit(own row that the block starts at, block)` on any worker.
template <Real Scalar>
void search_own_rows(const Dataset<Scalar>& data, const Matrix<Scalar>& points, Workers& workers,
                     std::type_identity_t<Callback<Index, const SearchedBlock<Scalar>&>> visit) {
  const PrototypeIndex<Scalar> index(points, workers);
  PerWorker<Scratch> scratches(workers);
  data.for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
    for_each_block(index, x, {0, x.rows(), first}, workers, scratches,
                   [&](const SearchedBlock<Scalar>& block) { visit(first + block.first, block); });
  });
}

/// The values of some rows of a pool, on every rank.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> values_of(const Dataset<Scalar>& data, std::span<const PoolRow> pool, Workers& workers) {
  std::vector<Index> numbers(pool.size());
  std::ranges::transform(pool, numbers.begin(), &PoolRow::number);
  if (data.ranks().count() > 1) return data.fetch(numbers);
  Matrix<Scalar> values(std::ssize(pool), data.cols());
  prefer_huge_pages(values.data(), to_size(values.size()) * sizeof(Scalar));
  data.read(numbers, {values.data(), data.cols()}, workers);
  return values;
}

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
[[nodiscard]] std::vector<PoolRow> draw_pool(const Dataset<Scalar>& data, const std::vector<double>& nearest,
                                             Index size, std::uint64_t key) {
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
  std::vector<PoolRow> pool;
  for (const auto row : taken | std::views::chunk(3)) pool.push_back({static_cast<Index>(row[0]), row[1], row[2]});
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

  /// `rows` are the pool's values, and must outlive the object.
  GreedySeeds(const Samples<Scalar>& rows, std::span<const PoolRow> pool, std::uint64_t seed)
      : rows_(rows), key_(seed) {
    for (const PoolRow& row : pool) {
      weights_.push_back(row.weight);
      nearest_.push_back(row.nearest);
    }
    sum_errors();
  }

  /// What is left of the pool's weighted squared distances.
  [[nodiscard]] double error() const { return running_errors_.empty() ? 0 : running_errors_.back(); }

  [[nodiscard]] const std::vector<Seed>& seeds() const { return seeds_; }

  /// Draws candidates by their part of the error, and takes the one that lowers it most.
  void choose(Workers& workers, Scratch& scratch) {
    scratch.release();
    Panel<Scalar> columns = scratch.panel<Scalar>(rows_.cols(), candidates);
    std::array<Index, candidates> drawn{};
    for (auto [c, row] : std::views::enumerate(drawn)) {
      row = weighted_index(running_errors_, unit_interval(mix(key_, draws_++)));
      columns.col(c) = rows_.matrix().row(row).transpose();
    }
    const Panel<Scalar> distances = scratch.panel<Scalar>(rows_.rows(), candidates);
    const Index best = best_candidate(columns, distances, workers);
    const Index row = drawn[to_size(best)];
    const double nearest = std::exchange(nearest_[to_size(row)], 0);
    as_array(nearest_) = as_array(nearest_).min(distances.col(best).array().template cast<double>());
    const double before = error();
    sum_errors();
    seeds_.push_back({&rows_(row, 0), before - error(), nearest});
  }

 private:
  static constexpr Index candidates = kernels::CandidateErrors::candidates;

  Index best_candidate(const Panel<Scalar>& columns, Panel<Scalar> distances, Workers& workers) const {
    constexpr Index block = 256;
    Matrix<double> errors(block_count(rows_.rows(), block), candidates);
    workers.for_each(errors.rows(), block * search_cost(candidates, columns.rows()) / 2, [&](Index task, int) {
      const Index first = task * block;
      const Samples<Scalar> rows = rows_.block(task, block);
      const Panel<Scalar> own = panel_at(&distances(first, 0), rows.rows(), candidates);
      squared_distances(rows, columns, own);
      kernels::dispatch<kernels::CandidateErrors>(input_rows(own), nearest_.data() + first, weights_.data() + first,
                                                  rows.rows(), &errors(task, 0));
    });
    const Vector<double> left = errors.colwise().sum().transpose();
    // Two rows that are each other's only gain tie, and rounding must not be what tells them apart.
    const double least = left.minCoeff() + 1e-12 * error();
    return std::ranges::find_if(left, [&](double value) { return value <= least; }) - left.begin();
  }

  void sum_errors() {
    running_errors_.resize(nearest_.size());
    as_array(running_errors_) = as_array(weights_) * as_array(nearest_);
    std::partial_sum(running_errors_.begin(), running_errors_.end(), running_errors_.begin());
  }

  Samples<Scalar> rows_;
  std::vector<double> weights_;
  std::vector<double> nearest_;
  std::uint64_t key_;
  std::uint64_t draws_ = 0;
  std::vector<double> running_errors_;
  std::vector<Seed> seeds_;
};

}  // namespace protovq::detail
