#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include <protovq/core/data/samples.hpp>
#include <protovq/io/svg/axis.hpp>
#include <protovq/io/svg/picture.hpp>

namespace protovq::svg {

struct ImageOptions {
  Index width = 0;                         ///< Of one image, in values; by default the images are square.
  Index columns = 10;                      ///< Images in a row.
  std::vector<std::string> captions = {};  ///< None, or one for each image.
};

/// Each row as a grey image, white at its lowest value and black at its highest.
[[nodiscard]] inline Picture images(const Samples<double>& rows, const ImageOptions& options = {}) {
  detail::check_values(rows, "rows");
  const Index width = options.width != 0 ? options.width : std::lround(std::sqrt(static_cast<double>(rows.cols())));
  detail::require(width > 0 && rows.cols() % width == 0, "rows of ", rows.cols(), " values are no images of width ",
                  width);
  detail::require(options.captions.empty() || std::ssize(options.captions) == rows.rows(), "there are ",
                  options.captions.size(), " captions but ", rows.rows(), " images");
  const Index height = rows.cols() / width;
  const double pixel = std::ceil(84 / static_cast<double>(width));
  const Point size{pixel * static_cast<double>(width), pixel * static_cast<double>(height)};
  constexpr double margin = 4;

  std::vector<Picture> tiles;
  for (Index i = 0; i < rows.rows(); ++i) {
    Range range;
    for (Index j = 0; j < rows.cols(); ++j) range.include(rows(i, j));
    range = detail::divisible(range);
    std::array<Path, 64> levels;
    constexpr double darkest = levels.size() - 1;
    for (Index j = 0; j < rows.cols(); ++j) {
      const Index line = j / width;
      const Point corner{margin + pixel * double(j % width), margin + pixel * double(line)};
      levels[detail::to_size(std::lround(darkest * range.fraction_of(rows(i, j))))].rectangle(corner, pixel, pixel);
    }
    Picture& tile = tiles.emplace_back(size.x + 2 * margin, size.y + 2 * margin + (options.captions.empty() ? 0 : 18));
    for (std::size_t level = 1; level < levels.size(); ++level) {
      tile.draw(levels[level], {.fill = shade(Shades::greys, static_cast<double>(level) / darkest), .crisp = true});
    }
    tile.draw(Path().rectangle({margin, margin}, size.x, size.y), {.stroke = grey});
    if (!options.captions.empty()) tile.text({tile.width() / 2, size.y + 15}, options.captions[detail::to_size(i)]);
  }
  return side_by_side(tiles, options.columns);
}

}  // namespace protovq::svg
