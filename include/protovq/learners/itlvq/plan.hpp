#pragma once

// The settings of one run: the caller's options, and what they leave open from a recipe and the size of the data.

#include <algorithm>
#include <cmath>

#include <protovq/learners/itlvq/options.hpp>
#include <protovq/learners/itlvq/weighted_rows.hpp>
#include <protovq/representations/trainable.hpp>

namespace protovq::detail {

/// The learning rate at which a recipe's rates hold.
inline constexpr double nominal_rate = 0.03;

struct ItlvqPlan {
  ItlvqOptions options;  ///< with the sizes, the rate and β filled in
  ItlvqRecipe recipe;
  Index classes = 0;
  double distinct_rows = 0;
  double relative_width = 1;
  Index size = 0;  ///< what the run prunes down to, or stays below
  Index steps = 0;
  double regularisation = 0;  ///< the factor on the recipe's compactness and penalties
  double noise = 0;           ///< and that on its noise

  bool shows_whole_path = false;  ///< a caller who sets both ends of the pruning wants to see what lies between

  bool uses_adam() const { return options.optimiser == Optimiser::adam; }
  double learning_rate() const { return options.learning_rate.value_or(0); }
  double relative_rows() const { return distinct_rows / 1000; }

  /// With Adam an iteration spans several steps.
  Index iterations() const { return uses_adam() ? std::clamp<Index>(steps / 6, 1, 128) : steps; }
  Index first_step(Index iteration) const {
    return steps / iterations() * iteration + std::min(iteration, steps % iterations());
  }
  double beta(Index iteration) const { return options.beta.value_or(Schedule()).at(iteration, iterations()); }
  /// The share of the run that is done after `iteration`.
  double done(Index iteration) const { return static_cast<double>(iteration + 1) / static_cast<double>(iterations()); }

  /// The size when the share `done` has passed. It stays while the prototypes find their places, and is final well
  /// before the end, so that the survivors can settle.
  Index size_at(double done) const {
    const double phase = std::clamp((done - 0.17) / 0.5, 0.0, 1.0);
    return std::lround(Schedule::geometric(double(options.start_prototypes), double(size)).at(phase));
  }

  /// The weight of the term that keeps prototypes among their samples. `hardness` is the share of the labels that the
  /// model cannot explain, of which it would otherwise learn much by heart.
  double compactness(double hardness) const {
    return regularisation * recipe.compactness * std::clamp(hardness, 0.0, 1.0) / std::pow(relative_rows(), 0.6);
  }
  /// A recipe's penalty, as a share of the gradient of one batch.
  double penalty(double strength) const {
    return regularisation * strength * static_cast<double>(options.batch_size) / distinct_rows;
  }

  /// Whether another round of pruning can follow.
  bool can_shrink() const { return options.pruning == Pruning::by_worth && size > classes; }

  /// The short run after `before`, which is this run or one of its rounds, that prunes further.
  ItlvqPlan round_after(const ItlvqPlan& before) const {
    ItlvqPlan round = *this;
    round.options.start_prototypes = before.size;
    round.size = std::max(before.size * 7 / 10, classes);
    round.steps = std::max<Index>(std::lround(recipe.round_steps * static_cast<double>(steps)), 1);
    round.options.learning_rate = learning_rate() / 2;
    round.options.beta = Schedule::constant(beta(iterations()));
    return round;
  }
};

/// Rejects options that do not fit the data.
template <Real Scalar>
void check_options_against(const WeightedRows<Scalar>& rows, const ItlvqOptions& options) {
  const Index classes = std::ssize(rows.classes);
  require(options.max_prototypes == 0 || options.max_prototypes >= classes, "max_prototypes is ",
          options.max_prototypes, " but each of the ", classes, " classes needs a prototype");
  require(options.start_prototypes == 0 || options.start_prototypes >= classes, "the start has ",
          options.start_prototypes, " prototypes but each of the ", classes, " classes needs one");
  const Index start = std::max({options.start_prototypes, std::min(options.max_prototypes, rows.count), 3 * classes});
  require(start * rows.data.labels().class_count() <= 200'000'000, "y has ", classes, " classes, which with ", start,
          " prototypes pass the limit of 2e8 pairs; is y a class label?");
  for (const auto& [label, weight] : options.class_weights) {
    require(std::ranges::binary_search(rows.data.labels().classes(), label), "class_weights has the weight ", weight,
            " for class ", label, ", which is not in y");
  }
}

/// Rejects traits that the trainer cannot follow.
inline void check_traits(const RepresentationTraits& traits) {
  require_at_least("the representation's block_rows", traits.block_rows, 1);
  require_at_least("the representation's largest_batch", traits.largest_batch, 1);
  require_within("the representation's first_beta", traits.first_beta, 1e-6, 1e6);
}

/// Sets the sizes before and after the main run, for a data set of so many different rows.
inline void plan_sizes(ItlvqPlan& plan, double rows, const RepresentationTraits& traits) {
  constexpr double largest_start = 1024;  // unless the budget or the classes ask for more
  ItlvqOptions& options = plan.options;
  const auto classes = static_cast<double>(plan.classes);
  const auto budget = static_cast<double>(options.max_prototypes);
  const double surplus = options.pruning == Pruning::by_worth ? std::max(plan.recipe.surplus, 1.0) : 1;
  double size = std::min(plan.recipe.size * std::sqrt(rows * classes), budget > 0 ? budget : largest_start / surplus);
  if (budget > 0 && options.pruning == Pruning::none) size = budget;
  if (budget == 0 && traits.start_per_class > 0)
    size = std::min(size, double(traits.start_per_class) * classes / surplus);
  size = std::max(std::min(size, rows / 2), classes);
  if (options.start_prototypes == 0) {
    options.start_prototypes = std::lround(std::max(std::min(surplus * size, rows / 2), size));
  }
  // Only pruning by worth has a size of its own; the others just meet the budget.
  if (options.pruning != Pruning::by_worth) size = budget > 0 ? budget : double(options.start_prototypes);
  plan.size = std::min<Index>(std::lround(size), options.start_prototypes);
}

/// Sets the batch size, the steps and the rate, for so many rows, of which `distinct` are no copies. A `trial` takes at
/// most that share of the default steps.
inline void plan_mini_batches(ItlvqPlan& plan, Index rows, double distinct, const RepresentationTraits& traits,
                              bool mixes, double trial) {
  ItlvqOptions& options = plan.options;
  if (options.batch_size == 0) options.batch_size = std::min<Index>(rows > 4096 ? 256 : 128, traits.largest_batch);
  options.batch_size = std::min(options.batch_size, rows);
  const double steps_per_epoch = static_cast<double>(rows) / static_cast<double>(options.batch_size);
  const ItlvqRecipe& recipe = plan.recipe;
  const double thrift = mixes && recipe.mixing_rank > 0 ? 1 + 16 * plan.relative_width / (recipe.halving_width + 1) : 1;
  const double usual =
      std::min(recipe.steps * std::pow(std::max(distinct / 1000, 0.4), recipe.growth), 40'000.0) / thrift;
  if (options.epochs == 0) options.epochs = std::max<Index>(1, std::lround(usual / steps_per_epoch));
  const double steps = static_cast<double>(options.epochs) * steps_per_epoch;
  plan.steps = std::max<Index>(std::llround(std::ceil(trial > 0 ? std::min(steps, trial * usual) : steps)), 1);
  const double derived = std::min(plan.recipe.pace / std::sqrt(static_cast<double>(plan.steps)), 0.12);
  options.learning_rate = options.learning_rate.value_or(traits.learning_rate > 0 ? traits.learning_rate : derived);
  if (!traits.is_regularised) return;

  // A model with few vectors for each class has little room to overfit. A direction counts as a quarter.
  const double vectors = double(options.max_prototypes) * (1 + double(traits.rows_per_prototype) / 4);
  const double room = vectors > 0 ? std::min(1.0, vectors / static_cast<double>(10 * plan.classes)) : 1;
  plan.regularisation = options.regularisation;
  plan.noise = options.regularisation * std::sqrt(room);
}

/// The main run on `rows`, of which the share `distinct` are no copies. Its sizes and steps are those for
/// `sized_for`, so that the trials on all folds pass the same sizes as the last run.
template <Real Scalar>
ItlvqPlan make_plan(const WeightedRows<Scalar>& rows, double distinct, const WeightedRows<Scalar>& sized_for,
                    const ItlvqOptions& given, const ItlvqRecipe& recipe, const Trainable<Scalar>& representation,
                    double trial) {
  const RepresentationTraits traits = representation.traits();
  ItlvqPlan plan{.options = given,
                 .recipe = recipe,
                 .classes = std::ssize(sized_for.classes),
                 .distinct_rows = distinct * static_cast<double>(rows.count),
                 .relative_width = static_cast<double>(rows.data.cols()) / 16,
                 .shows_whole_path = given.start_prototypes > 0 && given.max_prototypes > 0};
  const double sized_rows = distinct * static_cast<double>(sized_for.count);
  plan_sizes(plan, sized_rows, traits);
  ItlvqOptions& options = plan.options;
  options.beta = given.beta.value_or(Schedule::geometric(traits.first_beta, 1));
  if (plan.uses_adam()) {
    options.recipes = {recipe};
    plan_mini_batches(plan, sized_for.count, sized_rows, traits, representation.differentiates_samples(), trial);
    options.batch_size = std::min(options.batch_size, rows.count);
  } else {
    if (options.epochs == 0) options.epochs = 100;
    options.learning_rate = given.learning_rate.value_or(0.1);
    plan.steps = options.epochs;
  }
  return plan;
}

}  // namespace protovq::detail
