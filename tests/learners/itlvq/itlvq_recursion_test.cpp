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

TEST_CASE("the public lines of equation 10 equal the literal transcription") {
  constexpr double sigma = 0.4;
  constexpr double beta = 0.3;
  Random random(4);
  const Mat x = normal_matrix<double>(40, 3, random);
  const Mat y = random_distributions(40, 3, random);
  const Vec p_x = random_distributions(1, 40, random).transpose();
  const Recursion old{normal_matrix<double>(7, 3, random), random_distributions(7, 3, random)};
  const Recursion expected = literal_iteration(old, x, y, p_x, sigma, beta, 0.7);

  const Gaussian<double> gaussian;
  const Mat log_s = itlvq::log_representation(gaussian.distances(x, old.w), sigma);
  const Mat q = itlvq::assignment(log_s, y, old.class_table, beta);
  const Mat joint = itlvq::joint(q, y, p_x);
  const Mat w = itlvq::moved_prototypes(gaussian, x, old.w, itlvq::slopes(log_s, q, p_x, sigma, beta), 0.7);
  CHECK(max_difference(itlvq::prior(joint), expected.prior) < 1e-12);
  CHECK(max_difference(itlvq::class_table(joint), expected.class_table) < 1e-12);
  CHECK(max_difference(w, expected.w) < 1e-12);
  CHECK(itlvq::objective(log_s, y, old.class_table, beta).dot(p_x) == near(expected.objective, 1e-12));
}

/// A user's representation with parameters and a cache: d = Σⱼ exp(aⱼ)·(xⱼ - wⱼ)².
struct Stretched {
  Eigen::RowVectorXd a = Eigen::RowVectorXd::Zero(9);
  Eigen::RowVectorXd factors = a;

  Eigen::RowVectorXd& parameters() { return a; }
  void prepare(const auto& /*w*/) { factors = a.array().exp(); }
  Mat distances(const auto& x, const auto& w) const {
    const Eigen::VectorXd roots = factors.cwiseSqrt();
    return Gaussian<double>().distances(x * roots.asDiagonal(), w * roots.asDiagonal());
  }
  Mat prototype_gradient(const auto& x, const auto& w, const auto& slopes) const {
    return Gaussian<double>().prototype_gradient(x, w, slopes) * factors.asDiagonal();
  }
  Eigen::RowVectorXd parameter_gradient(const auto& x, const auto& w, const auto& slopes) const {
    Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(9);
    for (Index k = 0; k < w.rows(); ++k) sum += slopes.col(k).transpose() * (x.rowwise() - w.row(k)).cwiseAbs2();
    return sum.cwiseProduct(factors);
  }
};

/// The trainer's kernels beside the public equations, on a few weighted samples with everything that is learned.
struct Problem {
  static constexpr Index n = 23;
  static constexpr Index m = 5;
  static constexpr Index d = 9;
  static constexpr double beta = 0.6;

  Random random{5};
  Mat x = normal_matrix<double>(n, d, random).array().exp();
  Mat y = random_distributions(n, 3, random);
  Dataset<double> data{x, Labels::soft(y), random_distributions(1, n, random)};
  detail::WeightedRows<double> rows{data, {}};
  Vec p_x = Eigen::Map<const Vec>(rows.weights.data(), n);
  FeatureCurves<double> unbent = detail::curves_through<double>(detail::quantiles_of(x), 0.5, true);
  detail::ItlvqState<double> state;
  Workers workers{1};

  Problem(const detail::AnyTrainable<double>& function, Index mixing_rank, bool bends)
      : state{function, {unbent, {Mat::Identity(2, d), Eigen::Vector2d(0.5, 0.7)}}} {
    state.prototypes = PaddedMatrix<double>(normal_matrix<double>(m, d, random));
    state.sigma = PaddedMatrix<double>((0.2 * normal_matrix<double>(1, m, random)).array().exp() / 4);
    state.bias = PaddedMatrix<double>(normal_matrix<double>(1, m, random));
    state.class_table = random_distributions(m, 3, random);
    if (bends) state.bends.reset(unbent.segments(), d);
    state.representation->initialise({state.prototype_panel(), unbent, mixing_rank, random});
    if (state.representation->traits().rows_per_prototype > 0) return;
    for (PaddedMatrix<double>* values : {&state.representation->parameters(), &state.representation->gates()})
      values->panel() += 0.3 * normal_matrix<double>(values->rows(), values->cols(), random);
  }

  /// σ_k·d(x, w_k)
  Mat scaled_distances() {
    if (!state.bends.empty()) state.space.curves.bend(unbent, state.bends);
    state.prepare(workers);
    Scratch scratch;
    return state.distances(x, scratch) * state.sigma.panel().row(0).asDiagonal();
  }
  Mat log_s() { return itlvq::log_representation(Mat(scaled_distances().rowwise() - state.bias.panel().row(0)), 1); }
  Mat q() { return itlvq::assignment(log_s(), y, state.class_table, beta); }

  /// F/β plus the compactness term, whose q is held at `held_q`.
  double value(const Mat& held_q, double compactness) {
    const Vec compact = compactness * held_q.cwiseProduct(scaled_distances()).rowwise().sum();
    return (itlvq::objective(log_s(), y, state.class_table, beta) / beta + compact).dot(p_x);
  }

  /// The derivative along `direction` by central differences.
  double slope(PaddedMatrix<double>& values, const Mat& direction, double compactness) {
    constexpr double h = 1e-6;
    const Mat held_q = q();
    values.panel() += h * direction;
    const double above = value(held_q, compactness);
    values.panel() -= 2 * h * direction;
    const double below = value(held_q, compactness);
    values.panel() += h * direction;
    return (above - below) / (2 * h);
  }

  std::pair<detail::FullGradient<double>, detail::AssignmentSums> swept(double compactness) {
    state.prepare(workers);
    const detail::InputNoise<double> no_noise;
    detail::Batches<double> batches(rows, 0, 0, workers);
    detail::Sweep<double> sweep(rows, state, no_noise, 0, workers);
    detail::AssignmentSums sums(3, m);
    const PaddedMatrix<double> evidence(itlvq::class_evidence(state.class_table, beta));
    sweep.run(batches, 0, {.beta = beta, .evidence = evidence, .compactness = compactness, .wants_worth = true}, sums);
    state.representation->finish(state.prototype_panel(), sweep.gradient(), workers);
    return {sweep.gradient(), sums};
  }
};

template <class Function>
void check_gradients(const Function& function, Index mixing_rank = 0, bool bends = false) {
  constexpr double compactness = 0.3;
  Problem problem(detail::AnyTrainable<double>(function), mixing_rank, bends);
  detail::ItlvqState<double>& state = problem.state;
  const detail::FullGradient<double> gradient = problem.swept(compactness).first;
  const auto direction_for = [&](const PaddedMatrix<double>& values) {
    return normal_matrix<double>(values.rows(), values.cols(), problem.random);
  };
  const auto agrees = [&](const PaddedMatrix<double>& part, const Mat& direction, double slope) {
    return part.panel().cwiseProduct(direction).sum() == near(slope, 1e-6);
  };

  for (const auto& [values, part] : {std::pair(&state.prototypes, &gradient.prototypes),
                                     {&state.representation->gates(), &gradient.gates},
                                     {&state.bias, &gradient.bias},
                                     {&state.bends, &gradient.bends}}) {
    if (values->empty()) continue;
    const Mat direction = direction_for(*values);
    CHECK(agrees(*part, direction, problem.slope(*values, direction, compactness)));
  }
  Mat direction = direction_for(state.sigma);
  CHECK(agrees(gradient.log_sigma, direction,
               problem.slope(state.sigma, direction.cwiseProduct(state.sigma.panel()), 0)));

  PaddedMatrix<double>& parameters = state.representation->parameters();
  if (parameters.empty()) return;
  direction = direction_for(parameters);
  // An orthonormal basis can only turn: its directions of change lie outside its span.
  const Index rank = state.representation->traits().rows_per_prototype;
  for (Index first = 0; rank > 0 && first < direction.rows(); first += rank) {
    const Mat basis = parameters.panel().middleRows(first, rank);
    direction.middleRows(first, rank) -= (direction.middleRows(first, rank) * basis.transpose() * basis).eval();
  }
  CHECK(agrees(gradient.parameters, direction, problem.slope(parameters, direction, compactness)));
}

TEST_CASE("every gradient equals finite differences of the public equations") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  check_gradients(Gaussian<double>());
  check_gradients(Tangent<double>(3));
  check_gradients(detail::Adapted<double, Stretched>({}));
  for (const bool bends : {false, true}) {
    check_gradients(LearnedMetric<double>(), 0, bends);
    check_gradients(LearnedMetric<double>(), 4, bends);
    check_gradients(LearnedMetric<double>::full(), 0, bends);
    check_gradients(LearnedMetric<double>::of_rank(2), 0, bends);
  }
}

TEST_CASE("a prototype's worth is what the objective rises by without it") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  Problem problem(detail::AnyTrainable<double>(Gaussian<double>()), 0, false);
  const detail::AssignmentSums sums = problem.swept(0).second;
  CHECK(max_difference(sums.worth.panel().transpose(), itlvq::worth(problem.log_s(), problem.q(), problem.p_x)) < 1e-9);
  CHECK(max_difference(sums.joint.panel().transpose(), itlvq::joint(problem.q(), problem.y, problem.p_x)) < 1e-9);

  // With the larger σ, s and q of the nearest prototype come within 1e-10 of 1.
  const auto [sharpness, tolerance] = GENERATE(std::pair(1.0, 1e-9), std::pair(8.0, 1e-3));
  problem.state.sigma.panel() *= sharpness;
  const double worth = problem.swept(0).second.worth(0, 2);
  const double with = problem.value(problem.q(), 0);
  problem.state.prototypes(2, 0) = 1e4;  // out of reach of every sample
  CHECK(std::abs(worth) > 1e-3);
  CHECK(worth == near(problem.value(problem.q(), 0) - with, tolerance));
}

TEST_CASE("the only prototype of a well separated class keeps its worth") {
  Problem problem(detail::AnyTrainable<double>(Gaussian<double>()), 0, false);
  problem.state.bias(0, 0) = 1e4;  // the softmax cuts all others to zero
  CHECK(problem.swept(0).second.worth(0, 0) > 5 * Problem::n);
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
  CHECK(itlvq::survivors(Eigen::Vector4d(0.9, 0.01, 0.05, 0.04),
                         Eigen::Matrix<double, 4, 2>{{1, 0}, {0, 1}, {1, 0}, {0, 1}}, 0.5) == std::vector<Index>{0, 3});
  itlvq::promote(table, 1, 2, 0.01);
  CHECK(table(1, 2) - table(1, 0) == near(0.01));
  CHECK(table.row(1).sum() == near(1));
}

}  // namespace itlvq_recursion_test
