#include "columns.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

/// Whether the column runs 1, 2, 3, ... or 0, 1, 2, ... In a sorted table it would give the label away.
bool counts_rows(const Sheet& sheet, std::size_t column) {
  constexpr std::size_t too_few_to_tell = 10;
  std::size_t next = sheet.rows[0][column] == "0" ? 0 : 1;
  return sheet.rows.size() > too_few_to_tell &&
         std::ranges::all_of(sheet.rows, [&](const Record& row) { return row[column] == std::to_string(next++); });
}

/// Why a column that has values is no feature; empty if it is one.
std::string objection(const Sheet& sheet, std::size_t column, const Record& first_filled) {
  // Cells such as 12% or $5 are numbers that the user wants to be read, so they must end in an error instead.
  if (starts_with_letter(first_filled[column]) &&
      std::ranges::none_of(sheet.rows, [&](const Record& row) { return is_number(row[column]); })) {
    return "it holds text (row " + std::to_string(first_filled.number()) + ": " + in_quotes(first_filled[column]) + ")";
  }
  if (column == 0 && sheet.names[0].empty()) return "it has no name, so it holds row names";
  return counts_rows(sheet, column) ? "it numbers the rows" : "";
}

/// What the cells say about the decimal mark.
struct MarkEvidence {
  std::size_t for_point = 0;
  std::size_t for_comma = 0;
  std::string open_place;  // a cell such as 1.234, which both marks explain
  std::string_view open_cell;
  bool beside_unmarked = false;  // its column also has cells such as 987

  void weigh(const Sheet& sheet, std::size_t column) {
    const Record* open = nullptr;
    bool unmarked = false;
    for (const Record& row : sheet.rows) {
      if (row[column].find_first_of(".,") == std::string_view::npos) {
        unmarked = true;
        continue;
      }
      const bool point = parse_number(row[column], '.').has_value();
      const bool comma = parse_number(row[column], ',').has_value();
      if (point != comma) ++(point ? for_point : for_comma);
      if (point && comma && open == nullptr) open = &row;
    }
    if (open == nullptr || beside_unmarked) return;
    open_place = sheet.place(*open, column);
    open_cell = (*open)[column];
    beside_unmarked = unmarked;
  }
};

char find_decimal_mark(const Sheet& sheet, const std::vector<std::size_t>& columns, const Notes& note) {
  MarkEvidence evidence;
  for (const std::size_t column : columns) evidence.weigh(sheet, column);
  if (evidence.for_point + evidence.for_comma > 0) return evidence.for_comma > evidence.for_point ? ',' : '.';
  if (evidence.open_cell.empty()) return '.';

  const char mark = evidence.open_cell[evidence.open_cell.find_first_of(".,")];
  if (mark == '.' && sheet.separator == ',') return mark;
  const std::string cell = evidence.open_place + ": " + in_quotes(evidence.open_cell);
  // If all cells of a column have three digits after the mark, the two readings differ only in the unit.
  if (evidence.beside_unmarked || sheet.separator == ',') {
    throw std::runtime_error(cell +
                             " may have a decimal mark or a thousands mark; give --decimal point or --decimal comma");
  }
  note(cell + " is read with a decimal mark; if that is a thousands mark, give --decimal " +
       (mark == '.' ? "comma" : "point"));
  return mark;
}

[[noreturn]] void reject_cell(const Sheet& sheet, const Record& row, std::size_t column, char decimal) {
  const std::string place = sheet.place(row, column);
  if (row[column].empty()) throw std::runtime_error(place + " is empty");
  std::string message = place + ": " + in_quotes(row[column]) + " is not a number";
  if (is_number(row[column])) {
    message += decimal == '.' ? " with a decimal point" : " with a decimal comma";
  } else if (!has_number(row)) {
    message += ", nor is any other cell of that row; remove rows of units and notes";
  } else if (std::ranges::none_of(sheet.rows, [&](const Record& other) { return is_number(other[column]); })) {
    message += ", nor is any other cell of that column; write plain numbers, or train with --ignore";
  }
  throw std::runtime_error(message);
}

/// Every spelling is a class of its own. This points out those that look like a slip.
void note_doubtful_labels(const Sheet& sheet, std::size_t column, const Notes& note) {
  constexpr int most_notes = 5;
  std::map<std::string_view, std::size_t> counts;
  for (const Record& row : sheet.rows) ++counts[row[column]];
  using Meaning = std::pair<std::optional<double>, std::string>;  // a number, or else text in any letter case
  std::map<Meaning, std::string_view> spellings;
  int notes = 0;
  for (const Record& row : sheet.rows) {
    const std::string_view label = row[column];
    const std::size_t count = std::exchange(counts[label], 0);
    if (count == 0) continue;
    const std::optional<double> value = parse_number(label, '.');
    const auto [first, is_new] = spellings.emplace(Meaning(value, value ? "" : folded(label)), label);
    std::string doubt = count == 1 ? "with this row alone" : "";
    if (!is_new) doubt = "apart from " + in_quotes(first->second);
    if (label == "NA" || label == "#N/A" || label == "NaN") doubt = "and not as a missing value";
    if (doubt.empty()) continue;
    if (++notes > most_notes) return note(sheet.place(column) + " has more such classes");
    note(sheet.place(row, column) + ": " + in_quotes(label) + " is read as a class, " + doubt);
  }
}

}  // namespace

std::vector<std::size_t> feature_columns(const Sheet& sheet, const std::vector<std::size_t>& excluded,
                                         const Notes& note) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    if (std::ranges::find(excluded, column) != excluded.end()) continue;
    const auto filled = std::ranges::find_if(sheet.rows, [&](const Record& row) { return !row[column].empty(); });
    if (filled == sheet.rows.end()) {
      if (!sheet.names[column].empty()) note(sheet.place(column) + " is left out: it is empty");
    } else if (const std::string reason = objection(sheet, column, *filled); !reason.empty()) {
      note(sheet.place(column) + " is left out: " + reason);
    } else if (sheet.names[column].empty()) {
      throw std::runtime_error(sheet.place(*filled, column) + " has a value, but the column has no name");
    } else {
      columns.push_back(sheet.column(sheet.names[column]));  // refuses a name that stands twice
    }
  }
  if (columns.empty()) throw std::runtime_error("no column holds numbers to learn from");
  return columns;
}

std::vector<double> read_numbers(const Sheet& sheet, const std::vector<std::size_t>& columns,
                                 std::optional<char> decimal, const Notes& note) {
  const char mark = decimal ? *decimal : find_decimal_mark(sheet, columns, note);
  std::vector<double> values;
  for (const Record& row : sheet.rows) {
    for (const std::size_t column : columns) {
      const std::optional<double> value = parse_number(row[column], mark);
      if (!value) reject_cell(sheet, row, column, mark);
      if (std::abs(*value) > 1e100) throw std::runtime_error(sheet.place(row, column) + " is past the limit of 1e100");
      values.push_back(*value);
    }
  }
  return values;
}

std::vector<std::string> read_labels(const Sheet& sheet, std::size_t column, const Notes& note) {
  std::vector<std::string> labels;
  for (const Record& row : sheet.rows) {
    if (row[column].empty()) throw std::runtime_error(sheet.place(row, column) + " is empty");
    labels.emplace_back(row[column]);
  }
  note_doubtful_labels(sheet, column, note);
  return labels;
}

}  // namespace table
