#pragma once

// Finds the table in a file: its separator, its header and its data rows.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace table {

/// What the user says about a file. Whatever is left open is read from the file itself.
struct Dialect {
  std::string encoding = "UTF-8";
  std::optional<char> separator = std::nullopt;
  std::optional<char> decimal = std::nullopt;
  std::optional<std::size_t> header_row = std::nullopt;  ///< counted from 1; 0 for a table without names
};

/// Is told of everything in a file that is left out or open to another reading.
using Notes = std::function<void(const std::string&)>;

struct Sheet {
  std::vector<std::string> names;  ///< one per column; empty where the header has none
  std::vector<Record> rows;
  char separator = ',';

  /// The column of that name; letter case counts only where it tells two columns apart.
  std::optional<std::size_t> find(std::string_view name) const;

  /// As `find`, but a missing column is an error.
  std::size_t column(std::string_view name) const;

  /// `column "width"`, for a message.
  std::string place(std::size_t column) const;

  /// `row 7, column "width"`, for a message.
  std::string place(const Record& row, std::size_t column) const;
};

bool has_number(const Record& row);

Sheet parse_sheet(std::string_view text, const Dialect& dialect, const Notes& note);

}  // namespace table
