#include "dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <format>
#include <utility>

namespace table {
namespace {

namespace chrono = std::chrono;

/// Takes the parts of a date off the front of a text.
struct DateScanner {
  std::string_view rest;

  std::string_view take_while(bool (*belongs)(char)) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest, belongs) - rest.begin());
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }

  std::string_view digits() {
    return take_while([](char letter) { return letter >= '0' && letter <= '9'; });
  }

  /// In lower case.
  std::string word() {
    std::string letters(take_while([](char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; }));
    for (char& letter : letters) letter = static_cast<char>(letter | ' ');
    return letters;
  }

  bool skip(std::string_view any_of) {
    const std::size_t size = std::min(rest.size(), rest.find_first_not_of(any_of));
    rest.remove_prefix(size);
    return size > 0;
  }

  /// -1 unless there are one to four digits.
  static int value_of(std::string_view digits) {
    return digits.empty() || digits.size() > 4 ? -1 : std::stoi(std::string(digits));
  }
};

int month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? -1 : static_cast<int>(found - names.begin()) + 1;
}

std::optional<chrono::year_month_day> scan_day(DateScanner& in, DateOrder order) {
  std::array<int, 3> values{};
  std::array<std::size_t, 3> lengths{};  // 0 for the name of a month
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0 && !in.skip("-/., ")) return std::nullopt;
    const std::string_view digits = in.digits();
    lengths[i] = digits.size();
    values[i] = digits.empty() ? month_named(in.word()) : DateScanner::value_of(digits);
    if (values[i] < 0) return std::nullopt;
  }
  auto [day, month, year] = values;
  if (lengths[0] == 4) {
    std::swap(day, year);
  } else if (lengths[2] != 2 && lengths[2] != 4) {
    return std::nullopt;
  } else if (lengths[0] == 0 || (lengths[1] != 0 && order == DateOrder::month_first)) {
    std::swap(day, month);
  }
  if (year < 100) year += year < 69 ? 2000 : 1900;  // as POSIX has it
  const chrono::year_month_day date = chrono::year(year) / month / day;
  return month <= 12 && day <= 31 && date.ok() ? std::optional(date) : std::nullopt;
}

/// As a fraction of the day.
std::optional<double> scan_time(DateScanner& in) {
  int hour = DateScanner::value_of(in.digits());
  const int minute = in.skip(":") ? DateScanner::value_of(in.digits()) : -1;
  const int second = in.skip(":") ? DateScanner::value_of(in.digits()) : 0;
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
  if (in.skip(".,")) in.digits();
  in.skip(" \u202F");
  if (const std::string word = in.word(); word == "am" || word == "pm") hour = hour % 12 + (word == "pm" ? 12 : 0);
  in.skip("+-: 0123456789");
  if (!in.rest.empty()) return std::nullopt;
  return (hour * 3600 + minute * 60 + second) / 86'400.0;
}

chrono::sys_days day_of(double days) { return chrono::sys_days(chrono::days(std::lround(std::floor(days)))); }

}  // namespace

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  DateScanner in{text};
  const auto date = scan_day(in, order);
  if (!date) return std::nullopt;
  const auto days = static_cast<double>(chrono::sys_days(*date).time_since_epoch().count());
  if (in.rest.empty()) return days;
  in.skip(" T,");
  return scan_time(in).transform([&](double time) { return days + time; });
}

std::string date_text(double days) {
  const chrono::year_month_day date(day_of(days + 1e-5));  // a mean may fall just short of midnight
  return std::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

std::string weekday_of(double days) {
  constexpr std::array names{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
  return names[chrono::weekday(day_of(days)).c_encoding()];
}

double month_of(double days) { return unsigned{chrono::year_month_day(day_of(days)).month()}; }

}  // namespace table
