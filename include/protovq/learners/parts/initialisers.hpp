#pragma once

// Starting prototypes. They are the same in memory, from chunks and over ranks.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/data/draws.hpp>
#include <protovq/core/linalg/dense.hpp>
#include <protovq/search/nearest.hpp>

namespace protovq {
namespace detail {

inline void check_prototype_count(Index prototypes, Index rows) {
  require(prototypes >= 1 && prototypes <= rows, "prototypes is ", prototypes, " but must be from 1 to the ", rows,
          " rows of X");
}

/// Rows that stand for a whole data set while prototypes are chosen among them, the same on all ranks.
template <Real Scalar>
class SeedPool {
 public:
  /// Takes about `size` rows, each with a chance in proportion to its part of the error and with its weight divided by
  /// that chance; or all rows, if they are no more than that.
  SeedPool(const Dataset<Scalar>& data, const std::vector<double>& nearest, Index size, std::uint64_t key) {
    const bool complete = data.rows() <= size;
    rows_ = data.fetch(draw(data, nearest, complete ? 0 : size, key));
    distances_.reset(rows_.rows(), candidates);
    sum_errors();
    stale_below_ = complete ? 0 : error() / 4;
  }

  double error() const { return running_errors_.empty() ? 0 : running_errors_.back(); }

  /// Whether the pool has all rows, or still enough of the error that it was drawn for.
  bool is_fresh() const { return error() > stale_below_; }

  /// Draws candidates by their part of the error, and takes the one that lowers it most.
  const Scalar* choose(Random& random, Workers& workers) {
    std::array<Index, candidates> drawn{};
    columns_.resize(rows_.cols(), candidates);
    for (Index c = 0; Index& row : drawn) {
      row = weighted_index(running_errors_, random.uniform());
      for (Index j = 0; j < rows_.cols(); ++j) columns_.panel()(j, c) = rows_(row, j);
      ++c;
    }
    const Index best = best_candidate(workers);
    const Scalar* distances = distances_.flat().data() + best;
    for (std::size_t i = 0; i < nearest_.size(); ++i)
      nearest_[i] = std::min<double>(nearest_[i], distances[i * candidates]);
    nearest_[to_size(drawn[to_size(best)])] = 0;
    sum_errors();
    return &rows_(drawn[to_size(best)], 0);
  }

 private:
  static constexpr Index candidates = kernels::CandidateErrors::candidates;

  // Returns the numbers of the rows, and keeps their weights and distances. A size of 0 takes all with any error.
  std::vector<Index> draw(const Dataset<Scalar>& data, const std::vector<double>& nearest, Index size,
                          std::uint64_t key) {
    const Weights& weights = data.weights();
    double total = 0;
    for (Index i = 0; const double distance : nearest) total += weights[i++] * distance;
    total = data.ranks().sum(total);
    const double certain = size == 0 ? 0 : total / static_cast<double>(size);  // rows with this error are all taken
    std::vector<double> taken;
    for (Index i = 0, first = data.first_own_row(); i < std::ssize(nearest); ++i) {
      const double error = weights[i] * nearest[to_size(i)];
      if (luck_of(first + i, key) * certain >= error) continue;
      const double weight = weights[i] * std::max(1.0, certain / error);
      for (const double value : {static_cast<double>(first + i), weight, nearest[to_size(i)]}) taken.push_back(value);
    }
    taken = data.ranks().concatenate(taken);
    std::vector<Index> rows(taken.size() / 3);
    weights_.resize(rows.size());
    nearest_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = static_cast<Index>(taken[3 * i]);
      weights_[i] = taken[3 * i + 1];
      nearest_[i] = taken[3 * i + 2];
    }
    return rows;
  }

  Index best_candidate(Workers& workers) {
    constexpr Index block = 256;
    const Index blocks = block_count(rows_.rows(), block);
    std::vector<double> errors(to_size(blocks * candidates));
    workers.for_each(blocks, block * search_cost(candidates, rows_.cols()) / 2, [&](Index task, int /*worker*/) {
      const Index first = task * block;
      const Index count = std::min(block, rows_.rows() - first);
      const Panel<Scalar> distances = panel_at(distances_.flat().data() + first * candidates, count, candidates);
      squared_distances(Samples<Scalar>(rows_).middle_rows(first, count), columns_.panel(), distances);
      kernels::dispatch<kernels::CandidateErrors>(input_rows(distances), nearest_.data() + first,
                                                  weights_.data() + first, count, errors.data() + task * candidates);
    });
    for (std::size_t i = candidates; i < errors.size(); ++i) errors[i % candidates] += errors[i];
    // Two rows that are each other's only gain tie, and rounding must not be what tells them apart.
    const double least = *std::min_element(errors.begin(), errors.begin() + candidates) + 1e-12 * error();
    return std::ranges::find_if(errors, [&](double left) { return left <= least; }) - errors.begin();
  }

  void sum_errors() {
    running_errors_.resize(nearest_.size());
    double sum = 0;
    for (std::size_t i = 0; i < nearest_.size(); ++i) running_errors_[i] = sum += weights_[i] * nearest_[i];
  }

  double stale_below_ = 0;
  Matrix<Scalar> rows_;
  std::vector<double> weights_;
  std::vector<double> nearest_;  // squared distances
  std::vector<double> running_errors_;
  PaddedMatrix<Scalar> columns_;
  PaddedMatrix<Scalar> distances_;
};

/// Greedy k-means++: fills the rows of `prototypes` from `chosen` on, given those before, and returns how many rows are
/// then filled. That is fewer than all only if every sample already lies on a prototype.
template <Real Scalar>
Index add_seeds(const Dataset<Scalar>& data, Matrix<Scalar>& prototypes, Index chosen, Index least_pool, Random& random,
                Workers& workers) {
  // A pool judges candidates well with 32 rows to a seed. It is read for each seed, so past the cache it gets fewer.
  const Index wanted = prototypes.rows() - chosen;
  const Index rows_in_cache = (24 << 20) / (data.cols() * Index{sizeof(Scalar)} + 100);
  const Index pool_size = std::max({least_pool, std::min(32 * wanted, rows_in_cache), 16 * wanted});
  std::vector<double> nearest(to_size(data.own_rows()), std::numeric_limits<double>::max());
  PerWorker<Scratch> scratches(workers);
  for (Index measured = 0; chosen < prototypes.rows();) {
    const PrototypeIndex<Scalar> added(Samples<Scalar>(prototypes).middle_rows(measured, chosen - measured), workers);
    measured = chosen;
    data.for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
      for_each_block(added, x, first, workers, scratches, [&](const SearchedBlock<Scalar>& block) {
        for (double* known = nearest.data() + first + block.first; const double distance : block.squared_distances()) {
          *known = std::min(*known, distance);
          ++known;
        }
      });
    });
    SeedPool<Scalar> pool(data, nearest, pool_size, random.bits());
    if (pool.error() == 0) break;
    while (chosen < prototypes.rows() && pool.is_fresh()) {
      std::copy_n(pool.choose(random, workers), data.cols(), &prototypes(chosen++, 0));
    }
  }
  return chosen;
}

}  // namespace detail

/// `count` different rows, drawn by weight. Rows repeat only if fewer than `count` have any weight.
template <Real Scalar>
Matrix<Scalar> random_samples(const Dataset<Scalar>& data, Index count, std::uint64_t seed) {
  detail::require_at_least("count", count, 1);
  return detail::draw_rows(data, count, mix(seed, 0));
}

/// `count` rows chosen by greedy k-means++. Rows repeat only if the data has fewer different ones.
template <Real Scalar>
Matrix<Scalar> kmeans_plus_plus(const Dataset<Scalar>& data, Index count, std::uint64_t seed, Workers& workers) {
  detail::check_prototype_count(count, data.rows());
  Random random(seed);
  const Matrix<Scalar> first = random_samples(data, 1, random.bits());
  Matrix<Scalar> prototypes = Samples<Scalar>(first.data(), count, data.cols(), 0, 1).copy();
  detail::add_seeds(data, prototypes, 1, /*least_pool=*/4096, random, workers);
  return prototypes;
}

/// The same on threads of its own.
template <Real Scalar>
Matrix<Scalar> kmeans_plus_plus(const Dataset<Scalar>& data, Index count, std::uint64_t seed, int threads = 0) {
  Workers workers(threads);
  return kmeans_plus_plus(data, count, seed, workers);
}

}  // namespace protovq
