// A map that skips the coarse phase keeps the twist of its start. Its quantization error looks fine, but its
// topographic error gives it away.
#include <cstdint>
#include <print>
#include <string>

#include <protovq/protovq.hpp>

#include "support/program.hpp"
#include "support/shapes.hpp"

namespace vq = protovq;

vq::svg::Picture draw(const std::string& title, const vq::Map<float>& map) {
  vq::svg::Plot plot({.title = title, .x_range = {0, 1}, .y_range = {0, 1}, .width = 260, .height = 260});
  return plot.net(map.topology(), map.prototypes()).picture();
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "twisted_map [SEED]", 0, 1).seed(0);
  const vq::Matrix<float> X = support::uniform_points(10'000, 2, seed, [](const float* /*point*/) { return true; });

  // A bow tie: the right half of the grid is upside down.
  const auto grid = vq::Topology::grid(10, 10);
  vq::Matrix<double> centred = grid.coordinates().array() / 10 - 0.45;
  centred.col(1).array() *= 2 * centred.col(0).array();
  const vq::Map<float> start(grid, centred.array() + 0.5);

  using vq::Schedule;
  const vq::Som<float> coarse(
      grid,
      {.steps = 5'000, .learning_rate = Schedule::linear(0.1, 0.05), .radius = Schedule::linear(10, 1), .seed = seed});
  const vq::Som<float> fine(
      grid,
      {.steps = 50'000, .learning_rate = Schedule::linear(0.05, 0.01), .radius = Schedule::constant(1), .seed = seed});
  const auto twisted = fine.fit(X, start).model;
  const auto ordered = fine.fit(X, coarse.fit(X, start).model).model;

  support::save(vq::svg::side_by_side(
                    {draw("Start", start), draw("Fine phase only", twisted), draw("Coarse, then fine", ordered)}),
                "twisted_map.svg");
  std::print("twisted_quantization_error={:g} twisted_topographic_error={:g} ", twisted.quantization_error(X),
             twisted.topographic_error(X));
  std::println("ordered_quantization_error={:g} ordered_topographic_error={:g}", ordered.quantization_error(X),
               ordered.topographic_error(X));
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
