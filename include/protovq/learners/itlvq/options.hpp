#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <protovq/core/parallel/agreement.hpp>
#include <protovq/core/report.hpp>
#include <protovq/core/schedule.hpp>
#include <protovq/learners/itlvq/recipe.hpp>

namespace protovq {

/// How the last line of equation 10 is carried out.
enum class Optimiser {
  adam,           ///< Adam on mini-batches of scaled features
  plain_gradient  ///< as in the paper: w += ε·β·(mean gradient) over all samples, in the caller's units
};

/// Which prototypes are removed.
enum class Pruning {
  by_worth,  ///< those whose loss raises the objective least
  by_mass,   ///< as in the paper: those with p(w) < θ/m
  none
};

/// Where the prototypes start.
enum class ItlvqStart {
  class_samples,  ///< at training samples of each class
  random,         ///< normally distributed around the data's mean, with no class
};

/// Sizes that are 0, and values that are unset, are derived from the training data.
struct ItlvqOptions {
  Index max_prototypes = 0;    ///< the budget; 0 lets training choose the size
  Index start_prototypes = 0;  ///< the size before pruning
  Index epochs = 0;
  Index batch_size = 0;  ///< for Adam
  Optimiser optimiser = Optimiser::adam;
  std::optional<double> learning_rate = {};  ///< ε, or Adam's step in scaled units
  std::optional<double> sigma = {};          ///< a fixed σ; unset, each prototype learns its own
  double regularisation = 1;                 ///< for Adam: a factor on the recipe's noise, compactness and penalties
  std::optional<Schedule> beta = {};         ///< unset, it is 1, or rises to 1 if the representation asks
  Pruning pruning = Pruning::by_worth;
  double theta = 0.5;  ///< for pruning by mass
  ItlvqStart start = ItlvqStart::class_samples;
  double start_spread = 1;       ///< of a random start, in root-mean-square deviations of the features
  double start_table_noise = 0;  ///< the share of each starting p(j|w) that is drawn at random, from 0 to 1
  std::map<Label, double> class_weights = {};  ///< factors on the weights of a class's samples; 1 where absent
  std::uint64_t seed = 0;
  int threads = 0;

  /// Whether to choose the recipe, the size and the calibration on held-out rows. It takes Adam, and no pruning by
  /// mass.
  bool hold_out = true;
  std::vector<ItlvqRecipe> recipes = {};  ///< to choose from, or else the first is used; empty for `default_recipes()`

  /// The settings that the paper names, and those that it leaves open. The defaults are those for two moons.
  struct Paper {
    Index prototypes = 20;
    Index iterations = 50;
    double sigma = 5;
    double epsilon = 0.3;
    Schedule beta = Schedule::linear(0.1, 5);
    double theta = 0.5;
    double start_spread = 1.75;
    double start_table_noise = 1;
    std::uint64_t seed = 0;
  };

  /// The paper's recursion: equation 10 over all samples, with pruning at θ/m. Use it with `Gaussian`.
  static ItlvqOptions paper(const Paper& settings) {
    return {.start_prototypes = settings.prototypes,
            .epochs = settings.iterations,
            .optimiser = Optimiser::plain_gradient,
            .learning_rate = settings.epsilon,
            .sigma = settings.sigma,

            .beta = settings.beta,
            .pruning = Pruning::by_mass,
            .theta = settings.theta,
            .start = ItlvqStart::random,
            .start_spread = settings.start_spread,
            .start_table_noise = settings.start_table_noise,
            .seed = settings.seed};
  }

  /// The paper's recursion with its settings for MNIST, for pixels from 0 to 1.
  static ItlvqOptions paper_on_mnist(std::uint64_t seed = 0) {
    return paper({.prototypes = 40,
                  .iterations = 100,
                  .sigma = 15,
                  .epsilon = 0.03,
                  .beta = Schedule::geometric(0.2, 5),
                  .start_spread = 0.03,
                  .start_table_noise = 0,
                  .seed = seed});
  }
};

/// One application of equation 10. With Adam it spans several mini-batches.
struct ItlvqIteration {
  double beta = 0;
  double objective = 0;       ///< the mean F of the samples that it saw; at β = 1, their cross-entropy
  Index prototypes = 0;       ///< how many were left after it
  std::vector<Index> pruned;  ///< those that it removed, by their numbers at the start of training
};

/// One point on the path of size against loss.
struct ItlvqSize {
  Index prototypes = 0;
  double loss = 0;  ///< on held-out rows; without any, the objective of the last iteration that ran with this many
};

/// How the chosen recipe and size did on rows that they were not trained on. The same rows chose them, so these
/// figures are slightly optimistic.
struct HeldOut {
  Index rows = 0;
  double loss = 0;  ///< the mean cross-entropy
  double accuracy = 0;
  double baseline_loss = 0;  ///< of always guessing the class rates
  double baseline_accuracy = 0;
};

struct ItlvqReport : Report {
  std::vector<ItlvqIteration> history;
  std::vector<ItlvqSize> path;   ///< largest size first
  std::vector<Index> survivors;  ///< the model's prototypes, by their numbers at the start of training
  ItlvqOptions settings;         ///< the options, with the derived sizes and rate and the chosen recipe filled in
  std::optional<HeldOut> held_out;
};

namespace detail {

/// Rejects bad options, and options or `more` settings that differ between the ranks.
template <class... More>
void check_options(const Ranks& ranks, const ItlvqOptions& options, const More&... more) {
  std::vector<double> constants;
  for (const ItlvqRecipe& recipe : options.recipes) {
    for (const double value : std::bit_cast<std::array<double, sizeof(recipe) / sizeof(double)>>(recipe))
      constants.push_back(value);
  }
  require_agreement(ranks, options.threads, options.max_prototypes, options.start_prototypes, options.epochs,
                    options.batch_size, options.optimiser, options.learning_rate, options.sigma, options.regularisation,
                    options.beta, options.pruning, options.theta, options.start, options.start_spread,
                    options.start_table_noise, options.class_weights, options.seed, options.hold_out, constants,
                    more...);
  constexpr double most_prototypes = 1e6;
  require_within("max_prototypes", double(options.max_prototypes), 0, most_prototypes);
  require_within("start_prototypes", double(options.start_prototypes), 0, most_prototypes);
  require_within("epochs", double(options.epochs), 0, 1e9);
  require_at_least("batch_size", options.batch_size, 0);
  require_within("learning_rate", options.learning_rate.value_or(1), 0, 1e30);
  require_within("sigma", options.sigma.value_or(1), 1e-30, 1e30);
  require_within("regularisation", options.regularisation, 0, 100);
  require_within("beta", options.beta.value_or(Schedule::constant(1)), 1e-6, 1e6);
  require_within("theta", options.theta, 0, 1);
  require_within("start_spread", options.start_spread, 0, 1e3);
  require_within("start_table_noise", options.start_table_noise, 0, 1);
  for (const auto& [label, weight] : options.class_weights) {
    require_within(join("the weight of class ", label).c_str(), weight, 1e-9, 1e9);
  }
  require(options.optimiser == Optimiser::adam || options.batch_size == 0, "batch_size is ", options.batch_size,
          " but the plain gradient takes all samples at once");
  for (const double value : constants) require_within("a recipe's constant", value, 0, 1e6);

  // An option that would change nothing is more likely a mistake than a wish.
  const ItlvqOptions usual;
  require(options.theta == usual.theta || options.pruning == Pruning::by_mass, "theta is ", options.theta,
          " but counts only with Pruning::by_mass");
  require(options.start_spread == usual.start_spread || options.start == ItlvqStart::random, "start_spread is ",
          options.start_spread, " but counts only with ItlvqStart::random");
  require(options.optimiser == Optimiser::adam || (options.regularisation <= 0 || options.regularisation == 1),
          "regularisation is ", options.regularisation, " but the plain gradient has none");
  require(options.optimiser == Optimiser::adam || options.recipes.empty(), "the plain gradient takes no recipes");
}

}  // namespace detail
}  // namespace protovq
