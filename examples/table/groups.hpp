#pragma once

// The groups that a model is shown by: its prototypes or clusters, or a map's regions.

#include <string>
#include <vector>

#include <protovq/evaluation/profiles.hpp>

#include "data.hpp"

namespace table {

struct Groups {
  Data data;  ///< the training rows or a large sample of them, with the model's columns alone
  std::string noun;
  std::vector<Index> of_row;
  std::vector<vq::Profile> profiles;

  Groups(const Model& model, const Data& training);

  std::string name(Index group) const { return noun + ' ' + std::to_string(group); }

  /// Those that have rows, the largest first.
  std::vector<Index> by_size() const;

  /// The columns, first those in which the groups differ most.
  std::vector<std::string> telling_columns() const;
};

}  // namespace table
