// Two clusters of equal mass, and all prototypes start in the left one. Under Kohonen's learning the right one drags a
// single prototype over, which then always wins. In a map, that prototype pulls its neighbours along.
#include <cmath>
#include <cstdint>
#include <print>
#include <string>

#include <protovq/protovq.hpp>

#include "support/program.hpp"
#include "support/shapes.hpp"

namespace vq = protovq;

bool in_left(const float* point) { return std::hypot(point[0] - 0.15, point[1] - 0.5) < 0.15; }
bool in_right(const float* point) { return std::hypot(point[0] - 0.85, point[1] - 0.5) < 0.15; }

vq::Index count_right(const vq::Codebook<float>& codebook) {
  return (codebook.prototypes().col(0).array() > 0.5F).count();
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "two_clusters [SEED]", 0, 1).seed(0);
  const auto X = support::uniform_points(2'000, 2, seed, [](const float* p) { return in_left(p) || in_right(p); });
  const vq::Codebook<float> start(support::uniform_points(20, 2, seed + 1, in_left));

  const auto alone = vq::Kohonen<float>({.seed = seed}).fit(X, start).model;
  const auto tied = vq::Som<float>(vq::Topology::chain(20), {.seed = seed}).fit(X, start).model;

  const auto plot = [&](const std::string& title) {
    return vq::svg::Plot({.title = title, .height = 150, .equal_scale = true})
        .points(X, {.colour = vq::svg::grey, .size = 0.9});
  };
  support::save(vq::svg::side_by_side({plot("Kohonen's learning").prototypes(alone.prototypes(), {}, 3.5).picture(),
                                       plot("Kohonen's map")
                                           .net(tied.topology(), tied.prototypes())
                                           .prototypes(tied.prototypes(), {}, 3.5)
                                           .picture()}),
                "two_clusters.svg");
  std::println("kohonen_on_right={} kohonen_distortion={:g} map_on_right={} map_distortion={:g}", count_right(alone),
               alone.distortion(X), count_right(tied), tied.distortion(X));
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
