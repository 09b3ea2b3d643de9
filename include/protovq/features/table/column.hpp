#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>

namespace protovq {

/// A gap in a column of numbers. Any NaN is one.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// A range of strings, string views or C strings.
template <class T>
concept TextList =
    std::ranges::input_range<const T> && std::convertible_to<std::ranges::range_reference_t<const T>, std::string_view>;

/// A named column of numbers, or of a category's levels. Its cells never change, and copies share them.
class Column {
 public:
  /// The code of a gap in a category.
  static constexpr std::int32_t gap = -1;
  static constexpr double largest_number = 1e100;

  /// Numbers, of which NaN is a gap.
  Column(std::string name, std::vector<double> numbers) : name_(std::move(name)) {
    for (Index row = 0; const double& value : numbers) {
      const auto magnitude = kernels::magnitude_bits(value);
      detail::require(magnitude <= kernels::magnitude_bits(largest_number) ||
                          magnitude > kernels::magnitude_bits(std::numeric_limits<double>::infinity()),
                      "column \"", name_, "\" has ", value, " in row ", row++, "; a number must be in the range ±",
                      largest_number, ", or NaN for a gap");
    }
    numbers_ = std::make_shared<const std::vector<double>>(std::move(numbers));
  }

  template <detail::NumberList T>
  Column(const std::string& name, const T& numbers) : Column(name, as_doubles(name, numbers)) {}

  Column(std::string name, std::initializer_list<double> numbers) : Column(std::move(name), std::vector(numbers)) {}

  /// A category, of which "" is a gap.
  template <TextList T>
  Column(std::string name, const T& cells) : name_(std::move(name)) {
    std::map<std::string, std::int32_t, std::less<>> seen{{"", gap}};
    std::vector<std::int32_t> codes;
    std::vector<std::string> levels;
    for (const auto& text : cells) {
      const std::string_view cell = text;
      auto entry = seen.find(cell);
      if (entry == seen.end()) {
        entry = seen.emplace(cell, static_cast<std::int32_t>(levels.size())).first;
        levels.emplace_back(cell);
      }
      codes.push_back(entry->second);
    }
    *this = Column(name_, std::move(codes), std::move(levels));
  }

  template <std::convertible_to<std::string_view> Text>
  Column(std::string name, std::initializer_list<Text> cells) : Column(std::move(name), std::span(cells)) {}

  /// A category whose cells are indices into `levels`, or `gap`.
  Column(std::string name, std::vector<std::int32_t> codes, std::vector<std::string> levels) : name_(std::move(name)) {
    for (Index row = 0; std::int32_t& code : codes) {
      detail::require(code >= gap && code < std::ssize(levels), "column \"", name_, "\" has the code ", code,
                      " in row ", row++, " but ", levels.size(), " levels");
      if (code != gap && levels[detail::to_size(code)].empty()) code = gap;
    }
    codes_ = std::make_shared<const std::vector<std::int32_t>>(std::move(codes));
    levels_ = std::make_shared<const std::vector<std::string>>(std::move(levels));
  }

  /// A category whose levels are integers, such as postcodes.
  template <LabelList T>
  [[nodiscard]] static Column category(std::string name, const T& cells) {
    std::vector<std::string> texts;
    detail::for_each_number("cells", cells, [&](auto value) { texts.push_back(std::to_string(value)); });
    return {std::move(name), texts};
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_category() const { return codes_ != nullptr; }
  [[nodiscard]] Index size() const { return is_category() ? std::ssize(codes()) : std::ssize(numbers()); }

  /// The cells of a column of numbers; empty for a category.
  [[nodiscard]] std::span<const double> numbers() const { return view(numbers_); }
  /// The cells of a category, as indices into `levels()`; empty for numbers.
  [[nodiscard]] std::span<const std::int32_t> codes() const { return view(codes_); }
  [[nodiscard]] std::span<const std::string> levels() const { return view(levels_); }

  [[nodiscard]] bool is_missing(Index row) const {
    return is_category() ? codes()[detail::to_size(row)] == gap : !detail::is_finite(numbers()[detail::to_size(row)]);
  }

  /// A cell as a number; `missing` for a gap, and in a category.
  [[nodiscard]] double number(Index row) const { return is_category() ? missing : numbers()[detail::to_size(row)]; }

  /// A cell's level; "" for a gap, and in a column of numbers.
  [[nodiscard]] std::string_view level(Index row) const {
    if (!is_category() || is_missing(row)) return {};
    return levels()[detail::to_size(codes()[detail::to_size(row)])];
  }

  /// Whether any cell is no gap. A column without values passes for either kind.
  [[nodiscard]] bool has_values() const {
    for (Index row = 0; row < size(); ++row) {
      if (!is_missing(row)) return true;
    }
    return false;
  }

  /// The given rows, in that order.
  [[nodiscard]] Column select(std::span<const Index> rows) const {
    Column result = *this;
    if (is_category()) {
      result.codes_ = selected(codes(), rows);
    } else {
      result.numbers_ = selected(numbers(), rows);
    }
    return result;
  }

 private:
  template <class T>
  using Cells = std::shared_ptr<const std::vector<T>>;

  template <class T>
  static std::span<const T> view(const Cells<T>& cells) {
    return cells ? std::span<const T>(*cells) : std::span<const T>();
  }

  template <class T>
  static std::vector<double> as_doubles(const std::string& name, const T& list) {
    std::vector<double> numbers;
    detail::for_each_number(name.c_str(), list, [&](auto value) { numbers.push_back(static_cast<double>(value)); });
    return numbers;
  }

  template <class T>
  static Cells<T> selected(std::span<const T> cells, std::span<const Index> rows) {
    std::vector<T> result;
    result.reserve(rows.size());
    for (const Index row : rows) {
      detail::require(row >= 0 && row < std::ssize(cells), "there is no row ", row, " among ", cells.size());
      result.push_back(cells[detail::to_size(row)]);
    }
    return std::make_shared<const std::vector<T>>(std::move(result));
  }

  std::string name_;
  Cells<double> numbers_;
  Cells<std::int32_t> codes_;
  Cells<std::string> levels_;
};

}  // namespace protovq
