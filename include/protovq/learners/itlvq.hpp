#pragma once

#include <utility>

#include <protovq/learners/itlvq/start.hpp>
#include <protovq/learners/itlvq/trainer.hpp>
#include <protovq/models/itlvq_classifier.hpp>
#include <protovq/representations/gaussian.hpp>

namespace protovq {

/// Prototypes to start ITLVQ from, in the caller's units.
template <Real Scalar>
struct ItlvqPrototypes {
  Matrix<Scalar> prototypes;
  Matrix<double> class_table = {};  ///< p(j|w), with the classes in ascending order; uniform if empty
};

/// Information-theoretic LVQ: a classifier that starts with many prototypes and prunes itself to a few.
template <Real Scalar, Representation<Scalar> Function = LearnedMetric<Scalar>>
class Itlvq {
 public:
  using Model = ItlvqClassifier<Scalar, Function>;
  using Result = Fit<Model, ItlvqReport>;

  explicit Itlvq(ItlvqOptions options = {}, Function representation = Function())
      : options_(std::move(options)), representation_(std::move(representation)) {
    detail::check_options(options_);
  }

  const ItlvqOptions& options() const { return options_; }

  /// Learns from the rows of X and their labels; for soft labels pass `Labels::soft(P)`.
  Result fit(const Samples<Scalar>& x, Labels y, const FitArguments& arguments = {}) const {
    return train(Dataset<Scalar>(x, std::move(y), arguments.weights), nullptr, arguments.observer);
  }

  /// The same from a given start.
  Result fit(const Samples<Scalar>& x, Labels y, const ItlvqPrototypes<Scalar>& start,
             const FitArguments& arguments = {}) const {
    return train(Dataset<Scalar>(x, std::move(y), arguments.weights), &start, arguments.observer);
  }

  /// Learns from chunks, or on several ranks.
  Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    return train(data, nullptr, observer);
  }

  Result fit(const Dataset<Scalar>& data, const ItlvqPrototypes<Scalar>& start, const Observer& observer = {}) const {
    return train(data, &start, observer);
  }

 private:
  Result train(const Dataset<Scalar>& data, const ItlvqPrototypes<Scalar>* start, const Observer& observer) const {
    data.require_labels();
    const Index classes = data.labels().class_count();
    Workers workers(options_.threads);
    Random random(options_.seed);
    Function representation = representation_;
    const RepresentationTraits traits = representation.traits();

    ItlvqOptions given = options_;
    if (start != nullptr) {
      check_start(*start, data);
      given.start_prototypes = start->prototypes.rows();
    }
    detail::ItlvqPlan plan = detail::make_plan(data, given, traits);
    const Index size = plan.options.start_prototypes;

    const std::vector<FeatureStatistics> features = feature_statistics(data, workers);
    detail::ItlvqState<Scalar> state{representation, traits.takes_raw_inputs
                                                         ? FeatureScaling<Scalar>::identity(data.cols())
                                                     : plan.uses_adam() ? detail::standardisation<Scalar>(features)
                                                                        : detail::centring<Scalar>(features)};
    if (start != nullptr) {
      detail::start_at<Scalar>(state, start->prototypes, classes);
      if (start->class_table.size() > 0) state.class_table = start->class_table;
    } else if (given.start == ItlvqStart::random) {
      detail::start_at<Scalar>(state, detail::random_prototypes<Scalar>(features, size, given.start_spread, random),
                               classes);
    } else {
      detail::start_at_samples(state, data, plan.classes, size, random);
    }
    if (start == nullptr || start->class_table.size() == 0)
      detail::perturb(state.class_table, given.start_table_noise, random);
    representation.initialise(state.prototype_panel(), state.scaling, random);
    representation.prepare(state.prototype_panel(), workers);

    const PaddedMatrix<Scalar> probes = detail::draw_probes(data, state.scaling, random.bits());
    state.sigma = given.sigma ? *given.sigma : detail::starting_sigma(state, probes);
    if (!given.noise) {
      plan.options.noise =
          traits.takes_raw_inputs || !plan.uses_adam()
              ? 0
              : detail::default_noise(detail::neighbour_distance(data, state.scaling, probes, workers), state.scaling);
    }

    ItlvqReport report = detail::ItlvqTrainer<Scalar>(data, plan, state, random, workers).train(observer);
    return {Model({state.scaling.restored(state.prototypes), data.labels().classes(),
                   state.class_table.template cast<Scalar>(), state.prior.template cast<Scalar>(), state.sigma,
                   state.scaling, std::move(representation)}),
            std::move(report)};
  }

  static void check_start(const ItlvqPrototypes<Scalar>& start, const Dataset<Scalar>& data) {
    const auto& [prototypes, table] = start;
    detail::require(prototypes.rows() > 0 && prototypes.cols() == data.cols(), "the start is ", prototypes.rows(),
                    " x ", prototypes.cols(), " but X has ", data.cols(), " columns");
    detail::check_values<Scalar>(prototypes, "the start");
    if (table.size() == 0) return;
    detail::require(table.rows() == prototypes.rows() && table.cols() == data.labels().class_count(),
                    "the start's class_table is ", table.rows(), " x ", table.cols(), " but there are ",
                    prototypes.rows(), " prototypes and ", data.labels().class_count(), " classes");
    detail::check_distributions<double>(table, "the start's class_table");
  }

  ItlvqOptions options_;
  Function representation_;
};

}  // namespace protovq
