#pragma once

// Finds the table in a file: its separator, its header and its data rows.

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dates.hpp"

namespace table {

/// What the user says about a file. Whatever is left open is read from the file itself.
struct Dialect {
  std::string encoding = "UTF-8";
  std::optional<char> separator = std::nullopt;
  std::optional<char> decimal = std::nullopt;
  std::optional<DateOrder> dates = std::nullopt;
  std::optional<std::size_t> header_row = std::nullopt;  ///< counted from 1; 0 for a table without names
};

/// Is told of everything in a file that is left out or open to another reading.
using Notes = std::function<void(const std::string&)>;

/// The texts of one column. They share one string, so a sheet takes about as much memory as its file.
class Cells {
 public:
  void append(std::string_view cell) {
    text_.append(cell).push_back('\0');
    filled_ += cell.empty() ? 0U : 1U;
  }

  /// Gives back the memory.
  void release() { std::string().swap(text_); }

  /// How many are not empty.
  std::size_t filled() const { return filled_; }

  /// Calls `visit(row, cell)` for each.
  template <std::invocable<std::size_t, std::string_view> Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0, row = 0; at < text_.size(); ++row) {
      const std::string_view cell(&text_[at]);
      visit(row, cell);
      at += cell.size() + 1;
    }
  }

 private:
  std::string text_;
  std::size_t filled_ = 0;
};

struct Sheet {
  std::vector<std::string> names;  ///< one per column; empty where the header has none
  std::vector<Cells> columns;
  std::vector<std::size_t> row_numbers;  ///< of the data rows, as a spreadsheet shows them
  char separator = ',';

  /// The column of that name; letter case counts only where it tells two columns apart.
  std::optional<std::size_t> find(std::string_view name) const;

  /// As `find`, but a missing column is an error.
  std::size_t column(std::string_view name) const;

  /// `column "width"`, for a message.
  std::string place(std::size_t column) const;

  /// `row 7, column "width"`, for a message.
  std::string place(std::size_t row, std::size_t column) const;
};

/// Whether the cell is empty, or says that it is, as NA, NaN, null and ? do.
bool is_gap(std::string_view cell);

Sheet read_sheet(const std::filesystem::path& file, const Dialect& dialect, const Notes& note);

}  // namespace table
