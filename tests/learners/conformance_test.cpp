// The rules that every learner and model keeps.
#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/learners.hpp"

namespace conformance_test {

namespace vq = protovq;
using test::contains;
using vq::Index;
using vq::Label;

/// Runs the rest of the test case once for each of `test::Learners::all` or `of_points`.
#define FOR_EACH_LEARNER(Scalar, which)                                                           \
  const test::AnyLearner<Scalar> learner = GENERATE(from_range(test::Learners<Scalar>::which())); \
  INFO(learner.name)

/// Whether no answer is shared between classes, and a classifier's answers are the labels themselves.
template <class Scalar>
bool separates(const test::Trained<Scalar>& model, const test::Blobs<Scalar>& data) {
  const std::vector<Label> answers = model.answer(data.X, 1);
  if (!model.classes.empty()) return answers == data.y;
  std::map<Label, Label> class_of;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (class_of.try_emplace(answers[i], data.y[i]).first->second != data.y[i]) return false;
  }
  return true;
}

/// The message of the std::invalid_argument that `action` throws.
std::string rejection(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "not rejected";
}

TEMPLATE_TEST_CASE("every learner separates clear classes, in any shape", "", float, double) {
  FOR_EACH_LEARNER(TestType, all);
  for (const auto& [rows, cols] : {std::pair{90, 5}, {90, 1}, {12, 70}}) {
    if (learner.takes_counts && cols == 1) continue;  // one column tells nothing
    CAPTURE(rows, cols);
    auto data = test::blobs<TestType>(rows, cols);
    if (cols > 1) data.X.col(1).setConstant(7);
    const auto model = learner.fit(data.X, data.y, {.passes = 60}, {});
    CHECK((model.prototypes.rows() >= 3 && model.prototypes.rows() <= 6 && model.prototypes.cols() == cols));
    CHECK(model.report.iterations > 0);
    CHECK(model.report.stop_reason != vq::StopReason::stopped);
    CHECK(separates(model, data));
  }
}

TEMPLATE_TEST_CASE("every learner is right at any scale and offset, or names the range", "", float, double) {
  FOR_EACH_LEARNER(TestType, all);
  const auto unit = test::blobs<TestType>(90, 3);
  const auto moved = [&](TestType scale, TestType offset) {
    return test::Blobs<TestType>{unit.X.array() * scale + offset, unit.y};
  };
  for (const auto& data :
       {moved(vq::largest_value<TestType> / 11, 0), moved(vq::smallest_range<TestType>, 0), moved(1, 1e5)}) {
    // An offset makes counts alike, and they must sum to 1e-30.
    if (learner.takes_counts && (data.X.minCoeff() > data.X.maxCoeff() / 2 || data.X.sum() < 1e-30)) continue;
    if (learner.is_recursion && data.X.maxCoeff() < 1) continue;
    CAPTURE(data.X(1, 0));
    CHECK(separates(learner.fit(data.X, data.y, {.passes = 60}, {}), data));
  }
  using Limits = std::numeric_limits<TestType>;
  for (const auto& data : {moved(Limits::max() / 10, 0), moved(Limits::min(), 0)}) {
    CHECK_THAT(rejection([&] { learner.fit(data.X, data.y, {}, {}); }), contains("range"));
  }
}

TEMPLATE_TEST_CASE("a seed gives every learner the same bits for any threads and layout", "", float, double) {
  FOR_EACH_LEARNER(TestType, all);
  auto data = test::blobs<TestType>(5003, 33);
  for (Index i = 0; i < data.X.size(); ++i) data.X.data()[i] += TestType(6 + 6 * std::sin(i * i));
  const Eigen::Matrix<TestType, Eigen::Dynamic, Eigen::Dynamic> by_columns = data.X;
  vq::Matrix<TestType> wide = vq::Matrix<TestType>::Zero(5003, 40);
  wide.middleCols(3, 33) = data.X;

  const auto serial = learner.fit(data.X, data.y, {.prototypes = 24, .passes = 3}, {});
  const auto two = learner.fit(by_columns, data.y, {.prototypes = 24, .passes = 3, .threads = 2}, {});
  const auto five = learner.fit(wide.middleCols(3, 33), data.y, {.prototypes = 24, .passes = 3, .threads = 5}, {});
  CHECK(test::max_difference(serial.prototypes, two.prototypes) == 0);
  CHECK(test::max_difference(serial.prototypes, five.prototypes) == 0);
  CHECK((serial.answer(data.X, 1) == five.answer(by_columns, 5)));
}

TEMPLATE_TEST_CASE("every model answers one sample as in bulk, with no allocation", "", float, double) {
  FOR_EACH_LEARNER(TestType, all);
  const auto data = test::blobs<TestType>(300, 19);
  const auto model = learner.fit(data.X, data.y, {}, {});
  const Eigen::Matrix<TestType, Eigen::Dynamic, Eigen::Dynamic> by_columns = data.X;
  std::vector<Label> single(300);
  const test::Allocations allocations = test::allocations_of([&] {
    for (Index i = 0; i < 300; i += 2) {
      single[vq::detail::to_size(i)] = model.answer_one(data.X.row(i));
      single[vq::detail::to_size(i + 1)] = model.answer_one(by_columns.row(i + 1));
    }
  });
  CHECK(allocations.count == 0);
  CHECK((single == model.answer(data.X, 0)));
  CHECK(model.answer(data.X.topRows(0), 0).empty());
}

TEST_CASE("every model can be asked from many threads at once") {
  FOR_EACH_LEARNER(float, all);
  const auto data = test::blobs<float>(3000, 19);
  const auto model = learner.fit(data.X, data.y, {.passes = 1}, {});
  std::vector<std::vector<Label>> answers(4);
  std::vector<std::thread> threads;
  threads.reserve(answers.size());
  for (auto& answer : answers) threads.emplace_back([&] { answer = model.answer(data.X, 2); });
  for (std::thread& thread : threads) thread.join();
  CHECK(std::ranges::count(answers, model.answer(data.X, 1)) == 4);
}

TEST_CASE("every model owns its data, and an expression trains like a matrix") {
  FOR_EACH_LEARNER(float, all);
  auto data = test::blobs<float>(90, 4);
  const test::Blobs<float> doubled{2 * data.X, data.y};
  const auto model = learner.fit(2 * data.X, data.y, {}, {});
  data = {};
  const auto expected = learner.fit(doubled.X, doubled.y, {}, {});
  CHECK(test::max_difference(model.prototypes, expected.prototypes) == 0);
  CHECK((model.answer(doubled.X, 1) == expected.answer(doubled.X, 1)));
}

TEST_CASE("every learner rejects bad input before any work, and says what is wrong") {
  FOR_EACH_LEARNER(float, all);
  const auto data = test::blobs<float>(30, 4);
  int observed = 0;
  const auto refusal = [&](const vq::Samples<float>& x, const vq::Labels& y, const test::Settings& settings = {},
                           const vq::Weights& weights = {}) {
    return rejection([&] { learner.fit(x, y, settings, {weights, [&](const vq::Progress&) { ++observed; }}); });
  };
  if (!learner.takes_counts) {
    std::vector<double> weights(30, 0);
    CHECK_THAT(refusal(data.X, data.y, {}, weights), contains("weight"));
    weights[4] = -2;
    CHECK_THAT(refusal(data.X, data.y, {}, weights), contains("-2") && contains("row 4"));
    CHECK_THAT(refusal(data.X, data.y, {}, std::vector<double>(7, 1)), contains("7") && contains("30"));
  }
  CHECK_THAT(refusal(data.X.topRows(0), std::vector<int>()), contains("0 rows"));
  CHECK_THAT(refusal(data.X.leftCols(0), data.y), contains("0 columns") || contains("shape is 1x1x0"));
  CHECK_THAT(refusal(data.X, data.y, {.threads = -1}), contains("threads is -1"));
  CHECK_THAT(refusal(data.X, data.y, {.passes = -1}), contains("is -"));
  CHECK_THAT(refusal(data.X, data.y, {.prototypes = -3}), contains("is -3"));
  if (learner.supervised) CHECK_THAT(refusal(data.X, std::vector<int>(29)), contains("29") && contains("30"));

  const auto model = learner.fit(data.X, data.y, {}, {});
  CHECK_THAT(rejection([&] { model.answer(data.X.leftCols(3), 0); }), contains("3") && contains("4"));
  CHECK_THAT(rejection([&] { model.answer_one(data.X.row(0).head(3)); }), contains("3") && contains("4"));
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
    vq::Matrix<float> spoilt = data.X;
    spoilt(1, 2) = bad;
    CHECK_THAT(refusal(spoilt, data.y), contains("row 1,"));
    CHECK_THAT(rejection([&] { model.answer(spoilt, 0); }), contains("row 1,"));
    CHECK_THAT(rejection([&] { model.answer_one(spoilt.row(1)); }), contains("column 2"));
  }
  CHECK(observed == 0);
}

TEST_CASE("no learner is drawn to samples of weight zero") {
  FOR_EACH_LEARNER(float, of_points);
  const auto data = test::blobs<float>(90, 4);
  auto padded = test::blobs<float>(180, 4);
  padded.X.bottomRows(90).array() += 900;
  std::vector<int> weights(180);
  std::fill_n(weights.begin(), 90, 1);
  const auto model = learner.fit(padded.X, padded.y, {.passes = 60}, {.weights = weights});
  CHECK(model.prototypes.maxCoeff() < 30);
  CHECK(separates(model, data));
}

TEST_CASE("every learner shows its progress on the calling thread, unchanged by being watched") {
  FOR_EACH_LEARNER(float, all);
  const auto data = test::blobs<float>(3000, 30);
  const std::thread::id caller = std::this_thread::get_id();
  Index last = 0;
  bool sound = true;
  const auto watch = [&](const vq::Progress& progress) {
    sound = sound && std::this_thread::get_id() == caller && progress.iteration > last &&
            progress.iteration <= progress.iterations && std::isfinite(progress.objective) && progress.prototypes > 0;
    last = progress.iteration;
  };
  const auto watched = learner.fit(data.X, data.y, {.passes = 3, .threads = 3}, {.observer = watch});
  CHECK(sound);
  CHECK(last == watched.report.iterations);
  CHECK(test::max_difference(watched.prototypes, learner.fit(data.X, data.y, {.passes = 3}, {}).prototypes) == 0);
}

TEST_CASE("an observer stops every learner, with a usable model or with its own exception") {
  FOR_EACH_LEARNER(float, all);
  const auto data = test::blobs<float>(3000, 30);
  int calls = 0;
  const auto model = learner.fit(data.X, data.y, {}, {.observer = [&](const vq::Progress&) { return ++calls < 1; }});
  CHECK(calls == 1);
  CHECK(model.report.stop_reason == vq::StopReason::stopped);
  CHECK(model.prototypes.allFinite());
  CHECK(model.prototypes.rows() <= 6);
  CHECK(model.answer(data.X, 0).size() == 3000);
  const auto fail = [](const vq::Progress&) { throw std::domain_error("enough"); };
  CHECK_THROWS_AS(learner.fit(data.X, data.y, {.threads = 3}, {.observer = fail}), std::domain_error);
}

TEST_CASE("every classifier keeps the caller's labels, and a prototype for the rarest class") {
  FOR_EACH_LEARNER(float, all);
  if (!learner.supervised) return;
  const std::vector<Label> values{-4, 7, 2'000'000'000};
  auto data = test::blobs<float>(300, 4);
  for (Index i = 0; i < 300; ++i) {
    const Index blob = i == 0 ? 0 : (i % 99 == 1 ? 1 : 2);  // one sample, 1%, and the rest
    data.y[vq::detail::to_size(i)] = values[vq::detail::to_size(blob)];
    if (i % 3 != blob) data.X.row(i) = data.X.row(blob) + data.X.row(i) / 100;
  }
  const auto model = learner.fit(data.X, data.y, {.passes = 60}, {});
  CHECK(model.classes == values);
  for (const Label value : values) CHECK(std::ranges::count(model.prototype_labels, value) > 0);
  CHECK(separates(model, data));

  std::ranges::fill(data.y, 7);
  CHECK(separates(learner.fit(data.X, data.y, {}, {}), data));
}

}  // namespace conformance_test
