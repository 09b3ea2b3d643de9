#pragma once

#include <algorithm>
#include <cstdint>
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

/// How much distortion a fit may trade for time.
enum class Effort {
  quick,     ///< a start from a sample of the rows, and iterations only while one gains over 4% of the distortion
  moderate,  ///< the same, and up to three more
  full       ///< the best start, and iterations until `tolerance` is reached
};

struct LloydOptions {
  Index prototypes = 8;  ///< a given start decides this instead
  Index max_iterations = 300;
  double tolerance = 1e-7;  ///< stop when moving to the means removes no more than this part of the distortion
  LloydStart start = LloydStart::merged_kmeans_plus_plus;
  Index restarts = 0;  ///< further runs from other seeds, of which the best is kept
  Effort effort = Effort::full;
  Metric metric = Metric::euclidean;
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

  [[nodiscard]] const LloydOptions& options() const { return options_; }

  /// Learns a codebook for the rows of `x`.
  [[nodiscard]] Result fit(const Input<Scalar>& x, const FitArguments& arguments = {}) const {
    return best_run({x, arguments.weights, options_.metric}, arguments.observer);
  }

  /// Makes one run from the given prototypes.
  [[nodiscard]] Result fit(const Input<Scalar>& x, const Codebook<Scalar>& start,
                           const FitArguments& arguments = {}) const {
    return run_from({x, arguments.weights, options_.metric}, start, arguments.observer);
  }

  /// Learns from chunks or over ranks.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    detail::require_agreement(data.ranks(), options_.threads, options_.metric);
    return best_run({data, options_.metric}, observer);
  }

  /// The same from a given start.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Codebook<Scalar>& start,
                           const Observer& observer = {}) const {
    detail::require_agreement(data.ranks(), options_.threads, options_.metric);
    return run_from({data, options_.metric}, start, observer);
  }

 private:
  using Cells = detail::Partition<Scalar>;
  using Data = detail::TrainingData<Scalar>;

  Result best_run(const Data& data, const Observer& observer) const {
    check(data.dataset(), options_.prototypes, {});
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

  Result run_from(const Data& data, const Codebook<Scalar>& start, const Observer& observer) const {
    check(data.dataset(), start.size(), start.prototypes());
    detail::check_width(data.dataset().cols(), start.features());
    detail::require(start.metric() == Metric::euclidean || start.metric() == options_.metric,
                    "the start has the cosine metric but the option metric is euclidean");
    Workers workers(options_.threads);
    Random random(options_.seed);
    return run(data, start.prototypes(), observer, random, workers);
  }

  void check(const Dataset<Scalar>& data, Index prototypes, const Matrix<Scalar>& start) const {
    const LloydOptions& o = options_;
    detail::require_agreement(data.ranks(), o.threads, prototypes, o.max_iterations, o.tolerance, o.start, o.restarts,
                              o.effort, o.seed, start);
    detail::check_prototype_count(prototypes, data.rows());
    detail::require_within("prototypes", static_cast<double>(prototypes), 1, Codebook<Scalar>::most_prototypes);
    detail::require_at_least("max_iterations", options_.max_iterations, 0);
    detail::require_within("tolerance", options_.tolerance, 0, 1);
    detail::require_at_least("restarts", options_.restarts, 0);
  }

  Matrix<Scalar> seeds(const Data& training, std::uint64_t seed, Workers& workers) const {
    const Dataset<Scalar>& data = training.dataset();
    const Index count = options_.prototypes;
    if (options_.start == LloydStart::random_samples) return random_samples(data, count, seed);
    const Index spare = std::min({count, std::max<Index>(128, count / 6), data.rows() - count});
    if (options_.start == LloydStart::kmeans_plus_plus || spare == 0)
      return kmeans_plus_plus(data, count, seed, workers);
    if (options_.effort != Effort::full)
      return detail::regional_means(training, count, /*judges=*/options_.effort == Effort::quick ? 6 : 12, seed,
                                    workers);
    // Spare seeds show where a prototype is worth most, which the luck of a draw does not.
    Matrix<Scalar> means = kmeans_plus_plus(data, count + spare, seed, workers);
    detail::conform_to(options_.metric, means);
    Cells cells(training, means, workers);
    cells.move_to_means(means);
    for (int iteration = 1; iteration < 3; ++iteration) {
      cells.move_to(means);
      cells.move_to_means(means);
    }
    std::vector<double> weights;
    for (Index k = 0; k < means.rows(); ++k) weights.push_back(cells.weight(k));
    return detail::merged_means(std::move(means), std::move(weights), count);
  }

  Result run(const Data& training, Matrix<Scalar> prototypes, const Observer& observer, Random& random,
             Workers& workers) const {
    constexpr double rounding = 1e-28;  // the means' last bits never quite settle
    const Dataset<Scalar>& data = training.dataset();
    Index small_steps = options_.effort == Effort::quick ? 0 : 3;
    LloydReport report;
    detail::conform_to(options_.metric, prototypes);
    Cells cells(training, prototypes, workers);
    while (report.iterations < options_.max_iterations && report.stop_reason == StopReason::limit_reached) {
      const double gain = cells.move_to_means(prototypes);
      const bool repaired = repair(data, cells, prototypes, random, workers);
      const auto gains_at_most = [&](double part) { return !repaired && gain <= part * cells.distortion(); };
      const bool settled = gains_at_most(options_.tolerance + rounding);
      if (options_.effort != Effort::full && gains_at_most(0.04)) {
        if (settled) report.stop_reason = StopReason::converged;
        if (settled || small_steps-- == 0 || gains_at_most(0.001)) break;
        // A small step tends to be followed by more in its direction.
        detail::overshoot(cells.prototypes(), prototypes);
        detail::conform_to(options_.metric, prototypes);
      }
      cells.move_to(prototypes);
      const Progress progress{++report.iterations, options_.max_iterations, cells.distortion(), prototypes.rows()};
      if (!data.ranks().observe(observer, progress))
        report.stop_reason = StopReason::stopped;
      else if (settled)
        report.stop_reason = StopReason::converged;
    }
    report.distortion = cells.distortion();
    report.prototypes_in_use = cells.cells_in_use();
    return {Codebook<Scalar>(cells.prototypes(), options_.metric), report};
  }

  // Puts the prototypes of empty cells where k-means++ would add them. Returns whether it found a place for any.
  static bool repair(const Dataset<Scalar>& data, Cells& cells, Matrix<Scalar>& prototypes, Random& random,
                     Workers& workers) {
    const Index empty = prototypes.rows() - cells.cells_in_use();
    if (empty == 0 || cells.distortion() == 0) return false;
    const Matrix<Scalar> seeds =
        detail::further_seeds(data, cells.squared_distances(prototypes), empty, /*least_pool=*/512, random, workers);
    for (Index k = 0, next = 0; next < seeds.rows(); ++k) {
      if (cells.weight(k) == 0) prototypes.row(k) = seeds.row(next++);
    }
    return seeds.rows() > 0;
  }

  LloydOptions options_;
};

}  // namespace protovq
