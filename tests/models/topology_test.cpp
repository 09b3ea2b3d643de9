#include <cmath>
#include <vector>

#include <protovq/learners/parts/neighbourhood.hpp>
#include <protovq/models/topology.hpp>

#include "support/catch.hpp"

namespace topology_test {

namespace vq = protovq;
using vq::Cells;
using vq::Index;
using vq::Topology;
using vq::UnitDistance;

std::vector<Index> neighbours(const Topology& topology, Index unit) {
  return {topology.neighbours(unit).begin(), topology.neighbours(unit).end()};
}

std::vector<Topology> lattices() {
  return {Topology::chain(1),
          Topology::chain(40),
          Topology::ring(2),
          Topology::ring(37),
          Topology::grid(19, 1),
          Topology::grid(7, 9),
          Topology::grid(6, 11, Cells::square_with_diagonals),
          Topology::hexagonal(9, 8),
          Topology::hexagonal(30, 1),
          Topology::hexagonal(21, 2),
          Topology::torus(5, 8),
          Topology::torus(7, 6, Cells::square_with_diagonals),
          Topology::torus(8, 7, Cells::hexagonal),
          Topology::grid_3d(3, 4, 5),
          Topology({.rows = 4, .columns = 3, .layers = 5, .wraps = true})};
}

std::vector<double> rates(const Topology& topology, UnitDistance distance, bool keep_rows, Index winner,
                          double radius) {
  vq::detail::NeighbourhoodFunction<double> function(topology, vq::Neighbourhood::gaussian, distance, keep_rows);
  std::vector<double> result(vq::detail::to_size(vq::kernels::padded<double>(topology.size())));
  function.write(topology, winner, radius, 1, result.data());
  return result;
}

// The largest difference between the neighbourhoods of a lattice, from its table, and of the same graph, by search.
double disagreement(const Topology& lattice, UnitDistance distance) {
  const Topology graph(lattice.size(), lattice.edges(), lattice.coordinates());
  double largest = 0;
  for (Index winner = 0; winner < lattice.size(); ++winner) {
    for (const double radius : {0.0, 0.17, 0.7, 30.0}) {
      const std::vector<double> fast = rates(lattice, distance, winner % 2 == 0, winner, radius);
      const std::vector<double> plain = rates(graph, distance, winner % 3 == 0, winner, radius);
      for (std::size_t k = 0; k < fast.size(); ++k) largest = std::max(largest, std::abs(fast[k] - plain[k]));
    }
  }
  return largest;
}

TEST_CASE("ready-made topologies have the right neighbours") {
  CHECK(neighbours(Topology::chain(4), 0) == std::vector<Index>{1});
  CHECK(neighbours(Topology::ring(4), 0) == std::vector<Index>{1, 3});
  CHECK(neighbours(Topology::grid(3, 3), 4) == std::vector<Index>{1, 3, 5, 7});
  CHECK(neighbours(Topology::grid(3, 3, Cells::square_with_diagonals), 0) == std::vector<Index>{1, 3, 4});
  CHECK(neighbours(Topology::hexagonal(3, 3), 4) == std::vector<Index>{1, 2, 3, 5, 7, 8});
  CHECK(neighbours(Topology::torus(3, 4), 0) == std::vector<Index>{1, 3, 4, 8});
  CHECK(neighbours(Topology::torus(4, 4, Cells::hexagonal), 0) == std::vector<Index>{1, 3, 4, 7, 12, 15});
  CHECK(neighbours(Topology::grid_3d(3, 3, 3), 13) == std::vector<Index>{4, 10, 12, 14, 16, 22});
  CHECK(Topology(3, {{2, 0}, {0, 2}}).edges() == std::vector<Topology::Edge>{{0, 2}});
}

TEST_CASE("units are numbered row by row") {
  CHECK(Topology::grid(2, 5).row(8) == 1);
  CHECK(Topology::grid(2, 5).column(8) == 3);
}

TEST_CASE("distances on a lattice equal those of its graph and its coordinates") {
  for (const Topology& lattice : lattices()) {
    CAPTURE(lattice.lattice()->rows, lattice.lattice()->columns);
    CHECK(disagreement(lattice, UnitDistance::graph) < 1e-14);
    if (!lattice.lattice()->wraps) CHECK(disagreement(lattice, UnitDistance::euclidean) < 1e-13);
  }
}

TEST_CASE("the Gaussian neighbourhood is exp of minus d squared over r squared") {
  CHECK(rates(Topology::grid(3, 3), UnitDistance::graph, true, 0, 2)[8] == test::near(std::exp(-4.0), 1e-14));
  CHECK(rates(Topology::torus(5, 5), UnitDistance::euclidean, true, 0, 2)[24] == test::near(std::exp(-0.5), 1e-14));
}

TEST_CASE("bad topologies are refused") {
  CHECK_THROWS_WITH(Topology::grid(0, 3), test::contains("rows is 0"));
  CHECK_THROWS_WITH(Topology::grid(Index{1} << 40, Index{1} << 40), test::contains("4194304 units"));
  CHECK_THROWS_WITH(Topology::torus(3, 4, Cells::hexagonal), test::contains("even"));
  CHECK_THROWS_WITH(Topology(3, {{0, 3}}), test::contains("(0, 3)"));
  CHECK_THROWS_WITH(Topology(3, {}, vq::Matrix<double>(2, 2)), test::contains("2 x 2"));
  CHECK_THROWS_WITH(Topology::chain(3).neighbours(3), test::contains("unit is 3"));
}

}  // namespace topology_test
