#pragma once

// The CSV syntax, through libcsv.

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace table {

/// One row of a file. Its cells share one string, which keeps a large table small.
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

 private:
  std::size_t number_;
  std::string text_;
  std::vector<std::uint32_t> ends_;
};

struct Records {
  std::vector<Record> rows;    ///< without the blank ones
  std::size_t broken_row = 0;  ///< the row whose quotes do not pair, where reading stopped; 0 if none
};

Records split_records(std::string_view text, char separator);

/// Writes one comma-separated row. Text is quoted, and marked as text where a spreadsheet would run it as a formula.
void write_record(std::ostream& out, const std::vector<std::string>& cells);

}  // namespace table
