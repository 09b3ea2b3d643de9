// ITLVQ on MNIST, or on other square images in its file layout, such as Fashion-MNIST.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <map>
#include <numeric>
#include <print>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <protovq/protovq.hpp>

#include "support/idx.hpp"
#include "support/program.hpp"

namespace vq = protovq;

/// Draws the first test images and those that the model is least sure of, each beside its three nearest prototypes.
template <class Model>
void draw_explanations(const Model& model, const support::Labelled<float>& test) {
  const vq::Index each = std::min<vq::Index>(3, test.X.rows());
  const vq::Index nearest = std::min<vq::Index>(3, model.prototypes().rows());
  const auto ranking = [](const Eigen::VectorXf& values) {
    std::vector<vq::Index> order(static_cast<std::size_t>(values.size()));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](vq::Index i) { return std::pair(values[i], i); });
    return order;
  };
  const vq::Matrix<float> s = model.represent(test.X);
  std::vector<vq::Index> shown = ranking(s.rowwise().maxCoeff());
  shown.resize(static_cast<std::size_t>(2 * each));
  std::iota(shown.begin() + each, shown.end(), 0);

  const std::vector<vq::Label> labels = model.prototype_labels();
  vq::Matrix<float> tiles(std::ssize(shown) * (1 + nearest), test.X.cols());
  vq::svg::ImageOptions sheet{.columns = 1 + nearest};
  for (vq::Index tile = 0; const vq::Index row : shown) {
    tiles.row(tile++) = test.X.row(row);
    sheet.captions.push_back(std::format("test: {}", test.y[static_cast<std::size_t>(row)]));
    const std::vector<vq::Index> order = ranking(-s.row(row));
    for (const vq::Index k : order | std::views::take(nearest)) {
      tiles.row(tile++) = model.prototypes().row(k);
      sheet.captions.push_back(std::format("{}: {:.0f}%", labels[static_cast<std::size_t>(k)], 100 * s(row, k)));
    }
  }
  support::save(vq::svg::images(tiles, sheet), "mnist_explained.svg");
}

/// Trains, draws the prototypes and reports the accuracy on the test images.
template <class Learner>
void evaluate(const Learner& learner, const support::Split<float>& data) {
  const auto start = std::chrono::steady_clock::now();
  const auto [model, report] = learner.fit(data.train.X, data.train.y, {.observer = vq::ProgressBar()});
  const std::chrono::duration<double> training = std::chrono::steady_clock::now() - start;

  vq::svg::ImageOptions sheet;
  for (const vq::Label label : model.prototype_labels()) sheet.captions.push_back(std::to_string(label));
  support::save(vq::svg::images(model.prototypes(), sheet), "mnist.svg");
  if constexpr (std::same_as<Learner, vq::Itlvq<float, vq::Embedding<float>>>) draw_explanations(model, data.test);
  std::println("accuracy={:g} prototypes={} seconds={:g}", vq::accuracy(data.test.y, model.predict(data.test.X)),
               model.prototypes().rows(), training.count());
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
  evaluate(vq::Itlvq<float, vq::Gaussian<float>>(vq::ItlvqOptions::paper_on_mnist(seed)), data);
}

/// The paper's Siamese settings, for the data's image size and classes.
vq::SiameseOptions siamese_options(const Data& data, std::uint64_t seed) {
  const vq::Index side = std::lround(std::sqrt(data.train.X.cols()));
  return {.shape = {side, side}, .classes = vq::Labels(data.train.y).class_count(), .seed = seed};
}

void siamese(const Data& data, std::uint64_t seed) { evaluate(vq::siamese<float>(siamese_options(data, seed)), data); }

/// The paper's control: one random prototype for each class, and so nothing to prune.
void siamese_control(const Data& data, std::uint64_t seed) {
  vq::SiameseOptions options = siamese_options(data, seed);
  options.prototypes_per_class = 1;
  evaluate(vq::siamese<float>(options), data);
}

/// A deeper and thinner network, trained for longer on images that are also turned and stretched.
void siamese_best(const Data& data, std::uint64_t seed) {
  vq::SiameseOptions options = siamese_options(data, seed);
  options.layers = {{.units = 32, .window = 5, .pooled = true, .activation = vq::Activation::relu},
                    {.units = 32, .window = 3, .activation = vq::Activation::relu},
                    {.units = 64, .window = 3, .pooled = true, .activation = vq::Activation::relu},
                    {.units = 64}};
  options.jitter = {.shift = 2, .rotation = 12, .stretch = 0.12};
  options.epochs = 20;
  evaluate(vq::siamese<float>(options), data);
}

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Data&, std::uint64_t)> models{
      {"default", by_default}, {"tangent", tangent},           {"paper", paper},
      {"siamese", siamese},    {"siamese-best", siamese_best}, {"siamese-control", siamese_control},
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
