// A 3x4 map sorts the rows of a time-series table into twelve patterns, with similar ones side by side. On the monthly
// sea temperatures off Peru, one year a row, the strong El Niño years gather along one edge.
#include <algorithm>
#include <print>
#include <ranges>
#include <string>
#include <vector>

#include <protovq/protovq.hpp>

#include "support/csv.hpp"
#include "support/program.hpp"

namespace vq = protovq;

/// Each unit's pattern over the rows that it wins.
vq::svg::Picture patterns(const vq::Map<float>& map, const support::NamedRows<float>& table) {
  const auto curve = [](const auto& values) {
    vq::Matrix<double> xy(values.size(), 2);
    for (vq::Index j = 0; j < values.size(); ++j) xy.row(j) << double(j + 1), values[j];
    return xy;
  };
  const vq::svg::Range range = vq::svg::Range{table.values.minCoeff(), table.values.maxCoeff()}.scaled(1.1);
  std::vector<vq::svg::Picture> panels;
  for (vq::Index unit = 0; unit < map.size(); ++unit) {
    vq::svg::Plot plot({.y_range = range, .width = 130, .height = 100});
    for (const auto& row : table.values.rowwise()) {
      if (map.assign_one(row) == unit) plot.line(curve(row), {.colour = vq::svg::grey, .size = 0.7});
    }
    panels.push_back(plot.line(curve(map.prototypes().row(unit))).picture());
  }
  return vq::svg::side_by_side(panels, 4);
}

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, "ocean TABLE.csv [ROW_NAME...]", 1, 1000);
  const auto table = support::read_named_rows(arguments[0]);

  const auto grid = vq::Topology::grid(3, 4);
  const auto map = vq::Som<float>(grid).fit(table.values).model;
  const std::vector<vq::Index> units = map.assign(table.values);

  vq::svg::MapOptions names{
      .value_label = "mean of the pattern", .labels = std::vector<std::string>(12), .cell_width = 120};
  std::vector<int> counts(12);
  for (const auto& [unit, name] : std::views::zip(units, table.names)) {
    std::string& label = names.labels[static_cast<std::size_t>(unit)];
    const int earlier = counts[static_cast<std::size_t>(unit)]++;
    if (earlier < 18) label += (earlier == 0 ? "" : (earlier % 3 == 0 ? "\n" : " ")) + name;
    if (earlier == 18) label += "\n…";
  }
  const vq::Vector<float> means = map.prototypes().rowwise().mean();
  support::save(vq::svg::side_by_side({patterns(map, table), vq::svg::cells(grid, means, names)}), "ocean.svg");

  vq::svg::Range rows;
  vq::svg::Range columns;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const auto found = std::ranges::find(table.names, arguments[i]);
    if (found == table.names.end()) arguments.reject("no row is named '" + arguments[i] + "'");
    const vq::Index unit = map.assign_one(table.values.row(found - table.names.begin()));
    std::println("{}: row {}, column {}", arguments[i], grid.row(unit), grid.column(unit));
    rows.include(double(grid.row(unit)));
    columns.include(double(grid.column(unit)));
  }
  std::print("quantization_error={:g} topographic_error={:g}", map.quantization_error(table.values),
             map.topographic_error(table.values));
  if (!rows.empty())
    std::print(" along_one_edge={:d}", rows.high == 0 || rows.low == 2 || columns.high == 0 || columns.low == 3);
  std::print("\n");
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
