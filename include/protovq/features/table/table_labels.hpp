#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protovq/features/table/column.hpp>

namespace protovq {
namespace detail {

/// Orders names that are numbers by value, and after them the others by their bytes.
struct NaturalOrder {
  bool operator()(std::string_view a, std::string_view b) const { return key(a) < key(b); }

  static std::pair<double, std::string_view> key(std::string_view name) {
    double value = 0;
    const auto [end, error] = std::from_chars(std::to_address(name.begin()), std::to_address(name.end()), value);
    const bool is_number = error == std::errc() && end == std::to_address(name.end()) && is_finite(value);
    return {is_number ? value : std::numeric_limits<double>::max(), name};
  }
};

}  // namespace detail

/// The classes of a table's rows, given as integers, as text or as a column. Integers keep their values as labels.
/// The label of a text is its index in `names()`.
class TableLabels {
 public:
  /// No labels.
  TableLabels() = default;

  TableLabels(Labels y) : labels_(std::move(y)) {}

  template <LabelList T>
  TableLabels(const T& y) : labels_(y) {}

  template <TextList T>
  TableLabels(const T& y) : TableLabels(Column("y", y)) {}

  /// A category or a column of whole numbers, without gaps.
  template <std::same_as<Column> T>
  TableLabels(const T& y) {
    std::vector<Label> values(detail::to_size(y.size()));
    for (Index row = 0; Label& value : values) {
      detail::require(!y.is_missing(row), "the labels in \"", y.name(), "\" have a gap in row ", row);
      const double number = y.is_category() ? y.codes()[detail::to_size(row)] : y.number(row);
      detail::require(number == std::floor(number) && std::abs(number) <= 0x1p53, "the labels in \"", y.name(),
                      "\" have ", number, " in row ", row++, "; a label is a whole number or text");
      value = static_cast<Label>(number);
    }
    labels_ = values;
    if (!y.is_category()) return;
    std::set<std::string, detail::NaturalOrder> used;
    for (const Label code : labels_.classes()) used.insert(y.levels()[detail::to_size(code)]);
    names_.assign(y.levels().begin(), y.levels().end());
    *this = numbered_as({used.begin(), used.end()});
  }

  [[nodiscard]] const Labels& labels() const { return labels_; }
  /// The different texts: numbers by value, then the others by their bytes. Empty for integer labels.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// The label of a class name, as for `class_weights`.
  [[nodiscard]] Label label_of(std::string_view name) const {
    const auto found = std::find(names_.begin(), names_.end(), name);
    detail::require(found != names_.end(), "there is no class \"", name, '"');
    return found - names_.begin();
  }

  /// The same classes with the labels that they have in `names`, such as a model's. Other names are appended.
  [[nodiscard]] TableLabels numbered_as(std::vector<std::string> names) const {
    if (labels_.size() == 0) return *this;
    detail::require(names.empty() == names_.empty(), "y mixes text and integers as labels");
    if (names.empty()) return *this;
    std::map<std::string, std::int32_t, std::less<>> places;
    for (const std::string& name : names) places.emplace(name, static_cast<std::int32_t>(places.size()));
    std::vector<Label> renumbered;
    for (const Label label : labels_.classes()) {
      const auto [entry, is_new] =
          places.emplace(names_[detail::to_size(label)], static_cast<std::int32_t>(names.size()));
      if (is_new) names.push_back(entry->first);
      renumbered.push_back(entry->second);
    }
    std::vector<Label> values(detail::to_size(labels_.size()));
    for (Index row = 0; Label& value : values) value = renumbered[detail::to_size(labels_[row++])];
    return {values, std::move(names)};
  }

  /// The given rows, in that order and with the same labels. Of soft labels the likeliest class is kept.
  [[nodiscard]] TableLabels select(std::span<const Index> rows) const {
    std::vector<Label> values;
    for (const Index row : rows) {
      detail::require(row >= 0 && row < labels_.size(), "there is no row ", row, " among ", labels_.size());
      values.push_back(labels_.value(row));
    }
    return {values, names_};
  }

 private:
  TableLabels(const std::vector<Label>& values, std::vector<std::string> names)
      : labels_(values), names_(std::move(names)) {}

  Labels labels_;
  std::vector<std::string> names_;
};

}  // namespace protovq
