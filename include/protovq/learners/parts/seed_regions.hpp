#pragma once

// A seed costs a pass over its pool, and matters only to the rows near it. So a large pool is cut into regions, each of
// which proposes seeds for its own rows, and the proposals that gain most are taken.

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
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

/// A few Lloyd iterations on some rows of a pool, whose values are `rows`.
template <Real Scalar>
void iterate_on(const Samples<Scalar>& rows, std::span<const PoolRow> pool, Matrix<Scalar>& means, Workers& workers) {
  constexpr Index iterations = 4;
  CellSums sums(means.rows(), means.cols());
  std::vector<Id> labels(pool.size());
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    for_each_block(PrototypeIndex<Scalar>(means, workers), rows, workers, [&](const SearchedBlock<Scalar>& block) {
      std::ranges::copy(block.labels, labels.data() + block.first);
    });
    sums.clear();
    sums.add<Scalar>(rows, means, workers, [&](const auto& emit) {
      for (Id row = 0; row < rows.rows(); ++row) emit({row, labels[to_size(row)], pool[to_size(row)].weight});
    });
    const Matrix<Scalar> before = means;
    sums.move_to_means(means, Metric::euclidean, workers);
    if (iteration + 1 < iterations) overshoot(before, means);
  }
}

/// Chooses some number of seeds in a pool. The data set and the workers must outlive the object, and all ranks must
/// make the same calls.
template <Real Scalar>
class SeedRegions {
 public:
  SeedRegions(const Dataset<Scalar>& data, std::vector<PoolRow> pool, Index wanted, Workers& workers)
      : data_(data), workers_(workers), wanted_(wanted) {
    // A region's rows should stay in the cache. A few regions would save less than their borders cost.
    const Index count = wanted / std::max<Index>(32, 16384 / (data.cols() + 32));
    if (count < 8 || std::ssize(pool) < 2 * count) {
      regions_.push_back(std::move(pool));
    } else {
      divide(pool, count);
    }
  }

  /// Chooses the seeds, or only as many as leave the part `rest` of the error. Every `stride`th row judges them.
  void choose(double rest, Index stride, Random& random) {
    std::vector<PoolRow> judges;
    for (const auto& region : regions_)
      std::ranges::copy(region | std::views::stride(stride), std::back_inserter(judges));
    judges_ = values_of(data_, judges, workers_);
    double error = 0;
    for (Index first = 0; const auto& region : regions_) {
      const Index rows = block_count(std::ssize(region), stride);
      const auto own = std::span(judges).subspan(to_size(first), to_size(rows));
      error += proposals_.emplace_back(Samples<Scalar>(judges_).middle_rows(first, rows), own, random.bits()).error();
      first += rows;
    }
    PerWorker<Scratch> scratches(workers_);
    if (size() == 1) {
      GreedySeeds<Scalar>& all = proposals_[0];
      while (std::ssize(all.seeds()) < wanted_ && all.error() > rest * error) all.choose(workers_, scratches[0]);
      taken_ = {all.seeds().size()};
      return;
    }
    // Regions keep proposing while nearly all of their proposals are taken.
    constexpr std::size_t batch = 4;
    const double enough = rest > 0 ? (1 - rest) * error : std::numeric_limits<double>::max();
    for (std::vector<Index> open; !(open = take_best(enough)).empty();) {
      workers_.for_each(std::ssize(open), batch * cost_of_seed(), [&](Index task, int worker) {
        GreedySeeds<Scalar>& region = proposals_[to_size(open[to_size(task)])];
        Workers alone(1);
        for (std::size_t i = 0; i < batch && region.error() > 0; ++i) region.choose(alone, scratches[worker]);
      });
    }
  }

  /// The seeds that were chosen. A cluster across a border gets one from each side, so a seed is left out if one before
  /// it lies much nearer than its region knew.
  [[nodiscard]] Matrix<Scalar> seeds() const {
    std::vector<Seed> all;
    for (Index region = 0; region < size(); ++region) std::ranges::copy(seeds_of(region), std::back_inserter(all));
    if (size() == 1 || all.empty()) return matrix_of(all);
    const Matrix<Scalar> rows = matrix_of(all);
    for_each_nearest_few(rows, rows, std::min<Index>(4, rows.rows()), workers_,
                         [&](Index k, std::span<const Ranked> found) {
                           Seed& seed = all[to_size(k)];
                           for (const auto& [distance, other] : found) {
                             if (other < k && distance < seed.nearest / 2) seed.row = nullptr;
                           }
                         });
    std::erase_if(all, [](const Seed& seed) { return seed.row == nullptr; });
    return matrix_of(all);
  }

  /// All seeds that were chosen, after some Lloyd iterations within each region. If all rows are `resident`, only one
  /// region at a time is copied.
  [[nodiscard]] Matrix<Scalar> means(const std::optional<Input<Scalar>>& resident) const {
    std::vector<PoolRow> all;
    std::vector<Index> firsts;
    for (const auto& region : regions_) {
      firsts.push_back(std::ssize(all));
      if (!resident) all.insert(all.end(), region.begin(), region.end());
    }
    const Matrix<Scalar> fetched = resident ? Matrix<Scalar>() : values_of(data_, all, workers_);
    Matrix<Scalar> result(first_seed_of(size()), data_.cols());
    PerWorker<Scratch> scratches(workers_);
    workers_.for_each(size(), 32 * cost_of_seed(), [&](Index region, int worker) {
      Matrix<Scalar> own = matrix_of(seeds_of(region));
      if (own.rows() == 0) return;
      const std::vector<PoolRow>& pool = regions_[to_size(region)];
      const Samples<Scalar> rows =
          resident ? gathered(*resident, pool, scratches[worker])
                   : Samples<Scalar>(fetched).middle_rows(firsts[to_size(region)], std::ssize(pool));
      Workers alone(1);
      iterate_on(rows, pool, own, size() == 1 ? workers_ : alone);
      result.middleRows(first_seed_of(region), own.rows()) = own;
    });
    return result;
  }

 private:
  using Seed = GreedySeeds<Scalar>::Seed;

  static Samples<Scalar> gathered(const Input<Scalar>& x, std::span<const PoolRow> pool, Scratch& scratch) {
    scratch.release();
    Scalar* values = scratch.take<Scalar>(std::ssize(pool) * x.cols()).data();
    for (const auto& [i, row] : std::views::enumerate(pool)) x.copy_rows(row.number, 1, values + i * x.cols());
    return {values, std::ssize(pool), x.cols(), x.cols(), 1};
  }

  // The regions are the cells of a rough k-means.
  void divide(const std::vector<PoolRow>& pool, Index count) {
    const Index stride = block_count(std::ssize(pool), std::min<Index>(256 * count, 64 * count + 8192));
    const auto some = pool | std::views::stride(stride) | std::ranges::to<std::vector>();
    const Matrix<Scalar> rows = values_of(data_, some, workers_);
    Matrix<Scalar> centres = rows(Eigen::seqN(0, count, rows.rows() / count), Eigen::seqN(0, rows.cols()));
    iterate_on<Scalar>(rows, some, centres, workers_);

    std::vector<Id> labels(to_size(data_.own_rows()));
    search_own_rows(data_, centres, workers_, [&](Index first, const SearchedBlock<Scalar>& block) {
      std::ranges::copy(block.labels, labels.data() + first);
    });
    std::vector<double> own;
    for (const PoolRow& row : pool) {
      const Index i = row.number - data_.first_own_row();
      if (i >= 0 && i < data_.own_rows()) own.push_back(labels[to_size(i)]);
    }
    regions_.resize(to_size(count));
    for (auto row = pool.begin(); const double label : data_.ranks().concatenate(own))
      regions_[static_cast<std::size_t>(label)].push_back(*row++);
  }

  Index size() const { return std::ssize(regions_); }

  double cost_of_seed() const {
    return search_cost(1, data_.cols()) * static_cast<double>(judges_.rows()) / static_cast<double>(size());
  }

  Index first_seed_of(Index region) const { return Index(std::reduce(taken_.begin(), taken_.begin() + region)); }

  std::span<const Seed> seeds_of(Index region) const {
    return std::span(proposals_[to_size(region)].seeds()).first(taken_[to_size(region)]);
  }

  Matrix<Scalar> matrix_of(std::span<const Seed> seeds) const {
    Matrix<Scalar> result(std::ssize(seeds), data_.cols());
    for (const auto& [k, seed] : std::views::enumerate(seeds)) std::copy_n(seed.row, result.cols(), &result(k, 0));
    return result;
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

  const Dataset<Scalar>& data_;
  Workers& workers_;
  Index wanted_;
  std::vector<std::vector<PoolRow>> regions_;
  Matrix<Scalar> judges_;
  std::vector<GreedySeeds<Scalar>> proposals_;
  std::vector<std::size_t> taken_;
};

}  // namespace protovq::detail
