#pragma once

// The settings that the caller left open, derived from the training data.

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/options.hpp>
#include <protovq/learners/itlvq/survey.hpp>
#include <protovq/representations/representation.hpp>

namespace protovq::detail {

/// Adam's default step for the prototypes, in scaled units.
inline constexpr double default_adam_rate = 0.03;

struct ItlvqPlan {
  ItlvqOptions options;  ///< with the sizes, the rate and the noise filled in
  ClassSizes classes;
  Index steps = 0;
  Index iterations = 0;

  bool uses_adam() const { return options.optimiser == Optimiser::adam; }
  Index first_step(Index iteration) const {
    return steps / iterations * iteration + std::min(iteration, steps % iterations);
  }
  double learning_rate() const { return options.learning_rate.value_or(0); }
  double noise() const { return options.noise.value_or(0); }

  /// The share of an iteration's size that the pruning schedule keeps on its way to `goal`: all at first, so that the
  /// prototypes find their places, and `goal` well before the end, so that the survivors can settle.
  Index scheduled_size(Index iteration, Index goal) const {
    const double done = static_cast<double>(iteration + 1) / static_cast<double>(iterations);
    const double along = std::clamp((done - 0.15) / (0.65 - 0.15), 0.0, 1.0);
    return std::lround(Schedule::geometric(double(options.start_prototypes), double(goal)).at(along));
  }

  /// The least worth, for an average sample, that keeps a prototype: its total over the data must pay a fixed price.
  double least_worth() const { return 3 * std::pow(classes.total_rows / 1000, 0.2) / classes.total_rows; }
};

inline Index default_start_size(const ItlvqOptions& options, const ClassSizes& classes) {
  const double rows = classes.total_rows;
  const auto count = static_cast<double>(classes.present.size());
  double size = std::min({1.2 * std::sqrt(rows * count), rows / 2, std::max(1024.0, 3 * count)});
  if (options.max_prototypes > 0) {
    const double surplus = options.pruning == Pruning::none ? 1 : 3;
    size = std::min(surplus * static_cast<double>(options.max_prototypes), rows / 2);
  }
  return std::lround(std::max(size, count));
}

/// Everything but the noise, which needs the scaling.
template <Real Scalar>
ItlvqPlan make_plan(const Dataset<Scalar>& data, const ItlvqOptions& given, const RepresentationTraits& traits) {
  ItlvqPlan plan{given, class_sizes(data)};
  ItlvqOptions& options = plan.options;
  const Index classes = std::ssize(plan.classes.present);
  if (options.start_prototypes == 0) options.start_prototypes = default_start_size(options, plan.classes);
  require(options.max_prototypes == 0 || options.max_prototypes >= classes, "max_prototypes is ",
          options.max_prototypes, " but each of the ", classes, " classes needs a prototype");
  require(options.start_prototypes >= classes, "the start has ", options.start_prototypes,
          " prototypes but each of the ", classes, " classes needs one");
  require(options.start_prototypes * data.labels().class_count() <= 200'000'000, "y has ", classes,
          " classes, which with ", options.start_prototypes,
          " prototypes pass the limit of 2e8 pairs; is y a class label?");
  for (const auto& [label, weight] : options.class_weights) {
    require(std::ranges::binary_search(data.labels().classes(), label), "class_weights has the weight ", weight,
            " for class ", label, ", which is not in y");
  }

  if (!plan.uses_adam()) {
    if (options.epochs == 0) options.epochs = 100;
    options.learning_rate = given.learning_rate.value_or(0.1);
    plan.steps = plan.iterations = options.epochs;
    return plan;
  }
  const auto rows = static_cast<double>(data.rows());
  if (options.batch_size == 0) options.batch_size = rows > 4096 && !traits.takes_raw_inputs ? 256 : Index(128);
  options.batch_size = std::min(options.batch_size, data.rows());
  const double steps_per_epoch = rows / static_cast<double>(options.batch_size);
  if (options.epochs == 0) {
    const double wanted_steps = (traits.takes_raw_inputs ? 20 : 30) * std::sqrt(std::max(rows, 256.0));
    options.epochs = std::max<Index>(1, std::lround(wanted_steps / steps_per_epoch));
  }
  options.learning_rate = given.learning_rate.value_or(default_adam_rate * 1);
  plan.steps = std::llround(std::ceil(static_cast<double>(options.epochs) * steps_per_epoch));
  plan.iterations = std::clamp<Index>(plan.steps / 4, 1, 128);
  return plan;
}

/// Noise that about fills the gaps between neighbouring samples, and so shrinks as the data grows dense.
template <Real Scalar>
double default_noise(double neighbour_distance, const FeatureScaling<Scalar>& scaling) {
  double features = 0;
  for (const Scalar factor : scaling.factor()) features += factor > 0 ? 1 : 0;
  const double gap = neighbour_distance / std::sqrt(std::max(features, 1.0));
  return 0.8 * std::pow(gap, 1) * std::pow(features / 16, 0.1);
}

/// The factor on each class's sample weights: the caller's class weight, scaled so that the mean weight is 1.
template <Real Scalar>
std::vector<double> class_factors(const Dataset<Scalar>& data, const ItlvqPlan& plan) {
  std::vector<double> factors;
  double total = 0;
  for (const Label label : data.labels().classes()) {
    const auto entry = plan.options.class_weights.find(label);
    double factor = entry == plan.options.class_weights.end() ? 1 : entry->second;
    if (plan.uses_adam()) factor *= std::pow(plan.classes.weights[factors.size()] / data.total_weight() + 1e-9, -0);
    total += factor * plan.classes.weights[factors.size()];
    factors.push_back(factor);
  }
  for (double& factor : factors) factor *= static_cast<double>(data.rows()) / total;
  return factors;
}

}  // namespace protovq::detail
