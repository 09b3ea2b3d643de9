// Scores of clusters, the choice of their number, and regions on a map.
#include <cmath>
#include <vector>

#include <protovq/evaluation/choose_clusters.hpp>
#include <protovq/evaluation/regions.hpp>
#include <protovq/evaluation/separating_plane.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/normal.hpp"
#include "support/rows.hpp"

namespace clusters_test {

namespace vq = protovq;
using test::column_of;
using test::contains;
using test::near;
using vq::Index;
using Matrix = vq::Matrix<double>;

/// Round clusters of deviation 1 that take turns, 10 apart on a grid in the first two features.
Matrix clusters(Index count, Index rows, Index features) {
  vq::Random random(1);
  Matrix x = test::normal_matrix<double>(rows, features, random);
  for (Index i = 0; i < rows; ++i) {
    const Index line = i % count / 5;
    x(i, 0) += 10 * static_cast<double>(i % count % 5);
    x(i, 1) += 10 * static_cast<double>(line);
  }
  return x;
}

std::vector<Index> in_turns(Index count, Index rows) {
  std::vector<Index> groups;
  for (Index i = 0; i < rows; ++i) groups.push_back(i % count);
  return groups;
}

TEST_CASE("the scores of clusters are scikit-learn's") {
  // The script is tests/oracles/cluster_scores.py.
  std::vector<Index> groups;
  Matrix x(700, 5);
  for (Index i = 0; i < x.rows(); ++i) {
    groups.push_back(i == 3 ? 9 : i * i % 7);
    for (Index j = 0; j < x.cols(); ++j) {
      x(i, j) = std::sin(double(i * (j + 1) + j)) + 0.4 * double(groups.back() * (j + 1) % 5);
    }
  }
  CHECK(vq::silhouette(x, groups).mean == near(-0.04858106358548974, 1e-12));
  CHECK(vq::silhouette(x, groups).standard_error == 0);
  CHECK(vq::davies_bouldin(x, groups) == near(2.0426575435381222, 1e-12));
  CHECK(vq::calinski_harabasz(x, groups) == near(76.77847676870601, 1e-12));
  CHECK(vq::davies_bouldin(Eigen::MatrixXd(x), groups) == vq::davies_bouldin(x, groups));
  CHECK_THROWS_WITH(vq::silhouette(x, in_turns(1, 700)), contains("in 1 groups"));
  CHECK_THROWS_WITH(vq::davies_bouldin(x, in_turns(2, 9)), contains("9 labels"));
}

TEST_CASE("the silhouette of many rows is an estimate within its error, with no matrix of all pairs") {
  const Matrix x = clusters(3, 2400, 2);
  const std::vector<Index> groups = in_turns(3, 2400);
  double exact = 0;
  CHECK(test::allocations_of([&] { exact = vq::silhouette(x, groups, {.threads = 1}).mean; }).largest < 100 * 2400);
  CHECK(vq::silhouette(Eigen::MatrixXd(x), groups, {.threads = 3}).mean == exact);
  const auto [mean, error] = vq::silhouette(x, groups, {.most_rows = 300});
  CHECK((error > 0 && error < 0.01 && std::abs(mean - exact) < 4 * error));
}

TEST_CASE("the right number of clusters is chosen, also beside a stray cell") {
  for (const Index count : {2, 5, 13}) {
    Matrix x = clusters(count, 30 * count, 3);
    x(7, 2) = 9999;
    const auto [model, shows_groups, scores] = vq::choose_clusters(x, {.most = count + 4});
    CHECK((shows_groups && model.size() == count));
    CHECK((scores.front().clusters == 2 && scores.back().clusters == count + 4));
  }
}

TEST_CASE("one cloud shows no groups, whatever its shape") {
  const Matrix normal = clusters(1, 400, 2);
  for (const Matrix& x : {normal, test::uniform_rows(400, 2, 1), Matrix(normal.col(0).array().exp())}) {
    CHECK(!vq::choose_clusters(x, {.most = 8}).shows_groups);
  }
  CHECK(vq::choose_clusters(Matrix(Matrix::Ones(20, 2))).model.size() == 1);
  CHECK_THROWS_WITH(vq::choose_clusters(normal, {.least = 5, .most = 4}), contains("most is 4"));
  CHECK_THROWS_WITH(vq::choose_clusters(column_of({1, 2, 3})), contains("3 rows"));
}

TEST_CASE("regions are connected, numbered by size, and as many as the clusters") {
  // The ends are alike, but only a ring joins them. The unit at 40 wins no row.
  const Matrix w = column_of({0, 1, 40, 50, 51, 52, 2});
  const Matrix x = column_of({0, 0.1, 1, 50, 50.1, 51, 51.1, 52, 52.1, 2, 2.1});
  const vq::Map<double> chain(vq::Topology::chain(7), w);
  const vq::Regions three = vq::find_regions(chain, x, {.count = 3});
  CHECK(three.of_unit == std::vector<Index>{1, 1, 0, 0, 0, 0, 2});
  CHECK(three.of_row == std::vector<Index>{1, 1, 1, 0, 0, 0, 0, 0, 0, 2, 2});
  CHECK(vq::find_regions(vq::Map<double>(vq::Topology::ring(7), w), x).of_unit ==
        std::vector<Index>{1, 1, 0, 0, 0, 0, 1});
  CHECK_THROWS_WITH(vq::find_regions(chain, x, {.count = 8}), contains("count is 8"));
  CHECK_THROWS_WITH(vq::find_regions(vq::Map<double>(vq::Topology(7, {{0, 1}}), w), x, {.count = 2}),
                    contains("6 connected parts"));
}

TEST_CASE("the plane of a picture parts the groups, whatever else varies more") {
  Matrix x = clusters(10, 600, 5);
  x.col(3) *= 15;
  x(4, 4) = 1e9;
  const Matrix plane = vq::detail::separating_plane(x, in_turns(10, 600));
  CHECK(plane.leftCols(2).squaredNorm() > 1.8);  // of 2
}

}  // namespace clusters_test
