// Random shapes, scales, duplicates, weights and options: every learner gives a valid model or a clear error.
// PROTOVQ_PROPERTY_SEEDS asks for a longer run.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/learners.hpp"

namespace property_test {

namespace vq = protovq;
using vq::Index;

std::uint64_t seed_count() {
  const char* wanted = std::getenv("PROTOVQ_PROPERTY_SEEDS");
  return wanted != nullptr ? std::stoull(wanted) : 100;
}

template <class Scalar>
struct Problem {
  vq::Matrix<Scalar> X;
  std::vector<vq::Label> y;
  vq::Weights weights;
  test::Settings settings;
  bool ordinary = false;  // no learner has a reason to refuse it
};

template <class Scalar>
Problem<Scalar> draw_problem(std::uint64_t seed) {
  vq::Random random(seed);
  const auto one_in = [&](Index odds) { return random.below(odds) == 0; };
  const auto power_of_ten = [&](double reach) { return std::pow(10, reach * (2 * random.uniform() - 1)); };
  const Index rows = 1 + random.below(one_in(4) ? 5 : 150);
  const Index cols = 1 + random.below(one_in(4) ? 70 : 6);
  const Index classes = 1 + random.below(4);
  const bool extreme = one_in(4);
  const double scale = power_of_ten(extreme ? (sizeof(Scalar) == 4 ? 20 : 160) : 4);

  Problem<Scalar> problem{vq::Matrix<Scalar>(rows, cols), {}, {}, {}};
  const bool on_grid = one_in(4);
  for (Index j = 0; j < cols; ++j) {
    const double spread = one_in(6) ? 0 : (one_in(3) ? power_of_ten(extreme ? 15 : 3) : 1);
    const double offset = one_in(3) ? power_of_ten(5) : 0;
    for (Index i = 0; i < rows; ++i) {
      const double value = on_grid ? double(random.below(3)) : random.normal();
      problem.X(i, j) = static_cast<Scalar>(scale * (offset + spread * value));
    }
  }
  const Index distinct = one_in(3) ? 1 + random.below(4) : rows;
  for (Index i = distinct; i < rows; ++i) problem.X.row(i) = problem.X.row(random.below(distinct));
  for (Index i = 0; i < rows; ++i) problem.y.push_back(1000 * random.below(classes) - 7);

  std::vector<double> weights;
  const bool weighted = one_in(3);
  for (Index i = 0; weighted && i < rows; ++i)
    weights.push_back(i > 0 && one_in(3) ? 0 : power_of_ten(extreme ? 14 : 2));
  if (weighted) problem.weights = weights;

  problem.settings = {.prototypes = 1 + random.below(20),
                      .passes = 1 + random.below(4),
                      .seed = seed,
                      .threads = int(random.below(4)),
                      .vary = !one_in(4)};
  const Index usable_rows = rows - std::ranges::count(weights, 0);
  problem.ordinary = !extreme && problem.settings.prototypes >= classes && problem.settings.prototypes <= usable_rows;
  return problem;
}

/// What is wrong with the outcome, or nothing.
template <class Scalar>
std::string fault(const test::AnyLearner<Scalar>& learner, const Problem<Scalar>& problem) {
  test::Trained<Scalar> model;
  try {
    model = learner.fit(problem.X, problem.y, problem.settings, {.weights = problem.weights});
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    const bool leaks_nan = message.contains("nan") && problem.X.allFinite();
    return problem.ordinary || leaks_nan || !message.starts_with("protovq: ") ? "refused: " + message : "";
  }
  if (model.prototypes.rows() == 0 || model.prototypes.cols() != problem.X.cols()) return "prototypes of a wrong shape";
  if (!model.prototypes.allFinite()) return "prototypes that are not finite";
  for (const vq::Label answer : model.answer(problem.X, 0)) {
    const bool known = learner.supervised ? std::ranges::count(problem.y, answer) > 0
                                          : answer >= 0 && answer < model.prototypes.rows();
    if (!known) return "the answer " + std::to_string(answer);
  }
  if (!model.probabilities) return "";
  const vq::Matrix<Scalar> p = model.probabilities(problem.X);
  const bool distributions =
      p.allFinite() && p.minCoeff() >= 0 && (p.rowwise().sum().array() - 1).abs().maxCoeff() < 1e-4;
  return distributions ? "" : "probabilities that are no distribution";
}

TEMPLATE_TEST_CASE("every learner gives a valid model or a clear error on random problems", "", float, double) {
  for (std::uint64_t seed = 0; seed < seed_count(); ++seed) {
    const Problem<TestType> problem = draw_problem<TestType>(seed);
    for (const auto& learner : test::Learners<TestType>::of_points()) {
      INFO(learner.name << ", seed " << seed << ", " << problem.X.rows() << " x " << problem.X.cols());
      CHECK(fault(learner, problem) == std::string());
    }
  }
}

TEST_CASE("the information bottleneck gives a valid model or a clear error on random tables") {
  for (std::uint64_t seed = 0; seed < seed_count(); ++seed) {
    CAPTURE(seed);
    const Problem<double> problem = draw_problem<double>(seed);
    const vq::Matrix<double> joint = problem.X.cwiseMax(0);
    test::Choices choose(problem.settings);
    const vq::InformationBottleneck<double> learner(
        {.prototypes = problem.settings.prototypes,
         .beta = choose({10.0, 0.0, 1.0, 1e6}),
         .encoding = choose({vq::Encoding::soft, vq::Encoding::deterministic}),
         .max_iterations = 30,
         .seed = seed});
    if (joint.sum() < 1e-30 || joint.maxCoeff() > vq::largest_value<double>) {
      CHECK_THROWS_WITH(learner.fit(joint), test::contains("range"));
      continue;
    }
    const auto [model, report] = learner.fit(joint);
    CHECK(model.represent(joint).sum() == test::near(double(joint.rows())));
    CHECK(report.relevance <= std::min(report.compression, vq::mutual_information(joint)) + 1e-9);
  }
}

}  // namespace property_test
