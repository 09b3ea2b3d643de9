#pragma once

// The parts of a self-contained page. Every function takes plain text, and gives markup.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/io/svg.hpp>

#include "display.hpp"

namespace table::html {

/// Text that is safe to put into a page. Only the functions here make it.
struct Markup {
  std::string text = {};

  Markup& operator+=(const Markup& more) {
    text += more.text;
    return *this;
  }
  friend Markup operator+(Markup first, const Markup& second) { return first += second; }
};

Markup text(std::string_view words);

/// `tag` and `style`, a class of the page's style sheet, are the program's own words.
Markup element(std::string_view tag, const Markup& content, std::string_view style = "");
Markup element(std::string_view tag, std::string_view words, std::string_view style = "");

/// A heading, and a sentence on how to read what follows.
Markup section(std::string_view heading, std::string_view lead, const Markup& content);

Markup grid(const Grid& cells);

/// Pictures that flow in rows.
Markup figures(const std::vector<vq::svg::Picture>& pictures);

/// A bar with one part for each share, in the colours of the palette.
Markup bar(std::span<const double> shares);

/// A dot in that colour of the palette.
Markup dot(Index colour);

/// A row of a list of bars: its name, the bar, and a figure.
Markup bar_row(std::string_view name, std::span<const double> shares, std::string_view figure);

std::string page(std::string_view title, const Markup& body);

}  // namespace table::html
