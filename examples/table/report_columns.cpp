// The report's sections on the columns.
#include <algorithm>
#include <array>
#include <ranges>

#include <protovq/evaluation/explanations.hpp>

#include "pictures.hpp"
#include "report.hpp"
#include "text.hpp"

namespace table {
namespace {

/// Values from all over the column, but for its outermost 2%.
vq::Column usual_numbers(const vq::Column& column) {
  constexpr std::size_t steps = 50;
  std::vector<double> sorted;
  for (const Index row : filled_rows(column)) sorted.push_back(column.number(row));
  std::ranges::sort(sorted);
  std::vector<double> values;
  for (std::size_t step = 1; step < steps && !sorted.empty(); ++step)
    values.push_back(sorted[step * sorted.size() / steps]);
  if (!values.empty() && values.front() == values.back()) values = {sorted.front(), values.front(), sorted.back()};
  values.erase(std::ranges::unique(values).begin(), values.end());
  return {column.name(), std::move(values)};
}

/// The commonest few of those that have ten rows, or in a small table 1% of them.
vq::Column common_levels(const vq::Column& column) {
  constexpr std::size_t most_levels = 12;
  std::vector<std::pair<Index, std::string>> counts{{0, ""}};
  for (const std::string& level : column.levels()) counts.emplace_back(0, level);
  for (const std::int32_t code : column.codes()) --counts[to_size(code + 1)].first;
  std::ranges::sort(counts);
  std::erase_if(counts, [&](const auto& entry) { return -100 * entry.first < std::min<Index>(column.size(), 1000); });
  counts.resize(std::min(counts.size(), most_levels));
  return {column.name(), counts | std::views::values};
}

html::Markup curve(const Model& model, const Data& data, const vq::Column& column, const std::vector<Index>& shown) {
  const vq::Column values = usual_numbers(column);
  const vq::Matrix<double> p = vq::column_effect(*model.classifier(), data.table, values);
  const double highest = p(Eigen::seqN(0, p.rows()), shown).maxCoeff();
  vq::Matrix<double> line(p.rows(), 2);
  for (Index i = 0; i < p.rows(); ++i) line(i, 0) = axis_value(model.reading, column.name(), values.number(i));
  // A long tail would press all other values against the axis.
  const bool logarithmic = line(0, 0) > 0 && line(p.rows() - 1, 0) > 20 * line(p.rows() / 2, 0);
  if (logarithmic) line.col(0) = line.col(0).array().log10();
  vq::svg::Plot plot({.x_label = logarithmic ? "as a power of ten" : "",
                      .y_label = "%",
                      .y_range = {0, std::min(100.0, 1 + 115 * highest)},
                      .width = 250,
                      .height = 150});
  for (const Index j : shown) {
    line.col(1) = 100 * p.col(j);
    plot.line(line, {.colour = vq::svg::palette(model.classes()[to_size(j)])});
  }
  html::Markup result = html::figures({plot.picture()});
  if (!model.coding().column(column.name()).number()->flags_gaps) return result;
  const vq::Matrix<double> gap = vq::column_effect(*model.classifier(), data.table, {column.name(), {vq::missing}});
  const Index j = std::ranges::max(shown, {}, [&](Index other) { return gap(0, other); });
  return result + html::element("p", "If it is missing: " + percent(gap(0, j), 1) + ' ' +
                                         model.names[to_size(model.classes()[to_size(j)])]);
}

html::Markup level_bars(const Model& model, const Data& data, const vq::Column& column,
                        const std::vector<Index>& shown) {
  const vq::Column levels = common_levels(column);
  if (levels.size() == 0) return html::element("p", "All its levels are rare.");
  const vq::Matrix<double> p = vq::column_effect(*model.classifier(), data.table, levels);
  auto order = std::views::iota(Index{0}, p.rows()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, {}, [&](Index i) { return -p(i, shown.front()); });
  const bool alone = shown.size() == 1;
  const double full = alone ? std::clamp(1.3 * p.col(shown.front()).maxCoeff(), 0.01, 1.0) : 1;
  html::Markup rows;
  for (const Index i : order) {
    std::vector<double> shares(model.names.size());
    for (const Index j : shown) shares[to_size(model.classes()[to_size(j)])] = p(i, j) / full;
    rows += html::bar_row(cell_text(model.reading, levels, i), shares, alone ? percent(p(i, shown.front()), 1) : "");
  }
  return html::element("div", rows, "bars");
}

}  // namespace

html::Markup column_sections(const Model& model, const Data& data) {
  constexpr std::size_t most_bars = 20;
  constexpr std::size_t most_curves = 9;
  constexpr double least_relevance = 0.005;
  const std::vector<vq::ColumnAmount> all = vq::column_relevances(*model.classifier(), data.table);
  const auto relevant = all | std::views::take(most_bars) |
                        std::views::take_while([&](const auto& entry) { return entry.amount >= least_relevance; }) |
                        std::ranges::to<std::vector>();
  html::Markup bars;
  double rest = 1;
  for (const auto& [name, amount] : relevant) {
    bars += html::bar_row(name, std::array{amount / all.front().amount}, percent(amount, 1));
    rest -= amount;
  }
  if (relevant.empty()) return html::section("What matters", "The model relies on no column in particular.", {});
  bars = html::element("div", bars, "bars");
  if (const Index others = std::ssize(all) - std::ssize(relevant); others > 0) {
    bars += html::element(
        "p", "That leaves " + percent(std::max(0.0, rest), 1) + " for " + counted(others, "other column") + '.');
  }

  const std::vector<Label> classes = model.classes();
  auto shown = std::views::iota(Index{0}, std::ssize(classes)) | std::ranges::to<std::vector>();
  if (classes.size() == 2) shown = {classes[0] == rarest_class(data) ? 0 : 1};
  html::Markup cards;
  for (const auto& [name, amount] : relevant | std::views::take(most_curves)) {
    const vq::Column& column = data.table[name];
    if (!column.has_values()) continue;
    const html::Markup effect =
        column.is_category() ? level_bars(model, data, column, shown) : curve(model, data, column, shown);
    cards += html::element("div", html::element("h3", axis_title(model.reading, name)) + effect, "card");
  }
  const std::string subject =
      shown.size() == 1 ? in_quotes(model.names[to_size(classes[to_size(shown[0])])]) : "each class";
  return html::section("What matters", "How much the predictions rely on each column, as a share of all columns.",
                       bars) +
         html::section("How it matters",
                       "The mean probability of " + subject +
                           " if every row had this value and kept its others. "
                           "That is what the model has learned, and no proof of a cause.",
                       (shown.size() == 1 ? html::Markup() : class_key(model)) + html::element("div", cards, "cards"));
}

}  // namespace table
