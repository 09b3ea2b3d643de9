#pragma once

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/core/errors.hpp>
#include <protovq/io/output.hpp>
#include <protovq/io/svg/colours.hpp>
#include <protovq/io/svg/text.hpp>

namespace protovq::svg {

struct Point {
  double x = 0;
  double y = 0;
};

/// How a shape is drawn.
struct Style {
  std::optional<Colour> fill = {};
  std::optional<Colour> stroke = {};
  double stroke_width = 1;
  double opacity = 1;
  bool crisp = false;  ///< No smoothing, so that adjoining rectangles show no seams.
};

enum class Anchor { start, middle, end };

struct Font {
  double size = 12;
  Anchor anchor = Anchor::middle;
  Colour colour = ink;
  bool bold = false;
  bool upwards = false;
};

/// Any number of outlines, to be drawn in one style.
class Path {
 public:
  Path& move_to(Point point) { return add('M', point); }
  Path& line_to(Point point) { return add('L', point); }
  Path& segment(Point from, Point to) { return move_to(from).line_to(to); }

  Path& polygon(std::span<const Point> corners) {
    for (const Point& corner : corners) add(&corner == corners.data() ? 'M' : 'L', corner);
    data_ += 'z';
    return *this;
  }

  Path& rectangle(Point corner, double width, double height) {
    move_to(corner).add('h', width).add('v', height).add('h', -width).data_ += 'z';
    return *this;
  }

  Path& circle(Point centre, double radius) {
    move_to({centre.x - radius, centre.y});
    for (const double across : {2 * radius, -2 * radius}) {
      add('a', {radius, radius}).data_ += " 0 1 0";
      add(' ', {across, 0});
    }
    return *this;
  }

  /// The value of SVG's `d` attribute.
  [[nodiscard]] const std::string& data() const { return data_; }

 private:
  Path& add(char command, double length) {
    data_.append(1, command).append(detail::pixels(length));
    return *this;
  }
  Path& add(char command, Point point) { return add(command, point.x).add(' ', point.y); }

  std::string data_;
};

/// A drawing on white, measured in pixels from its top left corner.
class Picture {
 public:
  Picture(double width, double height) : width_(width), height_(height) {
    detail::require_within("width", width, 1, 1e7);
    detail::require_within("height", height, 1, 1e7);
  }

  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] double height() const { return height_; }

  void draw(const Path& path, const Style& style) {
    if (path.data().empty()) return;
    body_ += "<path";
    attribute("fill", style.fill ? hex(*style.fill) : "none");
    if (style.stroke) attribute("stroke", hex(*style.stroke));
    if (style.stroke) attribute("stroke-width", detail::pixels(style.stroke_width));
    if (style.opacity < 1) attribute("opacity", detail::pixels(style.opacity));
    if (style.crisp) attribute("shape-rendering", "crispEdges");
    attribute("d", path.data());
    body_ += "/>\n";
  }

  /// One line of UTF-8, whose middle is at the height of `at`. It stays text, whatever it holds.
  void text(Point at, std::string_view line, const Font& font = {}) {
    if (line.empty()) return;
    // Not every renderer knows dominant-baseline.
    (font.upwards ? at.x : at.y) += 0.35 * font.size;
    body_ += "<text";
    attribute("x", detail::pixels(font.upwards ? -at.y : at.x));
    attribute("y", detail::pixels(font.upwards ? at.x : at.y));
    if (font.upwards) attribute("transform", "rotate(-90)");
    attribute("font-size", detail::pixels(font.size));
    attribute("fill", hex(font.colour));
    if (font.anchor != Anchor::start) attribute("text-anchor", font.anchor == Anchor::end ? "end" : "middle");
    if (font.bold) attribute("font-weight", "bold");
    body_.append(">").append(detail::xml_text(line)).append("</text>\n");
  }

  /// Draws another picture, cut off at its borders, with its top left corner at `corner`.
  void place(const Picture& other, Point corner) {
    body_ += "<svg";
    attribute("x", detail::pixels(corner.x));
    attribute("y", detail::pixels(corner.y));
    attribute("width", detail::pixels(other.width_));
    attribute("height", detail::pixels(other.height_));
    body_.append(">\n").append(other.body_).append("</svg>\n");
  }

  /// The SVG document.
  [[nodiscard]] std::string str() const {
    const std::string w = detail::pixels(width_);
    const std::string h = detail::pixels(height_);
    return R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" + w + R"(" height=")" + h + R"(" viewBox="0 0 )" + w +
           ' ' + h + R"(" font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round" stroke-linecap="round">)" +
           "\n<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n" + body_ + "</svg>\n";
  }

  /// Writes the document; throws std::filesystem::filesystem_error if that fails.
  void save(const std::filesystem::path& path) const { detail::replace_file(path, str()); }

 private:
  static std::string hex(Colour colour) {
    std::string text = "#";
    for (const unsigned shift : {20U, 16U, 12U, 8U, 4U, 0U}) text += "0123456789abcdef"[colour.rgb >> shift & 15U];
    return text;
  }

  void attribute(std::string_view name, std::string_view value) {
    body_.append(" ").append(name).append("=\"").append(value).append("\"");
  }

  double width_;
  double height_;
  std::string body_;
};

/// Pictures in rows of `columns`; by default all in one row.
[[nodiscard]] inline Picture side_by_side(const std::vector<Picture>& pictures, Index columns = 0) {
  detail::require(!pictures.empty(), "there are no pictures to arrange");
  detail::require_at_least("columns", columns, 0);
  if (columns == 0 || columns > std::ssize(pictures)) columns = std::ssize(pictures);
  const std::size_t across = detail::to_size(columns);
  std::vector<double> lefts(across + 1);
  std::vector<double> tops(detail::to_size(detail::block_count(std::ssize(pictures), columns)) + 1);
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    lefts[i % across + 1] = std::max(lefts[i % across + 1], pictures[i].width());
    tops[i / across + 1] = std::max(tops[i / across + 1], pictures[i].height());
  }
  std::partial_sum(lefts.begin(), lefts.end(), lefts.begin());
  std::partial_sum(tops.begin(), tops.end(), tops.begin());
  Picture sheet(lefts.back(), tops.back());
  for (std::size_t i = 0; i < pictures.size(); ++i) sheet.place(pictures[i], {lefts[i % across], tops[i / across]});
  return sheet;
}

}  // namespace protovq::svg
