// The core's kernels against plain Eigen expressions, on every instruction set, and its small parts.
#include <atomic>
#include <cmath>
#include <limits>
#include <set>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/data/feature_statistics.hpp>
#include <protovq/core/linalg/adam.hpp>
#include <protovq/core/linalg/dense.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/progress_bar.hpp>
#include <protovq/core/random.hpp>
#include <protovq/core/schedule.hpp>

#include "support/catch.hpp"
#include "support/normal.hpp"

namespace core_test {

using namespace protovq;
using test::contains;
using test::max_difference;
using test::near;
using test::normal_matrix;

template <class Scalar>
using ColumnMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

template <class Scalar>
constexpr double rounding = sizeof(Scalar) == 4 ? 2e-6 : 1e-14;

TEMPLATE_TEST_CASE("products and distances equal Eigen's on every instruction set", "", float, double) {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Index rows = trial % 4 == 0 ? 1 : 1 + random.below(40);
    const Index depth = 1 + random.below(40);
    const Index cols = 1 + random.below(140);
    const Matrix<TestType> a = normal_matrix<TestType>(rows, depth, random);
    const ColumnMajor<TestType> by_columns = a;
    const PaddedMatrix<TestType> b(normal_matrix<TestType>(depth, cols, random));
    PaddedMatrix<TestType> c(rows, cols);
    const double tolerance = 30 * static_cast<double>(depth) * rounding<TestType>;

    const Matrix<TestType> product = a.lazyProduct(b.panel());
    multiply(a, b.panel(), c.panel());
    CHECK(max_difference(c.panel(), product) < tolerance);
    add_product(by_columns, b.panel(), c.panel());
    CHECK(max_difference(c.panel(), 2 * product) < tolerance);

    Matrix<TestType> distances(rows, cols);
    for (Index i = 0; i < rows; ++i)
      distances.row(i) = (b.panel().colwise() - a.row(i).transpose()).colwise().squaredNorm();
    squared_distances(by_columns, b.panel(), c.panel());
    CHECK(max_difference(c.panel(), distances) < tolerance);

    transpose_into(b.panel(), c);
    CHECK(max_difference(c.panel(), b.panel().transpose()) == 0);
    CHECK(Samples<TestType>(by_columns).copy() == a);
    CHECK(dot(b.row(0), b.row(depth - 1)) ==
          near(b.panel().row(0).dot(b.panel().row(depth - 1)), 100 * rounding<TestType>));
  }
}

TEMPLATE_TEST_CASE("softmax and Adam equal Eigen's on every instruction set", "", float, double) {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  Random random(2);
  Workers workers(1);
  for (const Index cols : {1, 2, 7, 16, 17, 70}) {
    const Index rows = 35;
    const Matrix<TestType> values = normal_matrix<TestType>(rows, cols, random);
    PaddedMatrix<TestType> padded(values);
    PaddedMatrix<TestType> result(rows, cols);
    std::vector<TestType> log_sums(rows);
    softmax(padded.panel(), -5, result.panel(), {.log_sums = log_sums});
    const Matrix<double> terms = (-5 * values.template cast<double>()).array().exp();
    const Vector<double> sums = terms.rowwise().sum();
    CHECK(max_difference(result.panel(), terms.array().colwise() / sums.array()) < rounding<TestType>);
    CHECK(log_sums.back() == near(std::log(sums[rows - 1]), rounding<TestType>));

    // Under a constant gradient, Adam moves each value by the rate against the gradient's sign.
    const PaddedMatrix<TestType> gradient(values);
    Adam<TestType> adam;
    for (int step = 0; step < 3; ++step) adam.step(padded, gradient, 1, 0.1, workers);
    CHECK(max_difference(padded.panel(), values.array() - TestType(0.3) * values.array().sign()) < 1e-4);
  }
}

TEST_CASE("softmax cuts its tails to exact zeros") {
  PaddedMatrix<float> values(1, 19);
  values.panel().rightCols(18).setConstant(-200);
  softmax(values.panel(), 1, values.panel());
  CHECK(values(0, 0) == 1);
  CHECK(values.panel().rightCols(18).isZero(0));
}

TEST_CASE("samples view either storage order in place, and own an expression") {
  Random random(3);
  const Matrix<float> by_rows = normal_matrix<float>(9, 5, random);
  const Eigen::MatrixXf by_columns = by_rows;
  CHECK(&Samples<float>(by_rows)(2, 3) == &by_rows(2, 3));
  CHECK(&Samples<float>(by_columns)(2, 3) == &by_columns(2, 3));
  CHECK(&Samples<float>(by_columns.block(1, 2, 4, 3))(1, 1) == &by_columns(2, 3));
  CHECK(&Sample<float>(by_columns.row(2))(0, 3) == &by_columns(2, 3));
  CHECK(&Sample<float>(by_rows.col(3))(0, 2) == &by_rows(2, 3));
  const Samples<double> doubled = 2 * by_rows;
  CHECK(doubled(2, 3) == 2 * by_rows(2, 3));
  CHECK_THROWS_WITH(Sample<float>(by_rows), contains("9 x 5"));
}

TEMPLATE_TEST_CASE("a value that is not finite or too large is named by its row", "", float, double) {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  using Limits = std::numeric_limits<TestType>;
  for (const TestType bad : {Limits::quiet_NaN(), -Limits::infinity(), Limits::max()}) {
    for (const Index cols : {1, 3, 37}) {
      Matrix<TestType> x = Matrix<TestType>::Ones(40, cols);
      x(1, cols - 1) = bad;
      CHECK_THROWS_WITH(Dataset<TestType>(x), contains("row 1,") && contains("range"));
      CHECK_THROWS_WITH(Dataset<TestType>(ColumnMajor<TestType>(x).topRows(30)), contains("row 1,"));
    }
  }
  CHECK_THROWS_WITH(Dataset<TestType>(Matrix<TestType>::Constant(3, 1, Limits::min())), contains("range"));
}

TEST_CASE("a data set names what does not fit") {
  const Matrix<float> x = Matrix<float>::Ones(3, 2);
  CHECK_THROWS_WITH(Dataset<float>(x.topRows(0)), contains("0 rows"));
  CHECK_THROWS_WITH(Dataset<float>(x, std::vector{1, 2}), contains("2 labels") && contains("3 rows"));
  CHECK_THROWS_WITH(Dataset<float>(x, {}, std::vector{1, 2}), contains("2 weights") && contains("3 rows"));
  CHECK_THROWS_WITH(Dataset<float>(x, {}, std::vector{1, -2, 1}), contains("-2") && contains("row 1"));
  CHECK_THROWS_WITH(Dataset<float>(x, {}, std::vector{0, 0, 0}), contains("are 0"));
}

TEST_CASE("faulty labels and weights are rejected where all ranks hear of it") {
  const Matrix<float> x = Matrix<float>::Ones(3, 2);
  const Labels soft = Labels::soft(x);
  const Labels huge = std::vector(3, std::numeric_limits<std::uint64_t>::max());
  const Labels square = Eigen::Matrix3i::Ones();
  const Weights wide = x;
  int sums = 0;
  const Ranks first_of_two(0, 2, [&](std::span<double> /*values*/) { ++sums; });
  const auto rejects = [&](const Labels& y, const Weights& weights, const std::string& text) {
    sums = 0;
    CHECK_THROWS_WITH(Dataset<float>(x, y, weights, first_of_two), contains(text));
    CHECK(sums > 0);
  };
  rejects(soft, {}, "row 0 of y sums to 2");
  rejects(huge, {}, "in row 0");
  rejects(square, {}, "3 x 3");
  rejects({}, wide, "3 x 2");
}

TEST_CASE("no operation reads or writes past the end of a short span") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  for (const Index size : {1, 3, 19}) {
    std::vector<float> memory(64, std::numeric_limits<float>::quiet_NaN());
    const std::span<float> twos(memory.data(), detail::to_size(size));
    std::ranges::fill(twos, 2);
    CHECK(dot<float>(twos, twos) == 4 * float(size));

    std::vector<double> sums(64, 1);
    combine(2, twos, 3, std::span(sums));
    CHECK((std::ranges::count(sums, 7) == size && std::ranges::count(sums, 1) == 64 - size));

    PaddedMatrix<float> values(2, size);
    softmax(values.panel(), 1, values.panel(), {.column_scales = twos});
    CHECK(values.panel().sum() == near(2));
    const std::span<float> one = twos.first(1);
    CHECK_THROWS_WITH(softmax(values.panel(), 1, values.panel(), {.log_sums = one}), contains("log_sums has 1"));
    CHECK_THROWS_WITH(sum_columns(values.panel(), one), contains("sums has 1"));
    PaddedMatrix<float> wider(2, size + 1);
    CHECK_THROWS_WITH(softmax(wider.panel(), 1, wider.panel(), {.column_scales = twos}), contains("column_scales"));
  }
  CHECK_THROWS_WITH(weighted_index({}, 0.5), contains("empty"));
}

TEST_CASE("labels keep the caller's values") {
  const Labels labels = Eigen::Vector4i(7, 2'000'000'000, -4, 7);
  CHECK(labels.classes() == std::vector<Label>{-4, 7, 2'000'000'000});
  CHECK(std::vector{labels[0], labels[1], labels[2], labels[3]} == std::vector{1, 2, 0, 1});
}

TEST_CASE("feature statistics survive a large offset and skip rows without weight") {
  Matrix<double> x(4, 2);
  x << -5, 9, 1e9 + 1, 0.1, 1e9 + 3, 0.1, 1e9 + 3, 0.1;
  Workers workers(1);
  const auto features = feature_statistics(Dataset<double>(x, {}, std::vector{0, 2, 1, 1}), workers);
  CHECK(features[0].mean == 1e9 + 2);
  CHECK(features[0].deviation == near(1));
  CHECK(features[0].range == 2);
  CHECK(features[1].deviation == 0);
}

TEST_CASE("workers run each task once and merge in order") {
  Workers workers(GENERATE(1, 2, 5));
  for (int job = 0; job < 20; ++job) {
    std::atomic<Index> sum = 0;
    std::vector<Index> order;
    workers.for_each_in_order(
        100, 1e7, [&](Index task, int) { sum += task; }, [&](Index task, int) { order.push_back(task); });
    CHECK(sum == 4950);
    CHECK((order.size() == 100 && std::ranges::is_sorted(order)));
  }
}

TEST_CASE("the exception of the first failing task reaches the caller") {
  Workers workers(3);
  const auto fail = [](Index task, int) {
    if (task >= 40) throw std::runtime_error("task " + std::to_string(task));
  };
  for (int job = 0; job < 20; ++job)
    CHECK_THROWS_WITH(workers.for_each_in_order(100, 1e7, fail, [](Index, int) {}), "task 40");
}

TEST_CASE("small jobs stay on the calling thread") {
  Workers workers(64);
  std::atomic<int> elsewhere = 0;
  workers.for_each(200, 100, [&](Index, int worker) { elsewhere += worker; });
  CHECK(elsewhere == 0);
}

TEST_CASE("random numbers follow the standard engine and their distributions") {
  Random standard(5489);
  for (int i = 1; i < 10'000; ++i) standard.bits();
  CHECK(standard.bits() == 9981545732273789042U);  // fixed by the C++ standard
  Random random(7);
  const Matrix<double> draws = normal_matrix<double>(20'000, 1, random);
  CHECK(draws.mean() == near(0, 0.03));
  CHECK(draws.squaredNorm() / 20'000 == near(1, 0.03));
}

TEST_CASE("a permutation visits every position, and puts each first about equally often") {
  for (const Index size : {1, 2, 5, 16, 17, 1000}) {
    std::set<Index> seen;
    for (Index i = 0; i < size; ++i) seen.insert(Permutation(size, 7)[i]);
    CHECK((std::ssize(seen) == size && *seen.rbegin() == size - 1));
  }
  std::vector<int> firsts(10);
  for (std::uint64_t key = 0; key < 10'000; ++key) ++firsts[detail::to_size(Permutation(10, key)[0])];
  CHECK((std::ranges::min(firsts) > 850 && std::ranges::max(firsts) < 1150));
}

TEST_CASE("a weighted draw never lands on weight zero") {
  const std::vector<double> running_sums{0.1, 0.1 + 0.2, 0.1 + 0.2};
  CHECK(weighted_index(running_sums, unit_interval(std::numeric_limits<std::uint64_t>::max())) == 1);
  CHECK(weighted_index(running_sums, 1) == 1);
  CHECK(weighted_index(std::vector<double>{0, 1}, 0) == 1);
}

TEST_CASE("schedules pass through their shapes, also in one step") {
  CHECK(Schedule::linear(1, 3).at(0.5) == 2);
  CHECK(Schedule::geometric(1, 9).at(0.5) == near(3));
  CHECK(Schedule::inverse(1, 1.0 / 3).at(0.5) == near(0.5));
  CHECK(Schedule::geometric(2, 9).at(0, 1) == 2);
  CHECK_THROWS_WITH(detail::require_within("rate", Schedule::geometric(1, 0), 0, 1), contains("rate"));
}

TEST_CASE("the progress bar ends its line, also when the run ends early") {
  std::ostringstream out;
  {
    const Observer observer = ProgressBar(out);
    CHECK(observer({1, 10, 0.5, 4}));
    CHECK(observer({5, 10, 0.25, 3}));
  }
  CHECK_THAT(out.str(), contains("5/10") && contains("3 prototypes"));
  CHECK(out.str().back() == '\n');
}

}  // namespace core_test
