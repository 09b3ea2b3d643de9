#include "numbers.hpp"

#include <cmath>
#include <cstdlib>
#include <string>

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
  if (skip(text, "-") || skip(text, "\u2212")) {
    plain += '-';
  } else {
    skip(text, "+");
  }
}

bool skip_thousands_mark(std::string_view& text, char decimal) {
  return skip(text, decimal == '.' ? "," : ".") || skip(text, " ") || skip(text, "\u00A0") || skip(text, "\u202F") ||
         skip(text, "'") || skip(text, "\u2019");
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  std::string plain;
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
  const double value = std::strtod(plain.c_str(), nullptr);  // the program never leaves the C locale
  if (!text.empty() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

}  // namespace table
