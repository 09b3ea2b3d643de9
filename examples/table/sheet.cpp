#include "sheet.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <stdexcept>
#include <utility>

#include "aligned.hpp"
#include "layout.hpp"
#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

/// Takes a file's rows one by one. It holds the last few back, since a summary or a footnote is known by its place.
class SheetBuilder {
 public:
  SheetBuilder(const Layout& layout, char separator)
      : layout_(layout), sheet_{layout.names, std::vector<Cells>(layout.names.size()), {}, separator} {}

  void add(const Record& row) {
    constexpr std::size_t longest_footer = 10;
    if (row.number() < layout_.first_row) return;
    if (layout_.header && row.has_cells_of(*layout_.header)) {
      repeated_header_ = row.number();
      return;
    }
    pending_.push_back(row);
    if (pending_.size() > longest_footer) store_next();
  }

  Sheet finish(const Notes& note) {
    if (repeated_header_ != 0)
      note("rows that repeat the header are left out, such as row " + std::to_string(repeated_header_));
    while (pending_.size() > 2 && (is_footnote(pending_.back()) || is_summary(pending_.back()))) {
      note(row_name(pending_.back()) + " is left out: it is a summary or a footnote");
      pending_.pop_back();
    }
    while (!pending_.empty()) store_next();
    if (sheet_.row_numbers.empty()) throw std::runtime_error("there are no data rows below the header");
    if (short_row_ != 0) {
      note("row " + std::to_string(short_row_) +
           " has fewer cells than the header; such rows are read as ending in gaps");
    }
    return std::move(sheet_);
  }

 private:
  // A cell too many means that a separator stands inside a value, and that the cells after it have shifted.
  void store_next() {
    const Record& row = pending_.front();
    const std::size_t width = sheet_.names.size();
    for (std::size_t column = width; column < row.size(); ++column) {
      if (row[column].empty()) continue;
      throw std::runtime_error(row_name(row) + " has " + std::to_string(row.size()) + " cells, but the header has " +
                               std::to_string(width) + "; put values that contain " +
                               in_quotes({&sheet_.separator, 1}) + " in quotes, or give --separator");
    }
    if (short_row_ == 0 && row.size() < width && !sheet_.names[row.size()].empty()) short_row_ = row.number();
    for (std::size_t column = 0; column < width; ++column) sheet_.columns[column].append(row[column]);
    sheet_.row_numbers.push_back(row.number());
    pending_.pop_front();
  }

  // Whether the cell of the last row is the only one with its text in its column.
  bool is_unique(std::size_t column) const {
    const std::string_view text = pending_.back()[column];
    auto count = std::ranges::count(pending_, text, [&](const Record& row) { return row[column]; });
    if (column < sheet_.columns.size()) {
      sheet_.columns[column].for_each(
          [&](std::size_t /*row*/, std::string_view cell) { count += cell == text ? 1 : 0; });
    }
    return count == 1;
  }

  // A row of data with one text and gaps still has its separators, and no numbers above that text.
  bool is_footnote(const Record& row) const {
    if (sheet_.names.size() < 2 || is_gap(row[0]) || is_number(row[0]) || !is_unique(0)) return false;
    const bool below_number = is_number(pending_.front()[0]);
    if (row.size() < sheet_.names.size() && below_number && !has_number(row)) return true;
    return filled_cells(row) == 1 && (row.size() == 1 || below_number);
  }

  bool is_summary(const Record& row) const {
    constexpr std::array<std::string_view, 6> words = {"total", "totals", "grand total", "sum", "average", "mean"};
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (std::ranges::contains(words, folded(row[column])) && is_unique(column)) return true;
    }
    return false;
  }

  Layout layout_;
  Sheet sheet_;
  std::deque<Record> pending_;
  std::size_t repeated_header_ = 0;
  std::size_t short_row_ = 0;
};

}  // namespace

bool is_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 14> words{"NA",  "N/A", "n/a",  "#N/A", "<NA>", "NaN", "nan",
                                                   "NAN", "NaT", "null", "NULL", "Null", "\\N", "?"};
  return cell.empty() || (cell.size() <= 4 && std::ranges::contains(words, cell));
}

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
  throw std::runtime_error("there is no column " + in_quotes(name) + "; the header has" + listed(names));
}

std::string Sheet::place(std::size_t column) const {
  return "column " + (names[column].empty() ? std::to_string(column + 1) : in_quotes(names[column]));
}

std::string Sheet::place(std::size_t row, std::size_t column) const {
  return "row " + std::to_string(row_numbers[row]) + ", " + place(column);
}

Sheet read_sheet(const std::filesystem::path& file, const Dialect& dialect, const Notes& note) {
  std::string text = read_text(file, dialect.encoding);
  std::optional<char> named = dialect.separator;
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // a line for Excel, which does not count it
    named = named.value_or(text[4]);
    text.erase(0, text.compare(5, 2, "\r\n") == 0 ? 7 : 6);
  }
  if (trimmed(text).empty()) throw std::runtime_error("the file is empty");
  const char separator = named ? *named : find_separator(text);
  if (separator == ' ') text = with_tabs(text);
  const char cut = separator == ' ' ? '\t' : separator;

  // Broken quotes come first, since they would mislead all that follows.
  const auto ignore = [](const Record& /*row*/) {};
  const bool paired = !text.contains('"') || for_each_record(text, cut, Quotes::paired, ignore) == 0;
  if (const std::size_t broken = paired ? 0 : for_each_record(text, cut, Quotes::also_bare, ignore); broken != 0) {
    throw std::runtime_error("row " + std::to_string(broken) + " has a quote that is not closed, or one inside " +
                             "a cell that is not doubled (cells are separated by " + in_quotes({&separator, 1}) +
                             "; if not, give --separator)");
  }
  const std::vector<Record> head = first_records(text, cut);
  if (head.empty()) throw std::runtime_error("the file is empty");
  SheetBuilder builder(find_layout(head, dialect.header_row, note), separator);
  for_each_record(text, cut, paired ? Quotes::paired : Quotes::also_bare, [&](const Record& row) { builder.add(row); });
  return builder.finish(note);
}

}  // namespace table
