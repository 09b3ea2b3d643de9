#include "columns.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

/// `spelling` gives the level of each different text.
vq::Column collect_levels(const Cells& cells, const std::string& name,
                          const std::function<std::string(std::string_view)>& spelling) {
  std::unordered_map<std::string_view, std::int32_t> of_text;
  std::unordered_map<std::string, std::int32_t> of_level;
  std::vector<std::string> levels;
  std::vector<std::int32_t> codes;
  cells.for_each([&](std::size_t /*row*/, std::string_view cell) {
    const auto [entry, is_new] = of_text.try_emplace(cell, vq::Column::gap);
    if (is_new && !is_gap(cell)) {
      const auto [level, is_first] = of_level.try_emplace(spelling(cell), static_cast<std::int32_t>(levels.size()));
      if (is_first) levels.push_back(level->first);
      entry->second = level->second;
    }
    codes.push_back(entry->second);
  });
  return {name, std::move(codes), std::move(levels)};
}

/// Spreadsheets write truth values in capitals, and other programs do not.
std::string level_spelling(std::string_view cell) {
  if (cell == "true" || cell == "True") return "TRUE";
  if (cell == "false" || cell == "False") return "FALSE";
  return composed(cell);
}

std::vector<double> read_values(const Sheet& sheet, const Field& field, char decimal, const Notes& note) {
  const std::size_t column = sheet.column(field.source);
  const auto parse = [&](std::string_view cell) {
    if (field.kind != Kind::number) return parse_date(cell, field.order);
    return field.unit.empty() ? parse_number(cell, decimal) : parse_number(without_unit(cell, field.unit), decimal);
  };
  std::vector<double> values(sheet.row_numbers.size(), vq::missing);
  std::size_t read = 0;
  std::size_t strays = 0;
  std::string first_stray;
  sheet.columns[column].for_each([&](std::size_t row, std::string_view cell) {
    if (const auto value = parse(cell); value && std::abs(*value) <= vq::Column::largest_number) {
      values[row] = *value;
      ++read;
    } else if (!is_no_number(cell)) {
      const auto stray = [&] { return sheet.place(row, column) + ": " + in_quotes(cell) + " is not a "; };
      if (!value && field.kind == Kind::number && is_number(without_unit(cell, field.unit))) {
        throw std::runtime_error(stray() + "number with a decimal " + (decimal == '.' ? "point" : "comma"));
      }
      if (strays++ == 0)
        first_stray = stray() + (field.kind != Kind::number ? "date" : value ? "number within ±1e100" : "number");
    }
  });
  if (strays > std::max<std::size_t>(read, 1))
    throw std::runtime_error(first_stray + ", nor are most cells of that column");
  if (strays > 0 && field.kind <= Kind::date) {
    note(first_stray +
         (strays == 1 ? "; it is read as a gap" : "; it and " + std::to_string(strays - 1) + " more are read as gaps"));
  }
  return values;
}

}  // namespace

vq::Column read_column(const Sheet& sheet, const Field& field, const Reading& reading, const Notes& note) {
  if (field.kind == Kind::category) {
    return collect_levels(sheet.columns[sheet.column(field.source)], field.name(), level_spelling);
  }
  std::vector<double> values = read_values(sheet, field, reading.decimal.value_or('.'), note);
  if (field.kind == Kind::weekday) {
    const auto weekday = [](double days) { return std::isnan(days) ? "" : weekday_of(days); };
    return {field.name(), values | std::views::transform(weekday)};
  }
  for (double& value : values) {
    if (field.kind == Kind::month && !std::isnan(value)) value = month_of(value);
    if (field.kind == Kind::hour) value = 24 * (value - std::floor(value));
  }
  return {field.name(), std::move(values)};
}

vq::Column read_levels(const Sheet& sheet, std::size_t column) {
  return collect_levels(sheet.columns[column], sheet.names[column], composed);
}

vq::Column read_labels(const Sheet& sheet, std::size_t column, const Notes& note) {
  constexpr int most_notes = 5;
  vq::Column labels = read_levels(sheet, column);
  std::vector<std::size_t> counts(labels.levels().size());
  for (const std::int32_t code : labels.codes()) {
    if (code != vq::Column::gap) ++counts[to_size(code)];
  }
  using Meaning = std::pair<std::optional<double>, std::string>;  // a number, or else text in any letter case
  std::map<Meaning, std::string_view> spellings;
  int notes = 0;
  for (Index row = 0; row < labels.size() && notes <= most_notes; ++row) {
    const std::size_t count =
        labels.is_missing(row) ? 0 : std::exchange(counts[to_size(labels.codes()[to_size(row)])], 0);
    if (count == 0) continue;
    const std::string_view label = labels.level(row);
    const std::optional<double> value = parse_number(label, '.');
    const auto [first, is_new] = spellings.emplace(Meaning(value, value ? "" : folded(label)), label);
    if (is_new && count > 1) continue;
    const std::string doubt = is_new ? "with this row alone" : "apart from " + in_quotes(first->second);
    note(++notes > most_notes
             ? sheet.place(column) + " has more such classes"
             : sheet.place(to_size(row), column) + ": " + in_quotes(label) + " is read as a class, " + doubt);
  }
  return labels;
}

bool identifies_rows(const vq::Column& column) {
  constexpr std::size_t too_few_to_tell = 10;
  std::vector<double> values;
  for (const double value : column.numbers()) {
    if (std::isnan(value)) continue;
    if (value != std::floor(value) || (!values.empty() && value == values.back())) return false;
    values.push_back(value);
  }
  if (values.size() <= too_few_to_tell) return false;
  if (std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater())) return true;

  // Shuffled, they must leave no number out, or be called so.
  const std::string name = folded(column.name());
  const bool called_id = name == "id" || name.ends_with("_id") || name.ends_with(" id") ||
                         column.name().ends_with("ID") || column.name().ends_with("Id");
  const auto [low, high] = std::ranges::minmax(values);
  if (!called_id && high - low + 1 != static_cast<double>(values.size())) return false;
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

}  // namespace table
