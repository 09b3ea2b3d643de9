// Learns from a CSV file with no code: `table train`, `table predict`, `table explain` and `table describe`.
#include <algorithm>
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
#include "numbers.hpp"

namespace {

/// An option whose value is one of a few words.
template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& name, std::optional<Value>& value,
                        const std::map<std::string, Value>& choices, const std::string& help) {
  const auto choose = [&value, choices](const std::string& word) { value = choices.at(word); };
  return command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

/// CLI11 would read 010 as octal, and -1 as a huge unsigned number.
CLI::Validator decimal_digits() {
  const auto normalise = [](std::string& text) -> std::string {
    if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos)
      return text + " is not a whole number";
    text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
    return "";
  };
  return {normalise, ""};
}

/// An option that takes several words as they are. In an open-ended list CLI11 would take [b] for a list of its own.
CLI::Option* as_list(CLI::Option* option) { return option->expected(1, 100'000)->allow_extra_args(false)->take_all(); }

table::ClassValue class_value(const std::string& option, const std::string& text, double most) {
  const std::size_t sign = text.rfind('=');
  const auto value = sign == std::string::npos ? std::nullopt : table::parse_number(text.substr(sign + 1), '.');
  if (!value || *value <= 0 || *value > most) {
    throw CLI::ValidationError(option, text + " is not CLASS=NUMBER, with a number above 0 and up to " +
                                           std::to_string(static_cast<int>(most)));
  }
  return {text.substr(0, sign), *value};
}

void add_model_and_table(CLI::App& command, std::string& model_file, std::string& table_file) {
  command.add_option("model", model_file, "A file that train wrote")->required();
  command.add_option("table", table_file, "A CSV file with the model's columns, in any order")->required();
}

void add_dialect(CLI::App& command, table::Dialect& dialect) {
  const std::string group = "The file's form, where it is not found right";
  add_choice(command, "--separator", dialect.separator,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}}, "Between cells")
      ->group(group);
  add_choice(command, "--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}}, "The decimal mark")->group(group);
  add_choice(command, "--dates", dialect.dates,
             {{"day-first", table::DateOrder::day_first}, {"month-first", table::DateOrder::month_first}},
             "How to read 01/02/2024")
      ->group(group);
  command.add_option("--header-row", dialect.header_row, "The row of the column names; 0 names the columns 1, 2, ...")
      ->transform(decimal_digits())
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
  CLI::Option* prototypes = command
                                .add_option("-k,--prototypes", request.prototypes,
                                            "How many; for itlvq at most, for a map about; kmeans chooses")
                                ->transform(decimal_digits())
                                ->check(count);
  command.add_option("--grid", request.grid, "A map's rows and columns, as in 8x12")
      ->delimiter('x')
      ->expected(2)
      ->transform(decimal_digits())
      ->check(count)
      ->excludes(prototypes);
  command.add_option("--regions", request.regions, "How many regions a map is cut into; by default it is chosen")
      ->transform(decimal_digits())
      ->check(count);
  CLI::Option* features = as_list(command.add_option("--features", request.features, "Learn from these columns only"));
  as_list(command.add_option("--ignore", request.ignored, "Columns to leave out, as in --ignore id date"))
      ->excludes(features);
  as_list(command.add_option("--categories", request.categories, "Columns whose numbers are names, such as postcodes"));
  const auto weigh = [&request](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (word == "balanced") {
        request.balanced = true;
      } else {
        request.class_weights.push_back(class_value("--class-weights", word, 1e6));
      }
    }
  };
  as_list(command.add_option_function<std::vector<std::string>>("--class-weights", weigh,
                                                                "balanced, or as in bad=5 good=1"));
  command.add_flag("--raw", request.raw, "Do not scale the columns to equal spread");
  command
      .add_option("--holdout", request.holdout,
                  "The share of rows to measure accuracy on; by default 0.2, up to 10,000 rows")
      ->check(CLI::Range(0.0, 0.9));
  command.add_option("-o,--output", request.model_file, "Where to save the model")->capture_default_str();
  command.add_option("--picture", request.picture_file, "Draw the result in this SVG file");
  command.add_option("--report", request.report_file, "Write a page for a colleague to this HTML file");
  command.add_option("--seed", request.seed, "For the random choices")
      ->transform(decimal_digits())
      ->capture_default_str();
  command.add_option("--threads", request.threads, "0 uses all cores")
      ->transform(decimal_digits())
      ->capture_default_str();
  add_dialect(command, request.dialect);
  request.progress = isatty(2) != 0;
  command.callback([&] {
    request.replaces = command.count("--output") > 0;
    table::train(request);
  });
}

void add_predict(CLI::App& app, table::PredictRequest& request) {
  CLI::App& command = *app.add_subcommand("predict", "Print a prediction for each row of a table, as CSV");
  add_model_and_table(command, request.model_file, request.table_file);
  command.add_flag("--probabilities", request.probabilities, "Add a column p(CLASS) for each class");
  const auto set_threshold = [&request](const std::string& word) {
    request.threshold = class_value("--threshold", word, 1);
  };
  command.add_option_function<std::string>("--threshold", set_threshold,
                                           "Predict a class from this probability on, as in bad=0.1");
  add_dialect(command, request.dialect);
  command.callback([&] { table::predict(request); });
}

void add_explain(CLI::App& app, table::ExplainRequest& request) {
  CLI::App& command = *app.add_subcommand("explain", "Print what speaks for and against the class of some rows");
  add_model_and_table(command, request.model_file, request.table_file);
  command.add_option("--rows", request.rows, "Their numbers, as predict prints them")
      ->required()
      ->delimiter(',')
      ->transform(decimal_digits());
  command.add_option("--class", request.class_name, "Explain this class, and not the predicted one");
  add_dialect(command, request.dialect);
  command.callback([&] { table::explain(request); });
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
  table::ExplainRequest explain;
  table::DescribeRequest describe;
  add_train(app, train);
  add_predict(app, predict);
  add_explain(app, explain);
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
