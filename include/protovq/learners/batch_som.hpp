#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/core/parallel/agreement.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/map_start.hpp>
#include <protovq/learners/parts/neighbourhood.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/learners/som.hpp>
#include <protovq/models/map.hpp>
#include <protovq/search/partition.hpp>

namespace protovq {

struct BatchSomOptions {
  Index epochs = 60;
  std::optional<Schedule> radius = {};  ///< of the first and the last epoch; by default from half the map down
  Neighbourhood neighbourhood = Neighbourhood::gaussian;
  UnitDistance distance = UnitDistance::graph;
  MapStart start = MapStart::automatic;
  Metric metric = Metric::euclidean;
  std::uint64_t seed = 0;
  int threads = 0;
};

namespace detail {

/// The batch map's update: w(unit) = Σ h(unit, cell)·sum(cell) / Σ h(unit, cell)·weight(cell), over all cells.
/// It is in double, because the cells' sums may differ by many orders of magnitude.
class MapSmoother {
 public:
  MapSmoother(const Topology& topology, const BatchSomOptions& options, Workers& workers)
      : topology_(topology), options_(options), workers_(workers), desks_(workers) {}

  /// A unit with no sample in its neighbourhood stays where it is. With `fill_gaps`, one that wins no sample is
  /// interpolated between those that do; a narrow neighbourhood would make it a copy of the nearest.
  template <Real Scalar>
  void update(const Partition<Scalar>& cells, double radius, bool fill_gaps, Matrix<Scalar>& prototypes) {
    const Index units = prototypes.rows();
    const Index features = prototypes.cols();
    sums_.resize(units, features + 1);
    for (Index k = 0; k < units; ++k) {
      const double weight = sums_(k, features) = cells.weight(k);
      const Eigen::Map<const Matrix<double>> residual(cells.residual(k).data(), 1, features);
      sums_.panel().row(k).head(features) =
          weight * prototypes.row(k).template cast<double>() + double(weight > 0) * residual;
    }
    const double cost = 2 * static_cast<double>(block * units * (features + 16));
    workers_.for_each(block_count(units, block), cost, [&](Index task, int worker) {
      const Panel<double> smooth = smoothed(task * block, radius, fill_gaps, desks_[worker]);
      for (Index i = 0; i < smooth.rows(); ++i) {
        if (smooth(i, features) == 0) continue;
        prototypes.row(task * block + i) = (smooth.row(i).head(features) / smooth(i, features)).template cast<Scalar>();
      }
    });
  }

 private:
  static constexpr Index block = 24;

  struct Desk {
    std::optional<NeighbourhoodFunction<double>> neighbourhood;
    PaddedMatrix<double> influence;  // zero between blocks
    Scratch scratch;
  };

  // The sums and weights as a block of units sees them.
  Panel<double> smoothed(Index first_unit, double radius, bool fill_gaps, Desk& desk) const {
    if (!desk.neighbourhood) desk.neighbourhood.emplace(topology_, options_.neighbourhood, options_.distance, false);
    const Index units = topology_.size();
    const Index count = std::min(block, units - first_unit);
    desk.influence.resize(block, units);
    Panel<double> influence = desk.influence.panel();
    UnitRange range{units, 0};
    for (Index i = 0; i < count; ++i) {
      const Index unit = first_unit + i;
      const UnitRange row = fill_gaps && sums_(unit, sums_.cols() - 1) == 0
                                ? desk.neighbourhood->write_for_gap(topology_, unit, &influence(i, 0))
                                : desk.neighbourhood->write(topology_, unit, radius, 1, &influence(i, 0));
      range = {std::min(range.first, row.first), std::min(std::max(range.end, row.end), units)};
    }
    const Index cells = range.end - range.first;
    desk.scratch.release();
    const Panel<double> result = desk.scratch.panel<double>(count, sums_.cols());
    multiply<double>(Samples<double>(&influence(0, range.first), count, cells, influence.outerStride(), 1),
                     panel_at(sums_.row(range.first).data(), cells, sums_.cols()), result);
    influence.middleCols(range.first, cells).setZero();
    return result;
  }

  const Topology& topology_;
  const BatchSomOptions& options_;
  Workers& workers_;
  PerWorker<Desk> desks_;
  PaddedMatrix<double> sums_;  // each cell's sum, then its weight
};

}  // namespace detail

/// The batch map: each epoch moves every prototype to the mean of all samples, weighted by how near their winners are
/// on the map. It has no learning rate and no sample order.
template <Real Scalar>
class BatchSom : public FitsTables {
 public:
  using FitsTables::fit;
  using Model = Map<Scalar>;
  using Result = Fit<Model, QuantizerReport>;

  explicit BatchSom(Topology topology, const BatchSomOptions& options = {})
      : topology_(std::move(topology)), options_(options) {}

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const BatchSomOptions& options() const { return options_; }

  /// Learns a map of the rows of `x`.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// Learns from a map or codebook with a prototype for each unit.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const Codebook<Scalar>& start,
                           const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), start, arguments.observer);
  }

  /// Learns from chunks or over ranks.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    check(data.ranks(), {});
    const detail::Strays<Scalar> strays(data, options_.seed, options_.metric);
    const detail::TrainingData<Scalar> bulk(strays.bulk(), options_.metric);
    Model start = detail::start_map(topology_, bulk, options_);
    detail::Phases radius = detail::radius_phases(topology_, options_, coarse_share);
    if (!options_.radius && !detail::starts_flat(topology_, options_.start)) {
      start = ordered(start, bulk.dataset(), radius.coarse);
      radius.coarse_share = 0;
    }
    Result result = run(bulk, start.prototypes(), radius, observer);
    if (strays.count() == 0) return result;
    Workers workers(options_.threads);
    return result_of({data, strays.served_by(result.model.prototypes(), options_.threads), workers}, result.report);
  }

  /// The same from a given start.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Codebook<Scalar>& start,
                           const Observer& observer = {}) const {
    check(data.ranks(), start.prototypes());
    const Model map = detail::given_map(topology_, start, options_);
    detail::check_width(data.cols(), start.features());
    return run({data, options_.metric}, map.prototypes(), detail::radius_phases(topology_, options_, coarse_share),
               observer);
  }

 private:
  static constexpr double coarse_share = 0.5;

  // Batch epochs keep any twist that random rows give a map. The noise of online steps shakes it out.
  Model ordered(const Model& start, const Dataset<Scalar>& data, const Schedule& radius) const {
    const Som<Scalar> online(topology_, {.steps = std::max<Index>(20 * topology_.size(), 20'000),
                                         .learning_rate = Schedule::constant(0.4),
                                         .radius = radius,
                                         .neighbourhood = options_.neighbourhood,
                                         .distance = options_.distance,
                                         .seed = options_.seed,
                                         .metric = options_.metric});
    Stream<Som<Scalar>> stream = online.stream(start);
    const Matrix<Scalar> rows = detail::typical_rows(data, options_.seed);
    if (detail::check_values<Scalar>(rows) >= smallest_range<Scalar>) stream.train(rows, stream.steps());
    return stream.model();
  }

  Result run(const detail::TrainingData<Scalar>& data, Matrix<Scalar> prototypes, const detail::Phases& radius,
             const Observer& observer) const {
    const auto last_epoch = static_cast<double>(options_.epochs - 1);
    Workers workers(options_.threads);
    detail::Partition<Scalar> cells(data, prototypes, workers);
    detail::MapSmoother smoother(topology_, options_, workers);
    Report report;
    while (report.iterations < options_.epochs && report.stop_reason != StopReason::stopped) {
      const double fraction = last_epoch > 0 ? static_cast<double>(report.iterations) / last_epoch : 1;
      smoother.update(cells, radius.at(fraction), !options_.radius && fraction >= radius.coarse_share, prototypes);
      detail::conform_to(options_.metric, prototypes);
      cells.move_to(prototypes);
      const Progress progress{++report.iterations, options_.epochs, cells.distortion(), prototypes.rows()};
      if (!data.dataset().ranks().observe(observer, progress)) report.stop_reason = StopReason::stopped;
    }
    return result_of(cells, report);
  }

  Result result_of(const detail::Partition<Scalar>& cells, const Report& report) const {
    return {Model(topology_, cells.prototypes(), options_.metric), {report, cells.distortion(), cells.cells_in_use()}};
  }

  void check(const Ranks& ranks, const Matrix<Scalar>& start) const {
    if (ranks.count() > 1) {
      const auto& [epochs, radius, neighbourhood, distance, how_to_start, metric, seed, threads] = options_;
      detail::require_agreement(ranks, threads, epochs, radius, neighbourhood, distance, how_to_start, metric, seed,
                                topology_.coordinates(), topology_.edges(), start);
    }
    detail::require_at_least("epochs", options_.epochs, 0);
    detail::check_neighbourhood(topology_, options_);
    detail::require_within("threads", options_.threads, 0, Workers::most_threads);
  }

  Topology topology_;
  BatchSomOptions options_;
};

}  // namespace protovq
