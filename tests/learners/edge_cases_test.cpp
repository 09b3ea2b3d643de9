// Small or extreme inputs with known answers, on each learner that they apply to.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/learners.hpp"
#include "support/rows.hpp"

namespace edge_cases_test {

namespace vq = protovq;
using test::contains;
using test::max_difference;
using vq::Index;
using vq::Schedule;
using vq::Topology;
using Matrix = vq::Matrix<float>;

Matrix column(const std::vector<float>& values) {
  return vq::Samples<float>(values.data(), std::ssize(values), 1, 1, 1).copy();
}

std::vector<float> sorted(const Matrix& values) {
  std::vector<float> result(values.data(), values.data() + values.size());
  std::sort(result.begin(), result.end());
  return result;
}

TEST_CASE("more prototypes than rows, or none, is an error that names both") {
  const Matrix x = column({0, 1, 2, 3, 4});
  const std::vector y{0, 0, 0, 1, 1};
  CHECK_THROWS_WITH(vq::Kohonen<float>({.prototypes = 6}).fit(x), contains("is 6") && contains("5 rows"));
  CHECK_THROWS_WITH(vq::Kohonen<float>({.prototypes = 0}).fit(x), contains("is 0") && contains("5 rows"));
  CHECK_THROWS_WITH(vq::Lvq1<float>({.prototypes = 6}).fit(x, y), contains("is 6") && contains("5 rows"));
  CHECK_THROWS_WITH(Topology::chain(0), contains("is 0"));
  // A map may have more units than there are rows, and ITLVQ's sizes are only where its pruning starts or ends.
  CHECK(vq::BatchSom<float>(Topology::chain(9)).fit(x).report.prototypes_in_use == 5);
  CHECK(vq::Itlvq<float>({.start_prototypes = 9}).fit(x, y).model.predict(x) == std::vector<vq::Label>{0, 0, 0, 1, 1});
}

TEST_CASE("a start of another width is an error that names both") {
  const Matrix x = test::uniform_rows<float>(20, 4, 1);
  const std::vector<int> y(20, 1);
  const vq::LabelledCodebook<float> start(test::uniform_rows<float>(2, 3, 2), std::vector{1, 1});
  const auto both = [](const auto& action) { CHECK_THROWS_WITH(action(), contains("4 columns") && contains("3")); };
  both([&] { return vq::Lloyd<float>().fit(x, start); });
  both([&] { return vq::Kohonen<float>().fit(x, start); });
  both([&] { return vq::Som<float>(Topology::chain(2)).fit(x, start); });
  both([&] { return vq::BatchSom<float>(Topology::chain(2)).fit(x, start); });
  both([&] { return vq::Lvq1<float>().fit(x, y, start); });
  both([&] { return vq::Itlvq<float>().fit(x, y, vq::ItlvqPrototypes<float>{start.prototypes()}); });
}

TEST_CASE("with two distinct rows, every quantizer uses two of three prototypes") {
  const Matrix x = column({2, 2, 2, 9, 9});
  for (const vq::QuantizerReport& report :
       {vq::Lloyd<float>({.prototypes = 3}).fit(x).report, vq::Kohonen<float>({.prototypes = 3}).fit(x).report,
        vq::Som<float>(Topology::chain(3)).fit(x).report, vq::BatchSom<float>(Topology::chain(3)).fit(x).report}) {
    CHECK(report.prototypes_in_use == 2);
    CHECK(report.distortion < 1e-6);
  }
}

TEST_CASE("two prototypes end on the two rows that have weight, for every seed") {
  const Matrix x = column({0, 4, 900});
  const std::vector y{0, 1, 1};
  const vq::FitArguments weighted{.weights = std::vector{1, 1, 0}};
  const auto winner_only = Schedule::linear(1, 0);
  constexpr auto bubble = vq::Neighbourhood::bubble;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const vq::Som<float> som(Topology::chain(2),
                             {.steps = 2000, .radius = winner_only, .neighbourhood = bubble, .seed = seed});
    const vq::BatchSom<float> batch(Topology::chain(2), {.neighbourhood = bubble, .seed = seed});
    const vq::Lvq1<float> lvq({.prototypes = 2, .steps = 100, .seed = seed});
    for (const Matrix& w : {som.fit(x, weighted).model.prototypes(), batch.fit(x, weighted).model.prototypes(),
                            lvq.fit(x, y, weighted).model.prototypes()}) {
      CHECK(max_difference(column(sorted(w)), column({0, 4})) < 1e-4);
    }
    const auto classifier =
        vq::Itlvq<float>({.max_prototypes = 2, .epochs = 50, .seed = seed}).fit(x, y, weighted).model;
    CHECK(classifier.predict(x.topRows(2)) == std::vector<vq::Label>{0, 1});
    CHECK(classifier.prototypes().maxCoeff() < 30);
  }
}

TEST_CASE("every learner gives the same bits on 100,003 sines with 1, 2 and 5 threads") {
  const auto learner = GENERATE(from_range(test::Learners<float>::of_points()));
  INFO(learner.name);
  Matrix x(100'003, 1);
  std::vector<int> y;
  for (Index i = 0; i < x.rows(); ++i) y.push_back((x(i, 0) = float(std::sin(double(i)))) > 0 ? 1 : 0);
  const auto fit = [&](int threads) {
    return learner.fit(x, y, {.prototypes = 7, .passes = 1, .threads = threads}, {}).prototypes;
  };
  const Matrix serial = fit(1);
  CHECK(max_difference(serial, fit(2)) == 0);
  CHECK(max_difference(serial, fit(5)) == 0);
}

TEST_CASE("the bottleneck gives the same bits on 100,003 sines with 1, 2 and 5 threads") {
  Matrix joint = Matrix::Ones(100'003, 2);
  for (Index i = 0; i < joint.rows(); ++i) joint(i, 0) += float(std::sin(double(i)));
  const auto fit = [&](int threads) {
    return vq::InformationBottleneck<float>({.prototypes = 7, .max_iterations = 1, .threads = threads})
        .fit(joint)
        .model.prototypes();
  };
  CHECK(max_difference(fit(1), fit(2)) == 0);
  CHECK(max_difference(fit(1), fit(5)) == 0);
}

TEST_CASE("every learner runs where rows x features x prototypes passes 2^31") {
  const auto [x, y] = test::blobs<float>(70'000, 32);
  const vq::LabelledCodebook<float> start(x.topRows(1024), std::span(y).first(1024));
  const double at_start = start.distortion(x);
  const Topology grid = Topology::grid(32, 32);
  const auto winner = Schedule::constant(0);
  CHECK(vq::Kohonen<float>({.steps = 70'000}).fit(x, start).report.distortion < at_start);
  CHECK(vq::Som<float>(grid, {.steps = 70'000, .radius = winner}).fit(x, start).report.distortion < at_start);
  CHECK(vq::BatchSom<float>(grid, {.epochs = 1, .radius = winner}).fit(x, start).report.distortion < at_start);
  CHECK(vq::Lvq1<float>({.steps = 70'000}).fit(x, y, start).report.error_rate == 0);
  const vq::Itlvq<float> itlvq({.start_prototypes = 1024, .epochs = 1, .pruning = vq::Pruning::none});
  CHECK((itlvq.fit(x, y).model.predict(x) == y));
  const vq::InformationBottleneck<float> bottleneck({.prototypes = 1024, .max_iterations = 0});
  CHECK(bottleneck.fit(x).report.relevance > 0.9 * vq::mutual_information(x));
}

TEST_CASE("the online search does not cancel far from the origin, and gives a tie to the lowest index") {
  const auto after_step = [](const Matrix& start, float x) {
    auto stream = vq::Kohonen<float>({.learning_rate = Schedule::constant(1)}).stream(vq::Codebook<float>(start));
    stream.learn_one(std::vector{x});
    return stream.model().prototypes();
  };
  CHECK(max_difference(after_step(column({20000, 20001}), 20000.75F), column({20000, 20000.75F})) == 0);
  CHECK(max_difference(after_step(column({1, 5, 1000}), 3), column({3, 5, 1000})) == 0);
  vq::detail::MovingPrototypes<float> one(column({5001.5F}));
  constexpr float x = 5001;
  CHECK(one.nearest(&x).distance == 0.25F);
}

TEST_CASE("online learning and ITLVQ's classifier map each of many prototypes to itself") {
  const Index count = GENERATE(33, 97, 129, 257, 513);  // twice the size of a pack, tile or block, and one more
  Matrix x(count, 1);
  std::iota(x.data(), x.data() + count, 0.F);
  auto stream = vq::Kohonen<float>().stream(vq::Codebook<float>(x));
  stream.learn(x);
  CHECK(max_difference(stream.model().prototypes(), x) == 0);

  std::vector<vq::Label> numbers(vq::detail::to_size(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  const vq::ItlvqClassifier<float, vq::Gaussian<float>> classifier(
      {.prototypes = x,
       .classes = numbers,
       .class_table = Matrix::Identity(count, count),
       .prior = vq::Vector<float>::Ones(count),
       .sigma = vq::Vector<float>::Ones(count),
       .space = {vq::FeatureCurves<float>(vq::FeatureScaling<float>::identity(1))},
       .representation = {}});
  CHECK((classifier.predict(x) == numbers));
}

TEST_CASE("a batch map's bubble of radius 1 on a hexagonal map moves seven units") {
  Matrix start = Matrix::Zero(25, 1);
  start(12, 0) = 1;
  const vq::BatchSom<float> som(
      Topology::hexagonal(5, 5),
      {.epochs = 1, .radius = Schedule::constant(1), .neighbourhood = vq::Neighbourhood::bubble});
  CHECK((som.fit(column({2}), vq::Codebook<float>(start)).model.prototypes().array() == 2).count() == 7);
}

#ifdef PROTOVQ_X86_DISPATCH
TEST_CASE("a prototype that is drawn to zero does not end on a denormal, and the caller's mode is kept") {
  auto stream = vq::Kohonen<float>({.learning_rate = Schedule::constant(0.1)}).stream(vq::Codebook<float>(column({1})));
  stream.learn(Matrix::Zero(2000, 1));
  CHECK(std::fpclassify(stream.model().prototypes()(0, 0)) != FP_SUBNORMAL);
  const volatile float smallest = std::numeric_limits<float>::min();
  CHECK(smallest / 2 > 0);
}
#endif

}  // namespace edge_cases_test
