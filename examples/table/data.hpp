#pragma once

// A file as rows to train on, or to ask a model about.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <protovq/features/table/table_labels.hpp>

#include "commands.hpp"
#include "model.hpp"

namespace table {

struct Data {
  vq::Table table;
  std::vector<std::size_t> row_numbers;  ///< in the file
  Reading reading;
  std::string label = {};  ///< the name of the label column, if there is one
  vq::TableLabels y = {};

  Data select(this Data data, std::span<const Index> rows);

  /// At most `count` rows, drawn at random but always the same.
  Data sample(Index count) const;
};

/// The rows that have a label, and the columns that can be learned from.
Data read_training_data(const TrainRequest& request);

/// The model's columns.
vq::Table read_rows(const Sheet& sheet, const Dialect& dialect, const Model& model);

/// The rows in which the column has no gap.
std::vector<Index> filled_rows(const vq::Column& column);

}  // namespace table
