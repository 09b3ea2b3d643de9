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
#include <protovq/models/map.hpp>
#include <protovq/search/partition.hpp>

namespace protovq {

struct BatchSomOptions {
  Index epochs = 60;
  std::optional<Schedule> radius = {};  ///< of the first and the last epoch; by default from half the map down
  Neighbourhood neighbourhood = Neighbourhood::gaussian;
  UnitDistance distance = UnitDistance::graph;
  MapStart start = MapStart::automatic;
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

  /// A unit with no sample in its neighbourhood stays where it is.
  template <Real Scalar>
  void update(const Partition<Scalar>& cells, double radius, Matrix<Scalar>& prototypes) {
    const Index units = prototypes.rows();
    const Index features = prototypes.cols();
    sums_.resize(units, features + 1);
    for (Index k = 0; k < units; ++k) {
      const double weight = cells.weight(k);
      double* sum = &sums_.panel()(k, 0);
      for (const Scalar* w = &prototypes(k, 0); const double residual : cells.residual(k)) {
        *sum++ = weight > 0 ? weight * *w + residual : 0;
        ++w;
      }
      *sum = weight;
    }
    const double cost = 2 * static_cast<double>(block * units * (features + 16));
    workers_.for_each(block_count(units, block), cost, [&](Index task, int worker) {
      const Panel<double> smooth = smoothed(task * block, radius, desks_[worker]);
      for (Index i = 0; i < smooth.rows(); ++i) {
        if (smooth(i, features) == 0) continue;
        for (Index j = 0; j < features; ++j)
          prototypes(task * block + i, j) = static_cast<Scalar>(smooth(i, j) / smooth(i, features));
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
  Panel<double> smoothed(Index first_unit, double radius, Desk& desk) const {
    if (!desk.neighbourhood) desk.neighbourhood.emplace(topology_, options_.neighbourhood, options_.distance, false);
    const Index units = topology_.size();
    const Index count = std::min(block, units - first_unit);
    desk.influence.resize(block, units);
    Panel<double> influence = desk.influence.panel();
    UnitRange range{units, 0};
    for (Index i = 0; i < count; ++i) {
      const UnitRange row = desk.neighbourhood->write(topology_, first_unit + i, radius, 1, &influence(i, 0));
      range = {std::min(range.first, row.first), std::min(std::max(range.end, row.end), units)};
    }
    const Index cells = range.end - range.first;
    desk.scratch.release();
    const Panel<double> result = desk.scratch.panel<double>(count, sums_.cols());
    multiply<double>(Samples<double>(&influence(0, range.first), count, cells, influence.outerStride(), 1),
                     panel_at(sums_.row(range.first).data(), cells, sums_.cols()), result);
    for (Index i = 0; i < count; ++i) std::fill_n(&influence(i, range.first), cells, 0);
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

  const Topology& topology() const { return topology_; }
  const BatchSomOptions& options() const { return options_; }

  /// Learns a map of the rows of `x`.
  Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// Learns from a map or codebook with a prototype for each unit.
  Result fit(const Samples<Scalar>& x, const Codebook<Scalar>& start, const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, {}, arguments.weights), start, arguments.observer);
  }

  /// Learns from chunks or over ranks.
  Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    check(data.ranks(), {});
    return fit(data, detail::start_map(topology_, data, options_.start, options_.seed), observer);
  }

  /// The same from a given start.
  Result fit(const Dataset<Scalar>& data, const Codebook<Scalar>& start, const Observer& observer = {}) const {
    check(data.ranks(), start.prototypes());
    detail::check_units(topology_, start.size());
    detail::check_width(data.cols(), start.features());
    const detail::Phases radius = detail::radius_phases(topology_, options_, coarse_share);
    const auto last_epoch = static_cast<double>(options_.epochs - 1);
    Workers workers(options_.threads);
    Matrix<Scalar> prototypes = start.prototypes();
    detail::Partition<Scalar> cells(data, prototypes, workers);
    detail::MapSmoother smoother(topology_, options_, workers);

    QuantizerReport report;
    while (report.iterations < options_.epochs && report.stop_reason != StopReason::stopped) {
      smoother.update(cells, radius.at(last_epoch > 0 ? double(report.iterations) / last_epoch : 1), prototypes);
      cells.move_to(prototypes);
      const Progress progress{++report.iterations, options_.epochs, cells.distortion(), prototypes.rows()};
      if (!data.ranks().observe(observer, progress)) report.stop_reason = StopReason::stopped;
    }
    report.distortion = cells.distortion();
    report.prototypes_in_use = cells.cells_in_use();
    return {Map<Scalar>(topology_, prototypes), report};
  }

 private:
  static constexpr double coarse_share = 0.5;  // fewer coarse epochs leave maps twisted after a random start

  void check(const Ranks& ranks, const Matrix<Scalar>& start) const {
    if (ranks.count() > 1) {
      const auto& [epochs, radius, neighbourhood, distance, how_to_start, seed, threads] = options_;
      detail::require_agreement(ranks, threads, epochs, radius, neighbourhood, distance, how_to_start, seed,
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
