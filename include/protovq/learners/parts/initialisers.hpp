#pragma once

// Starting prototypes. They are the same in memory, from chunks and over ranks.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/parts/seed_regions.hpp>
#include <protovq/search/training_data.hpp>

namespace protovq {
namespace detail {

inline void check_prototype_count(Index prototypes, Index rows) {
  require(prototypes >= 1 && prototypes <= rows, "prototypes is ", prototypes, " but must be from 1 to the ", rows,
          " rows of X");
}

/// Lowers each own row's squared distance to that of the nearest of some new seeds.
template <Real Scalar>
void measure_against(const Dataset<Scalar>& data, const Matrix<Scalar>& seeds, std::vector<double>& nearest,
                     Workers& workers) {
  search_own_rows(data, seeds, workers, [&](Index first, const SearchedBlock<Scalar>& block) {
    const std::span<const double> distances = block.squared_distances();
    auto known = as_array(nearest).segment(first, block.samples.rows());
    known = known.min(as_array(distances));
  });
}

/// The rows of a pool for `seeds`: as many for each as are wanted, or as fit 24 MB and some more, but at least 16.
template <Real Scalar>
[[nodiscard]] Index pool_size(const Dataset<Scalar>& data, Index seeds, Index rows_for_each, Index least,
                              Index further_bytes) {
  const Index fitting = ((24 << 20) + further_bytes) / (data.cols() * Index{sizeof(Scalar)} + 100);
  return std::max({least, std::min(rows_for_each * seeds, fitting), 16 * seeds});
}

/// Greedy k-means++: up to `count` seeds to add to others, from which the own rows have the squared distances
/// `nearest`. They are fewer only if every sample then lies on a seed.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> further_seeds(const Dataset<Scalar>& data, std::vector<double> nearest, Index count,
                                           Index least_pool, Random& random, Workers& workers) {
  Matrix<Scalar> seeds(0, data.cols());
  while (true) {
    const Index wanted = count - seeds.rows();
    const Index size = pool_size(data, wanted, /*rows_for_each=*/32, least_pool, /*further_bytes=*/0);
    SeedRegions<Scalar> regions(data, draw_pool(data, nearest, size, random.bits()), wanted, workers);
    // A pool stands for the error that it was drawn by, until three quarters of that are gone.
    regions.choose(/*rest=*/data.rows() <= size ? 0 : 0.25, /*stride=*/1, random);
    const Matrix<Scalar> added = regions.seeds();
    seeds.conservativeResize(seeds.rows() + added.rows(), Eigen::NoChange);
    seeds.bottomRows(added.rows()) = added;
    if (added.rows() == 0 || added.rows() == wanted) return seeds;
    measure_against(data, added, nearest, workers);
  }
}

/// One random row, repeated `count` times, and each own row's squared distance from it.
template <Real Scalar>
[[nodiscard]] std::pair<Matrix<Scalar>, std::vector<double>> first_seed(const Dataset<Scalar>& data, Index count,
                                                                        Random& random, Workers& workers) {
  const Matrix<Scalar> first = draw_rows(data, 1, mix(random.bits(), 0));
  std::vector<double> nearest(to_size(data.own_rows()), std::numeric_limits<double>::max());
  measure_against(data, first, nearest, workers);
  return {first.replicate(count, 1), std::move(nearest)};
}

/// A cheap start that is already near its end: seeds from a single pool, moved to the means of the pool's rows within
/// each region. About `judges` rows for each seed decide among its candidates.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> regional_means(const TrainingData<Scalar>& training, Index count, Index judges,
                                            std::uint64_t seed, Workers& workers) {
  const Dataset<Scalar>& data = training.dataset();
  const std::optional<Input<Scalar>> resident = data.ranks().count() == 1 ? training.resident() : std::nullopt;
  const Index bytes = resident ? data.rows() * data.cols() * resident->value_bytes() : 0;
  const Index size = pool_size(data, count, /*rows_for_each=*/96, /*least=*/4096, bytes);
  Random random(seed);
  auto [means, nearest] = first_seed(data, count, random, workers);
  // Far rows enter the pool by their error, and the others by their weight.
  as_array(nearest) += total_error(data, nearest) / data.total_weight();
  SeedRegions<Scalar> regions(data, draw_pool(data, nearest, size, random.bits()), count, workers);
  const Index stride = std::min(size, data.rows()) / std::max<Index>(1024, judges * count);
  regions.choose(/*rest=*/0, std::max<Index>(1, stride), random);
  const Matrix<Scalar> found = regions.means(resident);
  means.topRows(found.rows()) = found;
  return means;
}

}  // namespace detail

/// `count` different rows, drawn by weight. Rows repeat only if fewer than `count` have any weight.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> random_samples(const Dataset<Scalar>& data, Index count, std::uint64_t seed) {
  detail::require_at_least("count", count, 1);
  return detail::draw_rows(data, count, mix(seed, 0));
}

/// `count` rows chosen by greedy k-means++. Rows repeat only if the data has fewer different ones.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> kmeans_plus_plus(const Dataset<Scalar>& data, Index count, std::uint64_t seed,
                                              Workers& workers) {
  detail::check_prototype_count(count, data.rows());
  Random random(seed);
  auto [prototypes, nearest] = detail::first_seed(data, count, random, workers);
  if (count == 1) return prototypes;
  const Matrix<Scalar> further =
      detail::further_seeds(data, std::move(nearest), count - 1, /*least_pool=*/4096, random, workers);
  prototypes.middleRows(1, further.rows()) = further;
  return prototypes;
}

/// The same on threads of its own.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> kmeans_plus_plus(const Dataset<Scalar>& data, Index count, std::uint64_t seed,
                                              int threads = 0) {
  Workers workers(threads);
  return kmeans_plus_plus(data, count, seed, workers);
}

}  // namespace protovq
