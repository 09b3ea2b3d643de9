#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/core/parallel/agreement.hpp>
#include <protovq/core/report.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/learners/parts/merging.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/models/codebook.hpp>
#include <protovq/search/partition.hpp>

namespace protovq {

/// How Lloyd's algorithm chooses its first prototypes.
enum class LloydStart {
  merged_kmeans_plus_plus,  ///< greedy k-means++ for some prototypes too many, whose cheapest cells are then merged
  kmeans_plus_plus,
  random_samples
};

struct LloydOptions {
  Index prototypes = 8;  ///< a given start decides this instead
  Index max_iterations = 300;
  double tolerance = 1e-7;  ///< stop when moving to the means removes no more than this part of the distortion
  LloydStart start = LloydStart::merged_kmeans_plus_plus;
  Index restarts = 0;  ///< further runs from other seeds, of which the best is kept
  std::uint64_t seed = 0;
  int threads = 0;
};

using LloydReport = QuantizerReport;

/// Lloyd's algorithm, or k-means: each prototype moves to the mean of the samples that it is nearest to, and one that
/// has none is seeded anew.
template <Real Scalar>
class Lloyd : public FitsTables {
 public:
  using FitsTables::fit;
  using Model = Codebook<Scalar>;
  using Result = Fit<Model, LloydReport>;

  explicit Lloyd(const LloydOptions& options = {}) : options_(options) {}

  const LloydOptions& options() const { return options_; }

  /// Learns a codebook for the rows of `x`.
  Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// Makes one run from the given prototypes.
  Result fit(const Samples<Scalar>& x, const Codebook<Scalar>& start, const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), start, arguments.observer);
  }

  /// Learns from chunks or over ranks.
  Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    check(data, options_.prototypes, {});
    Workers workers(options_.threads);
    Random random(options_.seed);
    std::optional<Result> best;
    for (Index restart = 0; restart <= options_.restarts; ++restart) {
      Result result = run(data, seeds(data, random.bits(), workers), observer, random, workers);
      const bool stopped = result.report.stop_reason == StopReason::stopped;
      if (!best || result.report.distortion < best->report.distortion) best = std::move(result);
      if (!stopped) continue;
      best->report.stop_reason = StopReason::stopped;
      break;
    }
    return *std::move(best);
  }

  /// The same from a given start.
  Result fit(const Dataset<Scalar>& data, const Codebook<Scalar>& start, const Observer& observer = {}) const {
    check(data, start.size(), start.prototypes());
    detail::check_width(data.cols(), start.features());
    Workers workers(options_.threads);
    Random random(options_.seed);
    return run(data, start.prototypes(), observer, random, workers);
  }

 private:
  using Cells = detail::Partition<Scalar>;
  static constexpr Index most_spare_seeds = 128;

  void check(const Dataset<Scalar>& data, Index prototypes, const Matrix<Scalar>& start) const {
    const LloydOptions& o = options_;
    detail::require_agreement(data.ranks(), o.threads, prototypes, o.max_iterations, o.tolerance, o.start, o.restarts,
                              o.seed, start);
    detail::check_prototype_count(prototypes, data.rows());
    detail::require_within("prototypes", static_cast<double>(prototypes), 1, Codebook<Scalar>::most_prototypes);
    detail::require_at_least("max_iterations", options_.max_iterations, 0);
    detail::require_within("tolerance", options_.tolerance, 0, 1);
    detail::require_at_least("restarts", options_.restarts, 0);
  }

  Matrix<Scalar> seeds(const Dataset<Scalar>& data, std::uint64_t seed, Workers& workers) const {
    if (options_.start == LloydStart::random_samples) return random_samples(data, options_.prototypes, seed);
    const Index spare = std::min({options_.prototypes, most_spare_seeds, data.rows() - options_.prototypes});
    if (options_.start == LloydStart::kmeans_plus_plus || spare == 0)
      return kmeans_plus_plus(data, options_.prototypes, seed, workers);
    // Spare seeds show where a prototype is worth most, which the luck of a draw does not.
    Matrix<Scalar> means = kmeans_plus_plus(data, options_.prototypes + spare, seed, workers);
    Cells cells(data, means, workers);
    move_to_means(cells, means, workers);
    for (int iteration = 1; iteration < 3; ++iteration) {
      cells.move_to(means);
      move_to_means(cells, means, workers);
    }
    std::vector<double> weights;
    for (Index k = 0; k < means.rows(); ++k) weights.push_back(cells.weight(k));
    return detail::merged_means(std::move(means), std::move(weights), options_.prototypes);
  }

  Result run(const Dataset<Scalar>& data, Matrix<Scalar> prototypes, const Observer& observer, Random& random,
             Workers& workers) const {
    constexpr double rounding = 1e-28;  // the means' last bits never quite settle
    LloydReport report;
    Cells cells(data, prototypes, workers);
    while (report.iterations < options_.max_iterations && report.stop_reason == StopReason::limit_reached) {
      const double gain = move_to_means(cells, prototypes, workers) / data.total_weight();
      const bool repaired = repair(data, cells, prototypes, random, workers);
      const bool settled = !repaired && gain <= (options_.tolerance + rounding) * cells.distortion();
      cells.move_to(prototypes);
      const Progress progress{++report.iterations, options_.max_iterations, cells.distortion(), prototypes.rows()};
      if (!data.ranks().observe(observer, progress))
        report.stop_reason = StopReason::stopped;
      else if (settled)
        report.stop_reason = StopReason::converged;
    }
    report.distortion = cells.distortion();
    report.prototypes_in_use = cells.cells_in_use();
    return {Codebook<Scalar>(prototypes), report};
  }

  // Returns how much that lowers the summed squared error.
  static double move_to_means(const Cells& cells, Matrix<Scalar>& prototypes, Workers& workers) {
    constexpr Index block = 64;
    std::vector<double> gains(detail::to_size(detail::block_count(prototypes.rows(), block)));
    workers.for_each(std::ssize(gains), 50.0 * block * static_cast<double>(prototypes.cols()), [&](Index task, int) {
      for (Index k = task * block; k < std::min(prototypes.rows(), (task + 1) * block); ++k) {
        if (cells.weight(k) == 0) continue;
        const double weight = cells.weight(k);
        const double share = 1 / weight;
        double gain = 0;  // of the step as it was rounded: none for a mean that lies midway between two numbers
        for (Scalar* w = &prototypes(k, 0); const double residual : cells.residual(k)) {
          const double from = *w;
          *w = static_cast<Scalar>(from + residual * share);
          const double step = *w++ - from;
          gain += step * (2 * residual - weight * step);
        }
        gains[detail::to_size(task)] += gain;
      }
    });
    return std::accumulate(gains.begin(), gains.end(), 0.0);
  }

  // Puts the prototypes of empty cells where k-means++ would add them. Returns whether it found a place for any.
  static bool repair(const Dataset<Scalar>& data, const Cells& cells, Matrix<Scalar>& prototypes, Random& random,
                     Workers& workers) {
    std::vector<Index> empty;
    for (Index k = 0; k < prototypes.rows(); ++k) {
      if (cells.weight(k) == 0) empty.push_back(k);
    }
    if (empty.empty() || cells.distortion() == 0) return false;
    Matrix<Scalar> used_first(prototypes.rows(), prototypes.cols());
    Index used = 0;
    for (Index k = 0; k < prototypes.rows(); ++k) {
      if (cells.weight(k) > 0) std::copy_n(&prototypes(k, 0), prototypes.cols(), &used_first(used++, 0));
    }
    const Index filled = detail::add_seeds(data, used_first, used, /*least_pool=*/512, random, workers);
    for (Index k = used; k < filled; ++k) {
      std::copy_n(&used_first(k, 0), prototypes.cols(), &prototypes(empty[detail::to_size(k - used)], 0));
    }
    return filled > used;
  }

  LloydOptions options_;
};

}  // namespace protovq
