// Reads a clean CSV file into a table. The program `table` reads the files that are not clean.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include <protovq/features/table.hpp>

#include "csv.hpp"

namespace support {

/// A column holds numbers if all its cells do, and else categories. An empty cell or NA is a gap.
inline protovq::Table read_table(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error(path.string() + ": cannot be read, or is empty");
  const std::vector<std::string> names = split_fields(line);
  std::vector<std::vector<std::string>> columns(names.size());
  for (int number = 2; std::getline(file, line); ++number) {
    const std::vector<std::string> fields = split_fields(line);
    if (fields.size() != names.size()) {
      throw std::runtime_error(path.string() + ", line " + std::to_string(number) + ": does not fit the header");
    }
    for (auto [cells, field] : std::views::zip(columns, fields)) cells.push_back(field == "NA" ? "" : field);
  }

  protovq::Table table;
  for (const auto& [name, cells] : std::views::zip(names, columns)) {
    std::vector<double> numbers;
    const bool all_numbers = std::ranges::all_of(cells, [&](const std::string& cell) {
      char* end = nullptr;
      const double value = std::strtod(cell.c_str(), &end);
      numbers.push_back(cell.empty() ? protovq::missing : value);
      return *end == '\0';
    });
    all_numbers ? table.add(name, numbers) : table.add(name, cells);
  }
  return table;
}

}  // namespace support
