#pragma once

// From a table's columns to the matrix that a learner sees, and back.

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <protovq/core/callback.hpp>
#include <protovq/features/table.hpp>

namespace protovq {

/// What a coding does with numbers.
enum class Units {
  equal_spread,  ///< clips strays and scales to one spread, for learners that take distances as they come
  own            ///< keeps them, for learners that scale by themselves and for columns that share a unit
};

/// A number is coded as (clamp(x, low, high) - centre) * factor. A gap counts as `typical`, and may set a flag.
struct NumberCoding {
  double typical = 0;  ///< the median, or with `Units::equal_spread` the mean
  double low = 0;
  double high = 0;
  double centre = 0;
  double factor = 1;
  bool flags_gaps = false;

  [[nodiscard]] Index width() const { return flags_gaps ? 2 : 1; }
  [[nodiscard]] double coded(double value) const { return (std::clamp(value, low, high) - centre) * factor; }
  [[nodiscard]] double decoded(double code) const { return std::clamp(centre + code / factor, low, high); }
};

/// A level is coded as its row of `codes`.
template <Real Scalar>
struct CategoryCoding {
  std::vector<std::string> levels;  ///< ascending; "" stands for a gap
  Matrix<Scalar> codes;             ///< a row for each level, and a last one for all others
  Index typical = 0;                ///< the row of the commonest level

  [[nodiscard]] Index width() const { return codes.cols(); }

  [[nodiscard]] Index row_of(std::string_view level) const {
    const auto found = std::lower_bound(levels.begin(), levels.end(), level);
    return (found != levels.end() && *found == level ? found : levels.end()) - levels.begin();
  }

  /// The row of a gap, and then those of the column's levels: a cell's row is entry `code + 1`.
  [[nodiscard]] std::vector<Index> rows_of(const Column& column) const {
    std::vector<Index> rows{row_of("")};
    for (const std::string& level : column.levels()) rows.push_back(row_of(level));
    return rows;
  }
};

/// How one column of a table is coded.
template <Real Scalar>
struct ColumnCoding {
  std::string name;
  std::variant<NumberCoding, CategoryCoding<Scalar>> rule;
  Index first = 0;  ///< its first column in the matrix; `TableCoding` sets it

  [[nodiscard]] const NumberCoding* number() const { return std::get_if<0>(&rule); }
  [[nodiscard]] const CategoryCoding<Scalar>* category() const { return std::get_if<1>(&rule); }
  [[nodiscard]] Index width() const { return number() ? number()->width() : category()->width(); }
};

/// Turns tables into matrices without gaps, and rows of such a matrix into a table. Columns are matched by name.
template <Real Scalar>
class TableCoding {
 public:
  /// Rejects parts that do not fit together.
  explicit TableCoding(std::vector<ColumnCoding<Scalar>> columns) : columns_(std::move(columns)) {
    detail::require(!columns_.empty(), "the table has no column to learn from: none holds numbers, or a level that ",
                    "some rows share and others do not");
    for (ColumnCoding<Scalar>& column : columns_) {
      detail::require(column.number() ? is_sound(*column.number()) : is_sound(*column.category()),
                      "the coding of column \"", column.name, "\" is not valid");
      column.first = std::exchange(width_, width_ + column.width());
    }
  }

  /// The columns that are used, in the order of the training table.
  [[nodiscard]] const std::vector<ColumnCoding<Scalar>>& columns() const { return columns_; }
  /// The number of columns in the matrix.
  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] const ColumnCoding<Scalar>& column(std::string_view name) const {
    const auto found = std::ranges::find(columns_, name, &ColumnCoding<Scalar>::name);
    detail::require(found != columns_.end(), "the model uses no column \"", name, '"');
    return *found;
  }

  /// A table whose columns and levels have been looked up, to be coded in parts. The coding must outlive it.
  class Reading {
   public:
    Reading(const TableCoding& coding, const Table& table) : coding_(&coding) {
      for (const ColumnCoding<Scalar>& rule : coding.columns()) {
        const Column& column = columns_.emplace_back(table[rule.name]);
        detail::require(column.is_category() == (rule.category() != nullptr) || !column.has_values(), "column \"",
                        rule.name, "\" holds ", column.is_category() ? "text" : "numbers", " but was trained as ",
                        rule.category() ? "a category" : "numbers");
        level_rows_.push_back(rule.category() ? rule.category()->rows_of(column) : std::vector<Index>());
      }
    }

    /// The row of `codes` for a cell of the coding's column j, which is a category.
    [[nodiscard]] Index level_row(std::size_t j, Index row) const {
      const std::span<const std::int32_t> codes = columns_[j].codes();
      return level_rows_[j][codes.empty() ? 0 : detail::to_size(codes[detail::to_size(row)] + 1)];
    }

    /// Codes the rows from `first` on into `x`, as many as it has.
    void encode(Index first, Matrix<Scalar>& x) const {
      constexpr Index rows_in_cache = 128;
      for (Index begin = 0; begin < x.rows(); begin += rows_in_cache) {
        for (std::size_t j = 0; j < columns_.size(); ++j) {
          const Index end = std::min(x.rows(), begin + rows_in_cache);
          for (Index i = begin; i < end; ++i) encode_cell(j, first + i, &x(i, coding_->columns()[j].first));
        }
      }
    }

   private:
    void encode_cell(std::size_t j, Index row, Scalar* to) const {
      if (const CategoryCoding<Scalar>* category = coding_->columns()[j].category()) {
        std::copy_n(&category->codes(level_row(j, row), 0), category->width(), to);
        return;
      }
      const NumberCoding& number = *coding_->columns()[j].number();
      const bool is_gap = columns_[j].is_missing(row);
      to[0] = static_cast<Scalar>(number.coded(is_gap ? number.typical : columns_[j].number(row)));
      if (number.flags_gaps) to[1] = is_gap ? 1 : 0;
    }

    const TableCoding* coding_;
    std::vector<Column> columns_;
    std::vector<std::vector<Index>> level_rows_;
  };

  /// The whole table as a matrix.
  [[nodiscard]] Matrix<Scalar> encode(const Table& table) const {
    Matrix<Scalar> x(table.rows(), width_);
    Reading(*this, table).encode(0, x);
    return x;
  }

  /// Calls `visit(x, first)` for each block of coded rows, so that a large table is never coded whole.
  void for_each_block(const Table& table, Callback<const Matrix<Scalar>&, Index> visit) const {
    const Reading reading(*this, table);
    const Index block = std::clamp<Index>((Index{1} << 20) / width_, 64, 16'384);
    Matrix<Scalar> x;
    for (Index first = 0; first < table.rows(); first += block) {
      x.resize(std::min(block, table.rows() - first), width_);
      reading.encode(first, x);
      visit(x, first);
    }
  }

  /// Coded rows in the table's own terms: numbers in their units, and for a category the level whose code is nearest.
  [[nodiscard]] Table decode(const Matrix<Scalar>& x) const {
    detail::check_width(x.cols(), width_);
    Table table;
    for (const ColumnCoding<Scalar>& column : columns_) {
      table.add(column.number() ? decode_numbers(column, x) : decode_levels(column, x));
    }
    return table;
  }

  /// The coded row that has each number's median and each category's commonest level.
  [[nodiscard]] Matrix<Scalar> typical_row() const {
    Matrix<Scalar> x = Matrix<Scalar>::Zero(1, width_);
    for (const ColumnCoding<Scalar>& column : columns_) {
      if (const NumberCoding* number = column.number()) {
        x(0, column.first) = static_cast<Scalar>(number->coded(number->typical));
      } else {
        x.middleCols(column.first, column.width()) = column.category()->codes.row(column.category()->typical);
      }
    }
    return x;
  }

 private:
  static bool is_sound(const NumberCoding& number) {
    const auto values = {number.typical, number.low, number.high, number.centre, number.factor};
    return std::ranges::all_of(values, detail::is_finite<double>) && number.low <= number.high && number.factor > 0 &&
           std::max(-number.coded(number.low), number.coded(number.high)) <= largest_value<Scalar>;
  }

  static bool is_sound(const CategoryCoding<Scalar>& category) {
    const auto& [levels, codes, typical] = category;
    return codes.rows() == std::ssize(levels) + 1 && codes.cols() > 0 && typical >= 0 && typical < std::ssize(levels) &&
           std::ranges::adjacent_find(levels, std::greater_equal()) == levels.end() &&
           detail::has_valid_values<Scalar>(codes);
  }

  static Column decode_numbers(const ColumnCoding<Scalar>& column, const Matrix<Scalar>& x) {
    const NumberCoding& number = *column.number();
    std::vector<double> values;
    for (Index i = 0; i < x.rows(); ++i) {
      const bool is_gap = number.flags_gaps && 2 * x(i, column.first + 1) > 1;
      values.push_back(is_gap ? missing : number.decoded(x(i, column.first)));
    }
    return {column.name, std::move(values)};
  }

  static Column decode_levels(const ColumnCoding<Scalar>& column, const Matrix<Scalar>& x) {
    const auto& [levels, codes, typical] = *column.category();
    std::vector<std::int32_t> nearest(detail::to_size(x.rows()));
    for (Index i = 0; std::int32_t& level : nearest) {
      const auto code = x.row(i++).segment(column.first, codes.cols());
      (codes.topRows(std::ssize(levels)).rowwise() - code).rowwise().squaredNorm().minCoeff(&level);
    }
    return {column.name, std::move(nearest), levels};
  }

  std::vector<ColumnCoding<Scalar>> columns_;
  Index width_ = 0;
};

}  // namespace protovq
