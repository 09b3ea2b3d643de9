#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <protovq/learners/kohonen.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/som.hpp>

#include "oracles/lvq.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

namespace online_test {

namespace vq = protovq;
namespace oracle = oracles::lvq;
using test::column_of;
using test::max_difference;
using test::rows_of;
using test::uniform_rows;
using vq::Index;
using vq::Label;
using vq::LvqRule;
using vq::Schedule;
using Matrix = vq::Matrix<double>;
using Codebook = vq::Codebook<double>;
using Labelled = vq::LabelledCodebook<double>;
using Kohonen = vq::Kohonen<double>;
using Lvq = vq::Lvq1<double>;

// Random moves of the winner and one other prototype, by the kernel and by plain loops. Returns the largest difference.
template <class Scalar>
double kernel_error(Index count, Index features) {
  const vq::Matrix<Scalar> x = uniform_rows<Scalar>(20, features, 1);
  vq::Matrix<Scalar> w = uniform_rows<Scalar>(count, features, 2);
  vq::detail::MovingPrototypes<Scalar> moving(w);
  double error = 0;
  for (Index row = 0; row < x.rows(); ++row) {
    std::vector<double> distances(vq::detail::to_size(count));
    for (Index k = 0; double& distance : distances) {
      for (Index j = 0; j < features; ++j) distance += std::pow(double(x(row, j)) - w(k, j), 2);
      ++k;
    }
    const auto winner = moving.nearest(&x(row, 0), row % 5 == 4 ? nullptr : &x(row + 1, 0));
    error = std::max(error, std::abs(distances[vq::detail::to_size(winner.index)] - winner.distance));
    std::ranges::sort(distances);
    error = std::max(error, std::abs(distances[0] - winner.distance));
    if (count > 1) error = std::max(error, std::abs(distances[1] - moving.runner_up(winner).distance));
    for (Index k = 0; k < count; ++k) {
      if (k != winner.index && k != row * 7 % count) continue;
      moving.move(k, 0.25);
      for (Index j = 0; j < features; ++j) w(k, j) += (x(row, j) - w(k, j)) / 4;
    }
  }
  moving.settle();
  return std::max(error, max_difference(moving.matrix(), w));
}

TEMPLATE_TEST_CASE("the online kernel equals plain loops", "", float, double) {
  for (const auto isa : {vq::kernels::Isa::baseline, vq::kernels::Isa::avx2, vq::kernels::Isa::avx512}) {
    const vq::kernels::ScopedIsa scope(isa);
    for (const Index count : {1, 2, 15, 17, 49, 64, 129}) {
      CAPTURE(isa, count);
      double error = 0;
      for (const Index features : {1, 2, 7}) error = std::max(error, kernel_error<TestType>(count, features));
      CHECK(error < 20 * std::numeric_limits<TestType>::epsilon());

      // All from the middle on are equal and nearest, on both directions of the pass.
      vq::Matrix<TestType> w = uniform_rows<TestType>(count, 7, 3);
      for (Index k = count / 2; k < count; ++k) std::fill_n(&w(k, 0), 7, TestType(2.1));
      vq::detail::MovingPrototypes<TestType> moving(w);
      const std::vector<TestType> x{3, 4, 5, 6, 7, 8, 9};
      CHECK((moving.nearest(x.data()).index == count / 2 && moving.nearest(x.data()).index == count / 2));
    }
  }
}

TEST_CASE("the four LVQ rules match the R package class") {
  const Matrix x = rows_of(oracle::samples, 3);
  const auto like_r = [&](LvqRule rule, double alpha) {
    const Lvq lvq({.steps = 400,
                   .learning_rate = Schedule::linear(alpha, 0),
                   .rule = rule,
                   .epsilon = rule == LvqRule::lvq3 ? 0.2 : 0.1});
    vq::Stream stream =
        lvq.stream(Labelled(rows_of(oracle::start, 3), std::vector(oracle::labels, oracle::labels + 9)));
    for (const int row : oracle::order) stream.learn_one(x.row(row), oracle::labels[row]);
    return stream.model().prototypes();
  };
  CHECK(max_difference(like_r(LvqRule::lvq1, 0.1), rows_of(oracle::lvq1, 3)) < 1e-12);
  CHECK(max_difference(like_r(LvqRule::olvq1, 0.3), rows_of(oracle::olvq1, 3)) < 1e-12);
  CHECK(max_difference(like_r(LvqRule::lvq2_1, 0.1), rows_of(oracle::lvq2_1, 3)) < 1e-12);
  CHECK(max_difference(like_r(LvqRule::lvq3, 0.1), rows_of(oracle::lvq3, 3)) < 1e-12);
}

// 600 + 400 steps with a new stream in between, and rows one by one or in a chunk of either storage order.
template <class Learner, class... Y>
void check_resuming(const Learner& learner, const Matrix& x, const Y&... y) {
  vq::Stream first = learner.stream(x, y...);
  first.train(x, y..., 600);
  vq::Stream second(first.learner(), first.model(), first.state());
  second.train(x, y..., 400);
  CHECK(max_difference(second.model().prototypes(), learner.fit(x, y...).model.prototypes()) == 0);

  vq::Stream by_row = first;
  first.learn(Eigen::MatrixXd(x), y...);
  const test::Allocations allocations = test::allocations_of([&] {
    for (Index row = 0; row < x.rows(); ++row) by_row.learn_one(x.row(row), y[vq::detail::to_size(row)]...);
  });
  CHECK(allocations.count == 0);
  CHECK((max_difference(first.model().prototypes(), by_row.model().prototypes()) == 0 &&
         first.state() == by_row.state()));
}

TEST_CASE("a stream keeps its place and resumes with the same bits") {
  const Matrix x = uniform_rows(170, 3, 1);
  std::vector<int> y;
  for (int row = 0; row < x.rows(); ++row) y.push_back(row % 3);
  check_resuming(Kohonen({.steps = 1000}), x);
  check_resuming(Kohonen({.steps = 1000, .running_mean = true}), x);
  check_resuming(Kohonen({.prototypes = 40, .steps = 1000, .running_mean = true, .move_starved = true}), x);
  check_resuming(vq::Som<double>(vq::Topology::hexagonal(9, 9), {.steps = 1000}), x);
  for (const LvqRule rule : {LvqRule::lvq1, LvqRule::olvq1, LvqRule::lvq3}) {
    check_resuming(Lvq({.steps = 1000, .learning_rate = Schedule::constant(0.3), .rule = rule}), x, y);
  }
}

TEST_CASE("starved prototypes move to clusters that appear late, and stay where nothing drifts") {
  const Matrix centres = 100 * uniform_rows(10, 4, 1);
  Matrix x = uniform_rows(8000, 4, 2);
  vq::Random random(3);
  for (Index i = 0; i < x.rows(); ++i) x.row(i) += centres.row(random.below(i < 2000 ? 5 : 10));
  const auto distortion = [&](const Matrix& rows, bool move_starved) {
    vq::Stream stream =
        Kohonen({.prototypes = 10, .steps = rows.rows(), .move_starved = move_starved}).stream(rows.topRows(500));
    stream.learn(rows);
    return stream.model().distortion(rows);
  };
  CHECK(distortion(x, false) > 4 * (4.0 / 12));  // a cluster's own variance is 4/12
  CHECK(distortion(x, true) < 1.1 * (4.0 / 12));
  const Matrix still = uniform_rows(4000, 4, 2);
  CHECK(distortion(still, true) == distortion(still, false));
}

TEST_CASE("an option that would have no effect is an error") {
  const Matrix x = column_of({0, 1, 2});
  const std::vector y{0, 1, 1};
  CHECK_THROWS_WITH(Kohonen({.prototypes = 2}).fit(x, Codebook(x)),
                    test::contains("prototypes is 2 but the start has 3"));
  CHECK_THROWS_WITH(Kohonen({.learning_rate = Schedule::constant(0.5), .running_mean = true}).fit(x),
                    test::contains("running_mean"));
  CHECK_THROWS_WITH(Lvq({.prototypes = 2}).fit(x, y, Labelled(x, y)), test::contains("prototypes is 2"));
  CHECK_THROWS_WITH(Lvq({.window = 0.2}).fit(x, y), test::contains("window is 0.2"));
  CHECK_THROWS_WITH(Lvq({.rule = LvqRule::lvq2_1, .epsilon = 0.2}).fit(x, y), test::contains("epsilon is 0.2"));
  CHECK_THROWS_WITH(
      vq::Som<double>(vq::Topology::chain(3), {.start = vq::MapStart::random_samples}).fit(x, Codebook(x)),
      test::contains("a start is given"));
}

TEST_CASE("a stream refuses bad input and a foreign state, and stays as it was") {
  const Kohonen learner({.running_mean = true});
  const Codebook start(column_of({0, 1}));
  vq::Stream stream = learner.stream(start);
  CHECK_THROWS_WITH(stream.learn(column_of({1, std::numeric_limits<double>::quiet_NaN()})), test::contains("row 1"));
  CHECK_THROWS_WITH(stream.learn(uniform_rows(1, 2, 1)), test::contains("2 columns"));
  CHECK(stream.state() == vq::StreamState{0, {0, 0}});
  CHECK_THROWS_WITH(vq::Stream(learner, start, {0, {1}}), test::contains("1 values"));
  CHECK_THROWS_WITH(vq::Stream(learner, start, {0, {1, -1}}), test::contains("cannot have produced"));
  CHECK_THROWS_WITH(Kohonen({.steps = -1}).stream(start), test::contains("steps is -1"));
}

TEST_CASE("an LVQ stream refuses a class that it has no prototype for, and stays as it was") {
  const std::vector<int> y{4, 9, 7};
  const auto x = column_of({0, 1, 2});
  vq::Stream stream = vq::Lvq1<double>().stream(vq::LabelledCodebook<double>(x.topRows(2), std::vector{4, 7}));
  CHECK_THROWS_WITH(stream.learn(x, y), test::contains("row 1 has the label 9"));
  CHECK_THROWS_WITH(stream.learn_one(x.row(1), 9), test::contains("label 9"));
  CHECK(stream.step() == 0);
  stream.learn(x, y, std::vector{1.0, 0.0, 1.0});
  CHECK(stream.step() == 2);
}

TEST_CASE("Kohonen's rates: constant, and one over the count") {
  const Codebook start(column_of({0, 100}));
  vq::Stream constant = Kohonen({.steps = 1, .learning_rate = Schedule::constant(0.5)}).stream(start);
  constant.learn(column_of({8, 8}));
  CHECK(max_difference(constant.model().prototypes(), column_of({6, 100})) == 0);

  vq::Stream mean = Kohonen({.running_mean = true}).stream(start);
  mean.learn(column_of({1, 5, 90, 30}), std::vector{1, 3, 2, 0});
  CHECK(max_difference(mean.model().prototypes(), column_of({4, 90})) < 1e-12);
}

TEST_CASE("an online fit draws rows in proportion to their weights") {
  const Matrix x = column_of({0, 4, 900});
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto two = Kohonen({.prototypes = 2, .steps = 100, .seed = seed}).fit(x, {.weights = std::vector{1, 1, 0}});
    CHECK((two.report.distortion == 0 && two.report.prototypes_in_use == 2));
  }
  const auto one = Kohonen({.prototypes = 1, .running_mean = true}).fit(x, {.weights = std::vector{1, 3, 0}});
  CHECK(one.model.prototypes()(0, 0) == test::near(3, 0.01));
  CHECK(Kohonen({.prototypes = 3}).fit(column_of({2, 2, 2, 9, 9})).report.prototypes_in_use == 2);
}

TEST_CASE("an observer stops an online fit and does not change one") {
  const Matrix x = uniform_rows(50, 2, 1);
  const Kohonen learner({.steps = 1000});
  const auto until = [&](Index last) {
    return learner.fit(x, {.observer = [&](const vq::Progress& progress) { return progress.iteration < last; }});
  };
  CHECK((until(300).report.stop_reason == vq::StopReason::stopped && until(300).report.iterations == 300));
  CHECK(max_difference(until(2000).model.prototypes(), learner.fit(x).model.prototypes()) == 0);
}

TEST_CASE("labelling by majority") {
  const Codebook book(column_of({0, 4, 10}));
  CHECK(vq::label_by_majority(book, column_of({0, 10}), std::vector{7, 3}).predict_one(std::vector{4.0}) == 7);
  const Matrix x = column_of({0, 0, 0, 4, 4, 10});
  const std::vector y{5, 6, 6, 9, 8, 1};
  CHECK(vq::label_by_majority(book, x, y).prototype_labels() == std::vector<Label>{6, 8, 1});
  CHECK(vq::label_by_majority(book, x, y, std::vector{3, 1, 1, 2, 1, 0}).prototype_labels() ==
        std::vector<Label>{5, 9, 9});
  CHECK(Lvq({.steps = 1}).fit(x, y, vq::label_by_majority(book, x, y)).report.missing_classes ==
        std::vector<Label>{5, 9});
}

TEST_CASE("LVQ keeps the caller's labels and a prototype for every class") {
  Matrix x = uniform_rows(300, 2, 1);
  std::vector<Label> y(300, -4);
  for (const Index row : {0, 1, 2, 3}) {
    x(row, 0) += row == 0 ? -3 : 3;
    y[vq::detail::to_size(row)] = row == 0 ? 7 : 2'000'000'000;
  }
  for (const LvqRule rule : {LvqRule::lvq1, LvqRule::olvq1, LvqRule::lvq2_1, LvqRule::lvq3}) {
    const auto [model, report] = Lvq({.prototypes = 4, .steps = 3000, .rule = rule}).fit(x, y);
    CHECK((model.predict(x) == y && report.error_rate == 0 && report.runaway_steps == 0));
    CHECK(Lvq({.prototypes = 1, .steps = 9, .rule = rule}).fit(x, std::vector(300, 5)).model.classes() ==
          std::vector<Label>{5});
  }
  CHECK_THROWS_WITH(Lvq({.prototypes = 2}).fit(x, y), test::contains("prototypes is 2") && test::contains("3 classes"));
  CHECK_THROWS_WITH(Lvq().fit(x, std::vector{1, 2}), test::contains("2 labels") && test::contains("300 rows"));
}

TEST_CASE("default LVQ comes near the Bayes error where classes overlap") {
  // Every tenth label is wrong, so both classes have rows all over the line.
  Matrix steps(2000, 1);
  std::vector<int> y;
  for (int row = 0; row < steps.rows(); ++row) {
    steps(row, 0) = row % 2;
    y.push_back(row / 2 % 10 == 0 ? 1 - row % 2 : row % 2);
  }
  CHECK(Lvq().fit(steps, y).report.error_rate == test::near(0.1, 1e-9));
  CHECK(Lvq().fit(steps + uniform_rows(2000, 1, 1), y).report.error_rate < 0.12);
}

TEST_CASE("LVQ prototypes that are pushed more than drawn stay near the data") {
  const Labelled start(column_of({1, 2, 3}), std::vector{0, 1, 2});
  for (const LvqRule rule : {LvqRule::lvq1, LvqRule::olvq1}) {
    const auto [model, report] = Lvq({.learning_rate = Schedule::constant(0.1), .rule = rule})
                                     .fit(column_of({0, 0, 0}), std::vector{0, 1, 2}, start);
    CHECK(max_difference(model.prototypes(), column_of({0, 0, 0})) < 3.4);
    CHECK(report.runaway_steps > 0);
  }
}

}  // namespace online_test
