// ITLVQ's mathematics: the recursion against a literal transcription of the paper, and every gradient.
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq.hpp>
#include <protovq/representations/tangent.hpp>

#include "support/catch.hpp"
#include "support/normal.hpp"

namespace itlvq_recursion_test {

using namespace protovq;
using test::max_difference;
using test::near;
using test::normal_matrix;
using Mat = Matrix<double>;
using Vec = Vector<double>;

Mat random_distributions(Index rows, Index cols, Random& random) {
  const Mat terms = normal_matrix<double>(rows, cols, random).array().exp();
  return terms.array().colwise() / terms.rowwise().sum().array();
}

struct Recursion {
  Mat w;
  Mat class_table;
  Vec prior = {};
  double objective = 0;
};

/// Equations 6 to 10 as printed: no logarithms, no blocks, and the sum over t of equation 9 written out.
Recursion literal_iteration(const Recursion& old, const Mat& x, const Mat& p_j_given_x, const Vec& p_x, double sigma,
                            double beta, double epsilon) {
  const Index m = old.w.rows();
  Recursion next{old.w, Mat::Zero(m, p_j_given_x.cols()), Vec::Zero(m)};
  for (Index i = 0; i < x.rows(); ++i) {
    Vec s(m);
    for (Index k = 0; k < m; ++k) s[k] = std::exp(-sigma * (x.row(i) - old.w.row(k)).squaredNorm());
    s /= s.sum();
    Vec p_y_given_w = Vec::Ones(m);
    for (Index k = 0; k < m; ++k) {
      for (Index j = 0; j < p_j_given_x.cols(); ++j)
        p_y_given_w[k] *= std::pow(old.class_table(k, j), p_j_given_x(i, j));
    }
    Vec q(m);
    for (Index k = 0; k < m; ++k) q[k] = std::pow(p_y_given_w[k], 1 / beta) * s[k];
    q /= q.sum();
    for (Index k = 0; k < m; ++k) {
      next.objective += p_x[i] * q[k] * (-std::log(p_y_given_w[k]) + beta * std::log(q[k] / s[k]));  // equation 5
      next.prior[k] += q[k] * p_x[i];
      next.class_table.row(k) += p_j_given_x.row(i) * q[k] * p_x[i];
      for (Index t = 0; t < m; ++t) {
        const Eigen::RowVectorXd ds_t_by_dw_k =
            s[t] * ((t == k ? 1 : 0) - s[k]) * 2 * sigma * (x.row(i) - old.w.row(k));
        next.w.row(k) += epsilon * beta * p_x[i] * q[t] / s[t] * ds_t_by_dw_k;
      }
    }
  }
  for (Index k = 0; k < m; ++k) next.class_table.row(k) /= next.prior[k];
  return next;
}

TEMPLATE_TEST_CASE("one iteration equals a literal transcription of equations 6 to 10", "", float, double) {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  const bool soft = GENERATE(false, true);
  const double beta = GENERATE(0.3, 2.0);
  constexpr Index n = 301;
  constexpr Index m = 19;
  Random random(4);
  const Matrix<TestType> x = normal_matrix<TestType>(n, 5, random).array() + 3;
  const ItlvqPrototypes<TestType> start{normal_matrix<TestType>(m, 5, random).array() + 3,
                                        random_distributions(m, 3, random)};
  const Vec p_x = random_distributions(1, n, random).transpose();
  Mat p_j_given_x = soft ? random_distributions(n, 3, random) : Mat::Zero(n, 3);
  std::vector<int> y;
  for (Index i = 0; !soft && i < n; ++i) p_j_given_x(i, y.emplace_back(i % 3)) = 1;

  ItlvqOptions options =
      ItlvqOptions::paper({.iterations = 1, .sigma = 0.4, .epsilon = 0.7, .beta = Schedule::constant(beta)});
  options.pruning = Pruning::none;
  const auto [model, report] = Itlvq<TestType, Gaussian<TestType>>(options).fit(
      x, soft ? Labels::soft(p_j_given_x) : Labels(y), start, {.weights = 50 * p_x});

  const Recursion expected = literal_iteration({start.prototypes.template cast<double>(), start.class_table},
                                               x.template cast<double>(), p_j_given_x, p_x, 0.4, beta, 0.7);
  const double tolerance = sizeof(TestType) == 4 ? 1e-5 : 1e-12;
  CHECK(max_difference(expected.w, start.prototypes) > 1e-3);
  CHECK(max_difference(model.prototypes(), expected.w) < tolerance);
  CHECK(max_difference(model.class_table(), expected.class_table) < tolerance);
  CHECK(max_difference(model.prior(), expected.prior) < tolerance);
  CHECK(report.history[0].objective == near(expected.objective, tolerance));
}

/// The objective of a few weighted samples, as a function of everything that is learned.
struct Problem {
  static constexpr Index n = 23;
  static constexpr Index m = 5;
  static constexpr Index d = 9;
  static constexpr double beta = 0.6;

  Random random{5};
  PaddedMatrix<double> x{normal_matrix<double>(n, d, random)};
  PaddedMatrix<double> w{normal_matrix<double>(m, d, random)};
  PaddedMatrix<double> sigma{(0.2 * normal_matrix<double>(1, m, random)).array().exp() / 4};
  Mat table = random_distributions(m, 3, random);
  PaddedMatrix<double> evidence = itlvq::class_evidence<double>(table, beta);
  Mat weights = random_distributions(1, n, random);
  std::vector<std::int32_t> classes = [] {
    std::vector<std::int32_t> cycle(n);
    for (std::size_t i = 0; i < cycle.size(); ++i) cycle[i] = static_cast<std::int32_t>(i % 3);
    return cycle;
  }();
  Workers workers{1};
  Scratch scratch;

  ConstPanel<double> prototypes() const { return w.panel(); }

  itlvq::Assignment<double> assign(const Panel<double>& distances) {
    return itlvq::assign<double>(read_only(distances), sigma.flat(), beta, std::as_const(evidence).panel(), classes,
                                 scratch);
  }

  Panel<double> distances(RepresentationBase<double>& function) {
    function.prepare(prototypes(), workers);
    const Panel<double> result = scratch.panel<double>(n, w.rows());
    function.distances(std::as_const(x).panel(), prototypes(), result, scratch);
    return result;
  }

  /// F/β plus the compactness term, whose q is held at `q`.
  double value(RepresentationBase<double>& function, const Mat& q, double compactness) {
    scratch.release();
    const Panel<double> table_of_distances = distances(function);
    const std::span<double> objective = assign(table_of_distances).objective;
    double sum = 0;
    for (Index i = 0; i < n; ++i) {
      sum += weights(0, i) * objective[detail::to_size(i)] / beta;
      for (Index k = 0; compactness > 0 && k < m; ++k)
        sum += weights(0, i) * compactness * q(i, k) * sigma(0, k) * table_of_distances(i, k);
    }
    return sum;
  }

  /// The derivative along `direction` by central differences.
  double slope(RepresentationBase<double>& function, PaddedMatrix<double>& values, const Mat& direction, const Mat& q,
               double compactness) {
    constexpr double h = 1e-6;
    values.panel() += h * direction;
    const double above = value(function, q, compactness);
    values.panel() -= 2 * h * direction;
    const double below = value(function, q, compactness);
    values.panel() += h * direction;
    return (above - below) / (2 * h);
  }
};

void check_gradients(RepresentationBase<double>&& function) {
  constexpr double compactness = 0.3;
  Problem problem;
  function.initialise(problem.prototypes(), FeatureScaling<double>::identity(Problem::d), problem.random);
  PaddedMatrix<double>& parameters = function.parameters();
  const Index rank = function.traits().rows_per_prototype;
  if (rank == 0)
    parameters.panel() += 0.3 * normal_matrix<double>(parameters.rows(), parameters.cols(), problem.random);

  const Mat q = problem.assign(problem.distances(function)).q;
  PaddedMatrix<double> sigma_gradient(1, Problem::m);
  const std::function<void(const Panel<double>&)> to_slopes = [&](const Panel<double>& distances) {
    itlvq::replace_by_slopes<double>(distances, problem.assign(distances), problem.sigma.flat(),
                                     {problem.weights.data(), Problem::n}, compactness, sigma_gradient.flat());
  };
  Gradient<double> gradient;
  function.differentiate({std::as_const(problem.x).panel(), problem.prototypes(), to_slopes, {}, problem.scratch},
                         gradient);
  function.finish(problem.prototypes(), gradient, problem.workers);

  for (int trial = 0; trial < 5; ++trial) {
    Mat direction = normal_matrix<double>(Problem::m, Problem::d, problem.random);
    CHECK(gradient.prototypes.panel().cwiseProduct(direction).sum() ==
          near(problem.slope(function, problem.w, direction, q, compactness), 1e-7));

    direction = normal_matrix<double>(1, Problem::m, problem.random);
    CHECK(sigma_gradient.panel().cwiseProduct(direction).sum() ==
          near(problem.slope(function, problem.sigma, direction.cwiseProduct(problem.sigma.panel()), q, 0), 1e-7));

    if (parameters.empty()) continue;
    direction = normal_matrix<double>(parameters.rows(), parameters.cols(), problem.random);
    // An orthonormal basis can only turn: its directions of change lie outside its span.
    for (Index row = 0; rank > 0 && row < direction.rows(); ++row) {
      for (Index other = row / rank * rank; other < (row / rank + 1) * rank; ++other) {
        direction.row(row) -= direction.row(row).dot(parameters.panel().row(other)) * parameters.panel().row(other);
      }
    }
    CHECK(gradient.parameters.panel().cwiseProduct(direction).sum() ==
          near(problem.slope(function, parameters, direction, q, compactness), 1e-7));
  }
}

TEST_CASE("every representation's gradient equals finite differences") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  check_gradients(Gaussian<double>());
  check_gradients(LearnedMetric<double>::diagonal());
  check_gradients(LearnedMetric<double>::full());
  check_gradients(LearnedMetric<double>::of_rank(2));
  check_gradients(Tangent<double>(3));
}

TEST_CASE("a prototype's worth is what the objective rises by without it") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  Problem problem;
  // With the larger σ, s and q of the nearest prototype come within 1e-10 of 1.
  const auto [sharpness, tolerance] = GENERATE(std::pair(1.0, 1e-9), std::pair(8.0, 1e-3));
  problem.sigma.panel() *= sharpness;
  Gaussian<double> gaussian;
  const double worth = itlvq::worth<double>(problem.assign(problem.distances(gaussian)),
                                            {problem.weights.data(), Problem::n}, problem.scratch)[2];
  const double with = problem.value(gaussian, {}, 0);
  problem.w(2, 0) = 1e4;  // out of reach of every sample
  CHECK(std::abs(worth) > 1e-3);
  CHECK(worth == near(problem.value(gaussian, {}, 0) - with, tolerance));
}

TEST_CASE("the only prototype of a well separated class keeps its worth") {
  const PaddedMatrix<float> distances(Eigen::Matrix2f{{0, 25}, {0, 500}});
  const PaddedMatrix<float> sigma(Eigen::RowVector2f(1, 1));
  const PaddedMatrix<float> evidence = itlvq::class_evidence<float>(Eigen::Matrix2d{{0.9999, 1e-4}, {1e-4, 0.9999}}, 1);
  Scratch scratch;
  const auto assignment = itlvq::assign<float>(distances.panel(), sigma.flat(), 1, evidence.panel(),
                                               std::vector<std::int32_t>{0, 0}, scratch);
  CHECK(itlvq::worth<float>(assignment, std::vector<float>{1, 0}, scratch)[0] == near(std::log(9999), 0.01));
  CHECK(itlvq::worth<float>(assignment, std::vector<float>{0, 1}, scratch)[0] > 5);
}

TEST_CASE("at a fixed beta, with no pruning and small steps, the objective never rises") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Mat x = normal_matrix<double>(150, 1 + random.below(6), random);
    std::vector<Index> y;
    for (Index i = 0; i < x.rows(); ++i) y.push_back(x(i, 0) + 0.3 * random.normal() > 0 ? 1 : 0);
    const Schedule beta = Schedule::constant(0.3 + 2 * random.uniform());
    ItlvqOptions options = ItlvqOptions::paper({.prototypes = 8,
                                                .iterations = 25,
                                                .sigma = 0.7,
                                                .epsilon = 0.02,
                                                .beta = beta,
                                                .start_spread = 1,
                                                .seed = seed});
    options.pruning = Pruning::none;
    const auto history = Itlvq<double, Gaussian<double>>(options).fit(x, y).report.history;
    for (std::size_t i = 1; i < history.size(); ++i) CHECK(history[i].objective <= history[i - 1].objective + 1e-9);
  }
}

TEST_CASE("pruning takes the cheapest, spares the guardians and keeps to its limits") {
  const Vec cost = Eigen::Vector<double, 5>(0.4, 0.01, 0.3, 0.02, 0.03);
  CHECK(itlvq::cheapest(cost, 0.1, 0, 5) == std::vector<Index>{1, 3, 4});
  CHECK(itlvq::cheapest(cost, 0.1, 0, 1) == std::vector<Index>{1});
  CHECK(itlvq::cheapest(cost, 0.1, 3, 0, std::vector<Index>{3}) == std::vector<Index>{1, 4, 2});

  Mat table(3, 3);
  table << 0.8, 0.2, 0, 0.6, 0.1, 0.3, 0.1, 0.9, 0;
  CHECK(itlvq::guardians(table, cost.head(3), std::vector<Index>{0, 1, 2}) == std::vector<Index>{0, 2, 1});
  itlvq::promote(table, 1, 2, 0.01);
  CHECK(table(1, 2) - table(1, 0) == near(0.01));
  CHECK(table.row(1).sum() == near(1));
}

}  // namespace itlvq_recursion_test
