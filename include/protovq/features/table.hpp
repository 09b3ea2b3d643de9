#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protovq/features/table/column.hpp>

namespace protovq {

/// Named columns of numbers or categories, with gaps. A copy shares the cells.
class Table {
 public:
  Table() = default;

  /// As in `Table{{"age", ages}, {"home", homes}}`.
  Table(std::initializer_list<Column> columns) {
    for (const Column& column : columns) add(column);
  }

  /// The columns of a matrix, in which NaN is a gap. Without names they are called "0", "1" and so on.
  template <DenseExpression T>
  explicit Table(const T& x, const std::vector<std::string>& names = {}) {
    const Samples<double> values(x);
    detail::require(names.empty() || std::ssize(names) == x.cols(), "there are ", names.size(), " names but X has ",
                    x.cols(), " columns");
    for (Index j = 0; j < x.cols(); ++j) {
      add({names.empty() ? std::to_string(j) : names[detail::to_size(j)], values.matrix().col(j)});
    }
  }

  /// Appends a column, as in `add({"age", ages})`. Its name must be new, and its length that of the others.
  Table& add(Column column) {
    detail::require(columns_.empty() || column.size() == rows(), "column \"", column.name(), "\" has ", column.size(),
                    " rows but the table has ", rows());
    detail::require(places_.emplace(column.name(), columns_.size()).second, "the table already has a column \"",
                    column.name(), '"');
    columns_.push_back(std::move(column));
    return *this;
  }

  /// Appends numbers or text under a name.
  template <class Cells>
    requires detail::NumberList<Cells> || TextList<Cells>
  Table& add(const std::string& name, const Cells& cells) {
    return add(Column(name, cells));
  }

  [[nodiscard]] Index rows() const { return columns_.empty() ? 0 : columns_.front().size(); }
  [[nodiscard]] Index cols() const { return std::ssize(columns_); }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] bool contains(std::string_view name) const { return places_.contains(name); }

  /// The column of that name.
  [[nodiscard]] const Column& operator[](std::string_view name) const {
    const auto place = places_.find(name);
    detail::require(place != places_.end(), "the table has no column \"", name, '"');
    return columns_[place->second];
  }

  /// The given rows, in that order. A table that is moved in gives up each column as soon as it is copied.
  [[nodiscard]] Table select(this Table table, std::span<const Index> rows) {
    for (Column& column : table.columns_) column = column.select(rows);
    return table;
  }

  /// All columns but one, such as that of the labels.
  [[nodiscard]] Table without(std::string_view name) const {
    const Column& unwanted = (*this)[name];
    Table result;
    for (const Column& column : columns_) {
      if (&column != &unwanted) result.add(column);
    }
    return result;
  }

 private:
  std::vector<Column> columns_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

}  // namespace protovq
