#include "sheet.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

std::string row_name(const Record& row) { return "row " + std::to_string(row.number()); }

template <class Predicate>
std::size_t count_cells(const Record& row, Predicate counts) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < row.size(); ++column) count += counts(row[column]) ? 1U : 0U;
  return count;
}

std::size_t filled_cells(const Record& row) {
  return count_cells(row, [](std::string_view cell) { return !cell.empty(); });
}

/// The median of `measure` over the lower half of the rows, which titles do not reach.
template <class Measure>
std::size_t typical(const std::vector<Record>& rows, Measure measure) {
  std::vector<std::size_t> values;
  for (std::size_t i = rows.size() / 2; i < rows.size(); ++i) values.push_back(measure(rows[i]));
  std::sort(values.begin(), values.end());
  return values.empty() ? 0 : values[values.size() / 2];
}

/// Whether the text is one name above numbers. Their decimal commas would else pass for separators after row names.
bool is_one_column(std::string_view text) {
  const std::vector<Record> rows = split_records(text, ';').rows;
  const auto is_one_number = [](const Record& row) { return row.size() == 1 && is_number(row[0]); };
  const auto first_number = std::ranges::find_if(rows, is_one_number);
  if (first_number == rows.begin() || typical(rows, is_one_number) == 0) return false;
  return first_number[-1][0].find_first_of(",\t|") == std::string_view::npos;
}

/// The first candidate that cuts numbers out of the rows, or else the first that cuts them at all. The comma comes
/// late because it also cuts decimal commas.
char find_separator(std::string_view text) {
  constexpr std::size_t sample_bytes = 1 << 18;
  text = text.substr(0, sample_bytes);
  std::optional<char> cuts_text;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    const std::vector<Record> rows = split_records(text, candidate).rows;
    if (typical(rows, filled_cells) < 2) continue;
    if (candidate == ',' && is_one_column(text)) return ';';
    if (typical(rows, has_number) != 0 && (candidate != ' ' || !cuts_text)) return candidate;
    if (!cuts_text && candidate != ' ') cuts_text = candidate;
  }
  return cuts_text.value_or(',');
}

/// R's write.table leaves out the header cell above its row names, so the header is one cell short.
bool omits_corner(const Record& header, const Record& next, std::size_t width) {
  return header.size() + 1 == width && next.size() == width && !next[width - 1].empty() && has_number(next) &&
         filled_cells(header) == header.size();
}

bool looks_like_data(const Record& row, const Record& next) {
  for (std::size_t column = 0; column < next.size(); ++column) {
    if (is_number(next[column]) && !is_number(row[column])) return false;
  }
  return has_number(next);
}

/// The first row that is as full as the data. Titles and export details above it are sparser.
std::size_t find_header(const std::vector<Record>& rows, std::size_t width) {
  const std::size_t full = typical(rows, filled_cells);
  std::size_t i = 0;
  for (; i + 1 < rows.size(); ++i) {
    const std::size_t filled = filled_cells(rows[i]);
    const bool empty_corner = rows[i][0].empty() && filled + 1 == full && has_number(rows[i + 1]);
    if (filled >= full || empty_corner || omits_corner(rows[i], rows[i + 1], width)) break;
  }
  if (looks_like_data(rows[i], rows[std::min(i + 1, rows.size() - 1)])) {
    throw std::runtime_error(
        row_name(rows[i]) + " is the first full row, but it holds numbers where column names " +
        "should be; give the row of the names with --header-row, or --header-row 0 if there is none");
  }
  return i;
}

/// Takes the header, and all above it, off the sheet's rows.
void take_header(Sheet& sheet, std::optional<std::size_t> header_row, const Notes& note) {
  std::vector<Record>& rows = sheet.rows;
  const std::size_t width = typical(rows, [](const Record& row) { return row.size(); });
  if (header_row == 0U) {
    for (std::size_t column = 1; column <= width; ++column) sheet.names.push_back(std::to_string(column));
    return;
  }
  const auto header = header_row ? std::ranges::find(rows, *header_row, &Record::number)
                                 : rows.begin() + static_cast<std::ptrdiff_t>(find_header(rows, width));
  if (header == rows.end()) throw std::runtime_error("--header-row names a row that is blank or past the end");
  if (header + 1 == rows.end()) throw std::runtime_error("there are no data rows below the header");
  if (header != rows.begin()) note("the header is " + row_name(*header) + "; what stands above it is left out");

  if (omits_corner(*header, header[1], width)) sheet.names.emplace_back();
  for (std::size_t column = 0; column < header->size(); ++column) sheet.names.emplace_back((*header)[column]);
  rows.erase(rows.begin(), header + 1);
}

/// A cell too many means that a separator stands inside a value, and that the cells after it have shifted.
void check_widths(const Sheet& sheet) {
  for (const Record& row : sheet.rows) {
    for (std::size_t column = sheet.names.size(); column < row.size(); ++column) {
      if (row[column].empty()) continue;
      throw std::runtime_error(row_name(row) + " has " + std::to_string(row.size()) + " cells, but the header has " +
                               std::to_string(sheet.names.size()) + "; put values that contain " +
                               in_quotes({&sheet.separator, 1}) + " in quotes, or give --separator");
    }
  }
}

/// Drops a last row that calls itself a total or a mean, unless that word is an ordinary value of its column.
void drop_summary_row(Sheet& sheet, const Notes& note) {
  constexpr std::array<std::string_view, 6> words = {"total", "totals", "grand total", "sum", "average", "mean"};
  const Record& last = sheet.rows.back();
  for (std::size_t column = 0; column < last.size() && sheet.rows.size() > 2; ++column) {
    if (std::ranges::find(words, folded(last[column])) == words.end()) continue;
    if (std::ranges::count(sheet.rows, last[column], [&](const Record& row) { return row[column]; }) > 1) continue;
    note(row_name(last) + " is left out: it is a summary (" + in_quotes(last[column]) + ")");
    sheet.rows.pop_back();
    return;
  }
}

}  // namespace

bool has_number(const Record& row) { return count_cells(row, is_number) > 0; }

std::optional<std::size_t> Sheet::find(std::string_view name) const {
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) matches.push_back(i);
  }
  if (matches.empty()) {
    const std::string caseless = folded(name);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (folded(names[i]) == caseless) matches.push_back(i);
    }
  }
  if (matches.size() > 1) {
    throw std::runtime_error("columns " + std::to_string(matches[0] + 1) + " and " + std::to_string(matches[1] + 1) +
                             " are both named " + in_quotes(name));
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

std::size_t Sheet::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  constexpr std::size_t most_listed = 20;
  std::string listed;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i) listed += ' ' + in_quotes(names[i]);
  throw std::runtime_error("there is no column " + in_quotes(name) + "; the header has" + listed +
                           (names.size() > most_listed ? " ..." : ""));
}

std::string Sheet::place(std::size_t column) const {
  return "column " + (names[column].empty() ? std::to_string(column + 1) : in_quotes(names[column]));
}

std::string Sheet::place(const Record& row, std::size_t column) const { return row_name(row) + ", " + place(column); }

Sheet parse_sheet(std::string_view text, const Dialect& dialect, const Notes& note) {
  std::optional<char> separator = dialect.separator;
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // a line for Excel, which does not count it
    separator = separator.value_or(text[4]);
    text.remove_prefix(text.substr(5).starts_with("\r\n") ? 7 : 6);
  }
  Sheet sheet;
  sheet.separator = separator ? *separator : find_separator(text);
  auto [rows, broken_row] = split_records(text, sheet.separator);
  if (broken_row != 0) {
    throw std::runtime_error("row " + std::to_string(broken_row) + " has a quote that is not closed, or one inside " +
                             "a cell that is not doubled (cells are separated by " + in_quotes({&sheet.separator, 1}) +
                             "; if not, give --separator)");
  }
  if (rows.empty()) throw std::runtime_error("the file is empty");
  sheet.rows = std::move(rows);
  take_header(sheet, dialect.header_row, note);
  check_widths(sheet);
  drop_summary_row(sheet, note);
  return sheet;
}

}  // namespace table
