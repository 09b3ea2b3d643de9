#pragma once

// The CSV syntax, through libcsv.

#include <cstddef>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace table {

/// One row of a file.
class Record {
 public:
  explicit Record(std::size_t number) : number_(number) {}

  /// The row's number as a spreadsheet shows it.
  std::size_t number() const { return number_; }
  std::size_t size() const { return ends_.size(); }
  bool blank() const { return text_.empty(); }

  /// A cell without the white space around it; empty past the end of the row.
  std::string_view operator[](std::size_t column) const;

  void append(std::string_view cell);

  /// Becomes the next row, without cells.
  void advance();

  bool has_cells_of(const Record& other) const { return text_ == other.text_ && ends_ == other.ends_; }

 private:
  std::size_t number_;
  std::string text_;
  std::vector<std::size_t> ends_;
};

/// Whether a quote may stand inside a cell that is not quoted itself, as in `5" pipe`.
enum class Quotes { paired, also_bare };

/// Visits the rows that are not blank. Returns the number of the row whose quotes do not pair, where reading stopped,
/// or 0 if there is none.
std::size_t for_each_record(std::string_view text, char separator, Quotes quotes,
                            const std::function<void(const Record&)>& visit);

/// The rows at the start of the text: enough to tell its form, however wide it is.
std::vector<Record> first_records(std::string_view text, char separator);

/// The lines of the text that `first_records` reads.
std::string_view first_lines(std::string_view text);

/// Writes one comma-separated row. Text is quoted, and marked as text where a spreadsheet would run it as a formula.
void write_record(std::ostream& out, const std::vector<std::string>& cells);

}  // namespace table
