// ITLVQ as its users see it: the paper's results, the defaults, the model and the report.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include <protovq/evaluation/scores.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/models/metric_views.hpp>
#include <protovq/representations/tangent.hpp>

#include "../../../examples/support/csv.hpp"
#include "../../../examples/support/moons.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/normal.hpp"

namespace itlvq_test {

using namespace protovq;
using support::two_moons;
using test::contains;
using test::max_difference;
using test::near;
using test::normal_matrix;
using PaperItlvq = Itlvq<float, Gaussian<float>>;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

template <class Model>
bool keeps_every_class(const Model& model) {
  const std::vector<Label> labels = model.prototype_labels();
  return std::set(labels.begin(), labels.end()).size() == model.classes().size();
}

/// Gaussian classes around the given centres on the first feature; the other features are noise.
support::Labelled<float> blobs(const std::vector<int>& sizes, const std::vector<float>& centres, Index features,
                               std::uint64_t seed) {
  Random random(seed);
  support::Labelled<float> data{normal_matrix<float>(std::reduce(sizes.begin(), sizes.end()), features, random), {}};
  for (std::size_t j = 0; j < sizes.size(); ++j) {
    data.X.col(0).segment(std::ssize(data.y), sizes[j]).array() += centres[j];
    data.y.resize(data.y.size() + static_cast<std::size_t>(sizes[j]), static_cast<int>(j));
  }
  return data;
}

TEST_CASE("two moons come out as in the paper, over 40 seeds") {
  const bool compressed = GENERATE(true, false);
  std::vector<double> accuracies;
  std::vector<double> sizes;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto train = two_moons(1000, 0.05, 2 * seed);
    const auto held_out = two_moons(1000, 0.05, 2 * seed + 1);
    const auto options = ItlvqOptions::paper(
        {.beta = Schedule::linear(compressed ? 0.1 : 1, 5), .theta = compressed ? 0.5 : 0.3, .seed = seed});
    const auto model = PaperItlvq(options).fit(train.X, train.y).model;
    accuracies.push_back(accuracy(held_out.y, model.predict(held_out.X)));
    sizes.push_back(static_cast<double>(model.prototypes().rows()));
  }
  INFO("median size " << median(sizes) << ", worst accuracy " << std::ranges::min(accuracies));
  CHECK(median(accuracies) == 1);
  CHECK(median(sizes) <= (compressed ? 5 : 13));
  CHECK(median(sizes) >= (compressed ? 2 : 9));
}

TEST_CASE("the report accounts for every prototype") {
  const auto data = two_moons(400, 0.1, 1);
  const ItlvqOptions options =
      GENERATE(ItlvqOptions::paper({}), ItlvqOptions{.max_prototypes = 4, .start_prototypes = 20});
  const auto [model, report] = PaperItlvq(options).fit(data.X, data.y);
  REQUIRE(std::ssize(report.history) == report.iterations);
  CHECK(report.history.front().beta == options.beta.value_or(Schedule::constant(1)).first);
  std::set<Index> seen(report.survivors.begin(), report.survivors.end());
  Index left = 20;
  for (const ItlvqIteration& iteration : report.history) {
    left -= std::ssize(iteration.pruned);
    seen.insert(iteration.pruned.begin(), iteration.pruned.end());
    CHECK(iteration.prototypes == left);
  }
  CHECK(seen.size() == 20);
  CHECK(left == model.prototypes().rows());
  CHECK(report.path.front().prototypes == 20);
  CHECK(report.held_out.has_value() == (options.optimiser == Optimiser::adam));
  CHECK(std::ranges::is_sorted(report.path, std::greater_equal(), &ItlvqSize::prototypes));
  CHECK(model.prior().sum() == near(1));
}

TEST_CASE("no setting of ITLVQ loses a class, however rare or hidden") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto data = blobs({500, 490, 10, 1}, {0, 4, 0.5, 4}, 3, seed);
    const std::vector<ItlvqOptions> settings{
        {.seed = seed},
        {.max_prototypes = 4, .seed = seed},
        {.epochs = 1, .pruning = Pruning::by_mass, .theta = 1, .seed = seed},
        ItlvqOptions::paper({.sigma = 1, .seed = seed}),
        ItlvqOptions::paper(
            {.prototypes = 4, .iterations = 2, .beta = Schedule::constant(0.005), .theta = 1, .seed = seed})};
    for (const ItlvqOptions& options : settings) {
      CHECK(keeps_every_class(PaperItlvq(options).fit(data.X, data.y).model));
      CHECK(keeps_every_class(
          PaperItlvq(options).fit(data.X, data.y, {.observer = [](const Progress&) { return false; }}).model));
    }
  }
}

TEST_CASE("a class that a small beta merges into another gets a prototype back") {
  const auto data = blobs({200, 200, 200}, {-6, 0, 6}, 2, 1);
  ItlvqPrototypes<float> start{Matrix<float>::Zero(4, 2), Matrix<double>(4, 3)};
  start.prototypes.col(0) << -3, 6, 60, 70;
  start.class_table << 0.5, 0.49, 0.01, 0.01, 0.01, 0.98, 0.01, 0.01, 0.98, 0.01, 0.01, 0.98;
  const auto model = PaperItlvq(ItlvqOptions::paper({.sigma = 0.5, .epsilon = 0.1})).fit(data.X, data.y, start).model;
  CHECK(accuracy(data.y, model.predict(data.X)) > 0.98);
}

TEST_CASE("ITLVQ keeps to its budget, also when it is stopped at once") {
  const auto data = two_moons(600, 0.2, 2);
  const Itlvq<float> learner({.max_prototypes = 3});
  CHECK(learner.fit(data.X, data.y).model.prototypes().rows() <= 3);
  CHECK(learner.fit(data.X, data.y, {.observer = [](const Progress&) { return false; }}).model.prototypes().rows() <=
        3);
  CHECK_THROWS_WITH(Itlvq<float>({.max_prototypes = 1}).fit(data.X, data.y),
                    contains("max_prototypes is 1") && contains("2 classes"));
}

TEST_CASE("the defaults do not depend on the features' units") {
  auto train = two_moons(500, 0.1, 3);
  auto held_out = two_moons(1000, 0.1, 4);
  for (auto* data : {&train, &held_out}) {
    data->X.col(0) = data->X.col(0).array() * 1e6F + 3e7F;
    data->X.col(1) *= 1e-3F;
  }
  const auto model = Itlvq<float>().fit(train.X, train.y).model;
  CHECK(accuracy(held_out.y, model.predict(held_out.X)) > 0.99);
  CHECK(model.prototypes().rows() <= 12);
  CHECK((model.prototypes().col(0).array() - 3e7F).abs().maxCoeff() < 6e6F);
  CHECK(model.prototypes().col(1).cwiseAbs().maxCoeff() < 4e-3F);
}

TEST_CASE("the defaults find a class that another surrounds") {
  const auto sample = [](std::uint64_t seed) {
    auto data = blobs({500, 500}, {0, 0}, 12, seed);
    data.X.bottomRows(500) *= 2.5F;
    return data;
  };
  const auto train = sample(1);
  const auto held_out = sample(2);
  CHECK(accuracy(held_out.y, Itlvq<float>().fit(train.X, train.y).model.predict(held_out.X)) > 0.93);
}

/// Normal features; the class is the sign of the product of the first two.
support::Labelled<float> quadrants(int rows, std::uint64_t seed) {
  auto data = blobs({rows}, {0}, 6, seed);
  for (Index i = 0; int& label : data.y) {
    label = data.X(i, 0) * data.X(i, 1) > 0 ? 1 : 0;
    ++i;
  }
  return data;
}

template <class Model>
double accuracy_on_quadrants(const Model& model) {
  const auto held_out = quadrants(2000, 99);
  return accuracy(held_out.y, model.predict(held_out.X));
}

TEST_CASE("stray values do not wipe out their feature") {
  auto train = quadrants(1000, 1);
  const auto [rows, value] = GENERATE(std::pair(1, 100.F), std::pair(1, 1e12F), std::pair(20, -999.F));
  train.X.topLeftCorner(rows, GENERATE(1, 6)).setConstant(value);
  CHECK(accuracy_on_quadrants(Itlvq<float>().fit(train.X, train.y).model) > 0.9);
}

TEST_CASE("a code for missing values is held back in prediction as in training, also among a rating's few levels") {
  const auto with_codes = [coarse = GENERATE(false, true)](std::uint64_t seed) {
    auto data = quadrants(1000, seed);
    if (coarse) data.X.col(5) = data.X.col(5).array().round();
    data.X.col(5).head(30).setConstant(-999);
    return data;
  };
  const auto train = with_codes(1);
  const auto model = Itlvq<float>().fit(train.X, train.y).model;

  const auto held_out = with_codes(2);
  const Matrix<float> coded = held_out.X.topRows(30);
  Matrix<float> farther = coded;
  farther.col(5) *= 1000;
  CHECK(model.predict_proba(coded) == model.predict_proba(farther));
  CHECK(project(model, coded) == project(model, farther));
  CHECK(accuracy(std::vector(held_out.y.begin(), held_out.y.begin() + 30), model.predict(coded)) > 0.75);
}

TEST_CASE("a run that is stopped early meets its budget with the prototypes that stand for the most") {
  const auto train = quadrants(1000, 1);
  const auto stop = [](const Progress& progress) { return progress.iteration < 12; };
  const auto stopped = [&](Index budget) {
    const Itlvq<float> learner(
        {.max_prototypes = budget, .start_prototypes = 32, .regularisation = 0, .recipes = {{.size = 1}}});
    return learner.fit(train.X, train.y, {.observer = stop});
  };
  const auto [whole, whole_report] = stopped(32);
  const auto [pruned, report] = stopped(8);
  REQUIRE(whole.size() == 32);
  REQUIRE(pruned.size() == 8);
  double kept = 0;
  for (const Index k : report.survivors) kept += whole.prior()[k];
  std::vector<double> masses(whole.prior().begin(), whole.prior().end());
  std::ranges::sort(masses, std::greater());
  CHECK(kept > 0.95 * std::accumulate(masses.begin(), masses.begin() + 8, 0.0));
}

TEST_CASE("far values that mark a class are no strays") {
  const auto train = blobs({990, 10}, {0, 1000}, 3, 1);
  const auto model = Itlvq<float>().fit(train.X, train.y).model;
  CHECK(accuracy(train.y, model.predict(train.X)) == 1);
  CHECK(model.prototypes().col(0).maxCoeff() > 500);
}

TEST_CASE("a few weighted rows are learned among many without weight") {
  const auto train = quadrants(30'000, 2);
  std::vector<double> weights(300, 1);
  weights.resize(train.y.size());
  CHECK(accuracy_on_quadrants(Itlvq<float>().fit(train.X, train.y, {.weights = weights}).model) > 0.88);
}

TEST_CASE("a budget far above the need changes nothing") {
  const auto train = quadrants(300, 3);
  const Matrix<float> unbounded = Itlvq<float>().fit(train.X, train.y).model.prototypes();
  const Matrix<float> bounded = Itlvq<float>({.max_prototypes = 500}).fit(train.X, train.y).model.prototypes();
  REQUIRE(bounded.rows() == unbounded.rows());
  CHECK(bounded == unbounded);
}

TEST_CASE("flags that say nothing do not drown the features that do") {
  const auto sample = [](std::uint64_t seed) {
    auto data = blobs({1500}, {0}, 22, seed);
    data.X.rightCols(20) = (data.X.rightCols(20).array() > 0).cast<float>();
    for (Index i = 0; int& label : data.y) {
      label = data.X(i, 0) * data.X(i, 1) > 0 ? 1 : 0;
      ++i;
    }
    return data;
  };
  const auto train = sample(1);
  const auto held_out = sample(2);
  CHECK(accuracy(held_out.y, Itlvq<float>().fit(train.X, train.y).model.predict(held_out.X)) > 0.88);
}

TEST_CASE("rows that occur many times are not blurred by noise") {
  Matrix<float> x(1000, 1);
  std::vector<int> y;
  for (Index i = 0; i < x.rows(); ++i) {
    x(i, 0) = static_cast<float>(i % 10);
    y.push_back(static_cast<int>(i % 2));
  }
  CHECK(accuracy(y, Itlvq<float>().fit(x, y).model.predict(x)) == 1);
}

TEST_CASE("class weights shift the boundary") {
  const auto data = blobs({900, 100}, {0, 1.5}, 2, 5);
  const auto predicted_rare = [&](double weight) {
    return std::ranges::count(Itlvq<float>({.class_weights = {{1, weight}}}).fit(data.X, data.y).model.predict(data.X),
                              1);
  };
  CHECK(predicted_rare(9) > 2 * predicted_rare(1));
  CHECK_THROWS_WITH(Itlvq<float>({.class_weights = {{7, 2}}}).fit(data.X, data.y), contains("class 7"));
}

TEST_CASE("rows used in place give the same bits as copied ones") {
  const auto data = blobs({200, 100}, {-1, 2}, 16, 11);
  const PaperItlvq learner(ItlvqOptions::paper({.iterations = 5, .sigma = 0.2}));
  const auto model = learner.fit(data.X, data.y).model;
  REQUIRE(model.space().is_identity());
  CHECK(model.prototypes() == learner.fit(Eigen::MatrixXf(data.X), data.y).model.prototypes());
}

TEST_CASE("an option that would change nothing is an error") {
  const auto data = two_moons(50, 0.1, 1);
  CHECK_THROWS_WITH(Itlvq<float>({.theta = 0.2}).fit(data.X, data.y), contains("theta") && contains("by_mass"));
  CHECK_THROWS_WITH(Itlvq<float>({.start_spread = 2}).fit(data.X, data.y), contains("start_spread"));
  CHECK_THROWS_WITH(Itlvq<float>({.optimiser = Optimiser::plain_gradient, .regularisation = 2}).fit(data.X, data.y),
                    contains("regularisation"));
  CHECK_THROWS_WITH(Itlvq<float>({.recipes = {{.size = -1}}}).fit(data.X, data.y), contains("recipe"));
}

TEST_CASE("what the caller sets is obeyed") {
  const auto data = two_moons(400, 0.2, 1);
  const auto [model, report] =
      Itlvq<float>({.max_prototypes = 9, .epochs = 30, .batch_size = 50, .sigma = 2, .pruning = Pruning::none})
          .fit(data.X, data.y);
  CHECK(model.size() == 9);
  CHECK((model.sigma().array() == 2).all());
  CHECK(report.iterations == 30 * 400 / 50 / 6);
  CHECK(!Itlvq<float>({.hold_out = false}).fit(data.X, data.y).report.held_out);
}

TEST_CASE("folds of different sizes give one path") {
  const auto data = two_moons(562, 0.2, 1);
  const auto path =
      Itlvq<float>({.max_prototypes = 10, .start_prototypes = 300, .recipes = {{}}}).fit(data.X, data.y).report.path;
  CHECK(path.front().prototypes == 300);
  CHECK(std::ranges::all_of(path, [](const ItlvqSize& size) { return size.loss > 0 && size.loss < 0.7; }));
}

TEST_CASE("a row with very many copies is never held out") {
  auto data = quadrants(400, 1);
  data.X.bottomRows(240).rowwise() = data.X.row(0).eval();
  std::fill(data.y.begin() + 160, data.y.end(), data.y[0]);
  CHECK(Itlvq<float>({.epochs = 2}).fit(data.X, data.y).report.held_out.value().rows == 159);
}

TEST_CASE("ITLVQ goes on from its own model") {
  const auto train = quadrants(600, 1);
  const auto first = Itlvq<float>().fit(train.X, train.y).model;
  const auto more = quadrants(600, 2);
  const auto [second, report] = Itlvq<float>({.epochs = 2}).fit(more.X, more.y, first);
  CHECK(report.settings.start_prototypes == first.size());
  CHECK(second.curves().values(0) == first.curves().values(0));
  CHECK(accuracy_on_quadrants(second) > 0.95);
  CHECK((second.size() == first.size() && !report.held_out));
  CHECK_THROWS_WITH(Itlvq<float>().fit(more.X.array() + 20, more.y, first), contains("column 0") && contains("median"));
  CHECK_THROWS_WITH(Itlvq<float>().fit(more.X, std::vector<int>(600, 5), first), contains("classes"));
}

/// A user's representation with nothing but its distances.
struct CityBlock {
  Eigen::MatrixXf distances(const auto& x, const auto& w) const {
    Eigen::MatrixXf d(x.rows(), std::min(w.rows(), most_columns));
    for (Index k = 0; k < d.cols(); ++k) d.col(k) = (x.rowwise() - w.row(k)).cwiseAbs().rowwise().sum();
    return d;
  }
  Index most_columns = 1000;
};
static_assert(Representation<CityBlock, float> && !Representation<int, float>);

TEST_CASE("a plain struct is a representation, and without a gradient its prototypes are samples") {
  const auto data = two_moons(200, 0.1, 1);
  const ItlvqOptions options{.epochs = 30, .recipes = {{}}};
  const auto model = Itlvq<float, CityBlock>(options).fit(data.X, data.y).model;
  CHECK(accuracy(data.y, model.predict(data.X)) > 0.9);
  CHECK((data.X.rowwise() - model.prototypes().row(0)).rowwise().norm().minCoeff() < 1e-5);
  CHECK_THROWS_WITH((Itlvq<float, CityBlock>(options, {.most_columns = 1}).fit(data.X, data.y)),
                    contains("distances gave") && contains(" x 1 "));
}

TEST_CASE("one-hot soft labels train like hard ones") {
  const auto data = two_moons(300, 0.1, 6);
  Matrix<double> one_hot = Matrix<double>::Zero(300, 2);
  for (Index i = 0; const int label : data.y) one_hot(i++, label) = 1;
  CHECK(Itlvq<float>().fit(data.X, Labels::soft(one_hot)).model.prototypes() ==
        Itlvq<float>().fit(data.X, data.y).model.prototypes());
}

TEST_CASE("the learned metric names the relevant feature and projects along it") {
  const auto data = blobs({300, 300}, {0, 3}, 6, 7);
  const auto metric =
      GENERATE(LearnedMetric<float>::full(), LearnedMetric<float>::diagonal(), LearnedMetric<float>::of_rank(2));
  const auto model = Itlvq<float>({}, metric).fit(data.X, data.y).model;
  const Vector<float> relevances = feature_relevances(model);
  CHECK(relevances.sum() == near(1, 1e-5));
  CHECK(relevances[0] > 1.5 * relevances.tail(5).maxCoeff());

  const Matrix<float> plane = project(model, data.X);
  REQUIRE((plane.rows() == 600 && plane.cols() == 2));
  const Eigen::ArrayXf along = plane.col(0).array() - plane.col(0).mean();
  const Eigen::ArrayXf feature = data.X.col(0).array() - data.X.col(0).mean();
  CHECK(std::abs((along * feature).sum()) > 0.9 * std::sqrt(along.square().sum() * feature.square().sum()));
}

TEST_CASE("one tangent prototype covers a line") {
  auto data = blobs({300, 300}, {0, 0}, 4, 8);
  data.X *= 0.05F;
  for (Index i = 0; i < 600; ++i)
    data.X.row(i) +=
        static_cast<float>(i % 300 - 150) / 50 * Eigen::RowVector4f(1, 1, i < 300 ? 1 : -1, i < 300 ? 1 : -1);
  const auto model = Itlvq<float, Tangent<float>>({.max_prototypes = 2}).fit(data.X, data.y).model;
  CHECK(accuracy(data.y, model.predict(data.X)) > 0.95);
  CHECK(model.representation().parameters().panel().row(1).norm() == near(1, 1e-5));
}

template <class Scalar>
ItlvqClassifier<Scalar, Gaussian<Scalar>> two_prototypes(Scalar first, Scalar second) {
  Matrix<Scalar> table(2, 2);
  table << 0.75, 0.25, 0, 1;
  return ItlvqClassifier<Scalar, Gaussian<Scalar>>({Eigen::Vector2<Scalar>(first, second),
                                                    {-4, 7},
                                                    table,
                                                    Vector<Scalar>::Constant(2, 0.5),
                                                    Vector<Scalar>::Constant(2, 5),
                                                    {FeatureCurves<Scalar>(FeatureScaling<Scalar>::identity(1))},
                                                    {}});
}

TEST_CASE("s(x) stays exact far from the prototypes and far from the origin") {
  const Matrix<double> s = two_prototypes(0.0, 1.0).represent(Matrix<double>::Constant(1, 1, 20));
  CHECK(s(0, 0) / std::exp(-195.0) == near(1, 1e-9));
  CHECK(s(0, 1) == 1);
  CHECK(two_prototypes(0.F, 1.F).represent(Matrix<float>::Constant(1, 1, 20)) == Eigen::RowVector2f(0, 1));
  const Matrix<float> offset = two_prototypes(20000.F, 20001.F).represent(Matrix<float>::Constant(4096, 1, 20000.75F));
  CHECK(max_difference(offset.col(1), Eigen::VectorXd::Constant(4096, 1 / (1 + std::exp(-2.5)))) < 1e-6);
}

TEST_CASE("an explanation adds up to the probabilities") {
  const auto model = two_prototypes(0.0, 1.0);
  const Explanation<double> why = model.explain(std::vector{0.5});
  CHECK(why.prediction == 7);
  CHECK(why.probability == near(model.predict_proba(Matrix<double>::Constant(1, 1, 0.5))(0, 1)));
  REQUIRE(why.contributions.size() == 3);
  const auto& [prototype, label, amount] = why.contributions[1];
  CHECK((why.contributions[0].amount == near(0.5) && prototype == 0 && label == -4 && amount == near(0.375)));
}

TEST_CASE("a step that is too large for the data is an error, not NaN") {
  const auto data = two_moons(200, 0.1, 9);

  CHECK_THROWS_WITH(PaperItlvq(ItlvqOptions::paper({.epsilon = 1e20})).fit(data.X, data.y),
                    contains("learning_rate") && contains("range"));
}

TEST_CASE("training holds no matrix of all samples by all prototypes") {
  const auto data = two_moons(50'000, 0.1, 10);
  const PaperItlvq learner(ItlvqOptions::paper({.prototypes = 100, .iterations = 2}));
  CHECK(test::allocations_of([&] { std::ignore = learner.fit(data.X, data.y); }).bytes <
        50'000 * 100 * sizeof(float) / 10);
}

TEST_CASE("Letter needs only a budget, and its probabilities are calibrated") {
  SKIP_WITHOUT_DATA();
  const auto [train, held_out] = support::load_letter<float>(test::data_dir() / "letter.csv");
  const auto model = Itlvq<float>({.max_prototypes = 260}).fit(train.X, train.y).model;
  const double right = accuracy(held_out.y, model.predict(held_out.X));
  CHECK(right > 0.965);
  CHECK(model.predict_proba(held_out.X).rowwise().maxCoeff().mean() == near(right, 0.02));
}

}  // namespace itlvq_test
