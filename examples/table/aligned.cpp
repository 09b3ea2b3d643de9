#include "aligned.hpp"

#include <ranges>
#include <vector>

#include "text.hpp"

namespace table {
namespace {

/// The line with one byte for each terminal column: a space, or the first byte of a letter and then dots.
std::string silhouette_of(std::string_view line, std::vector<std::size_t>* offsets = nullptr) {
  std::string shape;
  for (std::size_t at = 0, size = 0; at < line.size(); at += size) {
    size = 1;
    while (at + size < line.size() && (static_cast<unsigned char>(line[at + size]) & 0xC0U) == 0x80) ++size;
    shape += line[at];
    if (size > 1) shape.append(display_width(line.substr(at, size)) - 1, '.');
    if (offsets != nullptr) offsets->resize(shape.size(), at);
  }
  return shape;
}

/// If the lines are equally long, the places where a right-aligned column ends. Its cells may then hold spaces.
std::vector<std::size_t> column_ends(const std::vector<std::string_view>& lines) {
  std::string header;
  std::vector<bool> inked;
  for (const std::string_view line : lines) {
    if (trimmed(line).empty()) continue;
    const std::string shape = silhouette_of(line);
    if (header.empty()) {
      header = shape;
      inked.resize(shape.size());
      continue;
    }
    if (shape.size() != header.size()) return {};
    for (std::size_t at = 0; at < shape.size(); ++at) inked[at] = inked[at] || shape[at] != ' ';
  }
  if (header.ends_with(' ')) return {};  // aligned to the left
  std::vector<std::size_t> ends;
  for (std::size_t at = 1; at < header.size(); ++at) {
    const bool under_name = header[at - 1] != ' ' || (ends.empty() && header.find_first_not_of(' ') > at);
    if (under_name && header[at] == ' ' && inked[at - 1] && !inked[at]) ends.push_back(at);
  }
  return ends;
}

void cut_at(const std::vector<std::size_t>& ends, std::string_view line, std::string& text) {
  std::vector<std::size_t> offsets;
  silhouette_of(line, &offsets);
  const std::size_t start = text.size();
  text += line;
  for (const std::size_t end : ends) {
    if (end < offsets.size()) text[start + offsets[end]] = '\t';
  }
}

void cut_at_spaces(std::string_view line, bool& quoted, std::string& text) {
  for (char before = ' '; const char letter : quoted ? line : trimmed(line)) {
    if (letter == '"') quoted = !quoted;
    if (quoted || letter != ' ') {
      text += letter;
    } else if (before != ' ') {
      text += '\t';
    }
    before = letter;
  }
}

}  // namespace

std::string with_tabs(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto part : std::views::split(text, text.contains('\n') ? '\n' : '\r')) {
    const std::string_view line(part);
    lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  }
  const std::vector<std::size_t> ends = text.contains("  ") ? column_ends(lines) : std::vector<std::size_t>();
  std::string result;
  bool quoted = false;
  for (const std::string_view line : lines) {
    ends.empty() ? cut_at_spaces(line, quoted, result) : cut_at(ends, line, result);
    result += '\n';
  }
  return result;
}

}  // namespace table
