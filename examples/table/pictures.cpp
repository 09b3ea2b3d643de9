#include "pictures.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <protovq/features/coded_table.hpp>

#include "text.hpp"

namespace table {
namespace {

constexpr double days_in_a_year = 365.2425;

std::vector<std::string> group_names(const Groups& groups) {
  std::vector<std::string> names;
  for (Index group = 0; group < std::ssize(groups.profiles); ++group) names.push_back(groups.name(group));
  return names;
}

/// What each column of the coded matrix stands for.
std::vector<std::string> coded_names(const vq::TableCoding<float>& coding) {
  std::vector<std::string> names;
  for (const vq::ColumnCoding<float>& column : coding.columns()) {
    for (Index j = 0; j < column.width(); ++j) {
      std::string level;
      if (const auto* category = column.category()) {
        Index highest = 0;
        category->codes.col(j).head(std::ssize(category->levels)).maxCoeff(&highest);
        level = category->levels[to_size(highest)];
      }
      const bool is_value = column.number() != nullptr && j == 0;
      names.push_back(column.name + (is_value ? "" : level.empty() ? " missing" : ": " + level));
    }
  }
  return names;
}

/// Three such maps fit a page's width, unless the map is very wide.
vq::svg::MapOptions panel(const Model& model, const std::string& title) {
  const vq::Topology& topology = model.map()->topology();
  const auto columns = static_cast<double>(topology.column(topology.size() - 1) + 1);
  return {.title = first_letters(title, 36),
          .cell_width = std::clamp(230 / (columns + 0.5), 6.0, 40.0),
          .regions = model.prototype_region};
}

/// The units' levels, of which the few commonest get a colour. A unit whose rows mostly have rare levels gets none.
vq::svg::Picture level_plane(const Model& model, const vq::Column& column, const vq::svg::MapOptions& options) {
  constexpr float least_flag = 0.25;
  constexpr std::size_t most_colours = 8;
  const vq::ColumnCoding<float>& coding = model.coding().column(column.name());
  const bool has_rare_levels = coding.category()->codes.bottomRows(1).isZero();
  std::map<std::string_view, std::vector<Index>> units;
  for (Index unit = 0; unit < column.size(); ++unit) {
    const auto flags = model.map()->prototypes().row(unit).segment(coding.first, coding.width());
    if (!has_rare_levels || flags.maxCoeff() >= least_flag) units[column.level(unit)].push_back(unit);
  }
  while (units.size() > most_colours) {
    units.erase(std::ranges::min_element(units, {}, [](const auto& entry) { return entry.second.size(); }));
  }
  std::vector<Label> colours(to_size(column.size()), -1);
  std::vector<std::string> names;
  for (const auto& [level, own] : units) {
    for (const Index unit : own) colours[to_size(unit)] = std::ssize(names);
    names.push_back(level.empty() ? "(missing)" : first_letters(level, 32));
  }
  return vq::svg::categories(model.map()->topology(), colours, names, options);
}

vq::svg::Picture plane(const Model& model, const vq::Column& column) {
  const vq::Topology& topology = model.map()->topology();
  const vq::svg::MapOptions options = panel(model, axis_title(model.reading, column.name()));
  if (column.is_category()) return level_plane(model, column, options);
  // Where a unit's rows mostly have a gap, this shows the value that stands in for it.
  const vq::ColumnCoding<float>& coding = model.coding().column(column.name());
  std::vector<double> values = model.map()->component_plane(coding.first);
  for (double& value : values) value = axis_value(model.reading, column.name(), coding.number()->decoded(value));
  return vq::svg::cells(topology, values, options);
}

/// The points of the rows that have both numbers, with their labels.
std::pair<vq::Matrix<double>, std::vector<Label>> points_of(const vq::Table& table,
                                                            const std::vector<std::string>& axes,
                                                            const Reading& reading, const std::vector<Label>& labels) {
  constexpr Index most_points = 5000;
  vq::Matrix<double> points(std::min(most_points, table.rows()), 2);
  std::vector<Label> kept;
  const vq::Permutation shuffled(table.rows(), 0);
  for (Index i = 0; i < points.rows(); ++i) {
    const auto value = [&](const std::string& name) {
      return axis_value(reading, name, table[name].number(shuffled[i]));
    };
    const Eigen::RowVector2d point(value(axes[0]), value(axes[1]));
    if (point.hasNaN()) continue;
    points.row(std::ssize(kept)) = point;
    kept.push_back(labels[to_size(shuffled[i])]);
  }
  return {points.topRows(std::ssize(kept)), kept};
}

vq::svg::Picture scatter(const Model& model, const Groups& groups, const std::vector<std::string>& axes) {
  const bool labelled = !model.label.empty();
  std::vector<Label> of_row(groups.of_row.begin(), groups.of_row.end());
  for (Index row = 0; labelled && row < std::ssize(of_row); ++row)
    of_row[to_size(row)] = groups.data.y.labels().value(row);
  const auto numbers = std::views::iota(Label{0}, model.prototypes().rows()) | std::ranges::to<std::vector>();
  const auto [rows, row_labels] = points_of(groups.data.table, axes, model.reading, of_row);
  const auto [prototypes, labels] =
      points_of(model.prototypes(), axes, model.reading, labelled ? model.prototype_class : numbers);

  vq::svg::Plot plot({.x_label = axis_title(model.reading, axes[0]),
                      .y_label = axis_title(model.reading, axes[1]),
                      .class_names = labelled ? model.names : group_names(groups),
                      .width = 560,
                      .height = 420});
  const auto is_number = [](const Field& field) { return field.kind == Kind::number; };
  if (model.reading.fields.size() == 2 && std::ranges::all_of(model.reading.fields, is_number)) {
    plot.regions([&](double x, double y) {
      const vq::Table point{{axes[0], {x}}, {axes[1], {y}}};
      return labelled ? model.predict(point)[0] : model.assign(point)[0];
    });
  }
  return plot.points(rows, row_labels).prototypes(prototypes, labels).picture();
}

}  // namespace

std::string axis_title(const Reading& reading, const std::string& column) {
  const std::string& unit = reading.field(column).unit;
  return unit.empty() ? column : column + " (" + unit + ')';
}

double axis_value(const Reading& reading, const std::string& column, double value) {
  return reading.field(column).kind == Kind::date ? 1970 + value / days_in_a_year : value;
}

std::vector<vq::svg::Picture> map_overview(const Model& model, const Groups& groups) {
  const vq::Topology& topology = model.map()->topology();
  std::vector<vq::svg::Picture> panels{
      vq::svg::categories(topology, model.prototype_region, group_names(groups), panel(model, "Regions")),
      vq::svg::cells(topology, model.map()->u_matrix(), panel(model, "Distance to the neighbours")),
      vq::svg::cells(topology, model.prototype_rows, panel(model, "Rows"))};
  if (!model.label.empty()) {
    panels.push_back(vq::svg::categories(topology, model.prototype_class, model.names, panel(model, model.label)));
  }
  return panels;
}

std::vector<vq::svg::Picture> map_planes(const Model& model, const Groups& groups) {
  constexpr std::size_t most_planes = 21;
  std::vector<vq::svg::Picture> panels;
  for (const std::string& name : groups.telling_columns() | std::views::take(most_planes)) {
    panels.push_back(plane(model, model.prototypes()[name]));
  }
  return panels;
}

vq::svg::Picture projection(const Groups& groups) {
  const vq::CodedTable<float> coded(groups.data.table);
  const std::vector<std::string> names = coded_names(coded.coding());
  if (groups.data.label.empty()) {
    return vq::svg::groups(coded.matrix(), groups.of_row, {.feature_names = names, .group_names = group_names(groups)});
  }
  return vq::svg::groups(coded.matrix(), groups.data.y.labels(),
                         {.feature_names = names, .group_names = groups.data.y.names()});
}

vq::svg::Picture picture_of(const Model& model, const Groups& groups) {
  if (model.map() != nullptr) {
    std::vector<vq::svg::Picture> panels = map_overview(model, groups);
    panels.append_range(map_planes(model, groups));
    return vq::svg::side_by_side(panels, std::lround(std::ceil(std::sqrt(static_cast<double>(panels.size())))));
  }
  std::vector<std::string> axes = groups.telling_columns();
  std::erase_if(axes, [&](const std::string& name) { return groups.data.table[name].is_category(); });
  // A column that is mostly one value would draw a line.
  const std::vector<vq::Trait>& traits = groups.profiles[to_size(groups.of_row.front())].traits;
  std::ranges::stable_partition(axes, [&](const std::string& name) {
    const vq::Quartiles& all = std::ranges::find(traits, name, &vq::Trait::column)->overall;
    return all.lower < all.median && all.median < all.upper;
  });
  return axes.size() < 2 ? projection(groups) : scatter(model, groups, axes);
}

}  // namespace table
