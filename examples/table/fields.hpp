#pragma once

// What the columns of a sheet hold, and how their cells are written.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace table {

/// The last three are taken from a date.
enum class Kind : std::uint8_t { number, category, date, weekday, month, hour };

/// A column of the table that a model learns from.
struct Field {
  std::string source;  ///< the name of the file's column
  Kind kind = Kind::number;
  std::string unit = {};                   ///< that its numbers are written with, such as "%"
  DateOrder order = DateOrder::day_first;  ///< of its dates

  /// In the model's table.
  std::string name() const;
};

/// How a file was read. A model keeps it for the files that do not show it themselves.
struct Reading {
  std::vector<Field> fields;
  std::optional<char> decimal = std::nullopt;  ///< none if no cell had a mark
  char separator = ',';

  /// The field of a column in the model's table.
  const Field& field(const std::string& name) const;
};

/// Whether the cell is a gap, or what spreadsheets and people write in place of a number, such as "-" or "#DIV/0!".
bool is_no_number(std::string_view cell);

/// What a column holds, judged by a sample of its cells. A date is followed by its parts, if `with_date_parts`.
std::vector<Field> find_fields(const Sheet& sheet, std::size_t column, bool with_date_parts, const Notes& note);

/// Sets the decimal mark and the order of the dates: as the user says, or else as the cells show, or else as in the
/// training file, if this is none.
void settle_marks(Reading& reading, const Sheet& sheet, const Dialect& dialect, bool is_training, const Notes& note);

}  // namespace table
