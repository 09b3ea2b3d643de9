#pragma once

// How well predicted labels and probabilities agree with the true labels. The definitions are scikit-learn's.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>

namespace protovq {

/// How often each class was taken for each other.
struct ConfusionMatrix {
  std::vector<Label> classes;  ///< all that are true or predicted, ascending
  Matrix<Index> counts;        ///< a row for each true class, a column for each predicted one

  /// The share of the rows that are predicted right.
  [[nodiscard]] double accuracy() const {
    return static_cast<double>(counts.trace()) / static_cast<double>(counts.sum());
  }

  /// The share of the rows of `classes[j]` that are predicted right; none if it has no rows.
  [[nodiscard]] std::optional<double> recall(Index j) const { return share(counts(j, j), counts.row(j).sum()); }

  /// The share of the predictions of `classes[j]` that are right; none if it is never predicted.
  [[nodiscard]] std::optional<double> precision(Index j) const { return share(counts(j, j), counts.col(j).sum()); }

  /// The mean recall of the classes that have rows.
  [[nodiscard]] double balanced_accuracy() const {
    double sum = 0;
    double present = 0;
    for (Index j = 0; j < counts.rows(); ++j) {
      sum += recall(j).value_or(0);
      present += recall(j) ? 1 : 0;
    }
    return sum / present;
  }

 private:
  static std::optional<double> share(Index part, Index whole) {
    if (whole == 0) return std::nullopt;
    return static_cast<double>(part) / static_cast<double>(whole);
  }
};

/// Predictions of about the same probability.
struct CalibrationBin {
  Index rows = 0;
  double predicted = 0;  ///< their mean probability
  double observed = 0;   ///< the share of them that came true
};

namespace detail {

inline void check_scored_rows(const Labels& y, Index rows) {
  require(y.size() == rows && rows > 0, "there are ", y.size(), " labels and ", rows,
          " predictions, but a score needs as many of each, and at least 1");
}

/// For each row, the column of its true class among the probabilities; -1 if they have none for it.
template <Real Scalar>
std::vector<Index> true_columns(const Labels& y, const Samples<Scalar>& p, std::span<const Label> classes) {
  check_scored_rows(y, p.rows());
  require(p.cols() == std::ssize(classes), "the probabilities have ", p.cols(), " columns but there are ",
          classes.size(), " classes");
  check_distributions(p, "the probabilities");
  std::vector<Index> of_class;
  for (const Label label : y.classes()) {
    const auto found = std::ranges::find(classes, label);
    of_class.push_back(found == classes.end() ? -1 : found - classes.begin());
  }
  std::vector<Index> columns(to_size(y.size()));
  for (Index row = 0; Index& column : columns) column = of_class[to_size(y[row++])];
  return columns;
}

}  // namespace detail

template <LabelList Predicted>
[[nodiscard]] ConfusionMatrix confusion_matrix(Labels y, const Predicted& predicted) {
  Labels answers(predicted);
  detail::check_scored_rows(y, answers.size());
  y.add_classes(answers.classes());
  answers.add_classes(y.classes());
  ConfusionMatrix matrix{y.classes(), Matrix<Index>::Zero(y.class_count(), y.class_count())};
  for (Index row = 0; row < y.size(); ++row) ++matrix.counts(y[row], answers[row]);
  return matrix;
}

/// The share of the rows that are predicted right.
template <LabelList Predicted>
[[nodiscard]] double accuracy(const Labels& y, const Predicted& predicted) {
  const Labels answers(predicted);
  detail::check_scored_rows(y, answers.size());
  double right = 0;
  for (Index row = 0; row < y.size(); ++row) right += y.value(row) == answers.value(row) ? 1 : 0;
  return right / static_cast<double>(y.size());
}

/// The mean of the classes' recalls.
template <LabelList Predicted>
[[nodiscard]] double balanced_accuracy(const Labels& y, const Predicted& predicted) {
  return confusion_matrix(y, predicted).balanced_accuracy();
}

/// The mean of -ln p(true class). The columns of `probabilities` belong to `classes`. A probability counts as at least
/// `floor`, also that of a class that has no column.
template <DenseExpression Probabilities>
[[nodiscard]] double log_loss(const Labels& y, const Probabilities& probabilities, std::span<const Label> classes,
                              double floor = 1e-6) {
  detail::require_within("floor", floor, 1e-300, 1);
  const Samples<typename Probabilities::Scalar> p(probabilities);
  double sum = 0;
  for (Index row = 0; const Index j : detail::true_columns(y, p, classes)) {
    sum -= std::log(j < 0 ? floor : std::max<double>(floor, p(row, j)));
    ++row;
  }
  return sum / static_cast<double>(y.size());
}

/// The area under the ROC curve: the chance that a row of a class gets a higher probability for it than a row of
/// another, with ties as a half. It is averaged over the classes that have rows. None unless two classes have rows.
template <DenseExpression Probabilities>
[[nodiscard]] std::optional<double> auc(const Labels& y, const Probabilities& probabilities,
                                        std::span<const Label> classes) {
  const Samples<typename Probabilities::Scalar> p(probabilities);
  const std::vector<Index> truth = detail::true_columns(y, p, classes);
  double sum = 0;
  double areas = 0;
  // Of two classes, the second's area is that of both.
  for (Index j = p.cols() == 2 ? 1 : 0; j < p.cols(); ++j) {
    std::vector<double> own;
    std::vector<double> others;
    for (Index row = 0; row < p.rows(); ++row) (truth[detail::to_size(row)] == j ? own : others).push_back(p(row, j));
    if (own.empty() || others.empty()) continue;
    std::sort(others.begin(), others.end());
    double wins = 0;
    for (const double value : own) {
      const auto [below, up_to] = std::equal_range(others.begin(), others.end(), value);
      wins += static_cast<double>((below - others.begin()) + (up_to - others.begin())) / 2;
    }
    sum += wins / static_cast<double>(own.size()) / static_cast<double>(others.size());
    ++areas;
  }
  if (areas == 0) return std::nullopt;
  return sum / areas;
}

/// Predicted against observed rates, in those tenths of the probability scale that have rows. The probability is that
/// of class `of`, or by default that of each row's likeliest class.
template <DenseExpression Probabilities>
[[nodiscard]] std::vector<CalibrationBin> calibration_curve(const Labels& y, const Probabilities& probabilities,
                                                            std::span<const Label> classes,
                                                            std::optional<Label> of = std::nullopt) {
  constexpr Index tenths = 10;
  const Samples<typename Probabilities::Scalar> p(probabilities);
  Index j = of ? std::ranges::find(classes, *of) - classes.begin() : 0;
  detail::require(!of || j < std::ssize(classes), "there is no class ", of.value_or(0));
  std::vector<CalibrationBin> bins(tenths);
  for (Index row = 0; const Index truth : detail::true_columns(y, p, classes)) {
    if (!of) p.matrix().row(row).maxCoeff(&j);
    const double probability = p(row++, j);
    const auto tenth = std::clamp<Index>(static_cast<Index>(std::ceil(probability * tenths)) - 1, 0, tenths - 1);
    CalibrationBin& bin = bins[detail::to_size(tenth)];
    bin = {bin.rows + 1, bin.predicted + probability, bin.observed + (truth == j ? 1 : 0)};
  }
  std::erase_if(bins, [](const CalibrationBin& bin) { return bin.rows == 0; });
  for (CalibrationBin& bin : bins) {
    bin.predicted /= static_cast<double>(bin.rows);
    bin.observed /= static_cast<double>(bin.rows);
  }
  return bins;
}

/// The expected calibration error: the gap between predicted and observed in the default `calibration_curve`, as a
/// mean over the rows.
template <DenseExpression Probabilities>
[[nodiscard]] double calibration_error(const Labels& y, const Probabilities& probabilities,
                                       std::span<const Label> classes) {
  double sum = 0;
  for (const CalibrationBin& bin : calibration_curve(y, probabilities, classes)) {
    sum += static_cast<double>(bin.rows) * std::abs(bin.predicted - bin.observed);
  }
  return sum / static_cast<double>(y.size());
}

}  // namespace protovq
