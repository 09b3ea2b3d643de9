#pragma once

// The text of an exported C header: names, literals and constant tables.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include <protovq/core/data/samples.hpp>

namespace protovq::detail {

inline bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_c_name_part(char c) { return is_ascii_letter(c) || (c >= '0' && c <= '9') || c == '_'; }

/// The shortest literal that a compiler reads back as `value`.
template <Real Scalar>
std::string c_literal(Scalar value) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return sizeof(Scalar) == 4 ? text + 'f' : text;
}

inline std::string c_literal(std::int64_t value) {
  // C has no negative literals, and this value's magnitude fits no signed type.
  if (value == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807 - 1)";
  return std::to_string(value);
}

/// Any bytes as a string literal. All but the harmless ones become octal, so none can end the string or form a
/// trigraph.
inline std::string c_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_c_name_part(c) || std::string_view(" .,:;+-=()").contains(c)) {
      literal += c;
    } else {
      literal += {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
    }
  }
  return literal + '"';
}

/// A header that grows piece by piece.
template <Real Scalar>
class CSource {
 public:
  explicit CSource(std::string prefix) : prefix_(std::move(prefix)) {
    require(!prefix_.empty() && is_ascii_letter(prefix_[0]) && std::ranges::all_of(prefix_, is_c_name_part), "name is ",
            c_literal(prefix_), " but must be a C identifier that starts with a letter");
  }

  /// Appends the library's own code, in which `@` stands for the prefix and `$` for the scalar type.
  void code(std::string_view text) {
    for (const char c : text) {
      if (c == '@') {
        text_ += prefix_;
      } else if (c == '$') {
        text_ += sizeof(Scalar) == 4 ? "float" : "double";
      } else {
        text_ += c;
      }
    }
  }

  /// Defines `declarator` as a constant array of the items `item(0)` to `item(count - 1)`.
  template <std::invocable<Index> Item>
  void array(const std::string& declarator, Index count, const Item& item) {
    code(join("\nstatic const ", declarator, '[', count, "] = {"));
    std::size_t column = line_width;
    for (Index i = 0; i < count; ++i) {
      const std::string literal = ' ' + c_literal(item(i)) + ',';
      if (column + literal.size() > line_width) {
        text_ += "\n ";
        column = 1;
      }
      text_ += literal;
      column += literal.size();
    }
    text_ += "\n};\n";
  }

  /// Defines the function `@_name(i, j)`, which gives `values(i, j)`. With `bits` of 8 or 16, each column is stored
  /// as integers that divide its range evenly.
  void matrix(const std::string& name, const Samples<Scalar>& values, int bits) {
    const Index cols = values.cols();
    const Index count = values.rows() * cols;
    const std::string table = "@_" + name + "_table";
    std::string element = join(table, "[i * ", cols, " + j]");
    if (bits == 0) {
      array("$ " + table, count, [&](Index i) { return values(i / cols, i % cols); });
    } else {
      const double highest_level = (1 << bits) - 1;
      const Vector<Scalar> low = values.matrix().colwise().minCoeff();
      const Vector<Scalar> high = values.matrix().colwise().maxCoeff();
      const Vector<Scalar> step = (high - low) / static_cast<Scalar>(highest_level);
      array("$ @_" + name + "_low", cols, [&](Index j) { return low[j]; });
      array("$ @_" + name + "_step", cols, [&](Index j) { return step[j]; });
      array(join("uint", bits, "_t ", table), count, [&](Index i) {
        const Index j = i % cols;
        const double level = step[j] > 0 ? (double{values(i / cols, j)} - low[j]) / step[j] : 0;
        return static_cast<std::int64_t>(std::min(highest_level, std::round(level)));
      });
      element = join("@_", name, "_low[j] + @_", name, "_step[j] * ($)", element);
    }
    code(join("\nstatic inline $ @_", name, "(long i, long j) {\n  return ", element, ";\n}\n"));
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr std::size_t line_width = 120;

  std::string prefix_;
  std::string text_;
};

}  // namespace protovq::detail
