#include "layout.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

#include "aligned.hpp"
#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

template <class Predicate>
std::size_t count_cells(const Record& row, Predicate counts) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < row.size(); ++column) count += counts(row[column]) ? 1U : 0U;
  return count;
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
  const std::vector<Record> rows = first_records(text, ';');
  const auto is_one_number = [](const Record& row) { return row.size() == 1 && is_number(row[0]); };
  const auto first_number = std::ranges::find_if(rows, is_one_number);
  if (first_number == rows.begin() || typical(rows, is_one_number) == 0) return false;
  return first_number[-1][0].find_first_of(",\t|") == std::string_view::npos;
}

std::size_t usual_width(const std::vector<Record>& rows) {
  return typical(rows, [](const Record& row) { return row.size(); });
}

/// R's write.table leaves out the header cell above its row names, so the header is one cell short.
bool omits_corner(const Record& header, const Record& next, std::size_t width) {
  return header.size() + 1 == width && next.size() == width && !next[width - 1].empty() && has_number(next) &&
         filled_cells(header) == header.size();
}

/// Whether the row has numbers wherever the next has, or without numbers, only cells that recur below.
bool looks_like_data(const Record& row, std::span<const Record> below) {
  const Record& next = below.front();
  for (std::size_t column = 0; column < next.size(); ++column) {
    if (is_number(next[column]) && !is_number(row[column]) && !is_gap(row[column])) return false;
    const auto recurs = [&](const Record& other) { return other[column] == row[column] && !other.has_cells_of(row); };
    if (!has_number(next) && (next.size() == 1 || std::ranges::none_of(below, recurs))) return false;
  }
  return has_number(row) || !has_number(next);
}

/// The first row that fills as many columns as the data uses. Titles and export details above it are sparser.
std::size_t find_header(const std::vector<Record>& rows) {
  const std::size_t width = usual_width(rows);
  const auto lower_half = std::span(rows).subspan(rows.size() / 2);
  std::size_t used = 0;
  for (std::size_t column = 0; column < width; ++column) {
    const auto filled = std::ranges::count_if(lower_half, [&](const Record& row) { return !row[column].empty(); });
    used += 4 * filled > std::ssize(lower_half) ? 1U : 0U;
  }
  std::size_t i = 0;
  for (; i + 1 < rows.size(); ++i) {
    const std::size_t filled = filled_cells(rows[i]);
    const bool empty_corner = rows[i][0].empty() && filled + 1 == used && filled > 0;
    if (filled >= used || empty_corner || omits_corner(rows[i], rows[i + 1], width)) break;
  }
  return i + 1 < rows.size() ? i : 0;
}

/// Whether the row has text above numbers, and no number itself.
bool holds_units(const Record& row, std::span<const Record> below) {
  bool any = false;
  for (std::size_t column = 0; column < row.size(); ++column) {
    const auto is_numeric = [&](const Record& other) { return is_number(other[column]); };
    const auto fits = [&](const Record& other) { return is_gap(other[column]) || is_numeric(other); };
    any = any || (!is_gap(row[column]) && std::ranges::all_of(below, fits) && std::ranges::any_of(below, is_numeric));
  }
  return any && !has_number(row);
}

}  // namespace

bool has_number(const Record& row) { return count_cells(row, is_number) > 0; }

std::size_t filled_cells(const Record& row) {
  return count_cells(row, [](std::string_view cell) { return !cell.empty(); });
}

char find_separator(std::string_view text) {
  text = first_lines(text);
  std::optional<char> cuts_text;
  std::size_t most_cells = 0;
  for (const char candidate : {'\t', ';', '|', ','}) {
    const std::vector<Record> rows = first_records(text, candidate);
    // A row's other cells may all be gaps, so the header counts too.
    const bool heads = std::ranges::any_of(rows, [](const Record& row) { return filled_cells(row) >= 2; });
    if (!heads || usual_width(rows) < 2) continue;
    if (candidate == ',' && is_one_column(text)) return ';';
    if (typical(rows, has_number) != 0 && filled_cells(rows[find_header(rows)]) >= 2) return candidate;
    if (usual_width(rows) <= most_cells) continue;
    most_cells = usual_width(rows);
    cuts_text = candidate;
  }
  if (cuts_text) return *cuts_text;
  const std::vector<Record> rows = first_records(with_tabs(text), '\t');
  return typical(rows, filled_cells) >= 2 && !is_one_column(text) &&
                 (typical(rows, has_number) != 0 || text.contains("  "))
             ? ' '
             : ',';
}

Layout find_layout(const std::vector<Record>& rows, std::optional<std::size_t> header_row, const Notes& note) {
  Layout layout;
  if (header_row == 0U) {
    for (std::size_t column = 1; column <= usual_width(rows); ++column) layout.names.push_back(std::to_string(column));
    return layout;
  }
  const auto header = header_row ? std::ranges::find(rows, *header_row, &Record::number)
                                 : rows.begin() + static_cast<std::ptrdiff_t>(find_header(rows));
  if (header == rows.end()) throw std::runtime_error("--header-row names a row that is blank or past the end");
  if (header + 1 == rows.end()) throw std::runtime_error("there are no data rows below the header");
  if (!header_row && looks_like_data(*header, {header + 1, rows.end()})) {
    throw std::runtime_error(
        row_name(*header) + " is the first full row, but it holds values where column names " +
        "should be; give the row of the names with --header-row, or --header-row 0 if there is none");
  }
  if (header != rows.begin()) note("the header is " + row_name(*header) + "; what stands above it is left out");

  if (omits_corner(*header, header[1], usual_width(rows))) layout.names.emplace_back();
  for (std::size_t column = 0; column < header->size(); ++column) layout.names.push_back(composed((*header)[column]));
  layout.header = *header;
  layout.first_row = header->number() + 1;
  if (holds_units(header[1], {header + 2, rows.end()})) {
    note(row_name(header[1]) + " is left out: it holds text above numbers, such as units");
    layout.first_row = header[1].number() + 1;
  }
  return layout;
}

}  // namespace table
