#pragma once

#include <utility>

#include <protovq/learners/itlvq/start.hpp>
#include <protovq/learners/itlvq/trainer.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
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
class Itlvq : public FitsTables {
 public:
  using FitsTables::fit;
  using Model = ItlvqClassifier<Scalar, Function>;
  using Result = Fit<Model, ItlvqReport>;

  explicit Itlvq(ItlvqOptions options = {}, Function representation = Function())
      : options_(std::move(options)), representation_(std::move(representation)) {}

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

  /// The same from a given start.
  Result fit(const Dataset<Scalar>& data, const ItlvqPrototypes<Scalar>& start, const Observer& observer = {}) const {
    return train(data, &start, observer);
  }

 private:
  Result train(const Dataset<Scalar>& data, const ItlvqPrototypes<Scalar>* start, const Observer& observer) const {
    const ItlvqPrototypes<Scalar> no_start;
    const auto& [start_prototypes, start_table] = start != nullptr ? *start : no_start;
    detail::check_options(data.ranks(), options_, start_prototypes, start_table, representation_.parameters().flat());
    data.require_labels();
    ItlvqOptions options = options_;
    if (start != nullptr) {
      check_start(*start, data);
      options.start_prototypes = start_prototypes.rows();
    }

    Function representation = representation_;
    const detail::ItlvqPlan plan = detail::make_plan(data, options, representation.traits());
    Workers workers(options.threads);
    Random random(options.seed);
    detail::ItlvqState<Scalar> state =
        detail::starting_state<Scalar>(data, plan, representation, start_prototypes, start_table, random, workers);
    const detail::InputNoise<Scalar> noise = detail::set_sigma_and_noise(state, data, plan, random, workers);
    ItlvqReport report = detail::ItlvqTrainer<Scalar>(data, plan, state, noise, random, workers).train(observer);

    return {Model({.prototypes = state.scaling.restored(state.prototypes),
                   .classes = data.labels().classes(),
                   .class_table = state.class_table.template cast<Scalar>(),
                   .prior = state.prior.template cast<Scalar>(),
                   .sigma = Eigen::Map<const Vector<Scalar>>(state.sigma.flat().data(), state.size()),
                   .scaling = state.scaling,
                   .representation = std::move(representation),
                   .limits = state.limits}),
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
