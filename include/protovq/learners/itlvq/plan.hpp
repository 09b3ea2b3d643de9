#pragma once

// The settings that the caller left open, derived from the training data.

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/options.hpp>
#include <protovq/learners/itlvq/survey.hpp>
#include <protovq/representations/representation.hpp>

namespace protovq::detail {

// The constants in this file were fitted on the development tables of tests/benchmarks/accuracy.py and on splits of
// the training images. Sizes enter relative to a table of 1,000 rows and 16 features.

/// The learning rate at which every other rate of Adam has its nominal value.
inline constexpr double nominal_rate = 0.03;

struct ItlvqPlan {
  ItlvqOptions options;  ///< with the sizes and the rate filled in
  ClassSizes classes;
  double relative_rows = 1;
  double relative_width = 1;
  Index steps = 0;
  Index iterations = 0;
  double regularisation = 0;
  double noise = 0;  ///< the strength of the InputNoise

  /// By how many times the features outnumber those of the widest table, or 1.
  double excess_width() const { return std::max(16 * relative_width / widest_table, 1.0); }

  bool uses_adam() const { return options.optimiser == Optimiser::adam; }
  double beta(Index iteration) const { return options.beta.value_or(Schedule()).at(iteration, iterations); }
  double learning_rate() const { return options.learning_rate.value_or(0); }

  Index first_step(Index iteration) const {
    return steps / iterations * iteration + std::min(iteration, steps % iterations);
  }

  /// The share of the run that is done after `iteration`.
  double done(Index iteration) const { return static_cast<double>(iteration + 1) / static_cast<double>(iterations); }

  /// How far pruning by worth and the budget have come: 0 while the prototypes find their places, and 1 well before
  /// the end, so that the survivors can settle.
  static double pruning_phase(double done) { return std::clamp((done - 0.17) / 0.5, 0.0, 1.0); }

  /// How much of the labels the model cannot explain: 0 for classes that it separates, 1 for labels that are noise.
  /// The harder the data, the more a flexible model learns by heart.
  double hardness(double objective) const { return std::clamp(objective / (classes.entropy + 1e-9), 0.0, 1.0); }

  /// The weight of the term that keeps prototypes among their samples.
  double compactness(double hardness) const {
    return regularisation * 0.087 * std::pow(hardness, 0.8) * std::pow(relative_width, 0.3) /
           std::pow(relative_rows, 0.6) / std::pow(excess_width(), std::min(relative_rows / 10, 2.0));
  }

  /// A factor on the rate of the representation's parameters, which a table with few rows for each feature cannot
  /// steer.
  double caution() const { return regularisation > 0 ? std::min(1.0, 3 * relative_rows / relative_width) : 1; }

  /// A factor on the decay of the representation's parameters.
  double decay() const { return regularisation / std::pow(std::max(relative_rows, 1.0), 1.5); }

  /// The rate of the part of log σ that all prototypes share. It may move freely only where there is much data.
  double shared_sigma_rate() const { return std::min(0.01, 0.0007 * std::sqrt(relative_rows / excess_width())); }

  /// The rate of each prototype's own part. Among many features, distances are large and a small change tips s(x).
  double own_sigma_rate() const { return 0.03 / std::pow(std::max(relative_width, 1.0), 0.6); }

  /// The least worth, for an average sample, that keeps a prototype.
  double least_worth(double hardness) const {
    const double price = 0.4 + 6 * std::pow(hardness, 2.7) * std::sqrt(relative_width);
    return price * std::pow(relative_rows, 0.2) / classes.total_rows;
  }
};

/// More prototypes than data of this size calls for.
inline double ample_size(const ClassSizes& classes) {
  return 1.4 * std::sqrt(classes.total_rows * static_cast<double>(classes.present.size()));
}

inline Index default_start_size(const ItlvqOptions& options, const ClassSizes& classes,
                                const RepresentationTraits& traits) {
  const double rows = classes.total_rows;
  const auto count = static_cast<double>(classes.present.size());
  double size = std::min(ample_size(classes), std::max(1024.0, 3 * count));
  // Such prototypes each cost as much as a sample in every step, or as many vectors as they have.
  if (traits.takes_raw_inputs || traits.rows_per_prototype > 0) size = std::min(size, 10 * count);
  if (options.max_prototypes > 0) {
    size = (options.pruning == Pruning::none ? 1 : 4) * static_cast<double>(options.max_prototypes);
  }
  return std::lround(std::max(std::min(size, rows / 2), count));
}

inline void plan_mini_batches(ItlvqPlan& plan, Index rows, const RepresentationTraits& traits) {
  ItlvqOptions& options = plan.options;
  const bool raw = traits.takes_raw_inputs;
  if (options.batch_size == 0) {
    // Rows without weight take up places in a batch, so it grows with their share.
    const Index weighted = std::max<Index>(std::lround(plan.classes.total_rows), 1);
    const Index size = weighted > 4096 && !raw ? 256 : 128;
    options.batch_size = std::min(size * rows / weighted, 32 * size);
  }
  options.batch_size = std::min(options.batch_size, rows);
  const double steps_per_epoch = static_cast<double>(rows) / static_cast<double>(options.batch_size);
  if (options.epochs == 0) {
    const double size = std::max(plan.relative_rows, 0.4);
    // With many features, long runs only learn the samples by heart.
    const double growth = plan.excess_width() > 1 ? 0.55 : 0.7;
    const double steps = raw ? 630 * std::sqrt(size) : std::min(850 * std::pow(size, growth), 40'000.0);
    options.epochs = std::max<Index>(1, std::lround(steps / steps_per_epoch));
  }
  plan.steps = std::llround(std::ceil(static_cast<double>(options.epochs) * steps_per_epoch));
  plan.iterations = std::clamp<Index>(plan.steps / 4, 1, 128);
  if (!options.learning_rate) {
    const double least = plan.excess_width() > 1 ? 0.05 : 0;
    options.learning_rate =
        raw ? nominal_rate : std::clamp(2.2 / std::sqrt(static_cast<double>(plan.steps)), least, 0.12);
  }
  if (raw) return;

  // A model with few vectors for each class has little room to overfit. A direction counts as a quarter.
  const double vectors = double(options.max_prototypes) * (1 + double(traits.rows_per_prototype) / 4);
  const double room = vectors > 0 ? std::min(1.0, vectors / static_cast<double>(10 * plan.classes.present.size())) : 1;
  plan.regularisation = options.regularisation;
  plan.noise = options.regularisation * std::sqrt(room);
}

template <Real Scalar>
ItlvqPlan make_plan(const Dataset<Scalar>& data, const ItlvqOptions& given, const RepresentationTraits& traits) {
  ItlvqPlan plan{given, class_sizes(data)};
  plan.relative_rows = plan.classes.total_rows / 1000;
  plan.relative_width = static_cast<double>(data.cols()) / 16;
  ItlvqOptions& options = plan.options;
  const Index classes = std::ssize(plan.classes.present);
  // A run without a budget meets an ample one anyway, and filling it would only learn the samples by heart.
  const bool ample = double(options.max_prototypes) >= std::max(ample_size(plan.classes), double(classes));
  if (ample && options.start_prototypes == 0 && options.pruning == Pruning::by_worth) options.max_prototypes = 0;
  if (options.start_prototypes == 0) options.start_prototypes = default_start_size(options, plan.classes, traits);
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

  options.beta = given.beta.value_or(Schedule::geometric(traits.first_beta, 1));
  if (plan.uses_adam()) {
    plan_mini_batches(plan, data.rows(), traits);
  } else {
    if (options.epochs == 0) options.epochs = 100;
    options.learning_rate = given.learning_rate.value_or(0.1);
    plan.steps = plan.iterations = options.epochs;
  }
  return plan;
}

/// The factor on each class's sample weights, scaled so that the mean weight is 1: the caller's class weights or else
/// a slight lift for rare classes, which regularisation would otherwise wear away first.
template <Real Scalar>
std::vector<double> class_factors(const Dataset<Scalar>& data, const ItlvqPlan& plan) {
  const std::map<Label, double>& given = plan.options.class_weights;
  const double lift = given.empty() && plan.regularisation > 0 ? 0.15 : 0;
  std::vector<double> factors;
  double total = 0;
  for (const Label label : data.labels().classes()) {
    const double weight = plan.classes.weights[factors.size()];
    const auto entry = given.find(label);
    factors.push_back(entry != given.end() ? entry->second : std::pow(weight / data.total_weight() + 1e-9, -lift));
    total += factors.back() * weight;
  }
  for (double& factor : factors) factor *= static_cast<double>(data.rows()) / total;
  return factors;
}

}  // namespace protovq::detail
