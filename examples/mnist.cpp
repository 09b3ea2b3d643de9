// ITLVQ on MNIST, or on other square images in its file layout, such as Fashion-MNIST.
#include <chrono>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>

#include <protovq/protovq.hpp>

#include "support/idx.hpp"
#include "support/program.hpp"

namespace vq = protovq;

/// Trains, draws the prototypes and reports the accuracy on the test images.
template <class Learner>
void evaluate(const Learner& learner, const support::Split<float>& data) {
  const auto start = std::chrono::steady_clock::now();
  const auto [model, report] = learner.fit(data.train.X, data.train.y, {.observer = vq::ProgressBar()});
  const std::chrono::duration<double> training = std::chrono::steady_clock::now() - start;

  vq::svg::ImageOptions sheet;
  for (const vq::Label label : model.prototype_labels()) sheet.captions.push_back(std::to_string(label));
  support::save(vq::svg::images(model.prototypes(), sheet), "mnist.svg");
  std::cout << "accuracy=" << support::accuracy(model.predict(data.test.X), data.test.y)
            << " prototypes=" << model.prototypes().rows() << " seconds=" << training.count() << '\n';
}

using Data = support::Split<float>;

/// Only a budget is given; all else is derived from the training images.
void by_default(const Data& data, std::uint64_t seed) {
  evaluate(vq::Itlvq<float>({.max_prototypes = 100, .seed = seed}), data);
}

/// One prototype for each digit, which spans a subspace of its variations.
void tangent(const Data& data, std::uint64_t seed) {
  evaluate(vq::Itlvq<float, vq::Tangent<float>>({.max_prototypes = 10, .seed = seed}), data);
}

/// The paper's recursion, with the settings that it names and ours for those that it leaves open.
void paper(const Data& data, std::uint64_t seed) {
  const auto options = vq::ItlvqOptions::paper({.prototypes = 40,
                                                .iterations = 100,
                                                .sigma = 15,
                                                .epsilon = 0.03,
                                                .beta = vq::Schedule::geometric(0.2, 5),
                                                .start_spread = 0.1,
                                                .start_table_noise = 0,
                                                .seed = seed});
  evaluate(vq::Itlvq<float, vq::Gaussian<float>>(options), data);
}

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Data&, std::uint64_t)> models{
      {"default", by_default},
      {"tangent", tangent},
      {"paper", paper},
  };
  std::string usage = "mnist DIR MODEL [SEED]\nMODEL is one of:";
  for (const auto& [name, run] : models) usage += ' ' + name;
  const support::Arguments arguments(argc, argv, usage, 2, 3);
  if (!models.contains(arguments[1])) arguments.reject("there is no model '" + arguments[1] + "'");

  const std::uint64_t seed = arguments.seed(2);
  models.at(arguments[1])(support::load_mnist(arguments[0]), seed);
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
