#include "report.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "pictures.hpp"
#include "text.hpp"

namespace table {
namespace {

using html::element;
using html::Markup;

std::string summary_text(const Model& model, const Groups& groups) {
  const Index rows = std::ranges::fold_left(model.prototype_rows, Index{0}, std::plus());
  const Index size = model.prototypes().rows();
  std::string text = counted(rows, "row") + " and " + counted(groups.data.table.cols(), "column");
  if (model.map() != nullptr) {
    text += " on a map of " + counted(size, "unit") + ", cut into " + counted(std::ssize(groups.profiles), "region");
  } else {
    text += (model.label.empty() ? " in " : ", summed up in ") + counted(size, groups.noun);
  }
  if (!model.label.empty()) text += ", to predict " + in_quotes(model.label);
  if (rows > groups.data.table.rows())
    text += ". The profiles are from a sample of " + counted(groups.data.table.rows(), "row");
  return text + '.';
}

vq::svg::Picture calibration_picture(const Model& model, const vq::Predictions& trial, const Data& data) {
  constexpr Index least_rows = 5;
  const auto of = trial.classes.size() == 2 ? std::optional(rarest_class(data)) : std::nullopt;
  const std::string subject = of ? first_letters(model.names[to_size(*of)], 20) : "the predicted class";
  vq::svg::Plot plot({.title = "Calibration for " + subject,
                      .x_label = "predicted, %",
                      .y_label = "observed, %",
                      .x_range = {-3, 103},
                      .y_range = {-3, 103},
                      .width = 220,
                      .height = 200});
  plot.line(vq::Matrix<double>{{0, 0}, {100, 100}}, {.colour = vq::svg::grey, .size = 1});
  for (const vq::CalibrationBin& bin : vq::calibration_curve(trial.truth, trial.probabilities, trial.classes, of)) {
    if (bin.rows < least_rows) continue;
    const double share = static_cast<double>(bin.rows) / static_cast<double>(trial.truth.size());
    plot.points(100 * Eigen::RowVector2d(bin.predicted, bin.observed), {.size = 2 + 6 * std::sqrt(share)});
  }
  return plot.picture();
}

Markup score_section(const Model& model, const Trial& trial, const Data& data) {
  Markup parts =
      html::grid(score_grid(trial.scores, trial.guessed)) + html::grid(class_grid(trial.scores.confusion, model.names));
  std::string lead = std::format(
      "Measured on {} that were held out of a training on the other {}. Guessing always names the commonest class. "
      "Recall is the share of a class that is found, and precision the share of its predictions that are right.",
      counted(std::ssize(trial.predictions.truth), "row"), trial.training_rows);
  if (model.classifier() != nullptr) {
    parts += html::figures({calibration_picture(model, trial.predictions, data)});
    lead += " Probabilities can be taken at their word where the dots, sized by their rows, lie on the diagonal.";
  }
  parts += html::grid(confusion_grid(trial.scores.confusion, model.names));
  const std::string warning = missed_text(trial.scores.confusion, model.names);
  return html::section(
      "How well it predicts", lead,
      (warning.empty() ? Markup() : element("p", "In the held-out rows, " + warning + '.', "warning")) +
          element("div", parts, "flow"));
}

Markup class_rates(const Model& model, const Data& data, const vq::Profile& profile) {
  constexpr std::size_t most_named = 3;
  std::vector<double> rates(model.names.size());
  for (const auto [label, rate] : std::views::zip(data.y.labels().classes(), profile.class_rates))
    rates[to_size(label)] = rate;
  auto order = std::views::iota(Index{0}, std::ssize(rates)) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, {}, [&](Index j) { return -rates[to_size(j)]; });
  Markup named;
  for (const Index j : order | std::views::take(most_named)) {
    if (rates[to_size(j)] == 0) break;
    named += element("span", html::dot(j) + html::text(model.names[to_size(j)] + ' ' + percent(rates[to_size(j)], 1)),
                     "key");
  }
  return html::bar(rates) + element("p", named);
}

Grid trait_grid(const Reading& reading, const vq::Profile& profile) {
  Grid grid{{"set apart by", "here", "elsewhere"}};
  for (const vq::Trait& trait : marked_traits(profile, 6)) {
    // Where the medians are the same, the quartiles show the difference.
    const auto numbers = [&](const vq::Quartiles& quartiles) {
      const auto value = [&](double number) { return value_text(reading, trait.column, number); };
      if (trait.quartiles.median != trait.elsewhere.median || quartiles.lower == quartiles.upper)
        return value(quartiles.median);
      return value(quartiles.lower) + " to " + value(quartiles.upper);
    };
    grid.push_back({trait_text(reading, trait), trait.marked ? percent(trait.marked->share) : numbers(trait.quartiles),
                    trait.marked ? percent(trait.marked->elsewhere) : numbers(trait.elsewhere)});
    if (grid.back()[1] == grid.back()[2]) grid.pop_back();
  }
  return grid;
}

Markup card(const Model& model, const Data& data, const Markup& name, const vq::Profile& profile) {
  constexpr std::size_t most_cells = 30;
  Markup content =
      element("h3", name + html::text(": " + counted(profile.rows, "row") + ", " + percent(profile.share, 1)));
  if (!model.label.empty()) content += class_rates(model, data, profile);
  const Grid traits = trait_grid(data.reading, profile);
  content += traits.size() > 1 ? html::grid(traits) : element("p", "No column sets these rows apart.");

  Grid cells{{"column", "value"}};
  for (const vq::Trait& trait : profile.traits | std::views::take(most_cells)) {
    cells.push_back({trait.column, cell_text(data.reading, data.table[trait.column], *profile.typical_row)});
  }
  const std::string row = std::format("The most typical is row {}", data.row_numbers[to_size(*profile.typical_row)]);
  return element("div", content + element("details", element("summary", row) + html::grid(cells)), "card");
}

Markup card_section(const Model& model, const Groups& groups) {
  constexpr std::size_t most_cards = 120;
  const std::vector<Index> order = groups.by_size();
  Markup cards;
  const bool has_colours = model.label.empty() || model.map() != nullptr;
  for (const Index group : order | std::views::take(most_cards)) {
    const Markup name = (has_colours ? html::dot(group) : Markup()) + html::text(groups.name(group));
    cards += card(model, groups.data, name, groups.profiles[to_size(group)]);
  }
  std::string lead = "Each card tells of the rows that its " + groups.noun + " stands for, the largest group first. " +
                     "Numbers are medians, or the middle half of the rows; levels and gaps are shares of the rows.";
  if (order.size() > most_cards) lead += std::format(" These are the largest {} of {}.", most_cards, order.size());
  return html::section("The " + groups.noun + 's', lead, element("div", cards, "cards"));
}

/// A rare class may be the likeliest for no row, and its prototypes then stand for hardly any. This shows where it is.
Markup band_section(const Model& model, const Data& data) {
  constexpr std::array names{"the highest tenth", "between", "the lower half"};
  const Label rare = rarest_class(data);
  const vq::Vector<float> p = model.predict_proba(data.table).col(model.classes()[0] == rare ? 0 : 1);
  std::vector<float> sorted(p.begin(), p.end());
  std::ranges::sort(sorted);
  const float high = sorted[sorted.size() * 9 / 10];
  const float middle = sorted[sorted.size() / 2];
  std::vector<int> bands;
  for (const float probability : p) bands.push_back(probability < middle ? 2 : probability < high ? 1 : 0);
  Markup cards;
  for (const auto& [name, profile] :
       std::views::zip(names, vq::profiles(data.table, bands, std::ssize(names), data.y))) {
    if (profile.rows > 0) cards += card(model, data, html::text(name), profile);
  }
  const std::string subject = in_quotes(model.names[to_size(rare)]);
  return html::section("Where to find " + subject, "The training rows, ranked by their probability of " + subject + '.',
                       element("div", cards, "cards"));
}

Markup cluster_section(const Outcome& outcome, const Groups& groups) {
  std::vector<vq::svg::Picture> pictures{projection(groups)};
  std::string lead = "Each dot is a row, seen from the side that separates the colours best.";
  Markup choice;
  if (!outcome.cluster_scores.empty()) {
    pictures.push_back(vq::svg::scores(outcome.cluster_scores, outcome.model.prototypes().rows()));
    lead +=
        " The silhouette is higher where clusters lie further apart; of numbers that score alike, the smaller is "
        "chosen.";
    choice = element("p", choice_text(outcome), outcome.shows_groups ? "" : "warning");
  }
  return html::section("Overview", lead, choice + html::figures(pictures));
}

}  // namespace

std::string choice_text(const Outcome& outcome) {
  const Index count = outcome.model.prototypes().rows();
  const std::string tried =
      std::format("{} to {}", outcome.cluster_scores.front().clusters, outcome.cluster_scores.back().clusters);
  if (outcome.shows_groups) return std::format("Of {} clusters, {} fit best.", tried, count);
  return std::format("The rows fall into no clear groups. Of {} clusters, {} are the best way to cut them.", tried,
                     count);
}

Label rarest_class(const Data& data) {
  const vq::Labels& y = data.y.labels();
  const vq::Predictions guess = vq::guesses(y, std::vector<Label>{0});
  Index rarest = 0;
  guess.probabilities.row(0).minCoeff(&rarest);
  return y.classes()[to_size(rarest)];
}

html::Markup class_key(const Model& model) {
  Markup key;
  for (const auto [label, name] : std::views::enumerate(model.names))
    key += element("span", html::dot(label) + html::text(name), "key");
  return element("p", key);
}

std::string report_page(const std::string& title, const Outcome& outcome, const Groups& groups) {
  const Model& model = outcome.model;
  Markup body = element("h1", title) + element("p", summary_text(model, groups), "lead");
  if (outcome.trial) body += score_section(model, *outcome.trial, groups.data);
  if (model.classifier() != nullptr) {
    body += column_sections(model, groups.data);
    if (model.classes().size() == 2) body += band_section(model, groups.data);
  } else if (model.map() != nullptr) {
    body += html::section("The map",
                          "Each row lies in the unit that is most like it, and like units are neighbours. Lines are "
                          "the borders of the regions.",
                          html::figures(map_overview(model, groups)));
  } else {
    body += cluster_section(outcome, groups);
  }
  body += card_section(model, groups);
  if (model.map() != nullptr) {
    body += html::section("The columns on the map",
                          "Each unit's value or level, first for the columns in which the regions differ most. "
                          "White units have rarer levels.",
                          html::figures(map_planes(model, groups)));
  }
  return html::page(title, body);
}

}  // namespace table
