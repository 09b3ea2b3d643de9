// The features' curves and the whitening, against plain references.
#include <cmath>

#include <protovq/features/quantiles.hpp>
#include <protovq/features/space.hpp>

#include "support/catch.hpp"
#include "support/normal.hpp"

namespace curves_test {

using namespace protovq;
using test::max_difference;
using test::near;

/// Linear interpolation between the knots, and flat outside them.
double interpolated(const Vector<double>& knots, const Vector<double>& values, double x) {
  for (Index b = 1; b < knots.size(); ++b) {
    if (x < knots[b])
      return std::lerp(values[b - 1], values[b], std::max(0.0, (x - knots[b - 1]) / (knots[b] - knots[b - 1])));
  }
  return values[knots.size() - 1];
}

TEST_CASE("curves interpolate their knots on every instruction set, and can be undone") {
  const kernels::ScopedIsa level(GENERATE(kernels::Isa::baseline, kernels::Isa::avx2, kernels::Isa::avx512));
  Random random(GENERATE(1U, 2U, 3U));
  Matrix<double> x = (2 * test::normal_matrix<double>(203, 19, random)).array().exp();
  x.col(1) = (x.col(1).array() > 9).cast<double>();
  x.col(2).setConstant(7);
  x.col(3).head(30).setConstant(-999);
  const FeatureSpace<double> space{
      detail::curves_through<double>(detail::quantiles_of(x), random.uniform(), random.below(2) == 0)};

  const Matrix<double> queries = 1.5 * x.array() - 1;
  const PaddedMatrix<double> points = space.points(queries);
  for (Index j = 0; j < x.cols(); ++j) {
    const Vector<double> knots = space.curves.knots(j);
    const Vector<double> values = space.curves.values(j);
    const auto reference = [&](double value) { return interpolated(knots, values, value); };
    CHECK(max_difference(points.panel().col(j), queries.col(j).unaryExpr(reference)) < 1e-9);
    CHECK(std::ranges::is_sorted(values));
  }
  CHECK(max_difference(space.restored(space.points(x)), x) < 1e-8);
  CHECK(!space.curves.uses(2));
}

TEST_CASE("a straight curve stays straight but for a stray value, which does not set its unit") {
  Random random(1);
  Matrix<float> x = test::normal_matrix<float>(1000, 2, random).array() + 1;
  x(0, 1) = 4006381333931.0F;
  const FeatureSpace<float> space{detail::curves_through<float>(detail::quantiles_of(x), 0, false)};
  CHECK(space.curves.knots(0).size() == 2);
  CHECK(space.curves.slopes()(0, 0) == near(1, 0.1));
  CHECK(space.curves.slopes()(0, 1) == near(1, 0.2));
  CHECK(space.points(x).panel().maxCoeff() < 12);
}

TEST_CASE("whitening takes out a drift that some of many features share") {
  Random random(1);
  const Matrix<float> own = test::normal_matrix<float>(1000, 30, random);
  Matrix<float> x = own;
  x.leftCols(5).colwise() += 200 * test::normal_matrix<float>(1000, 1, random).col(0);
  const auto curves = detail::curves_through<float>(detail::quantiles_of(x), 0, false);
  const FeatureSpace<float> space = detail::whitened_space<float>(curves, x, 8, random);
  const PaddedMatrix<float> points = space.points(x);
  const Eigen::VectorXf gap = points.panel().col(0) - points.panel().col(1);
  CHECK(gap.normalized().dot((own.col(0) - own.col(1)).normalized()) > 0.8);
  CHECK(gap.norm() / (own.col(0) - own.col(1)).norm() == near(1, 0.4));
  CHECK(max_difference(space.restored(points), x) < 1e-3 * x.maxCoeff());  // undoing it magnifies float's rounding
}

TEST_CASE("curves that fall, or do not fit together, are rejected") {
  const Eigen::Matrix<float, 1, 1> one(1);
  CHECK_THROWS_WITH(FeatureCurves<float>(one, Eigen::Vector2f(2, 0), one), test::contains("does not rise"));
  CHECK_THROWS_WITH(FeatureCurves<float>(one, Eigen::Vector2f(0, 2), -one), test::contains("does not rise"));
  CHECK_THROWS_WITH(FeatureCurves<float>(one, one, one), test::contains("1 x 1 knots"));
}

}  // namespace curves_test
