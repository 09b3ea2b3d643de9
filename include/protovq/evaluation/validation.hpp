#pragma once

// Scores of any classifier on rows that it was not trained on.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/evaluation/scores.hpp>
#include <protovq/features/table.hpp>
#include <protovq/features/table/table_labels.hpp>

namespace protovq {

/// A matrix or a `Table`.
template <class T>
concept RowSet = DenseExpression<T> || std::same_as<T, Table>;

/// Anything that predicts a label for each of some rows. It may also have `predict_proba` and `classes`.
template <class Model, class Rows>
concept ClassifierOf = requires(const Model& model, const Rows& x) {
  { model.predict(x) } -> std::convertible_to<std::vector<Label>>;
};

/// Anything whose `fit` gives such a classifier as its `model`.
template <class Learner, class Rows>
concept LearnerOf = requires(const Learner& learner, const Rows& x, const Labels& y) {
  { learner.fit(x, y).model } -> ClassifierOf<Rows>;
};

/// A classifier's answers beside the truth.
struct Predictions {
  std::vector<Label> truth = {};
  std::vector<Label> predicted = {};
  std::vector<Label> classes = {};    ///< of the columns of `probabilities`
  Matrix<double> probabilities = {};  ///< empty if the classifier gives none
};

/// The last three need probabilities, and the AUC two classes.
struct Scores {
  double accuracy = 0;
  double balanced_accuracy = 0;
  ConfusionMatrix confusion = {};
  std::optional<double> log_loss = {};
  std::optional<double> auc = {};
  std::optional<double> calibration_error = {};
};

struct FoldOptions {
  Index folds = 5;
  std::uint64_t seed = 0;
};

/// The rows of one round of cross-validation, each list ascending.
struct Split {
  std::vector<Index> training;
  std::vector<Index> test;
};

struct CrossValidation {
  Scores scores;              ///< of all rows together
  std::vector<Scores> folds;  ///< of each fold's rows
  Predictions predictions;    ///< for each row, by the model that did not see it
};

/// All scores at once.
template <std::same_as<Predictions> T>
[[nodiscard]] Scores evaluate(const T& predictions) {
  const auto& [truth, predicted, classes, p] = predictions;
  const Labels y(truth);
  ConfusionMatrix confusion = confusion_matrix(y, predicted);
  Scores scores{confusion.accuracy(), confusion.balanced_accuracy(), std::move(confusion)};
  if (p.size() == 0) return scores;
  scores.log_loss = log_loss(y, p, classes);
  scores.auc = auc(y, p, classes);
  scores.calibration_error = calibration_error(y, p, classes);
  return scores;
}

/// Asks a model about rows whose classes are known. Text labels are matched to the model's by name; a name that the
/// model does not know gets a label after its last.
template <RowSet Rows, ClassifierOf<Rows> Model>
[[nodiscard]] Predictions predictions(const Model& model, const Rows& x, TableLabels y) {
  if constexpr (requires { model.class_names(); }) {
    if (!model.class_names().empty()) y = y.numbered_as(model.class_names());
  }
  y.labels().check_size(x.rows());
  Predictions result{.predicted = model.predict(x)};
  for (Index row = 0; row < x.rows(); ++row) result.truth.push_back(y.labels().value(row));
  if constexpr (requires { model.predict_proba(x); }) {
    result.classes = model.classes();
    result.probabilities = model.predict_proba(x).template cast<double>();
  }
  return result;
}

/// The scores of a model on rows whose classes are known.
template <RowSet Rows, ClassifierOf<Rows> Model>
[[nodiscard]] Scores evaluate(const Model& model, const Rows& x, const TableLabels& y) {
  return evaluate(predictions(model, x, y));
}

/// The answers to beat: for every row of `truth` the commonest class of `training`, with its class rates as
/// probabilities.
template <LabelList Truth>
[[nodiscard]] Predictions guesses(const Labels& training, const Truth& truth) {
  detail::require(training.size() > 0, "there are no training labels to guess from");
  Vector<double> rates = Vector<double>::Zero(training.class_count());
  for (Index row = 0; row < training.size(); ++row) ++rates[training[row]];
  Index commonest = 0;
  rates.maxCoeff(&commonest);
  Predictions result{.classes = training.classes()};
  detail::for_each_number("y", truth, [&](auto label) { result.truth.push_back(static_cast<Label>(label)); });
  result.predicted.assign(result.truth.size(), result.classes[detail::to_size(commonest)]);
  result.probabilities = (rates / rates.sum()).transpose().replicate(std::ssize(result.truth), 1);
  return result;
}

/// Deals the shuffled rows of each class to the folds in turn, so that the folds' sizes, and their counts of any
/// class, differ by at most 1.
[[nodiscard]] inline std::vector<Split> stratified_splits(const Labels& y, const FoldOptions& options = {}) {
  detail::require(options.folds >= 2 && options.folds <= y.size(), "folds is ", options.folds,
                  " but must be from 2 to the ", y.size(), " rows");
  std::vector<Index> next(detail::to_size(y.class_count() + 1));  // where each class goes on in the dealing
  for (Index row = 0; row < y.size(); ++row) ++next[detail::to_size(y[row] + 1)];
  for (std::size_t j = 1; j < next.size(); ++j) next[j] += next[j - 1];
  std::vector<Index> fold_of(detail::to_size(y.size()));
  const Permutation shuffled(y.size(), options.seed);
  for (Index i = 0; i < y.size(); ++i) {
    const Index row = shuffled[i];
    fold_of[detail::to_size(row)] = next[detail::to_size(y[row])]++ % options.folds;
  }
  std::vector<Split> splits(detail::to_size(options.folds));
  for (Index fold = 0; auto& [training, test] : splits) {
    for (Index row = 0; row < y.size(); ++row) (fold_of[detail::to_size(row)] == fold ? test : training).push_back(row);
    ++fold;
  }
  return splits;
}

namespace detail {

template <RowSet Rows>
auto select_rows(const Rows& x, std::span<const Index> rows) {
  if constexpr (std::same_as<Rows, Table>) {
    return x.select(rows);
  } else {
    Matrix<typename Rows::Scalar> result(std::ssize(rows), x.cols());
    for (Index i = 0; const Index row : rows) result.row(i++) = x.row(row);
    return result;
  }
}

}  // namespace detail

/// Fits the learner once for each split, and scores the rows that each fit did not see. The coding of a table is found
/// anew each time. `predictions` holds the splits' test rows in the order of `x`, so no two splits may share one.
template <RowSet Rows, LearnerOf<Rows> Learner>
[[nodiscard]] CrossValidation cross_validate(const Learner& learner, const Rows& x, const TableLabels& y,
                                             std::span<const Split> splits) {
  y.labels().check_size(x.rows());
  std::vector<Index> tested;
  for (const Split& split : splits) tested.insert(tested.end(), split.test.begin(), split.test.end());
  std::sort(tested.begin(), tested.end());
  const auto twice = std::ranges::adjacent_find(tested);
  if (twice != tested.end()) detail::reject("row ", *twice, " is tested in two splits");

  CrossValidation result;
  Predictions& all = result.predictions;
  all = {std::vector<Label>(tested.size()), std::vector<Label>(tested.size()), y.labels().classes()};
  for (const auto& [training, test] : splits) {
    const Labels training_labels = y.select(training).labels();
    const Labels test_labels = y.select(test).labels();
    const auto model = learner.fit(detail::select_rows(x, training), training_labels).model;
    const Predictions fold = predictions(model, detail::select_rows(x, test), test_labels);
    result.folds.push_back(evaluate(fold));
    if (all.probabilities.size() < fold.probabilities.size()) {
      all.probabilities.setZero(std::ssize(tested), std::ssize(all.classes));
    }
    for (std::size_t i = 0; i < test.size(); ++i) {
      const Index place = std::ranges::lower_bound(tested, test[i]) - tested.begin();
      all.truth[detail::to_size(place)] = fold.truth[i];
      all.predicted[detail::to_size(place)] = fold.predicted[i];
      // A class that the training rows lack keeps the probability 0.
      for (Index j = 0; const Label label : fold.classes) {
        all.probabilities(place, std::ranges::lower_bound(all.classes, label) - all.classes.begin()) =
            fold.probabilities(static_cast<Index>(i), j++);
      }
    }
  }
  result.scores = evaluate(all);
  return result;
}

/// Stratified cross-validation.
template <RowSet Rows, LearnerOf<Rows> Learner>
[[nodiscard]] CrossValidation cross_validate(const Learner& learner, const Rows& x, const TableLabels& y,
                                             const FoldOptions& options = {}) {
  return cross_validate(learner, x, y, stratified_splits(y.labels(), options));
}

}  // namespace protovq
