#pragma once

// Results as text for a terminal.

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace table {

using Grid = std::vector<std::vector<std::string>>;

/// Tells the user, on standard error.
void print_note(const std::string& note);

/// The worth of that significant digit of `magnitude`: 0.1 for the fourth digit of 123.45.
double digit_unit(double magnitude, int digit);

/// The multiple of `unit` that is nearest to `value`.
std::string rounded(double value, double unit);

/// Prints the cells in columns, aligned to the right.
void print_grid(std::ostream& out, const Grid& grid);

/// Prints the accuracy and the confusion matrix. Classes are indices into `names`.
void print_accuracy(std::ostream& out, const std::vector<std::int64_t>& truth,
                    const std::vector<std::int64_t>& predicted, const std::vector<std::string>& names);

}  // namespace table
