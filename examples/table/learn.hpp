#pragma once

// From a table's numbers to a model, by any of the four methods.

#include <string>
#include <vector>

#include "commands.hpp"
#include "model.hpp"

namespace table {

/// Training rows in the table's units.
struct Data {
  std::vector<std::string> feature_names;
  std::vector<double> values;  ///< row after row
  std::string label;           ///< the name of the label column, if there is one
  std::vector<std::string> classes;
  std::vector<Label> y;  ///< indices into `classes`

  Index rows() const { return std::ssize(values) / std::ssize(feature_names); }
};

Model learn(const Data& data, Method method, const TrainRequest& request);

}  // namespace table
