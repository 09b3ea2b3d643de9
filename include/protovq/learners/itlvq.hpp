#pragma once

#include <utility>

#include <protovq/learners/itlvq/fit.hpp>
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

  [[nodiscard]] const ItlvqOptions& options() const { return options_; }

  /// Learns from the rows of X and their labels; for soft labels pass `Labels::soft(P)`.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, Labels y, const FitArguments& arguments = {}) const {
    return train(Dataset<Scalar>(x, std::move(y), arguments.weights), start_from(), arguments.observer);
  }

  /// The same from a given start.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, Labels y, const ItlvqPrototypes<Scalar>& start,
                           const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, std::move(y), arguments.weights), start, arguments.observer);
  }

  /// Goes on from a model of the same classes. Its curves stay as they are, and no rows are held out.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, Labels y, const Model& start,
                           const FitArguments& arguments = {}) const {
    return fit(Dataset<Scalar>(x, std::move(y), arguments.weights), start, arguments.observer);
  }

  template <DenseExpression T>
  void fit(const T& /*x*/) const {
    static_assert(false, "protovq: Itlvq needs labels; call fit(X, y)");
  }

  /// Learns from chunks, or on several ranks.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Observer& observer = {}) const {
    return train(data, start_from(), observer);
  }

  /// The same from a given start.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const ItlvqPrototypes<Scalar>& start,
                           const Observer& observer = {}) const {
    data.require_labels();
    data.ranks().together([&] { check_start(start, data); });
    return train(data, start_from(start.prototypes, start.class_table), observer);
  }

  /// The same from a model.
  [[nodiscard]] Result fit(const Dataset<Scalar>& data, const Model& start, const Observer& observer = {}) const {
    data.require_labels();
    data.ranks().together([&] {
      detail::check_width(data.cols(), start.features());
      detail::require(options_.start_prototypes == 0 || options_.start_prototypes == start.size(),
                      "start_prototypes is ", options_.start_prototypes, " but the model to start from has ",
                      start.size());
      detail::require(start.classes() == data.labels().classes(), "y has ", data.labels().class_count(),
                      " classes, which are not the ", start.classes().size(), " of the model to start from");
    });
    return train(data, start_from_model(start), observer);
  }

 private:
  using Held = detail::AsTrainable<Scalar, Function>;
  using Start = detail::GivenStart<Scalar>;

  Start start_from(Matrix<Scalar> prototypes = {}, Matrix<double> class_table = {}) const {
    return {detail::AnyTrainable<Scalar>(Held(representation_)), std::move(prototypes), std::move(class_table)};
  }

  static Start start_from_model(const Model& model) {
    const auto row = [](const Vector<Scalar>& values) { return padded_copy(Samples<Scalar>(values).transposed()); };
    Start start{detail::AnyTrainable<Scalar>(Held(model.representation())), model.prototypes(),
                Samples<double>(model.class_table()).copy()};
    start.representation->anchor();
    start.model.emplace(detail::ItlvqState<Scalar>{.representation = start.representation,
                                                   .space = model.space(),
                                                   .prototypes = padded_copy<Scalar>(model.points()),
                                                   .class_table = start.class_table,
                                                   .sigma = row(model.sigma()),
                                                   .bias = row(model.bias())});
    return start;
  }

  Result train(const Dataset<Scalar>& data, const Start& start, const Observer& observer) const {
    detail::check_options(data.ranks(), options_, start.prototypes, start.class_table,
                          start.representation->parameters().flat());
    detail::require(
        start.representation->traits().is_regularised || options_.regularisation == 0 || options_.regularisation == 1,
        "regularisation is ", options_.regularisation, " but this representation has none");
    data.require_labels();
    ItlvqOptions options = options_;
    if (start.prototypes.rows() > 0) options.start_prototypes = start.prototypes.rows();

    auto [state, report, relevances] = detail::fit_itlvq(data, options, start, observer);
    const auto vector = [&](const PaddedMatrix<Scalar>& row) -> Vector<Scalar> {
      return Eigen::Map<const Vector<Scalar>>(row.flat().data(), row.cols());
    };
    typename Model::Parts parts{
        .prototypes = state.space.restored(state.prototypes),
        .classes = data.labels().classes(),
        .class_table = state.class_table.template cast<Scalar>(),
        .prior = state.prior.template cast<Scalar>(),
        .sigma = vector(state.sigma),
        .space = state.space,
        .representation = detail::unwrapped<Function>(static_cast<const Held&>(*state.representation)),
        .bias = vector(state.bias),
        .relevances = std::move(relevances)};
    return {Model(std::move(parts)), std::move(report)};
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
