#include <cstdint>
#include <sstream>
#include <vector>

#include <protovq/io/save_load.hpp>
#include <protovq/learners/lloyd.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/hard_data.hpp"
#include "support/rows.hpp"

namespace input_test {

using namespace protovq;
using test::contains;
using test::Hardship;
using test::max_difference;
using test::near;

TEMPLATE_TEST_CASE("Bytes and halves give the results of their values as floats", "[input]", std::uint8_t, std::int8_t,
                   Eigen::half) {
  const auto [features, prototypes] = GENERATE(table<Index, Index>({{3, 130}, {37, 60}}));
  const float shift = std::is_unsigned_v<TestType> ? 0 : -120;
  const Matrix<TestType> narrow =
      (test::uniform_rows<float>(1500, features, 1).array() * 240 + shift).template cast<TestType>();
  const Eigen::Matrix<TestType, Eigen::Dynamic, Eigen::Dynamic> by_columns = narrow;
  const Matrix<float> x = narrow.template cast<float>();
  const Lloyd<float> lloyd({.prototypes = prototypes, .max_iterations = 5});
  const auto [book, report] = lloyd.fit(x);
  for (const Input<float>& input : {Input<float>(narrow), Input<float>(by_columns)}) {
    const auto fit = lloyd.fit(input);
    CHECK(max_difference(fit.model.prototypes(), book.prototypes()) < 1e-4);
    CHECK(fit.report.distortion == near(report.distortion));
    CHECK(book.assign(input) == book.assign(x));
    CHECK(book.distortion(input) == book.distortion(x));
    CHECK(book.nearest(input, 2).indices == book.nearest(x, 2).indices);
  }
  CHECK(book.assign(narrow.bottomRows(7)) == book.assign(x.bottomRows(7)));
}

TEST_CASE("Bytes are never copied whole", "[input]") {
  const Matrix<std::uint8_t> x = Matrix<std::uint8_t>::Constant(100'000, 64, 7);
  const Codebook<float> book(Matrix<float>::Zero(1, 64));
  double distortion = 0;
  CHECK(test::allocations_of([&] { distortion = book.distortion(x, 1); }).bytes < std::size_t(x.size()));
  CHECK(distortion == 49 * 64);
}

TEST_CASE("A half that is not finite is rejected by its row", "[input]") {
  Matrix<Eigen::half> x = Matrix<Eigen::half>::Ones(9000, 2);
  x(8999, 1) = Eigen::half(1e6F);
  CHECK_THROWS_WITH(Lloyd<float>({.prototypes = 2}).fit(x), contains("inf in row 8999"));
  CHECK_THROWS_WITH(Codebook<float>(Matrix<float>::Ones(1, 2), Metric::cosine).assign(x), contains("inf in row 8999"));
}

TEMPLATE_TEST_CASE("The cosine finds the prototype at the smallest angle", "[input]", float, double) {
  const auto [features, count] = GENERATE(table<Index, Index>({{2, 5}, {7, 200}, {70, 100}}));
  const Matrix<TestType> w = test::hard_rows<TestType>(Hardship::heavy_tailed, count, features, 2);
  Matrix<TestType> x = test::hard_rows<TestType>(Hardship::heavy_tailed, 300, features, 3);
  x.row(1) *= TestType(1e-25);
  x.row(2).setZero();
  const Matrix<double> cosines = x.template cast<double>().rowwise().normalized().eval() *
                                 w.template cast<double>().rowwise().normalized().eval().transpose();
  const Codebook<TestType> book(w, Metric::cosine);
  const std::vector<Index> labels = book.assign(x);
  const Neighbours<TestType> nearest = book.nearest(x, 2);
  Index wrong = 0;
  for (Index i = 0; const Index label : labels) {
    const bool zeros = i == 2;
    wrong += zeros ? label != 0 : cosines(i, label) < cosines.row(i).maxCoeff() - 1e-6;
    wrong += std::abs(nearest.squared_distances(i, 0) - (zeros ? 1 : 2 - 2 * cosines(i, label))) > 1e-6;
    wrong += book.assign_one(x.row(i)) != label || nearest.indices(i, 0) != label;
    ++i;
  }
  CHECK(wrong == 0);
  CHECK(nearest.indices(2, 1) == 1);
  CHECK_THROWS_WITH(Codebook<TestType>(x, Metric::cosine), contains("zeros in row 2"));

  std::stringstream file;
  save(book, file);
  const auto again = load<Codebook<TestType>>(file);
  CHECK(again.metric() == Metric::cosine);
  CHECK(max_difference(again.prototypes(), book.prototypes()) == 0);
}

TEST_CASE("With the cosine, Lloyd ends at the mean directions of its cells", "[input]") {
  const Index features = GENERATE(3, 40);
  Matrix<double> x = test::hard_rows<double>(Hardship::heavy_tailed, 1000, features, 4);
  x.bottomRows(200).setZero();
  const auto [book, report] = Lloyd<double>({.prototypes = 12, .tolerance = 0, .metric = Metric::cosine}).fit(x);
  Matrix<double> sums = Matrix<double>::Zero(12, features);
  for (Index i = 0; const Index k : book.assign(x.topRows(800))) sums.row(k) += x.row(i++).normalized();
  CHECK(report.stop_reason == StopReason::converged);
  CHECK(max_difference(book.prototypes(), sums.rowwise().normalized()) < 1e-12);
  CHECK(report.distortion == near(book.distortion(x.topRows(800)), 1e-12));
  CHECK_THROWS_WITH(Lloyd<double>().fit(x, book), contains("cosine") && contains("euclidean"));
}

TEST_CASE("Opposite rows leave their prototype a direction", "[input]") {
  const auto [book, report] = Lloyd<double>({.prototypes = 1, .metric = Metric::cosine}).fit(test::column_of({3, -5}));
  CHECK(std::abs(book.prototypes()(0, 0)) == 1);
  CHECK(report.distortion == 2);
}

}  // namespace input_test
