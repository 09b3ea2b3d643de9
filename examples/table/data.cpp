#include "data.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <protovq/core/random.hpp>

#include "display.hpp"
#include "text.hpp"

namespace table {
namespace {

std::vector<std::size_t> chosen_columns(const Sheet& sheet, const TrainRequest& request) {
  std::vector<std::size_t> taken;
  if (!request.label.empty()) taken.push_back(sheet.column(request.label));
  for (const std::string& name : request.ignored) taken.push_back(sheet.column(name));
  std::vector<std::size_t> columns;
  for (const std::string& name : request.features) {
    const std::size_t column = sheet.column(name);
    if (std::ranges::contains(taken, column)) throw std::runtime_error(sheet.place(column) + " is named twice");
    taken.push_back(column);
    columns.push_back(column);
  }
  for (std::size_t column = 0; request.features.empty() && column < sheet.names.size(); ++column) {
    if (std::ranges::contains(taken, column)) continue;
    const std::string& name = sheet.names[column];
    if (sheet.columns[column].filled() == 0) {
      if (!name.empty()) print_note(sheet.place(column) + " is left out: it is empty");
    } else if (name.empty() || name == "Unnamed: 0") {  // as pandas calls such a column
      print_note(sheet.place(column) + " is left out: it has no name, so it holds " +
                 (column == 0 ? "row names" : "remarks"));
    } else {
      columns.push_back(sheet.column(name));  // refuses a name that stands twice
    }
  }
  return columns;
}

void check_classes(const Data& data) {
  constexpr std::size_t too_few_to_tell = 30;
  const std::size_t classes = data.y.names().size();
  if (classes <= std::max(too_few_to_tell, data.row_numbers.size() / 2)) return;
  throw std::runtime_error("column " + in_quotes(data.label) + " has " + std::to_string(classes) +
                           " different values in " + std::to_string(data.row_numbers.size()) +
                           " rows, so it holds no classes; --label needs a column whose values repeat");
}

void add_labels(Data& data, const vq::Column& labels) {
  const std::vector<Index> labelled = filled_rows(labels);
  if (labelled.empty()) throw std::runtime_error("column " + in_quotes(labels.name()) + " holds no labels");
  if (const Index others = labels.size() - std::ssize(labelled); others > 0) {
    print_note(counted(others, "row") + " without a label " + (others == 1 ? "is" : "are") + " left out");
    data = std::move(data).select(labelled);
  }
  data.label = labels.name();
  data.y = labels.select(labelled);
  check_classes(data);
}

/// A level that the model does not know takes the spelling of one that differs in letter case alone.
vq::Column with_known_levels(const vq::Column& column, const vq::CategoryCoding<float>& coding) {
  std::map<std::string, std::string_view> spellings;
  for (const std::string& level : coding.levels) spellings.emplace(folded(level), level);
  std::vector<std::string> levels(column.levels().begin(), column.levels().end());
  bool any_known = false;
  for (std::string& level : levels) {
    const auto known = spellings.find(folded(level));
    if (known == spellings.end()) continue;
    any_known = true;
    if (!std::ranges::binary_search(coding.levels, level)) level = known->second;
  }
  if (!any_known && levels.size() > 1) {
    print_note("column " + in_quotes(column.name()) + " has none of the levels that the model knows, such as " +
               in_quotes(coding.levels.back()));
  }
  return {column.name(), {column.codes().begin(), column.codes().end()}, std::move(levels)};
}

}  // namespace

Data Data::select(this Data data, std::span<const Index> rows) {
  Data part{std::move(data.table).select(rows),
            {},
            data.reading,
            data.label,
            data.label.empty() ? data.y : data.y.select(rows)};
  for (const Index row : rows) part.row_numbers.push_back(data.row_numbers[to_size(row)]);
  return part;
}

Data Data::sample(Index count) const {
  if (table.rows() <= count) return *this;
  const vq::Permutation shuffled(table.rows(), 0);
  std::vector<Index> rows(to_size(count));
  for (Index i = 0; Index& row : rows) row = shuffled[i++];
  return select(rows);
}

std::vector<Index> filled_rows(const vq::Column& column) {
  std::vector<Index> rows;
  for (Index row = 0; row < column.size(); ++row) {
    if (!column.is_missing(row)) rows.push_back(row);
  }
  return rows;
}

Data read_training_data(const TrainRequest& request) {
  Sheet sheet = read_sheet(request.table_file, request.dialect, print_note);
  std::vector<std::size_t> categories;
  for (const std::string& name : request.categories) categories.push_back(sheet.column(name));
  // Only a method that sees the labels can tell whether the weekday matters.
  const bool with_date_parts =
      !request.label.empty() && request.method != Method::kmeans && request.method != Method::map;
  Reading found;
  for (const std::size_t column : chosen_columns(sheet, request)) {
    if (std::ranges::contains(categories, column)) {
      found.fields.push_back({sheet.names[column], Kind::category});
    } else {
      found.fields.append_range(find_fields(sheet, column, with_date_parts, print_note));
    }
  }
  settle_marks(found, sheet, request.dialect, true, print_note);

  Data data{{}, sheet.row_numbers, {{}, found.decimal, found.separator}};
  for (const Field& field : found.fields) {
    const std::size_t source = sheet.column(field.source);
    const vq::Column column = read_column(sheet, field, found, print_note);
    if (field.kind < Kind::date) sheet.columns[source].release();  // the parts of a date read it again
    if (field.kind == Kind::number && request.features.empty() && identifies_rows(column)) {
      print_note(sheet.place(source) + " is left out: it numbers the rows; if it does not, name it in --features");
    } else {
      data.table.add(column);
      data.reading.fields.push_back(field);
    }
  }
  if (data.table.cols() == 0) throw std::runtime_error("there is no column to learn from");
  if (!request.label.empty()) add_labels(data, read_labels(sheet, sheet.column(request.label), print_note));
  return data;
}

vq::Table read_rows(const Sheet& sheet, const Dialect& dialect, const Model& model) {
  Reading reading = model.reading;
  settle_marks(reading, sheet, dialect, false, print_note);
  vq::Table table;
  for (const Field& field : reading.fields) {
    const vq::Column column = read_column(sheet, field, reading, print_note);
    const auto* category = model.coding().column(field.name()).category();
    table.add(category != nullptr && column.is_category() ? with_known_levels(column, *category) : column);
  }
  return table;
}

}  // namespace table
