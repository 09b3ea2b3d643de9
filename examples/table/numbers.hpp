#pragma once

// Numbers as spreadsheets write them.

#include <optional>
#include <string>
#include <string_view>

namespace table {

/// The finite value of `text`, given the decimal mark ('.' or ','). Thousands may be set apart by the other mark,
/// a space or an apostrophe, but only in groups of exactly three digits.
std::optional<double> parse_number(std::string_view text, char decimal);

/// Whether `text` is a number with either decimal mark.
bool is_number(std::string_view text);

/// The currency sign before the digits of `text`, or else whatever follows them, such as "%" or "kg".
std::string unit_of(std::string_view text);

/// `text` without that unit at its start or end.
std::string without_unit(std::string_view text, std::string_view unit);

}  // namespace table
