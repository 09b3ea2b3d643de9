// `table train`
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <protovq/io/output.hpp>

#include "display.hpp"
#include "pictures.hpp"
#include "report.hpp"
#include "text.hpp"

namespace table {
namespace {

Method checked_method(const TrainRequest& request) {
  const Method method = request.method.value_or(request.label.empty() ? Method::kmeans : Method::itlvq);
  if (request.label.empty() && (method == Method::itlvq || method == Method::lvq)) {
    throw std::runtime_error("this method learns classes; name their column with --label");
  }
  if (!request.grid.empty() && method != Method::map) throw std::runtime_error("--grid needs --method map");
  if (request.regions > 0 && method != Method::map) throw std::runtime_error("--regions needs --method map");
  if (request.label.empty() && (request.balanced || !request.class_weights.empty())) {
    throw std::runtime_error("--class-weights needs --label");
  }
  if (request.raw && method == Method::itlvq)
    throw std::runtime_error("--raw is not for itlvq, which scales by itself");
  return method;
}

/// So that no training is lost for want of a folder, and no file to a slip of the hand.
void check_outputs(const TrainRequest& request) {
  namespace fs = std::filesystem;
  std::vector<fs::path> earlier;
  for (const fs::path output : {request.model_file, request.picture_file, request.report_file}) {
    if (output.empty()) continue;
    if (!fs::is_directory(fs::absolute(output).parent_path()) || fs::is_directory(output)) {
      throw std::runtime_error("cannot write " + output.string() + ": it is not a file in an existing folder");
    }
    const auto is_output = [&](const fs::path& other) {
      std::error_code missing;
      return fs::equivalent(output, other, missing) ||
             (!fs::exists(output) &&
              fs::weakly_canonical(fs::absolute(output)) == fs::weakly_canonical(fs::absolute(other), missing));
    };
    if (std::ranges::any_of(earlier, is_output))
      throw std::runtime_error(output.string() + " is named for two outputs");
    if (fs::exists(output) && is_output(request.table_file)) {
      throw std::runtime_error(output.string() + " is the table itself; choose another name for the output");
    }
    earlier.push_back(output);
  }
}

void note_unused_columns(const Model& model, const Data& data) {
  for (const Field& field : data.reading.fields) {
    if (field.kind > Kind::date || model.prototypes().contains(field.name())) continue;
    print_note("column " + in_quotes(field.name()) +
               " is left out: its levels are too rare or too alike to learn from");
  }
}

void print_trial(const Trial& trial, const Model& model) {
  std::cout << "Held-out accuracy, after training on the other " << trial.training_rows << " rows: ";
  print_scores(std::cout, trial.scores, trial.guessed, model.names);
  const std::string missed = missed_text(trial.scores.confusion, model.names);
  if (missed.empty()) return;
  print_note(missed + "; to find more of a rare class, give --class-weights balanced" +
             (model.classifier() != nullptr ? ", or predict with --threshold" : ""));
}

void print_groups(const Outcome& outcome, const Groups& groups) {
  constexpr std::size_t most_groups = 20;
  if (!outcome.cluster_scores.empty()) std::cout << choice_text(outcome) << " For another number, give -k.\n";
  if (groups.profiles.size() > most_groups) return;
  Grid grid{{groups.noun, "share", "set apart by"}};
  for (const Index group : groups.by_size()) {
    const vq::Profile& profile = groups.profiles[to_size(group)];
    grid.push_back({std::to_string(group), percent(profile.share), profile_text(groups.data.reading, profile)});
  }
  print_grid(std::cout, grid, 3);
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
  check_outputs(request);
  Data data = read_training_data(request);
  const Index rows = data.table.rows();
  std::cout << "Rows: " << rows << ", features: " << data.table.cols();
  if (!data.label.empty()) std::cout << ", classes: " << data.y.names().size();
  std::cout << '\n' << std::flush;

  const Outcome outcome = learn(data, method, request);
  const Model& model = outcome.model;
  note_unused_columns(model, data);
  if (outcome.trial) print_trial(*outcome.trial, model);
  if (!request.replaces) keep_earlier(request.model_file);
  save_model(model, request.model_file);
  std::cout << "Saved " << counted(model.prototypes().rows(), "prototype") << ", trained on "
            << (data.table.rows() == rows ? "all rows" : "those other rows") << ", in " << request.model_file << '\n';
  if (!model.label.empty() && request.picture_file.empty() && request.report_file.empty()) return;

  const Groups groups(model, data);
  if (model.label.empty()) print_groups(outcome, groups);
  if (!request.picture_file.empty()) picture_of(model, groups).save(request.picture_file);
  if (!request.report_file.empty()) {
    const std::string title = std::filesystem::path(request.table_file).filename().string();
    vq::detail::replace_file(request.report_file, report_page(title, outcome, groups));
  }
}

}  // namespace table
