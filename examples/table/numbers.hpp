#pragma once

// Numbers as spreadsheets write them.

#include <optional>
#include <string_view>

namespace table {

/// The finite value of `text`, given the decimal mark ('.' or ','). Thousands may be set apart by the other mark,
/// a space or an apostrophe, but only in groups of exactly three digits.
std::optional<double> parse_number(std::string_view text, char decimal);

/// Whether `text` is a number with either decimal mark.
bool is_number(std::string_view text);

}  // namespace table
