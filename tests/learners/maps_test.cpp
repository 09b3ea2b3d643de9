#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>
#include <vector>

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/som.hpp>

#include "oracles/som.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

namespace maps_test {

namespace vq = protovq;
namespace oracle = oracles::som;
using test::column_of;
using test::max_difference;
using test::rows_of;
using test::uniform_rows;
using vq::Index;
using vq::Schedule;
using vq::Topology;
using Matrix = vq::Matrix<double>;
using Map = vq::Map<double>;
using Som = vq::Som<double>;
using BatchSom = vq::BatchSom<double>;
using Codebook = vq::Codebook<double>;

constexpr double root2 = std::numbers::sqrt2;  // from MiniSom's sigma to a radius

// 300 steps through the oracle's samples in their order.
Map like_minisom(const Topology& topology, const Schedule& rate, const Schedule& radius) {
  const Som som(topology,
                {.steps = 300, .learning_rate = rate, .radius = radius, .distance = vq::UnitDistance::euclidean});
  vq::Stream stream = som.stream(Codebook(rows_of(oracle::start, 3)));
  for (int epoch = 0; epoch < 6; ++epoch) stream.learn(rows_of(oracle::samples, 3));
  return stream.model();
}

TEST_CASE("the online map and its measures match MiniSom") {
  const Matrix x = rows_of(oracle::samples, 3);
  const Map hexagonal =
      like_minisom(Topology::hexagonal(4, 5), Schedule::linear(0.5, 0), Schedule::linear(2 * root2, root2));
  CHECK(max_difference(hexagonal.prototypes(), rows_of(oracle::hexagonal_linear, 3)) < 1e-12);

  const Map map = like_minisom(Topology::grid(4, 5, vq::Cells::square_with_diagonals), Schedule::inverse(0.5, 0.5 / 3),
                               Schedule::inverse(2 * root2, 2 * root2 / 3));
  CHECK(max_difference(map.prototypes(), rows_of(oracle::grid_asymptotic, 3)) < 1e-12);
  CHECK(map.quantization_error(x) == test::near(oracle::grid_errors[0], 1e-12));
  CHECK(map.topographic_error(x) == test::near(oracle::grid_errors[1], 1e-12));
  CHECK(std::ranges::equal(map.hits(x), oracle::grid_hits, [](Index a, double b) { return double(a) == b; }));
  const std::vector<double> heights = map.u_matrix();
  CHECK(max_difference(rows_of(heights, 1) / std::ranges::max(heights), rows_of(oracle::grid_u_matrix, 1)) < 1e-12);
}

TEST_CASE("the batch map matches MiniSom") {
  const BatchSom som(
      Topology::grid(4, 5),
      {.epochs = 5, .radius = Schedule::linear(2 * root2, 1.2 * root2), .distance = vq::UnitDistance::euclidean});
  const Matrix x = rows_of(oracle::samples, 3);
  const auto [map, report] = som.fit(x, Codebook(rows_of(oracle::start, 3)));
  CHECK(max_difference(map.prototypes(), rows_of(oracle::grid_batch, 3)) < 1e-12);
  CHECK(report.distortion == test::near(map.distortion(x), 1e-12));
}

TEST_CASE("a bubble of radius 1 on a hexagonal map moves seven units") {
  Matrix start = Matrix::Zero(25, 1);
  start(12, 0) = 1;
  for (const auto distance : {vq::UnitDistance::graph, vq::UnitDistance::euclidean}) {
    const Som som(Topology::hexagonal(5, 5),
                  {.radius = Schedule::constant(1), .neighbourhood = vq::Neighbourhood::bubble, .distance = distance});
    vq::Stream stream = som.stream(Codebook(start));
    stream.learn_one(std::vector{2.0});
    CHECK((stream.model().prototypes().array() != start.array()).count() == 7);
  }
}

TEST_CASE("the measures of small maps") {
  const Map ring(Topology::ring(4), column_of({0, 1, 2, 9}));
  CHECK(ring.u_matrix()[0] == 5);
  CHECK(ring.component_plane(0) == std::vector<double>{0, 1, 2, 9});
  CHECK_THROWS_WITH(ring.component_plane(1), test::contains("feature is 1"));

  const Matrix square = column_of({0, 10, 20, 1});
  CHECK(Map(Topology::grid(2, 2), square).topographic_error(column_of({0.4})) == 1);
  CHECK(Map(Topology::grid(2, 2, vq::Cells::square_with_diagonals), square).topographic_error(column_of({0.4})) == 0);

  const Map point(Topology::chain(1), Matrix(Matrix::Zero(1, 2)));
  const Matrix x = rows_of(std::vector{3.0, 4.0}, 2);
  CHECK(point.distortion(x) == 25);
  CHECK(point.quantization_error(x) == 5);
  CHECK(point.topographic_error(x) == 0);
}

TEST_CASE("the memory of a map's measures does not grow with the samples") {
  const Map map(Topology::grid(50, 50), uniform_rows(2500, 1, 1));
  const Matrix x = uniform_rows(2'000'000, 1, 2);
  const auto bytes = [&](Index rows) {
    const vq::Samples<double> part = vq::Samples<double>(x).middle_rows(0, rows);
    return test::allocations_of([&] {
             std::ignore = std::tuple(map.topographic_error(part, 1), map.hits(part, 1), map.distortion(part, 1),
                                      map.quantization_error(part, 1));
           })
        .bytes;
  };
  CHECK(bytes(2'000'000) < bytes(300'000) + 200'000);  // an eighth of a byte for each further row
}

TEST_CASE("a large grid needs no table of all pairs") {
  const Matrix x = uniform_rows(100, 2, 1);
  CHECK(test::allocations_of([&] { std::ignore = Som(Topology::grid(200, 200), {.steps = 20}).fit(x); }).largest <
        16'000'000);
}

TEST_CASE("the PCA start lays the longest side along the first component") {
  const Matrix x = rows_of(std::vector<double>{0, 6, 0, 0, -6, 0, 0, 0, 2, 0, 0, -2}, 3);
  const double y = std::sqrt(3 * 18.0);
  const double z = std::sqrt(3 * 2.0);
  const Matrix wide = rows_of(std::vector<double>{0, -y, -z, 0, 0, -z, 0, y, -z, 0, -y, z, 0, 0, z, 0, y, z}, 3);
  CHECK(max_difference(vq::pca_start(Topology::grid(2, 3), vq::Dataset<double>(x)).prototypes(), wide) < 1e-9);

  std::vector<double> line =
      vq::pca_start(Topology::grid(4, 4), vq::Dataset<double>(column_of({1, 2}))).component_plane(0);
  std::ranges::sort(line);
  CHECK(std::ranges::adjacent_find(line) == line.end());
}

TEST_CASE("the disconnected parts of a map do not pull each other") {
  const Topology parts(4, {{0, 1}, {2, 3}});
  const Codebook start(column_of({0, 1, 100, 101}));
  const Matrix x = column_of({2, 3, 4});
  const Schedule wide = Schedule::constant(1e6);
  for (const Map& map : {Som(parts, {.steps = 100, .radius = wide}).fit(x, start).model,
                         BatchSom(parts, {.radius = wide}).fit(x, start).model}) {
    CHECK(map.prototypes()(0, 0) > 2);
    CHECK(map.prototypes()(2, 0) == 100);
  }
  CHECK(Som(parts).fit(x).report.distortion < 0.1);
}

TEST_CASE("default maps unfold on a square from either start") {
  const Matrix x = uniform_rows(2000, 2, 1);
  const Topology grid = Topology::hexagonal(8, 8);
  for (const auto start : {vq::MapStart::automatic, vq::MapStart::random_samples}) {
    for (const Map& map : {Som(grid, {.start = start}).fit(x).model, BatchSom(grid, {.start = start}).fit(x).model}) {
      CHECK(map.topographic_error(x) < 0.04);
      CHECK(map.distortion(x) < 1.25 / (6 * 64));  // a square lattice of 64 cells has 1 / (6·64)
    }
  }
}

TEST_CASE("a batch map lays a torus on a torus") {
  const Eigen::ArrayXXd angles = 2 * std::numbers::pi * uniform_rows(1500, 2, 1);
  Matrix x(1500, 4);
  x << angles.cos(), angles.sin();
  for (const std::uint64_t seed : {0U, 1U, 2U, 3U}) {
    const BatchSom som(Topology::torus(12, 12, vq::Cells::hexagonal), {.epochs = 10, .seed = seed});
    CHECK(som.fit(x).model.topographic_error(x) < 0.03);  // a twisted one has 0.2
  }
}

TEST_CASE("stray cells do not disorder a map, and get units of their own") {
  Matrix x = uniform_rows(1500, 2, 1);
  x(17, 0) = 999;
  x(900, 1) = -4e12;
  const Topology grid = Topology::grid(8, 8);
  for (const auto& [map, report] : {Som(grid, {.steps = 30'000}).fit(x), BatchSom(grid).fit(x)}) {
    CHECK(map.topographic_error(x) < 0.08);
    CHECK(map.distortion(x) < 1.4 / (6 * 64));
    CHECK(report.distortion == test::near(map.distortion(x), 1e-9));
  }
}

TEST_CASE("a batch map blends between a few rows") {
  const Matrix colours = uniform_rows(14, 3, 1);
  const Map map = BatchSom(Topology::grid(12, 18)).fit(colours).model;
  const std::vector<Topology::Edge> edges = map.topology().edges();
  const auto flat = std::ranges::count_if(edges, [&](const Topology::Edge& edge) {
    return (map.prototypes().row(edge.first) - map.prototypes().row(edge.second)).norm() < 1e-3;
  });
  CHECK(flat < std::ssize(edges) / 10);
  CHECK(map.quantization_error(colours) < 1e-3);
}

TEST_CASE("a map by the cosine sees directions only") {
  // Directions round a circle, with lengths from 0.001 to 1000, and a row of zeros.
  const Eigen::ArrayXXd draws = uniform_rows(600, 2, 1);
  const Eigen::ArrayXd angles = 2 * std::numbers::pi * draws.col(0);
  Matrix x(600, 2);
  x << angles.cos(), angles.sin();
  x.array().colwise() *= Eigen::pow(10.0, 6 * draws.col(1) - 3);
  x.row(0).setZero();
  const auto rows = x.bottomRows(599);
  constexpr auto cosine = vq::Metric::cosine;
  const Topology ring = Topology::ring(12);
  for (const Map& map :
       {Som(ring, {.steps = 10'000, .metric = cosine}).fit(x).model, BatchSom(ring, {.metric = cosine}).fit(x).model}) {
    CHECK((map.prototypes().rowwise().norm().array() - 1).abs().maxCoeff() < 1e-12);
    CHECK(map.distortion(rows) < 1.1 * std::pow(std::numbers::pi / 6, 2) / 12);  // that of equal arcs
    CHECK(map.topographic_error(rows) == 0);
    CHECK(map.hits(rows) == map.hits(rows.rowwise().normalized()));
    CHECK_THROWS_WITH(BatchSom(ring).fit(x, map), test::contains("cosine"));
  }
}

TEST_CASE("a weight in a batch map counts as repeated rows") {
  const BatchSom som(Topology::chain(2));
  const Codebook start(column_of({0, 9}));
  CHECK(
      max_difference(som.fit(column_of({1, 2, 8, 900}), start, {.weights = std::vector{2, 1, 1, 0}}).model.prototypes(),
                     som.fit(column_of({1, 1, 2, 8}), start).model.prototypes()) < 1e-12);
}

TEST_CASE("maps train on degenerate and extreme data") {
  for (const double scale : {0.0, 1e-120, 1e139}) {
    const Matrix x = uniform_rows(5, 9, 1) * scale;
    CHECK(Som(Topology::grid(3, 3), {.steps = 1}).fit(x).report.distortion <= 9 * scale * scale);
    CHECK(BatchSom(Topology::grid(3, 3), {.epochs = 1}).fit(x).report.distortion <= 9 * scale * scale);
  }
}

TEST_CASE("a map finds the few rows that differ from all the others") {
  Matrix x = Matrix::Zero(50'000, 1);
  x(7, 0) = 10;
  x(30'007, 0) = -10;
  for (const Topology& topology : {Topology::grid(4, 4), Topology::ring(16)}) {
    CHECK(BatchSom(topology).fit(x).report.prototypes_in_use == 3);
  }
}

TEST_CASE("bad map options are refused") {
  const Matrix x = column_of({1, 2});
  const Topology bare(2, {{0, 1}});
  CHECK_THROWS_WITH(Som(bare, {.distance = vq::UnitDistance::euclidean}).fit(x), test::contains("no coordinates"));
  CHECK_THROWS_WITH(Som(bare, {.start = vq::MapStart::principal_components}).fit(x), test::contains("no coordinates"));
  CHECK_THROWS_WITH(Som(bare, {.learning_rate = Schedule::constant(2)}).fit(x), test::contains("learning_rate is 2"));
  CHECK_THROWS_WITH(BatchSom(bare, {.radius = Schedule::constant(-1)}).fit(x), test::contains("radius is -1"));
  CHECK_THROWS_WITH(BatchSom(Topology::chain(3)).fit(x, Codebook(x)),
                    test::contains("2 prototypes") && test::contains("3 units"));
}

}  // namespace maps_test
