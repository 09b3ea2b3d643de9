#pragma once

// From rows to a model, by any of the four methods.

#include <optional>
#include <vector>

#include <protovq/evaluation/choose_clusters.hpp>
#include <protovq/evaluation/validation.hpp>

#include "data.hpp"

namespace table {

/// A model's answers on rows that it was not trained on.
struct Trial {
  Index training_rows = 0;
  vq::Predictions predictions;
  vq::Scores scores;
  vq::Scores guessed;  ///< of always guessing the commonest class
};

struct Outcome {
  Model model;
  std::optional<Trial> trial = {};
  std::vector<vq::ClusterScores> cluster_scores = {};  ///< if the number of clusters was left open
  bool shows_groups = true;
};

/// Trains on all rows, after a trial on a part of them if they have labels. In a large table the few rows that were
/// held out would add nothing, so there the trial's model is kept, and `data` is left with its rows.
Outcome learn(Data& data, Method method, const TrainRequest& request);

}  // namespace table
