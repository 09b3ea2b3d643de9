// How many prototypes does a problem need? One run that prunes from many down to one a class records the loss at each
// size, and the budget lies where the curve bends. Here the answer is known: a board of 3 x 3 squares needs nine.
#include <cstdint>
#include <format>
#include <print>
#include <ranges>

#include <protovq/protovq.hpp>

#include "support/labelled.hpp"
#include "support/program.hpp"
#include "support/shapes.hpp"

namespace vq = protovq;

support::Labelled<float> chequerboard(std::uint64_t seed) {
  support::Labelled<float> data{support::uniform_points(3000, 2, seed, [](const float* /*point*/) { return true; }),
                                {}};
  for (const auto& point : data.X.rowwise()) data.y.push_back((int(3 * point[0]) + int(3 * point[1])) % 2);
  return data;
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "choose_budget [SEED]", 0, 1).seed(0);
  const auto train = chequerboard(2 * seed);
  const auto test = chequerboard(2 * seed + 1);

  const auto path =
      vq::Itlvq<float>({.max_prototypes = 2, .start_prototypes = 30, .seed = seed}).fit(train.X, train.y).report.path;
  vq::Matrix<double> curve(std::ssize(path), 2);
  for (const auto& [i, size] : std::views::enumerate(path)) curve.row(i) << double(size.prototypes), size.loss;

  // The smallest size whose loss is within a tenth of the way from the best to the worst.
  const double limit = 0.9 * curve.col(1).minCoeff() + 0.1 * curve.col(1).maxCoeff();
  vq::Index budget = 0;
  for (const vq::ItlvqSize& size : path) budget = size.loss <= limit ? size.prototypes : budget;
  const auto model = vq::Itlvq<float>({.max_prototypes = budget, .seed = seed}).fit(train.X, train.y).model;

  vq::svg::Plot losses({.title = "One run", .x_label = "prototypes", .y_label = "held-out loss"});
  losses.line(curve).points(curve, {.size = 3});
  vq::svg::Plot board({.title = std::format("A budget of {}", budget), .width = 270, .equal_scale = true});
  board.regions(model).points(train.X, train.y, 1).prototypes(model.prototypes(), model.prototype_labels());
  support::save(vq::svg::side_by_side({losses.picture(), board.picture()}), "choose_budget.svg");
  std::println("accuracy={:g} prototypes={}", vq::accuracy(test.y, model.predict(test.X)), model.prototypes().rows());
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
