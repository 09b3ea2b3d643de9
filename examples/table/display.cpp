#include "display.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <utility>

#include "text.hpp"

namespace table {
namespace {

using Confusions = std::map<std::pair<std::size_t, std::size_t>, std::size_t>;  // rows, by true and predicted class

Grid confusion_matrix(const Confusions& counts, const std::vector<std::string>& names) {
  constexpr std::size_t line_width = 120;
  std::size_t names_width = 0;
  for (const std::string& name : names) names_width += display_width(name) + 2;
  const bool numbered = names_width > line_width;

  Grid grid(names.size() + 1, std::vector<std::string>(names.size() + 1, "."));
  grid[0][0] = "true \\ predicted";
  for (std::size_t j = 1; j <= names.size(); ++j) {
    grid[0][j] = numbered ? std::to_string(j) : names[j - 1];
    grid[j][0] = names[j - 1] + (numbered ? " (" + std::to_string(j) + ")" : "");
  }
  for (const auto& [cell, count] : counts) grid[cell.first + 1][cell.second + 1] = std::to_string(count);
  return grid;
}

/// The matrix's cells that are not zero, for more classes than a screen can show.
Grid confusion_list(const Confusions& counts, const std::vector<std::string>& names) {
  Grid grid{{"true", "predicted", "rows"}};
  for (const auto& [cell, count] : counts)
    grid.push_back({names[cell.first], names[cell.second], std::to_string(count)});
  return grid;
}

}  // namespace

void print_note(const std::string& note) { std::cerr << "note: " << note << '\n'; }

double digit_unit(double magnitude, int digit) {
  return std::pow(10, std::floor(std::log10(std::max(std::abs(magnitude), 1e-200))) + 1 - digit);
}

std::string rounded(double value, double unit) {
  std::ostringstream text;
  text << std::setprecision(15) << std::round(value / unit) * unit + 0.0;  // the sum turns -0 into 0
  return text.str();
}

void print_grid(std::ostream& out, const Grid& grid) {
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], display_width(printable(row[j])));
  }
  for (const auto& row : grid) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string cell = printable(row[j]);
      out << std::string(widths[j] - display_width(cell) + (j == 0 ? 0 : 2), ' ') << cell;
    }
    out << '\n';
  }
}

void print_accuracy(std::ostream& out, const std::vector<std::int64_t>& truth,
                    const std::vector<std::int64_t>& predicted, const std::vector<std::string>& names) {
  constexpr std::size_t most_in_a_matrix = 40;
  Confusions counts;
  std::size_t right = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    ++counts[{static_cast<std::size_t>(truth[i]), static_cast<std::size_t>(predicted[i])}];
    right += truth[i] == predicted[i] ? 1U : 0U;
  }
  out << rounded(100 * static_cast<double>(right) / static_cast<double>(truth.size()), 0.01) << "% (" << right << " of "
      << truth.size() << " rows)\n";
  print_grid(out, names.size() <= most_in_a_matrix ? confusion_matrix(counts, names) : confusion_list(counts, names));
}

}  // namespace table
