// Maps start as a tangle and unfold over evenly spread points. A stream stops part way, so that we can watch.
#include <array>
#include <cmath>
#include <cstdint>
#include <format>
#include <print>
#include <string>
#include <vector>

#include <protovq/protovq.hpp>

#include "support/program.hpp"
#include "support/shapes.hpp"

namespace vq = protovq;

struct Shape {
  std::string name;
  vq::Topology topology;
  vq::Index dimensions;
  bool (*contains)(const float* point);
};

bool in_cactus(const float* point) {
  const auto in_box = [&](double left, double right, double bottom, double top) {
    return point[0] >= left && point[0] <= right && point[1] >= bottom && point[1] <= top;
  };
  return in_box(0.41, 0.59, 0, 1) || in_box(0.1, 0.5, 0.32, 0.46) || in_box(0.1, 0.25, 0.32, 0.75) ||
         in_box(0.5, 0.9, 0.48, 0.62) || in_box(0.75, 0.9, 0.48, 0.9);
}

/// Points of the plane as they are, and points of space as seen from above and aside.
vq::Matrix<float> flattened(const vq::Matrix<float>& points) {
  vq::Matrix<float> plane = points.leftCols(2);
  if (points.cols() == 3) {
    plane.col(0) += 0.35F * points.col(2);
    plane.col(1) += 0.25F * points.col(2);
  }
  return plane;
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "unfolding [SEED]", 0, 1).seed(0);
  const std::array<Shape, 4> shapes{{
      {"rectangle", vq::Topology::grid(8, 12), 2, [](const float* p) { return p[1] < 0.66F; }},
      {"triangle", vq::Topology::chain(100), 2, [](const float* p) { return p[1] < 1 - 2 * std::abs(p[0] - 0.5F); }},
      {"cuboid", vq::Topology::grid_3d(4, 6, 3), 3, [](const float* p) { return p[1] < 0.66F && p[2] < 0.5F; }},
      {"cactus", vq::Topology::grid(14, 10), 2, in_cactus},
  }};

  std::vector<vq::svg::Picture> snapshots;
  std::string errors;
  for (const Shape& shape : shapes) {
    const vq::Matrix<float> X = support::uniform_points(10'000, shape.dimensions, seed, shape.contains);
    auto stream =
        vq::Som<float>(shape.topology, {.steps = 100'000, .start = vq::MapStart::random_samples, .seed = seed})
            .stream(X);
    for (const vq::Index step : {0, 500, 10'000, 100'000}) {
      stream.train(X, step - stream.step());
      vq::svg::Plot plot({.title = std::format("{}, step {}", shape.name, step),
                          .width = 200,
                          .height = 180,
                          .equal_scale = true,
                          .axes = false});
      plot.points(flattened(X.topRows(500)), {.colour = vq::svg::grey, .size = 0.9});
      snapshots.push_back(plot.net(shape.topology, flattened(stream.model().prototypes()), {.size = 0.8}).picture());
    }
    errors += std::format("{}{}_topographic_error={:g}", errors.empty() ? "" : " ", shape.name,
                          stream.model().topographic_error(X));
  }
  support::save(vq::svg::side_by_side(snapshots, 4), "unfolding.svg");
  std::println("{}", errors);
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
