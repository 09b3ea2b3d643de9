#include "oracles/scores.hpp"

#include <protovq/evaluation/validation.hpp>

#include "support/catch.hpp"

namespace scores_test {

namespace vq = protovq;
using test::contains;
using test::near;
using vq::Index;
using vq::Label;

TEST_CASE("the scores are scikit-learn's") {
  for (const oracles::ScoreCase& expected : oracles::score_cases) {
    const Index classes = std::ssize(expected.classes);
    const Eigen::Map<const vq::Matrix<double>> p(expected.probabilities.data(), std::ssize(expected.truth), classes);
    const vq::Scores scores = vq::evaluate(vq::Predictions{expected.truth, expected.predicted, expected.classes, p});
    CHECK(scores.accuracy == near(expected.scores[0], 1e-12));
    CHECK(vq::accuracy(expected.truth, expected.predicted) == near(expected.scores[0], 1e-12));
    CHECK(vq::balanced_accuracy(expected.truth, expected.predicted) == near(expected.scores[1], 1e-12));
    CHECK(scores.balanced_accuracy == near(expected.scores[1], 1e-12));
    CHECK(scores.log_loss.value() == near(expected.scores[2], 1e-12));
    CHECK(scores.auc.value() == near(expected.scores[3], 1e-12));
    CHECK(scores.calibration_error.value() == near(expected.scores[4], 1e-12));
    CHECK(test::max_difference(scores.confusion.counts,
                               vq::Matrix<double>::Map(expected.confusion.data(), classes, classes)) == 0);
    for (Index j = 0; const double precision : expected.precisions) CHECK(scores.confusion.precision(j++) == precision);
    std::vector<double> observed;
    for (const auto& bin : vq::calibration_curve(expected.truth, p, expected.classes, expected.classes[0])) {
      observed.push_back(bin.observed);
    }
    CHECK(observed == expected.observed_rates_of_first_class);
  }
}

TEST_CASE("scores of unknown and single classes, and of bad input") {
  const std::vector<Label> classes{0, 1};
  const Eigen::Matrix2d p = Eigen::Matrix2d::Identity();
  CHECK(vq::log_loss(std::vector{0, 5}, p, classes) == near(-std::log(1e-6) / 2));
  CHECK(!vq::auc(std::vector{1, 1}, p, classes));
  CHECK(vq::balanced_accuracy(std::vector{1, 1}, classes) == 0.5);
  CHECK_THROWS_WITH(vq::accuracy(std::vector{1, 1, 1}, classes), contains("3 labels and 2 predictions"));
  CHECK_THROWS_WITH(vq::log_loss(classes, 2 * p, classes), contains("sums to 2"));

  const vq::Scores guessed = vq::evaluate(vq::guesses(std::vector{3, 8, 8, 8}, std::vector{3, 8}));
  CHECK((guessed.accuracy == 0.5 && guessed.auc == 0.5 && guessed.confusion.recall(1) == 1));
  CHECK(guessed.log_loss.value() == near(-std::log(0.25 * 0.75) / 2));
}

TEST_CASE("stratified splits share out each class evenly") {
  std::vector<int> y(103, 0);
  std::fill_n(y.begin(), 11, 1);
  const std::vector<vq::Split> splits = vq::stratified_splits(y, {.folds = 5, .seed = 3});
  std::vector<int> tested(y.size());
  for (const auto& [training, test] : splits) {
    const auto rare = std::ranges::count_if(test, [](Index row) { return row < 11; });
    CHECK(((rare == 2 || rare == 3) && (test.size() == 20 || test.size() == 21)));
    CHECK(training.size() + test.size() == y.size());
    for (const Index row : test) ++tested[static_cast<std::size_t>(row)];
  }
  CHECK(std::ranges::count(tested, 1) == 103);
  CHECK(splits[0].test != vq::stratified_splits(y, {.seed = 4})[0].test);
  CHECK_THROWS_WITH(vq::stratified_splits(y, {.folds = 1}), contains("folds is 1"));
}

/// Gives each row the label of the nearest training row, so it is always right about those.
struct NearestRow {
  struct Model {
    Eigen::VectorXd x;
    vq::Labels y;

    const std::vector<Label>& classes() const { return y.classes(); }

    std::vector<Label> predict(const Eigen::VectorXd& rows) const {
      std::vector<Label> labels;
      for (const double row : rows) labels.push_back(y.value(nearest(row)));
      return labels;
    }

    Eigen::MatrixXd predict_proba(const Eigen::VectorXd& rows) const {
      Eigen::MatrixXd p = Eigen::MatrixXd::Zero(rows.size(), y.class_count());
      for (Index i = 0; i < rows.size(); ++i) p(i, y[nearest(rows[i])]) = 1;
      return p;
    }

    Index nearest(double value) const {
      Index row = 0;
      (x.array() - value).abs().minCoeff(&row);
      return row;
    }
  };
  struct Result {
    Model model;
  };
  Result fit(const Eigen::VectorXd& x, const vq::Labels& y) const { return {{x, y}}; }
};

TEST_CASE("cross-validation takes any classifier, and tests no row that it was trained on") {
  const Eigen::VectorXd x{{0, 1, 2, 10, 11, 12, 30}};
  const std::vector<int> y{5, 5, 5, 9, 9, 9, 1};
  const vq::CrossValidation result = vq::cross_validate(NearestRow(), x, y, {.folds = 3});
  CHECK(result.predictions.predicted == std::vector<Label>{5, 5, 5, 9, 9, 9, 9});
  CHECK(result.predictions.probabilities.row(6) == Eigen::RowVector3d(0, 0, 1));
  CHECK(result.scores.accuracy == near(6.0 / 7));
  CHECK(result.folds.size() == 3);
}

}  // namespace scores_test
