// The paper's figure 1: ITLVQ starts with 20 prototypes and prunes itself, the harder the smaller β is at first.
#include <cstdint>
#include <format>
#include <print>
#include <string>

#include <protovq/protovq.hpp>

#include "support/moons.hpp"
#include "support/program.hpp"

namespace vq = protovq;

struct Outcome {
  double accuracy;
  vq::Index prototypes;
  vq::svg::Picture picture;
};

Outcome experiment(const std::string& setting, double first_beta, double theta, std::uint64_t seed) {
  const auto train = support::two_moons(1000, 0.05, 2 * seed);
  const auto test = support::two_moons(1000, 0.05, 2 * seed + 1);

  const auto options =
      vq::ItlvqOptions::paper({.beta = vq::Schedule::linear(first_beta, 5), .theta = theta, .seed = seed});
  const auto [model, report] = vq::Itlvq<float, vq::Gaussian<float>>(options).fit(train.X, train.y);

  const double accuracy = vq::accuracy(test.y, model.predict(test.X));
  const vq::Index prototypes = model.prototypes().rows();
  const std::string title = std::format("{}: {} prototypes", setting, prototypes);
  std::println("{}, test accuracy {:g}%", title, 100 * accuracy);

  vq::svg::Plot plot({.title = title, .class_names = {"upper moon", "lower moon"}, .equal_scale = true});
  plot.regions(model).points(train.X, train.y, 1.6).prototypes(model.prototypes(), model.prototype_labels());
  return {accuracy, prototypes, plot.picture()};
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "two_moons [SEED]", 0, 1).seed(0);
  const Outcome compressed = experiment("β₀ = 0.1, θ = 0.5", 0.1, 0.5, seed);
  const Outcome detailed = experiment("β₀ = 1, θ = 0.3", 1, 0.3, seed);

  support::save(vq::svg::side_by_side({compressed.picture, detailed.picture}), "two_moons.svg");
  std::println("accuracy={:g} prototypes={}", compressed.accuracy, compressed.prototypes);
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
