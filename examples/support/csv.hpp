// Reads simple numeric tables: Letter, and time series with one row a period.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <Eigen/Core>

#include "labelled.hpp"

namespace support {

/// A table whose first column names the rows and whose other columns are numbers.
template <class Scalar = float>
struct NamedRows {
  std::vector<std::string> columns;  ///< Of `values`.
  std::vector<std::string> names;
  Rows<Scalar> values;
};

/// The fields of one line, without their quotes.
inline std::vector<std::string> split_fields(const std::string& line) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') {
      if (!quoted && i > 0 && line[i - 1] == '"') fields.back() += '"';
      quoted = !quoted;
    } else if (line[i] == ',' && !quoted) {
      fields.emplace_back();
    } else if (line[i] != '\r') {
      fields.back() += line[i];
    }
  }
  return fields;
}

/// Reads comma-separated values under a header line.
template <class Scalar = float>
NamedRows<Scalar> read_named_rows(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error(path.string() + ": cannot be read, or is empty");
  NamedRows<Scalar> table;
  table.columns = split_fields(line);
  table.columns.erase(table.columns.begin());

  std::vector<Scalar> numbers;
  for (int number = 2; std::getline(file, line); ++number) {
    const auto problem = [&](const std::string& what) {
      return std::runtime_error(path.string() + ", line " + std::to_string(number) + ": " + what);
    };
    const std::vector<std::string> fields = split_fields(line);
    if (fields.size() == 1 && fields[0].empty()) continue;
    if (fields.size() != table.columns.size() + 1) throw problem("has another number of fields than the header");
    table.names.push_back(fields[0]);
    for (std::size_t j = 1; j < fields.size(); ++j) {
      char* end = nullptr;
      numbers.push_back(static_cast<Scalar>(std::strtod(fields[j].c_str(), &end)));
      if (fields[j].empty() || *end != '\0') throw problem("'" + fields[j] + "' is not a number");
    }
  }
  table.values = Eigen::Map<const Rows<Scalar>>(numbers.data(), std::ssize(table.names), std::ssize(table.columns));
  return table;
}

/// UCI Letter Recognition in its usual split, with raw features and the classes 0 (A) to 25 (Z).
template <class Scalar = float>
Split<Scalar> load_letter(const std::filesystem::path& path) {
  constexpr Eigen::Index train_rows = 16'000;
  constexpr Eigen::Index test_rows = 4'000;
  const NamedRows<Scalar> table = read_named_rows<Scalar>(path);
  if (table.values.rows() != train_rows + test_rows) throw std::runtime_error(path.string() + ": is not 20,000 rows");
  Labelled<Scalar> all{table.values, {}};
  for (const std::string& letter : table.names) all.y.push_back(letter[0] - 'A');
  return {all.slice(0, train_rows), all.slice(train_rows, test_rows)};
}

}  // namespace support
