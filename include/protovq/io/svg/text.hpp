// Numbers and users' text as XML.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include <protovq/check_compiler.hpp>

namespace protovq::detail {

/// A length in pixels, to two decimals and whatever the locale.
inline std::string pixels(double value) {
  const long long hundredths = std::llround(std::min(std::abs(value), 1e9) * 100);
  std::string text(value < 0 && hundredths > 0 ? 1 : 0, '-');
  text += std::to_string(hundredths / 100);
  if (hundredths % 100 != 0) text += {'.', static_cast<char>('0' + hundredths / 10 % 10)};
  if (hundredths % 10 != 0) text += static_cast<char>('0' + hundredths % 10);
  return text;
}

/// The length of the UTF-8 character that `text` starts with, or 0 if it is malformed or not allowed in XML.
inline std::size_t xml_character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 || lead == '\t' || lead == '\n' || lead == '\r' ? 1 : 0;
  const std::size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((static_cast<unsigned char>(byte) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  if (length == 4) return code >= 0x10000 && code <= 0x10ffff ? 4 : 0;
  if (length == 3) return code >= 0x800 && code < 0xfffe && (code < 0xd800 || code > 0xdfff) ? 3 : 0;
  return 2;
}

/// Any bytes as XML character data. What XML cannot hold becomes U+FFFD.
inline std::string xml_text(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t length = xml_character_length(text);
    switch (text[0]) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += length == 0 ? "&#xfffd;" : text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return escaped;
}

/// About how wide a line of UTF-8 is in a sans-serif font of size 1.
inline double text_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) {
    const auto value = static_cast<unsigned char>(byte);
    if (value >= 0xe3) {
      width += 1;  // mostly East Asian scripts
    } else if ((value & 0xc0U) != 0x80) {
      width += value >= 'A' && value <= 'Z' ? 0.72 : 0.6;
    }
  }
  return width;
}

}  // namespace protovq::detail
