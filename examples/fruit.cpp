// Apples and oranges by weight and diameter: train a map, label its units, fine-tune them with LVQ1. Both fruits are
// drawn from known normal distributions, so the best possible classifier, Bayes's, is known too.
#include <array>
#include <cmath>
#include <cstdint>
#include <print>
#include <string>
#include <vector>

#include <protovq/protovq.hpp>

#include "support/labelled.hpp"
#include "support/program.hpp"

namespace vq = protovq;

/// The diameter, in mm, is normal around a line in the weight, in g.
struct Fruit {
  double weight, weight_deviation, diameter, diameter_per_gram, diameter_deviation;

  double expected_diameter(double grams) const { return diameter + diameter_per_gram * (grams - weight); }

  double log_density(double grams, double millimetres) const {
    const double u = (grams - weight) / weight_deviation;
    const double v = (millimetres - expected_diameter(grams)) / diameter_deviation;
    return -(u * u + v * v) / 2 - std::log(weight_deviation * diameter_deviation);
  }
};

constexpr std::array<Fruit, 2> kinds{{{150, 14, 72, 0.2, 4}, {180, 22, 70, 0.1, 8}}};  // apples, oranges

vq::Label bayes(double grams, double millimetres) {
  return kinds[1].log_density(grams, millimetres) > kinds[0].log_density(grams, millimetres) ? 1 : 0;
}

support::Labelled<float> harvest(vq::Index count, vq::Random& random) {
  support::Labelled<float> fruit{support::Rows<float>(count, 2), {}};
  for (vq::Index i = 0; i < count; ++i) {
    const Fruit& kind = kinds[static_cast<std::size_t>(i % 2)];
    const double grams = kind.weight + kind.weight_deviation * random.normal();
    fruit.X.row(i) << float(grams), float(kind.expected_diameter(grams) + kind.diameter_deviation * random.normal());
    fruit.y.push_back(static_cast<int>(i % 2));
  }
  return fruit;
}

int main(int argc, char** argv) try {
  const std::uint64_t seed = support::Arguments(argc, argv, "fruit [SEED]", 0, 1).seed(0);
  vq::Random random(seed);
  const auto train = harvest(10'000, random);
  const auto test = harvest(200'000, random);

  const auto map = vq::Som<float>(vq::Topology::hexagonal(5, 6), {.seed = seed}).fit(train.X).model;
  const auto labelled = vq::label_by_majority(map, train.X, train.y);
  const auto tuned = vq::Lvq1<float>({.seed = seed}).fit(train.X, train.y, labelled).model;

  const auto shown = train.slice(0, 1000);
  const auto draw = [&](const std::string& title, const vq::LabelledCodebook<float>& model) {
    vq::svg::Plot plot(
        {.title = title, .x_label = "weight (g)", .y_label = "diameter (mm)", .class_names = {"apples", "oranges"}});
    plot.regions(model)
        .points(shown.X, shown.y, 1.2)
        .boundary(bayes, {.name = "Bayes", .colour = vq::svg::ink, .size = 1.5});
    return plot.prototypes(model.prototypes(), model.prototype_labels(), 4.5).picture();
  };
  support::save(vq::svg::side_by_side({draw("The labelled map", labelled), draw("After LVQ1", tuned)}), "fruit.svg");

  std::vector<vq::Label> best;
  best.reserve(test.y.size());
  for (const auto& row : test.X.rowwise()) best.push_back(bayes(row[0], row[1]));
  const double accuracy = vq::accuracy(test.y, tuned.predict(test.X));
  const double bayes_accuracy = vq::accuracy(test.y, best);
  std::println("map_accuracy={:g} accuracy={:g} bayes_accuracy={:g} gap={:g}",
               vq::accuracy(test.y, labelled.predict(test.X)), accuracy, bayes_accuracy, bayes_accuracy - accuracy);
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
