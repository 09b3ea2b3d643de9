#pragma once

// Dates and time stamps, as days since 1 January 1970.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace table {

/// How to read 01/02/2024. A date that starts with its year, or names its month, needs neither.
enum class DateOrder : std::uint8_t { day_first, month_first };

/// Reads 2024-02-01, 1.2.2024, 2/1/24, 1 Feb 2024 and the like, with or without a time. A time zone is ignored.
std::optional<double> parse_date(std::string_view text, DateOrder order);

/// As in 2024-02-01.
std::string date_text(double days);

std::string weekday_of(double days);

/// From 1 to 12.
double month_of(double days);

}  // namespace table
