#pragma once

// Results as text, for the terminal and the report alike.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/evaluation/profiles.hpp>
#include <protovq/evaluation/validation.hpp>

#include "columns.hpp"

namespace table {

/// Rows of cells, of which the first is the header.
using Grid = std::vector<std::vector<std::string>>;

/// Tells the user, on standard error.
void print_note(const std::string& note);

/// Prints the cells in columns. The first `left_aligned` are aligned to the left, and the others to the right.
void print_grid(std::ostream& out, const Grid& grid, std::size_t left_aligned = 0);

/// "1 row", "2 rows".
std::string counted(Index count, std::string_view noun);

/// The label of a class that the user names; an error lists the classes.
Label class_named(const std::vector<std::string>& names, const std::string& name);

/// The worth of that significant digit of `magnitude`: 0.1 for the fourth digit of 123.45.
double digit_unit(double magnitude, int digit);

/// The multiple of `unit` that is nearest to `value`.
std::string rounded(double value, double unit);

std::string percent(double share, int decimals = 0);

/// A number or date of the column of that name, as its file would write it. `unit` is the worth of the last digit; by
/// default there are four digits, or all before the point.
std::string value_text(const Reading& reading, const std::string& name, double value, double unit = 0);

std::string cell_text(const Reading& reading, const vq::Column& column, Index row);

/// The few traits that set a group apart.
std::vector<vq::Trait> marked_traits(const vq::Profile& profile, std::size_t most);

/// A trait in a few words, such as "low income" or "home: rent".
std::string trait_text(const Reading& reading, const vq::Trait& trait);

/// The first three of those.
std::string profile_text(const Reading& reading, const vq::Profile& profile);

/// Each score, beside that of guessing.
Grid score_grid(const vq::Scores& scores, const vq::Scores& guessed);

/// The rows, recall and precision of each class.
Grid class_grid(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names);

/// A matrix, or a list of its cells that are not zero where there are more classes than a screen can show.
Grid confusion_grid(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names);

/// Names the classes of which no row is predicted right; empty if there are none.
std::string missed_text(const vq::ConfusionMatrix& confusion, const std::vector<std::string>& names);

/// Prints the three grids.
void print_scores(std::ostream& out, const vq::Scores& scores, const vq::Scores& guessed,
                  const std::vector<std::string>& names);

}  // namespace table
