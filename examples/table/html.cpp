#include "html.hpp"

#include <format>
#include <ranges>

namespace table::html {
namespace {

constexpr std::string_view style_sheet = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 1120px; margin: 2em auto;
       padding: 0 1em; overflow-wrap: anywhere; print-color-adjust: exact; }
h1 { margin-bottom: .2em; }
h2 { margin: 1.6em 0 .2em; border-bottom: 1px solid #ddd; }
h3 { margin: 0 0 .3em; font-size: 1em; }
p { margin: .3em 0; }
.lead { color: #555; margin-bottom: 1em; max-width: 52em; }
.warning { background: #fff4dc; border-left: 4px solid #e69f00; padding: .5em .8em; margin: .8em 0; }
.flow { display: flex; flex-wrap: wrap; gap: 1em 2em; align-items: flex-start; }
.flow > svg { max-width: 100%; height: auto; }
.scroll { overflow-x: auto; max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: .15em .5em; text-align: right; border-bottom: 1px solid #eee; vertical-align: top; }
th { color: #555; font-weight: normal; border-color: #bbb; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
.bars { display: grid; grid-template-columns: fit-content(45%) 1fr auto; gap: .25em .7em; align-items: center;
        max-width: 640px; font-size: 14px; }
.bars > span:nth-child(3n) { text-align: right; }
.bar { display: flex; height: 12px; background: #eee; }
.dot { display: inline-block; width: .7em; height: .7em; border-radius: 50%; margin-right: .35em; }
.key { margin-right: 1em; display: inline-block; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 1em; align-items: start; }
.card { border: 1px solid #ddd; border-radius: 6px; padding: .8em 1em; font-size: 13.5px; break-inside: avoid; }
.card table { width: 100%; margin: .5em 0; }
.card th { white-space: nowrap; }
.card td:first-child { overflow-wrap: anywhere; }
summary { color: #555; cursor: pointer; }
)";

std::string background(Index colour) { return std::format("background:#{:06x}", vq::svg::palette(colour).rgb); }

}  // namespace

Markup text(std::string_view words) { return {vq::detail::xml_text(words)}; }

Markup element(std::string_view tag, const Markup& content, std::string_view style) {
  const std::string attribute = style.empty() ? "" : std::format(" class=\"{}\"", style);
  return {std::format("<{0}{1}>{2}</{0}>\n", tag, attribute, content.text)};
}

Markup element(std::string_view tag, std::string_view words, std::string_view style) {
  return element(tag, text(words), style);
}

Markup section(std::string_view heading, std::string_view lead, const Markup& content) {
  return element("h2", heading) + element("p", lead, "lead") + content;
}

Markup grid(const Grid& cells) {
  Markup rows;
  for (const auto& row : cells) {
    Markup line;
    for (const std::string& cell : row) line += element(&row == &cells.front() ? "th" : "td", cell);
    rows += element("tr", line);
  }
  return element("div", element("table", rows), "scroll");
}

Markup figures(const std::vector<vq::svg::Picture>& pictures) {
  Markup all;
  for (const vq::svg::Picture& picture : pictures) all += {picture.str()};
  return element("div", all, "flow");
}

Markup bar(std::span<const double> shares) {
  Markup parts;
  for (const auto [colour, share] : std::views::enumerate(shares)) {
    if (share > 0) parts += {std::format("<span style=\"width:{:.2f}%;{}\"></span>", 100 * share, background(colour))};
  }
  return element("span", parts, "bar");
}

Markup dot(Index colour) { return {std::format("<span class=\"dot\" style=\"{}\"></span>", background(colour))}; }

Markup bar_row(std::string_view name, std::span<const double> shares, std::string_view figure) {
  return element("span", name) + bar(shares) + element("span", figure);
}

std::string page(std::string_view title, const Markup& body) {
  return std::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}<style>{}</style>
{}</html>
)",
                     element("title", title).text, style_sheet, body.text);
}

}  // namespace table::html
