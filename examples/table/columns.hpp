#pragma once

// A sheet's columns as features and labels.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace table {

/// The columns to learn from: all but `excluded` and, each with a note, those that hold no measurements.
std::vector<std::size_t> feature_columns(const Sheet& sheet, const std::vector<std::size_t>& excluded,
                                         const Notes& note);

/// The numbers in `columns`, row after row. Any other cell is an error that names its row and column.
std::vector<double> read_numbers(const Sheet& sheet, const std::vector<std::size_t>& columns,
                                 std::optional<char> decimal, const Notes& note);

/// The texts in `column`. An empty cell is an error.
std::vector<std::string> read_labels(const Sheet& sheet, std::size_t column, const Notes& note);

}  // namespace table
