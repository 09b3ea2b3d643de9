#pragma once

// A seed costs a pass over its pool, and matters only to the rows near it. So a large pool is cut into regions, each of
// which proposes seeds for its own rows, and the proposals that gain most are taken.

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

#include <protovq/learners/parts/seed_pool.hpp>
#include <protovq/search/cell_sums.hpp>

namespace protovq::detail {

/// Lengthens the steps from `before` to the means. Any step of less than twice that length still lowers the error.
template <Real Scalar>
void overshoot(const Matrix<Scalar>& before, Matrix<Scalar>& means) {
  means = (means + Scalar(0.4) * (means - before)).cwiseMax(-largest_value<Scalar>).cwiseMin(largest_value<Scalar>);
}

template <Real Scalar>
[[nodiscard]] std::vector<Id> labels_of(const Samples<Scalar>& rows, const Matrix<Scalar>& means, Workers& workers) {
  std::vector<Id> labels(to_size(rows.rows()));
  for_each_block(PrototypeIndex<Scalar>(means, workers), rows, workers, [&](const SearchedBlock<Scalar>& block) {
    std::ranges::copy(block.labels, labels.data() + block.first);
  });
  return labels;
}

/// A few Lloyd iterations on rows of a pool. With no weights, all rows count the same.
template <Real Scalar>
void iterate_on(const Samples<Scalar>& rows, std::span<const double> weights, Matrix<Scalar>& means, Workers& workers) {
  const Index iterations = 4;
  CellSums sums(means.rows(), means.cols());
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    sums.clear();
    sums.add<Scalar>(rows, means, workers, [&](const auto& emit) {
      for (Id row = 0; const Id label : labels_of(rows, means, workers)) {
        emit({row, label, weights.empty() ? 1 : weights[to_size(row)]});
        ++row;
      }
    });
    const Matrix<Scalar> before = means;
    sums.move_to_means(means, Metric::euclidean, workers);
    if (iteration + 1 < iterations) overshoot(before, means);
  }
}

/// Rows 0, `stride`, 2·`stride`, ... of `x`.
template <Real Scalar>
[[nodiscard]] Samples<Scalar> spaced_rows(const Samples<Scalar>& x, Index stride) {
  const auto [data, row_stride, column_stride] = x.strided();
  return {data, block_count(x.rows(), stride), x.cols(), stride * row_stride, column_stride};
}

/// Chooses some number of seeds in a pool.
template <Real Scalar>
class SeedRegions {
 public:
  /// The regions are the cells of a rough k-means.
  SeedRegions(SeedPool<Scalar> pool, Index wanted, Workers& workers) : pool_(std::move(pool)), wanted_(wanted) {
    // A region's rows should stay in the cache. A few regions would save less than their borders cost.
    const Index count = wanted / std::max<Index>(32, 16384 / (pool_.rows.cols() + 32));
    const Index rows = pool_.rows.rows();
    starts_ = {0, rows};
    if (count < 8 || rows < 2 * count) return;
    Matrix<Scalar> centres = spaced_rows(pool_.rows, rows / count).middle_rows(0, count).copy();
    iterate_on(spaced_rows(pool_.rows, block_count(rows, std::min<Index>(256 * count, 64 * count + 8192))), {}, centres,
               workers);
    sort_rows_by(labels_of(pool_.rows, centres, workers), count);
  }

  /// Chooses the seeds, or only as many as leave the part `rest` of the error. Every `stride`th row judges them.
  void choose(double rest, Index stride, Random& random, Workers& workers) {
    double error = 0;
    for (Index region = 0; region < size(); ++region) {
      SeedPool<Scalar> part{.rows = spaced_rows(rows_of(region), stride)};
      for (Index row = starts_[to_size(region)]; row < starts_[to_size(region + 1)]; row += stride) {
        part.weights.push_back(pool_.weights[to_size(row)]);
        part.nearest.push_back(pool_.nearest[to_size(row)]);
      }
      error += proposals_.emplace_back(std::move(part), random.bits()).error();
    }
    PerWorker<Scratch> scratches(workers);
    if (size() == 1) {
      GreedySeeds<Scalar>& all = proposals_[0];
      while (std::ssize(all.seeds()) < wanted_ && all.error() > rest * error) all.choose(workers, scratches[0]);
      taken_ = {all.seeds().size()};
      return;
    }
    // Regions keep proposing while nearly all of their proposals are taken.
    constexpr std::size_t batch = 4;
    const double enough = rest > 0 ? (1 - rest) * error : std::numeric_limits<double>::max();
    for (std::vector<Index> open; !(open = take_best(enough)).empty();) {
      workers.for_each(std::ssize(open), batch * cost_of_region() / static_cast<double>(stride),
                       [&](Index task, int worker) {
                         GreedySeeds<Scalar>& region = proposals_[to_size(open[to_size(task)])];
                         Workers alone(1);
                         for (std::size_t i = 0; i < batch && region.error() > 0; ++i)
                           region.choose(alone, scratches[worker]);
                       });
    }
  }

  /// The seeds that were chosen. A cluster across a border gets one from each side, so a seed is left out if one before
  /// it lies much nearer than its region knew.
  [[nodiscard]] Matrix<Scalar> seeds(Workers& workers) const {
    std::vector<Seed> all;
    for (Index region = 0; region < size(); ++region) std::ranges::copy(seeds_of(region), std::back_inserter(all));
    if (size() == 1 || all.empty()) return matrix_of(all);
    const Matrix<Scalar> rows = matrix_of(all);
    for_each_nearest_few(rows, rows, std::min<Index>(4, rows.rows()), workers,
                         [&](Index k, std::span<const Ranked> found) {
                           Seed& seed = all[to_size(k)];
                           for (const auto& [distance, other] : found) {
                             if (other < k && distance < seed.nearest / 2) seed.row = nullptr;
                           }
                         });
    std::erase_if(all, [](const Seed& seed) { return seed.row == nullptr; });
    return matrix_of(all);
  }

  /// All seeds that were chosen, after some Lloyd iterations within each region.
  [[nodiscard]] Matrix<Scalar> means(Workers& workers) const {
    Matrix<Scalar> result(first_seed_of(size()), pool_.rows.cols());
    workers.for_each(size(), 8 * cost_of_region(), [&](Index region, int /*worker*/) {
      Matrix<Scalar> own = matrix_of(seeds_of(region));
      if (own.rows() == 0) return;
      Workers alone(1);
      const auto weights = std::span(pool_.weights).subspan(to_size(starts_[to_size(region)]));
      iterate_on(rows_of(region), weights, own, size() == 1 ? workers : alone);
      result.middleRows(first_seed_of(region), own.rows()) = own;
    });
    return result;
  }

 private:
  using Seed = GreedySeeds<Scalar>::Seed;

  Index size() const { return std::ssize(starts_) - 1; }

  Samples<Scalar> rows_of(Index region) const {
    return pool_.rows.middle_rows(starts_[to_size(region)], starts_[to_size(region + 1)] - starts_[to_size(region)]);
  }

  double cost_of_region() const {
    return search_cost(1, pool_.rows.cols()) * static_cast<double>(pool_.rows.rows()) / static_cast<double>(size());
  }

  Index first_seed_of(Index region) const { return Index(std::reduce(taken_.begin(), taken_.begin() + region)); }

  std::span<const Seed> seeds_of(Index region) const {
    return std::span(proposals_[to_size(region)].seeds()).first(taken_[to_size(region)]);
  }

  Matrix<Scalar> matrix_of(std::span<const Seed> seeds) const {
    Matrix<Scalar> result(std::ssize(seeds), pool_.rows.cols());
    for (const auto& [k, seed] : std::views::enumerate(seeds)) std::copy_n(seed.row, result.cols(), &result(k, 0));
    return result;
  }

  // In place, since a pool may be a large part of the data.
  void sort_rows_by(std::vector<Id> labels, Index count) {
    starts_.assign(to_size(count + 1), 0);
    for (const Id label : labels) ++starts_[to_size(label + 1)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<Index> next = starts_;
    Eigen::Map<Matrix<Scalar>> rows(pool_.values, pool_.rows.rows(), pool_.rows.cols());
    for (std::size_t region = 0; region < to_size(count); ++region) {
      while (next[region] < starts_[region + 1]) {
        const Index row = next[region];
        const Index place = next[to_size(labels[to_size(row)])]++;
        if (place == row) continue;
        rows.row(row).swap(rows.row(place));
        std::swap(labels[to_size(row)], labels[to_size(place)]);
        std::swap(pool_.weights[to_size(row)], pool_.weights[to_size(place)]);
        std::swap(pool_.nearest[to_size(row)], pool_.nearest[to_size(place)]);
      }
    }
  }

  // Takes the best proposals until they are all that are wanted or gain `enough`. Returns the regions that may have
  // better ones.
  std::vector<Index> take_best(double enough) {
    std::vector<Ranked> ranked;
    for (const auto& [region, proposed] : std::views::enumerate(proposals_)) {
      // A region's seeds are taken in their order, so each is worth at least as much as those after it.
      for (double worth = 0; const Seed& seed : proposed.seeds() | std::views::reverse)
        ranked.emplace_back(-(worth = std::max(worth, seed.gain)), region);
    }
    std::ranges::sort(ranked);
    taken_.assign(proposals_.size(), 0);
    for (const auto& [worth, region] : ranked | std::views::take(wanted_)) {
      enough -= proposals_[to_size(region)].seeds()[taken_[to_size(region)]++].gain;
      if (enough <= 0) break;
    }
    std::vector<Index> open;
    for (const auto& [region, proposed] : std::views::enumerate(proposals_)) {
      if (proposed.error() > 0 && proposed.seeds().size() < taken_[to_size(region)] + 2) open.push_back(region);
    }
    return open;
  }

  SeedPool<Scalar> pool_;
  Index wanted_;
  std::vector<Index> starts_;  // of the regions' rows, and their end
  std::vector<GreedySeeds<Scalar>> proposals_;
  std::vector<std::size_t> taken_;
};

}  // namespace protovq::detail
