#pragma once

// Every fitted constant of ITLVQ's training. tests/benchmarks/recipes.py refits them.

#include <vector>

#include <protovq/check_compiler.hpp>

namespace protovq {

/// One way to train with Adam. Sizes enter relative to a table of 1,000 rows and 16 features. Penalties are weighed
/// against the sum of the rows' losses, so they fade as the rows grow. Rates hold at a learning rate of 0.03.
struct ItlvqRecipe {
  double size = 0.5;           ///< the prototypes that the main run ends with, over √(rows · classes)
  double surplus = 3;          ///< how many times as many it starts with
  double steps = 850;          ///< of the main run
  double growth = 0.6;         ///< the power of the rows that the steps grow with
  double halving_width = 480;  ///< the features at which a run that mixes them takes half the steps, since each is dear
  double pace = 2.2;           ///< the learning rate times √steps
  double sharpness = 1;        ///< σ times the distance to a near prototype, at the start
  double evenness = 0.3;       ///< whether the curves start straight, at 0, or as the normal scores, at 1
  double factors = 0;          ///< how many shared drifts to take out of the features
  double mixing_rank = 32;     ///< the rows of U and V in a learned metric
  double white_noise = 0.1;    ///< added to the samples, where neighbours lie 0.3 apart in each feature
  double shaped_noise = 0.2;   ///< the same for noise with the data's own covariance
  double compactness = 0.05;   ///< the weight of the term that keeps prototypes among their samples
  double gate_penalty = 1;     ///< on Σ|g|, which closes the gates of features that do not matter
  double mixing_penalty = 10;  ///< on the squared changes of U and V
  double bend_penalty = 2;     ///< on the squared logarithms by which the curves' slopes change
  double prototype_rate = 0.03;
  double gate_rate = 0.01;
  double bend_rate = 0.01;
  double bias_rate = 0.03;
  double shared_sigma_rate = 0.0007;
  double own_sigma_rate = 0.045;
  double held_out_rows = 1200;  ///< folds are held out in turn until they have so many rows; the first recipe decides
  double trial_steps = 0.6;     ///< of a trial, as a share of the main run
  double handicap = 0;          ///< standard errors that are added to its held-out loss in the race
  double most_rows = 0;         ///< with more, it is not tried; 0 for no limit
  double round_steps = 0.15;    ///< of each round of further pruning, as a share of the main run
  double tolerance = 0.004;     ///< the share by which a smaller model's held-out loss may exceed the best
};

/// The recipes that a default fit tries.
[[nodiscard]] inline std::vector<ItlvqRecipe> default_recipes() {
  return {
      // For most tables.
      {},
      // A few features decide, at thresholds.
      {.size = 0.6,
       .steps = 1000,
       .evenness = 0.8,
       .mixing_rank = 12,
       .white_noise = 0.12,
       .shaped_noise = 0.1,
       .compactness = 0.11,
       .gate_penalty = 3,
       .mixing_penalty = 15,
       .bend_penalty = 0.7,
       .prototype_rate = 0.04,
       .handicap = 0.4},
      // The features move together, and their differences decide.
      {.size = 0.25,
       .steps = 600,
       .evenness = 0.2,
       .factors = 6,
       .mixing_rank = 16,
       .white_noise = 0.06,
       .shaped_noise = 0.14,
       .gate_penalty = 1.5,
       .gate_rate = 0.012,
       .bend_rate = 0,
       .handicap = 0.4},
      // Fine detail, as nearest neighbours find it.
      {.size = 2,
       .surplus = 2,
       .steps = 500,
       .sharpness = 2,
       .evenness = 0,
       .mixing_rank = 0,
       .white_noise = 0.06,
       .shaped_noise = 0.06,
       .compactness = 0,
       .gate_penalty = 0,
       .prototype_rate = 0.008,
       .gate_rate = 0.002,
       .bend_rate = 0,
       .own_sigma_rate = 0.01,
       .handicap = 1.5},
      // Flat borders, as logistic regression draws them.
      {.size = 0.05,
       .surplus = 1,
       .steps = 300,
       .sharpness = 3,
       .mixing_rank = 0,
       .white_noise = 0.09,
       .shaped_noise = 0,
       .compactness = 0.015,
       .gate_penalty = 0,
       .gate_rate = 0.0005,
       .bend_rate = 0,
       .own_sigma_rate = 0,
       .most_rows = 20000},
      // Too few rows for more than the classes' means.
      {.size = 0.05,
       .surplus = 1,
       .steps = 200,
       .sharpness = 3,
       .evenness = 0,
       .mixing_rank = 0,
       .shaped_noise = 0,
       .compactness = 6,
       .gate_penalty = 0,
       .gate_rate = 0,
       .bend_rate = 0,
       .bias_rate = 0.003,
       .own_sigma_rate = 0,
       .most_rows = 20000},
  };
}

}  // namespace protovq
