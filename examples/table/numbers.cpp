#include "numbers.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "text.hpp"

namespace table {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

/// Moves the leading digits of `text` to `plain`, and counts them.
std::size_t move_digits(std::string_view& text, std::string& plain) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') plain += text[count++];
  text.remove_prefix(count);
  return count;
}

void move_sign(std::string_view& text, std::string& plain) {
  if (skip(text, "-") || skip(text, "\u2212") || skip(text, "\u2013")) {
    plain += '-';
  } else {
    skip(text, "+");
  }
}

bool skip_thousands_mark(std::string_view& text, char decimal) {
  return skip(text, decimal == '.' ? "," : ".") || skip(text, " ") || skip(text, "\u00A0") || skip(text, "\u202F") ||
         skip(text, "'") || skip(text, "\u2019");
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  if (error != std::errc() || end != std::to_address(text.end()) || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (decimal == '.' || !text.contains('.')) {
    if (const auto value = plain_number(text)) return value;
  }
  std::string narrow;
  if (text.contains("\xEF\xBC")) text = narrow = folded(text);  // full-width digits and signs start so
  std::string plain;
  if (text.starts_with('(') && text.ends_with(')')) {  // accountants have two more ways to write a minus
    plain += '-';
    text = text.substr(1, text.size() - 2);
  } else if (text.ends_with('-')) {
    plain += '-';
    text.remove_suffix(1);
  }
  move_sign(text, plain);
  const bool leading_zero = text.starts_with('0');
  std::size_t digits = move_digits(text, plain);
  if (digits >= 1 && digits <= 3 && !leading_zero) {
    while (skip_thousands_mark(text, decimal)) {
      if (move_digits(text, plain) != 3) return std::nullopt;
    }
  }
  if (skip(text, {&decimal, 1})) {
    plain += '.';
    digits += move_digits(text, plain);
  }
  if (digits == 0) return std::nullopt;
  if (skip(text, "e") || skip(text, "E")) {
    plain += 'e';
    move_sign(text, plain);
    if (move_digits(text, plain) == 0) return std::nullopt;
  }
  return text.empty() ? plain_number(plain) : std::nullopt;
}

bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

std::string unit_of(std::string_view text) {
  const std::size_t last_digit = text.find_last_of("0123456789");
  if (last_digit == std::string_view::npos) return "";
  const std::size_t start = text.find_first_not_of("(+-");
  if (const std::string first = first_letters(text.substr(start), 1); is_currency_sign(first)) return first;
  return std::string(trimmed(text.substr(last_digit + 1)));
}

std::string without_unit(std::string_view text, std::string_view unit) {
  const std::size_t at = text.ends_with(unit) ? text.size() - unit.size() : text.find(unit);
  if (at == std::string_view::npos || (at > 1 && at + unit.size() < text.size())) return std::string(text);
  return std::string(trimmed(text.substr(0, at))).append(trimmed(text.substr(at + unit.size())));
}

}  // namespace table
