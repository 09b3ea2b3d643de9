// `table predict`, `table explain` and `table describe`
#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <ranges>
#include <stdexcept>

#include <protovq/evaluation/explanations.hpp>

#include "commands.hpp"
#include "data.hpp"
#include "display.hpp"
#include "records.hpp"
#include "text.hpp"

namespace table {
namespace {

std::vector<std::string> prototype_header(const Model& model) {
  std::vector<std::string> cells{"prototype"};
  if (model.map() != nullptr) cells.insert(cells.end(), {"map row", "map column"});
  if (!model.prototype_region.empty()) cells.emplace_back("region");
  return cells;
}

std::vector<std::string> prototype_cells(const Model& model, Index k) {
  std::vector<std::string> cells{std::to_string(k)};
  if (const vq::Map<float>* map = model.map()) {
    cells.insert(cells.end(), {std::to_string(map->topology().row(k)), std::to_string(map->topology().column(k))});
  }
  if (!model.prototype_region.empty()) cells.push_back(std::to_string(model.prototype_region[to_size(k)]));
  return cells;
}

const Classifier& classifier_for(const Model& model, const char* purpose) {
  if (model.classifier() == nullptr)
    throw std::runtime_error(std::string(purpose) + " needs a model of --method itlvq");
  return *model.classifier();
}

/// The column of a class among the probabilities.
Index column_of(const Model& model, Label label) {
  const std::vector<Label>& classes = model.classifier()->classes();
  const auto found = std::ranges::find(classes, label);
  if (found == classes.end())
    throw std::runtime_error("the model never saw class " + in_quotes(model.names[to_size(label)]));
  return found - classes.begin();
}

/// That class where it is likely enough, and else the likeliest of the others.
std::vector<Label> by_threshold(const Model& model, const vq::Matrix<float>& p, const ClassValue& threshold) {
  const Index wanted = column_of(model, class_named(model.names, threshold.name));
  std::vector<Label> predicted;
  for (Index row = 0, best = 0; row < p.rows(); ++row) {
    Eigen::RowVectorXf ranks = p.row(row);
    ranks[wanted] = ranks[wanted] >= threshold.value ? 2 : -1;
    ranks.maxCoeff(&best);
    predicted.push_back(model.classifier()->classes()[to_size(best)]);
  }
  return predicted;
}

/// Compares with the rows that bring their own label, if any do.
void report_scores(const Model& model, const Sheet& sheet, const std::vector<Label>& predicted,
                   const vq::Matrix<float>& p) {
  const auto column = sheet.find(model.label);
  if (!column) return;
  const vq::Column labels = read_levels(sheet, *column);
  const std::vector<Index> rows = filled_rows(labels);
  if (rows.empty()) return;
  const vq::TableLabels y = vq::TableLabels(labels.select(rows)).numbered_as(model.names);
  vq::Predictions known{.classes = model.classes()};
  for (Index i = 0; const Index row : rows) {
    known.truth.push_back(y.labels().value(i++));
    known.predicted.push_back(predicted[to_size(row)]);
  }
  if (p.size() > 0) known.probabilities = p(rows, Eigen::seqN(0, p.cols())).cast<double>();
  std::cerr << "Accuracy against " << sheet.place(*column) << ": ";
  print_scores(std::cerr, vq::evaluate(known), vq::evaluate(vq::guesses(y.labels(), known.truth)), y.names());
}

void print_explanation(const Model& model, const vq::Table& table, Index row, const vq::RowExplanation& why) {
  constexpr std::size_t most_columns = 10;
  constexpr std::size_t most_prototypes = 6;
  constexpr double visible = 0.0005;
  const auto points = [](double amount) { return std::format("{:+.1f}", 100 * amount); };
  Grid columns{{"column", "value", "points"}, {"a typical row", "", std::format("{:.1f}", 100 * why.baseline)}};
  std::size_t shown = 0;
  double rest = why.probability - why.baseline;
  for (const auto& [name, amount] : why.columns | std::views::take(most_columns)) {
    if (std::abs(amount) < visible) break;
    columns.push_back({name, cell_text(model.reading, table[name], row), points(amount)});
    rest -= amount;
    ++shown;
  }
  if (std::abs(rest) >= visible)
    columns.push_back({counted(std::ssize(why.columns) - Index(shown), "other column"), "", points(rest)});
  columns.push_back({"this row", "", std::format("{:.1f}", 100 * why.probability)});
  print_grid(std::cout, columns, 2);

  Grid prototypes{{"prototype", "its class", "weight", "points"}};
  double other_weight = 1;
  double other_amount = why.probability;
  for (const auto& [k, weight, amount] : why.prototypes | std::views::take(most_prototypes)) {
    if (weight < visible) break;
    prototypes.push_back({std::to_string(k), model.names[to_size(model.prototype_class[to_size(k)])],
                          percent(weight, 1), points(amount)});
    other_weight -= weight;
    other_amount -= amount;
  }
  if (other_weight >= visible) prototypes.push_back({"others", "", percent(other_weight, 1), points(other_amount)});
  std::cout << '\n';
  print_grid(std::cout, prototypes, 2);
  std::cout << '\n';
}

/// Four digits of the value or of the prototypes' differences, but no more than float has kept.
std::string prototype_text(const Model& model, const vq::Column& column, Index k, bool for_csv) {
  if (column.is_missing(k)) return for_csv ? "" : "missing";
  const vq::NumberCoding* coding = model.coding().column(column.name()).number();
  if (coding == nullptr) return std::string(column.level(k));
  const double value = column.number(k);
  double reach = 0;
  for (const double other : column.numbers()) reach = std::fmax(reach, std::abs(other - coding->typical));
  const double readable = for_csv ? 0 : digit_unit(std::min(std::abs(value), reach), 4);
  const double kept = digit_unit(std::max(std::abs(value - coding->centre), reach / 100), 6);
  return value_text(model.reading, column.name(), value, std::max({readable, kept, digit_unit(value, 15)}));
}

}  // namespace

void predict(const PredictRequest& request) {
  const Model model = load_model(request.model_file);
  if (request.probabilities) classifier_for(model, "--probabilities");
  if (request.threshold) classifier_for(model, "--threshold");
  const Sheet sheet = read_sheet(request.table_file, request.dialect, print_note);
  const vq::Table table = read_rows(sheet, request.dialect, model);

  const bool labelled = !model.label.empty();
  const std::vector<Index> prototypes = model.assign(table);
  const vq::Matrix<float> p = model.predict_proba(table);
  std::vector<Label> predicted;
  if (labelled) predicted = request.threshold ? by_threshold(model, p, *request.threshold) : model.predict(table);

  std::vector<std::string> cells{"row"};
  if (labelled) cells.push_back(model.label);
  if (p.size() > 0) cells.emplace_back("probability");
  cells.append_range(prototype_header(model));
  for (const Label label : model.classes()) {
    if (request.probabilities) cells.push_back("p(" + model.names[to_size(label)] + ')');
  }
  write_record(std::cout, cells);
  for (Index i = 0; const std::size_t number : sheet.row_numbers) {
    cells = {std::to_string(number)};
    if (labelled) cells.push_back(model.names[to_size(predicted[to_size(i)])]);
    if (p.size() > 0) cells.push_back(rounded(p(i, column_of(model, predicted[to_size(i)])), 1e-4));
    cells.append_range(prototype_cells(model, prototypes[to_size(i)]));
    for (Index j = 0; request.probabilities && j < p.cols(); ++j) cells.push_back(std::format("{:.6g}", p(i, j)));
    write_record(std::cout, cells);
    ++i;
  }
  if (labelled) report_scores(model, sheet, predicted, p);
}

void explain(const ExplainRequest& request) {
  const Model model = load_model(request.model_file);
  const Classifier& classifier = classifier_for(model, "explain");
  const auto label =
      request.class_name.empty() ? std::nullopt : std::optional(class_named(model.names, request.class_name));
  const Sheet sheet = read_sheet(request.table_file, request.dialect, print_note);
  const vq::Table table = read_rows(sheet, request.dialect, model);
  const std::vector<std::size_t>& numbers = sheet.row_numbers;
  for (const std::size_t number : request.rows) {
    if (std::ranges::binary_search(numbers, number)) continue;
    throw std::runtime_error(std::format("row {} holds no data; as a spreadsheet counts, the data is in rows {} to {}",
                                         number, numbers.front(), numbers.back()));
  }
  for (const std::size_t number : request.rows) {
    const Index row = std::ranges::lower_bound(numbers, number) - numbers.begin();
    const vq::RowExplanation why = vq::explain(classifier, table, row, label);
    std::cout << "Row " << number << " is " << in_quotes(model.names[to_size(why.label)]) << " with a probability of "
              << percent(why.probability, 1) << ".\n\n";
    print_explanation(model, table, row, why);
  }
}

void describe(const DescribeRequest& request) {
  const Model model = load_model(request.model_file);
  const vq::Table& prototypes = model.prototypes();
  const bool shows_hits = !model.prototype_hits.empty() && !request.csv;
  Grid grid{prototype_header(model)};
  if (!model.label.empty()) grid[0].push_back(model.label);
  grid[0].emplace_back("rows");
  if (shows_hits) grid[0].emplace_back("of that class");
  for (const vq::Column& column : prototypes.columns()) grid[0].push_back(column.name());

  for (Index k = 0; k < prototypes.rows(); ++k) {
    std::vector<std::string>& cells = grid.emplace_back(prototype_cells(model, k));
    if (!model.label.empty()) cells.push_back(model.names[to_size(model.prototype_class[to_size(k)])]);
    const Index rows = model.prototype_rows[to_size(k)];
    cells.push_back(std::to_string(rows));
    if (shows_hits) {
      cells.push_back(
          rows == 0 ? "-" : percent(static_cast<double>(model.prototype_hits[to_size(k)]) / static_cast<double>(rows)));
    }
    for (const vq::Column& column : prototypes.columns())
      cells.push_back(prototype_text(model, column, k, request.csv));
  }
  if (!request.csv) return print_grid(std::cout, grid);
  for (const auto& cells : grid) write_record(std::cout, cells);
}

}  // namespace table
