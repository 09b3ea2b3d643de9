// `table train`
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>

#include "columns.hpp"
#include "display.hpp"
#include "learn.hpp"
#include "numbers.hpp"
#include "pictures.hpp"
#include "text.hpp"

namespace table {
namespace {

Method checked_method(const TrainRequest& request) {
  const Method method = request.method.value_or(request.label.empty() ? Method::kmeans : Method::itlvq);
  if (request.label.empty() && (method == Method::itlvq || method == Method::lvq)) {
    throw std::runtime_error("this method learns classes; name their column with --label");
  }
  if (!request.grid.empty() && method != Method::map) throw std::runtime_error("--grid needs --method map");
  if (request.raw && method == Method::itlvq)
    throw std::runtime_error("--raw is not for itlvq, which scales by itself");
  return method;
}

/// So that no training is lost for want of a folder, and no table to a slip of the hand.
void check_output(const std::filesystem::path& output, const std::filesystem::path& input) {
  namespace fs = std::filesystem;
  if (output.empty()) return;
  if (!fs::is_directory(fs::absolute(output).parent_path()) || fs::is_directory(output)) {
    throw std::runtime_error("cannot write " + output.string() + ": it is not a file in an existing folder");
  }
  if (std::error_code missing; fs::equivalent(output, input, missing)) {
    throw std::runtime_error(output.string() + " is the table itself; choose another name for the output");
  }
}

std::vector<std::size_t> chosen_columns(const Sheet& sheet, const TrainRequest& request) {
  std::vector<std::size_t> taken;
  if (!request.label.empty()) taken.push_back(sheet.column(request.label));
  for (const std::string& name : request.ignored) taken.push_back(sheet.column(name));
  if (request.features.empty()) return feature_columns(sheet, taken, print_note);

  std::vector<std::size_t> columns;
  for (const std::string& name : request.features) {
    const std::size_t column = sheet.column(name);
    if (std::ranges::count(taken, column) > 0) throw std::runtime_error(sheet.place(column) + " is named twice");
    taken.push_back(column);
    columns.push_back(column);
  }
  return columns;
}

/// Numbers the classes: those that are numbers by value, then the rest by their text.
void set_classes(Data& data, const std::vector<std::string>& labels) {
  std::map<std::string, Label> indices;
  for (const std::string& label : labels) indices.emplace(label, 0);
  constexpr std::size_t too_few_to_tell = 30;
  if (indices.size() > std::max(too_few_to_tell, labels.size() / 2)) {
    throw std::runtime_error("column " + in_quotes(data.label) + " has " + std::to_string(indices.size()) +
                             " different values in " + std::to_string(labels.size()) +
                             " rows, so it holds no classes; --label needs a column whose values repeat");
  }
  for (const auto& entry : indices) data.classes.push_back(entry.first);
  std::ranges::sort(data.classes, {}, [](const std::string& name) {
    return std::pair(parse_number(name, '.').value_or(HUGE_VAL), name);
  });
  for (Label index = 0; const std::string& name : data.classes) indices[name] = index++;
  for (const std::string& label : labels) data.y.push_back(indices[label]);
}

Data read_data(const TrainRequest& request) {
  const Dialect& dialect = request.dialect;
  const Sheet sheet = parse_sheet(read_text(request.table_file, dialect.encoding), dialect, print_note);
  const std::vector<std::size_t> columns = chosen_columns(sheet, request);
  Data data;
  for (const std::size_t column : columns) data.feature_names.push_back(sheet.names[column]);
  data.values = read_numbers(sheet, columns, dialect.decimal, print_note);
  if (!request.label.empty()) {
    const std::size_t column = sheet.column(request.label);
    data.label = sheet.names[column];
    set_classes(data, read_labels(sheet, column, print_note));
  }
  return data;
}

struct Split {
  Data training;
  Data held_out;
};

/// Holds out the same share of each class, but never its last row.
Split split(const Data& data, double share, std::uint64_t seed) {
  std::vector<double> quota(data.classes.size());
  for (const Label label : data.y) ++quota[to_size(label)];
  for (double& rows : quota) rows = std::min(rows - 1, std::round(share * rows));

  const Data none{data.feature_names, {}, data.label, data.classes, {}};
  Split parts{none, none};
  const Index width = std::ssize(data.feature_names);
  const vq::Permutation shuffled(data.rows(), seed);
  for (Index i = 0; i < data.rows(); ++i) {
    const Index row = shuffled[i];
    const Label label = data.y[to_size(row)];
    Data& part = --quota[to_size(label)] >= 0 ? parts.held_out : parts.training;
    part.values.insert(part.values.end(), data.values.begin() + row * width, data.values.begin() + (row + 1) * width);
    part.y.push_back(label);
  }
  return parts;
}

void measure_accuracy(const Data& data, Method method, const TrainRequest& request) {
  const auto [training, held_out] = split(data, request.holdout, request.seed);
  if (held_out.y.empty() || training.rows() < request.prototypes) {
    return print_note("there are too few rows to hold some out and measure accuracy");
  }
  const Model model = learn(training, method, request);
  std::cout << "Held-out accuracy, after training on the other " << training.rows() << " rows: ";
  print_accuracy(std::cout, held_out.y, model.predict(scaled(held_out.values, model.features)), data.classes);
}

/// Copies model.pvq, if there is one, to the first free name of model.1.pvq, model.2.pvq and so on.
void keep_earlier(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  if (!fs::is_regular_file(file)) return;
  fs::path copy = file;
  for (int number = 1; fs::exists(copy); ++number) {
    copy = fs::path(file).replace_extension(std::to_string(number) + file.extension().string());
  }
  fs::copy_file(file, copy);
  std::cout << "Kept the earlier model in " << copy.string() << '\n';
}

}  // namespace

void train(const TrainRequest& request) {
  const Method method = checked_method(request);
  check_output(request.model_file, request.table_file);
  check_output(request.picture_file, request.table_file);
  const Data data = read_data(request);
  if (!request.picture_file.empty() && method != Method::map && data.feature_names.size() < 2) {
    throw std::runtime_error("--picture needs two columns of numbers, or --method map");
  }
  std::cout << "Rows: " << data.rows() << ", features: " << data.feature_names.size();
  if (!data.label.empty()) std::cout << ", classes: " << data.classes.size();
  std::cout << '\n';

  if (!data.label.empty() && request.holdout > 0) measure_accuracy(data, method, request);
  const Model model = learn(data, method, request);
  if (!request.replaces) keep_earlier(request.model_file);
  vq::save(model, request.model_file);
  std::cout << "Saved " << model.prototypes().rows() << " prototypes, trained on all rows, in " << request.model_file
            << '\n';
  if (!request.picture_file.empty()) picture_of(model, data).save(request.picture_file);
}

}  // namespace table
