#include "display.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <optional>
#include <stdexcept>

#include "text.hpp"

namespace table {
namespace {

std::string share_text(std::optional<double> share) { return share ? percent(*share, 1) : "-"; }

}  // namespace

void print_note(const std::string& note) { std::cerr << "note: " << note << '\n'; }

void print_grid(std::ostream& out, const Grid& grid, std::size_t left_aligned) {
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], display_width(printable(row[j])));
  }
  for (const auto& row : grid) {
    std::string line;
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string cell = printable(row[j]);
      const std::string padding(widths[j] - display_width(cell), ' ');
      line += (j == 0 ? "" : "  ") + (j < left_aligned ? cell + padding : padding + cell);
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string counted(Index count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

Label class_named(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, composed(name));
  if (found != names.end()) return found - names.begin();
  throw std::runtime_error("there is no class " + in_quotes(name) + "; the classes are" + listed(names));
}

double digit_unit(double magnitude, int digit) {
  return std::pow(10, std::floor(std::log10(std::max(std::abs(magnitude), 1e-200))) + 1 - digit);
}

std::string rounded(double value, double unit) {
  return std::format("{:.15g}", std::round(value / unit) * unit + 0.0);  // the sum turns -0 into 0
}

std::string percent(double share, int decimals) { return std::format("{:.{}f}%", 100 * share, decimals); }

std::string value_text(const Reading& reading, const std::string& name, double value, double unit) {
  if (std::isnan(value)) return "missing";
  const Field& field = reading.field(name);
  if (field.kind == Kind::date) return date_text(value);
  const std::string number = rounded(value, unit > 0 ? unit : std::min(1.0, digit_unit(value, 4)));
  return field.unit.empty() || field.unit == "%" ? number + field.unit : number + ' ' + field.unit;
}

std::string cell_text(const Reading& reading, const vq::Column& column, Index row) {
  if (column.is_category() && !column.is_missing(row)) return std::string(column.level(row));
  return value_text(reading, column.name(), column.number(row));
}

std::vector<vq::Trait> marked_traits(const vq::Profile& profile, std::size_t most) {
  constexpr double noticeable = 0.25;
  // So much also arises by chance among a few rows.
  const double evidence = static_cast<double>(profile.rows) * (1 - profile.share);
  const double least = std::max(noticeable, 2 / std::sqrt(std::max(4.0, evidence)));
  std::vector<vq::Trait> traits;
  for (const vq::Trait& trait : profile.traits) {
    if (traits.size() < most && std::abs(trait.effect) >= least) traits.push_back(trait);
  }
  return traits;
}

std::string trait_text(const Reading& reading, const vq::Trait& trait) {
  if (trait.marked) return trait.column + (trait.marked->level.empty() ? " missing" : ": " + trait.marked->level);
  if (reading.field(trait.column).kind >= Kind::date) return (trait.effect < 0 ? "early " : "late ") + trait.column;
  return (trait.effect < 0 ? "low " : "high ") + trait.column;
}

std::string profile_text(const Reading& reading, const vq::Profile& profile) {
  std::string text;
  for (const vq::Trait& trait : marked_traits(profile, 3)) {
    text += (text.empty() ? "" : ", ") + trait_text(reading, trait);
    if (trait.marked) text += " (" + percent(trait.marked->share) + ')';
  }
  return text.empty() ? "nothing in particular" : text;
}

Grid score_grid(const vq::Scores& scores, const vq::Scores& guessed) {
  Grid grid{{"", "this model", "guessing"},
            {"accuracy", percent(scores.accuracy, 2), percent(guessed.accuracy, 2)},
            {"balanced accuracy", percent(scores.balanced_accuracy, 2), percent(guessed.balanced_accuracy, 2)}};
  const auto add = [&](const char* name, std::optional<double> own, std::optional<double> other) {
    if (own && other) grid.push_back({name, std::format("{:.3f}", *own), std::format("{:.3f}", *other)});
  };
  add("log loss", scores.log_loss, guessed.log_loss);
  add("AUC", scores.auc, guessed.auc);
  add("calibration error", scores.calibration_error, guessed.calibration_error);
  return grid;
}

Grid class_grid(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names) {
  Grid grid{{"class", "rows", "recall", "precision"}};
  for (Index j = 0; j < confusion.counts.rows(); ++j) {
    grid.push_back({names[to_size(confusion.classes[to_size(j)])], std::to_string(confusion.counts.row(j).sum()),
                    share_text(confusion.recall(j)), share_text(confusion.precision(j))});
  }
  return grid;
}

Grid confusion_grid(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names) {
  constexpr Index most_in_a_matrix = 40;
  constexpr std::size_t line_width = 100;
  const Index classes = confusion.counts.rows();
  const auto name = [&](Index j) { return names[to_size(confusion.classes[to_size(j)])]; };
  std::size_t names_width = 0;
  for (Index j = 0; j < classes; ++j) names_width += display_width(name(j)) + 2;
  const bool numbered = names_width > line_width;

  Grid list{{"true", "predicted", "rows"}};
  Grid matrix{{"true \\ predicted"}};
  for (Index i = 0; i < classes; ++i) {
    matrix[0].push_back(numbered ? std::to_string(i + 1) : name(i));
    matrix.push_back({numbered ? std::format("{} ({})", name(i), i + 1) : name(i)});
    for (Index j = 0; j < classes; ++j) {
      const Index count = confusion.counts(i, j);
      matrix.back().push_back(count == 0 ? "." : std::to_string(count));
      if (count > 0) list.push_back({name(i), name(j), std::to_string(count)});
    }
  }
  return classes <= most_in_a_matrix ? matrix : list;
}

std::string missed_text(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names) {
  std::vector<std::string> missed;
  for (Index j = 0; j < confusion.counts.rows(); ++j) {
    if (confusion.recall(j) == 0) missed.push_back(names[to_size(confusion.classes[to_size(j)])]);
  }
  return missed.empty()
             ? ""
             : "the model finds none of the class" + std::string(missed.size() > 1 ? "es" : "") + listed(missed);
}

void print_scores(std::ostream& out, const vq::Scores& scores, const vq::Scores& guessed,
                  const std::vector<std::string>& names) {
  const vq::ConfusionMatrix& confusion = scores.confusion;
  out << rounded(100 * scores.accuracy, 0.01) << "% (" << confusion.counts.trace() << " of " << confusion.counts.sum()
      << " rows)\n\n";
  for (const Grid& grid :
       {score_grid(scores, guessed), class_grid(confusion, names), confusion_grid(confusion, names)}) {
    print_grid(out, grid, 1);
    out << '\n';
  }
}

}  // namespace table
