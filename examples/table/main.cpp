// Learns from a CSV file with no code: `table train`, `table predict` and `table describe`.
#include <exception>
#include <iostream>
#include <map>
#include <string>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace {

/// An option whose value is one of a few words.
template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& name, std::optional<Value>& value,
                        const std::map<std::string, Value>& choices, const std::string& help) {
  const auto choose = [&value, choices](const std::string& word) { value = choices.at(word); };
  return command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

void add_dialect(CLI::App& command, table::Dialect& dialect) {
  const std::string group = "The file's form, where it is not found right";
  add_choice(command, "--separator", dialect.separator,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}}, "Between cells")
      ->group(group);
  add_choice(command, "--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}}, "The decimal mark")->group(group);
  command.add_option("--header-row", dialect.header_row, "The row of the column names; 0 names the columns 1, 2, ...")
      ->group(group);
  command.add_option("--encoding", dialect.encoding, "Such as windows-1252")->capture_default_str()->group(group);
}

void add_train(CLI::App& app, table::TrainRequest& request) {
  using table::Method;
  const CLI::Range count(1, 1'000'000);
  CLI::App& command = *app.add_subcommand("train", "Learn a model from a table");
  command.add_option("table", request.table_file, "A CSV file with a header")->required();
  command.add_option("-l,--label", request.label, "The column that holds the classes");
  add_choice(command, "-m,--method", request.method,
             {{"itlvq", Method::itlvq}, {"lvq", Method::lvq}, {"kmeans", Method::kmeans}, {"map", Method::map}},
             "By default itlvq with a label, and kmeans without");
  CLI::Option* prototypes =
      command.add_option("-k,--prototypes", request.prototypes, "How many; for itlvq at most, for a map about")
          ->check(count);
  command.add_option("--grid", request.grid, "A map's rows and columns, as in 8x12")
      ->delimiter('x')
      ->expected(2)
      ->check(count)
      ->excludes(prototypes);
  CLI::Option* features = command.add_option("--features", request.features, "Learn from these columns only");
  command.add_option("--ignore", request.ignored, "Columns to leave out, as in --ignore id date")->excludes(features);
  command.add_flag("--raw", request.raw, "Do not scale the columns to equal spread");
  command.add_option("--holdout", request.holdout, "The share of rows to measure accuracy on; 0 for none")
      ->check(CLI::Range(0.0, 0.9))
      ->capture_default_str();
  command.add_option("-o,--output", request.model_file, "Where to save the model")->capture_default_str();
  command.add_option("--picture", request.picture_file, "Draw the result in this SVG file");
  command.add_option("--seed", request.seed, "For the random choices")->capture_default_str();
  command.add_option("--threads", request.threads, "0 uses all cores")->capture_default_str();
  add_dialect(command, request.dialect);
  request.progress = isatty(2) != 0;
  command.callback([&] {
    request.replaces = command.count("--output") > 0;
    table::train(request);
  });
}

void add_predict(CLI::App& app, table::PredictRequest& request) {
  CLI::App& command = *app.add_subcommand("predict", "Print a prediction for each row of a table, as CSV");
  command.add_option("model", request.model_file, "A file that train wrote")->required();
  command.add_option("table", request.table_file, "A CSV file with the model's columns, in any order")->required();
  add_dialect(command, request.dialect);
  command.callback([&] { table::predict(request); });
}

void add_describe(CLI::App& app, table::DescribeRequest& request) {
  CLI::App& command = *app.add_subcommand("describe", "Print the prototypes in the table's own columns and units");
  command.add_option("model", request.model_file, "A file that train wrote")->required();
  command.add_flag("--csv", request.csv, "As CSV, with more digits");
  command.callback([&] { table::describe(request); });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Learns prototypes from a table.\nFor example: table train iris.csv --label species");
  app.require_subcommand(1);
  table::TrainRequest train;
  table::PredictRequest predict;
  table::DescribeRequest describe;
  add_train(app, train);
  add_predict(app, predict);
  add_describe(app, describe);
  try {
    app.parse(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    std::cerr << "table: " << error.what() << '\n';
    return 1;
  }
}
