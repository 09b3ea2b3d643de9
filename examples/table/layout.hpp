#pragma once

// Finds the form of a file from its first rows: the separator, the header and where the data starts.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"
#include "sheet.hpp"

namespace table {

struct Layout {
  std::vector<std::string> names;
  std::optional<Record> header;
  std::size_t first_row = 1;  ///< the number of the first row of data
};

inline std::string row_name(const Record& row) { return "row " + std::to_string(row.number()); }

bool has_number(const Record& row);

std::size_t filled_cells(const Record& row);

/// The first of tab, semicolon, bar and comma that cuts numbers out of the rows, or else the one that cuts them into
/// the most cells, or else the space. The comma comes late because it also cuts decimal commas.
char find_separator(std::string_view text);

Layout find_layout(const std::vector<Record>& rows, std::optional<std::size_t> header_row, const Notes& note);

}  // namespace table
