#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/map_start.hpp>
#include <protovq/learners/parts/neighbourhood.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/learners/parts/stream.hpp>
#include <protovq/models/map.hpp>

namespace protovq {

struct SomOptions {
  Index steps = 0;                             ///< 0 takes 500 for each unit, and at least 100,000
  std::optional<Schedule> learning_rate = {};  ///< by default a coarse and a fine phase
  std::optional<Schedule> radius = {};         ///< the same, from half the map down to the winner
  Neighbourhood neighbourhood = Neighbourhood::gaussian;
  UnitDistance distance = UnitDistance::graph;
  MapStart start = MapStart::automatic;
  std::uint64_t seed = 0;
  int threads = 0;  ///< for the report; the steps follow one another
  Metric metric = Metric::euclidean;
};

/// Kohonen's self-organizing map: each sample draws its nearest prototype towards it, and the units around that one.
template <Real ScalarType>
class Som : public FitsTables {
 public:
  using FitsTables::fit;
  using Scalar = ScalarType;
  using Model = Map<Scalar>;
  using Result = Fit<Model, QuantizerReport>;

  /// The part of a Stream that is this learner's own.
  class Rule {
   public:
    static constexpr bool supervised = false;

    std::vector<double> memory;  // stays empty

    Rule(const Som& som, const Codebook<Scalar>& start)
        : rate_(som.rate_phases()),
          radius_(detail::radius_phases(som.topology_, som.options_, coarse_share)),
          neighbourhood_(som.topology_, som.options_.neighbourhood, som.options_.distance, true) {
      som.check();
      detail::require(start.size() == som.topology_.size() && start.metric() == som.options_.metric,
                      "the map does not have the learner's size and metric");
    }

    // w += θ·h(winner, unit)·(x - w)
    void apply(const Som& som, detail::MovingPrototypes<Scalar>& prototypes, detail::Winner<Scalar> winner,
               const detail::OnlineStep<Scalar>& step) {
      const auto [first, end] = neighbourhood_.write(som.topology_, winner.index, radius_.at(step.fraction),
                                                     step.weighted(rate_.at(step.fraction)), prototypes.rates());
      prototypes.move_range(first, end);
    }

    Model model(const Som& som, const Matrix<Scalar>& prototypes) const {
      return detail::map_of(som.topology_, prototypes, som.options_.metric);
    }

    bool is_valid() const { return true; }

   private:
    detail::Phases rate_;
    detail::Phases radius_;
    detail::NeighbourhoodFunction<Scalar> neighbourhood_;
  };

  explicit Som(Topology topology, const SomOptions& options = {}) : topology_(std::move(topology)), options_(options) {}

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const SomOptions& options() const { return options_; }

  /// Learns a map of the rows of `x`.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    check();
    const Dataset<Scalar> data(x, {}, arguments.weights);
    const detail::Strays<Scalar> strays(data, options_.seed, options_.metric);
    Stream<Som> run = stream_for(strays);
    const Report report = detail::run_plan(run, strays.bulk(), arguments.observer);
    Model map = run.model();
    if (strays.count() > 0) map = Model(topology_, strays.served_by(map.prototypes(), options_.threads));
    return {map, detail::measured<Scalar>(report, map, data, options_.threads)};
  }

  /// Learns from a map or codebook with a prototype for each unit.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const Codebook<Scalar>& start,
                           const FitArguments& arguments = {}) const {
    return detail::fit_quantizer(stream(start), Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// A run that takes its samples later. `x` only decides the start.
  [[nodiscard]] Stream<Som> stream(const Samples<Scalar>& x, const Weights& weights = {}) const {
    check();
    return stream_for({Dataset<Scalar>(x, {}, weights), options_.seed, options_.metric});
  }

  /// The same from a given start.
  [[nodiscard]] Stream<Som> stream(const Codebook<Scalar>& start) const {
    return {*this, detail::given_map(topology_, start, options_)};
  }

 private:
  static constexpr double coarse_share = 0.2;

  void check() const {
    detail::check_online_options(options_);
    detail::check_neighbourhood(topology_, options_);
    if (options_.learning_rate) detail::require_within("learning_rate", *options_.learning_rate, 0, 1);
  }

  detail::Phases rate_phases() const {
    if (options_.learning_rate) return detail::Phases::single(*options_.learning_rate);
    return {Schedule::constant(0.2), Schedule::linear(0.2, 0.01), coarse_share};
  }

  Stream<Som> stream_for(const detail::Strays<Scalar>& strays) const {
    return {*this, detail::start_map<Scalar>(topology_, {strays.bulk(), options_.metric}, options_)};
  }

  Topology topology_;
  SomOptions options_;
};

}  // namespace protovq
