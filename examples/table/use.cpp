// `table predict` and `table describe`
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <stdexcept>

#include "columns.hpp"
#include "commands.hpp"
#include "display.hpp"
#include "model.hpp"
#include "text.hpp"

namespace table {
namespace {

std::vector<std::string> prototype_header(const Model& model) {
  if (model.map() == nullptr) return {"prototype"};
  return {"prototype", "map row", "map column"};
}

std::vector<std::string> prototype_cells(const Model& model, Index k) {
  if (model.map() == nullptr) return {std::to_string(k)};
  const vq::Topology& topology = model.map()->topology();
  return {std::to_string(k), std::to_string(topology.row(k)), std::to_string(topology.column(k))};
}

void check_range(const vq::Matrix<float>& x, const Sheet& sheet, const std::vector<std::size_t>& columns) {
  Index row = 0;
  Index feature = 0;
  if (x.cwiseAbs().maxCoeff(&row, &feature) <= vq::largest_value<float>) return;
  throw std::runtime_error(sheet.place(sheet.rows[to_size(row)], columns[to_size(feature)]) +
                           " is too far from the training data to compute with");
}

/// The probability of each row's predicted class.
std::vector<float> confidences(const Classifier& classifier, const vq::Samples<float>& x) {
  std::vector<float> result;
  for_each_part(x, [&](const vq::Samples<float>& part) {
    const vq::Matrix<float> probabilities = classifier.predict_proba(part);
    for (Index i = 0; i < probabilities.rows(); ++i) result.push_back(probabilities.row(i).maxCoeff());
  });
  return result;
}

/// Compares with the rows that bring their own label, if any do.
void report_accuracy(const Model& model, const Sheet& sheet, const std::vector<Label>& predicted) {
  const auto column = sheet.find(model.label);
  if (!column) return;
  std::vector<std::string> names = model.classes;
  std::map<std::string_view, Label> indices;
  for (const std::string& name : model.classes) indices.emplace(name, std::ssize(indices));
  std::vector<Label> truth;
  std::vector<Label> answers;
  for (std::size_t i = 0; i < sheet.rows.size(); ++i) {
    const std::string_view label = sheet.rows[i][*column];
    if (label.empty()) continue;
    const auto [entry, unknown] = indices.emplace(label, std::ssize(names));
    if (unknown) names.emplace_back(label);
    truth.push_back(entry->second);
    answers.push_back(predicted[i]);
  }
  if (truth.empty()) return;
  std::cerr << "Accuracy against " << sheet.place(*column) << ": ";
  print_accuracy(std::cerr, truth, answers, names);
}

}  // namespace

void predict(const PredictRequest& request) {
  const auto model = vq::load<Model>(request.model_file);
  const Dialect& dialect = request.dialect;
  const Sheet sheet = parse_sheet(read_text(request.table_file, dialect.encoding), dialect, print_note);
  std::vector<std::size_t> columns;
  for (const Feature& feature : model.features) columns.push_back(sheet.column(feature.name));
  const vq::Matrix<float> x = scaled(read_numbers(sheet, columns, dialect.decimal, print_note), model.features);
  check_range(x, sheet, columns);

  const bool labelled = !model.label.empty();
  const std::vector<Index> prototypes = model.assign(x);
  const auto predicted = labelled ? model.predict(x) : std::vector<Label>();
  const auto probabilities = model.classifier() != nullptr ? confidences(*model.classifier(), x) : std::vector<float>();

  std::vector<std::string> cells{"row"};
  const auto add = [&](const std::vector<std::string>& more) { cells.insert(cells.end(), more.begin(), more.end()); };
  if (labelled) add({model.label});
  if (!probabilities.empty()) add({"probability"});
  add(prototype_header(model));
  write_record(std::cout, cells);
  for (std::size_t i = 0; i < sheet.rows.size(); ++i) {
    cells = {std::to_string(sheet.rows[i].number())};
    if (labelled) add({model.classes[to_size(predicted[i])]});
    if (!probabilities.empty()) add({rounded(probabilities[i], 1e-4)});
    add(prototype_cells(model, prototypes[i]));
    write_record(std::cout, cells);
  }
  if (labelled) report_accuracy(model, sheet, predicted);
}

void describe(const DescribeRequest& request) {
  const auto model = vq::load<Model>(request.model_file);
  Grid grid{prototype_header(model)};
  if (!model.label.empty()) grid[0].push_back(model.label);
  grid[0].emplace_back("rows");
  for (const Feature& feature : model.features) grid[0].push_back(feature.name);

  const vq::Vector<float> reaches = model.prototypes().cwiseAbs().colwise().maxCoeff();
  for (Index k = 0; k < model.prototypes().rows(); ++k) {
    std::vector<std::string>& cells = grid.emplace_back(prototype_cells(model, k));
    if (!model.label.empty()) cells.push_back(model.classes[to_size(model.prototype_class[to_size(k)])]);
    cells.push_back(std::to_string(model.prototype_rows[to_size(k)]));
    for (Index j = 0; const Feature& feature : model.features) {
      const double value = feature.unscaled(model.prototypes()(k, j));
      const double reach = feature.scale * reaches[j++];
      // Four digits of the value or of the prototypes' differences, but no more than float has kept.
      const double readable = request.csv ? 0 : digit_unit(std::min(std::abs(value), reach), 4);
      cells.push_back(rounded(value, std::max(readable, digit_unit(value - feature.centre, 6))));
    }
  }
  if (!request.csv) return print_grid(std::cout, grid);
  for (const auto& cells : grid) write_record(std::cout, cells);
}

}  // namespace table
