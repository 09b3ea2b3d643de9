// Each block of pixels is replaced by the nearest of a few centres. Neighbouring pixels are alike, so centres that
// Lloyd's algorithm learns do far better than a uniform grid.
#include <algorithm>
#include <cmath>
#include <print>
#include <string>

#include <protovq/protovq.hpp>

#include "support/image.hpp"
#include "support/program.hpp"

namespace vq = protovq;
using Image = vq::Matrix<float>;

/// A shaded ball above striped hills.
Image generated_scene() {
  vq::Random random(0);
  Image image(256, 384);
  for (int row = 0; row < image.rows(); ++row) {
    for (int column = 0; column < image.cols(); ++column) {
      double grey = 235 - 0.45 * row;
      if (row > 165 + 25 * std::sin(column / 45.0)) grey = 80 + 30 * std::sin((row + 0.4 * column) / 4) - 0.1 * column;
      if (std::hypot(row - 100, column - 130) < 70) grey = 250 - 2.1 * std::hypot(row - 75, column - 105);
      image(row, column) = static_cast<float>(std::clamp(std::round(grey + 2 * random.normal()), 0.0, 255.0));
    }
  }
  return image;
}

/// Cuts an image into blocks, one a row, and puts it together again. Blocks that overhang repeat the border.
struct Tiling {
  vq::Index rows, columns, height, width;

  vq::Index across() const { return (columns + width - 1) / width; }

  vq::Matrix<float> cut(const Image& image) const {
    vq::Matrix<float> blocks((rows + height - 1) / height * across(), height * width);
    for (vq::Index i = 0; i < blocks.rows(); ++i) {
      for (vq::Index j = 0; j < blocks.cols(); ++j) {
        blocks(i, j) = image(std::min(i / across() * height + j / width, rows - 1),
                             std::min(i % across() * width + j % width, columns - 1));
      }
    }
    return blocks;
  }

  Image join(const vq::Matrix<float>& blocks) const {
    Image image(rows, columns);
    for (vq::Index r = 0; r < rows; ++r) {
      for (vq::Index c = 0; c < columns; ++c)
        image(r, c) = blocks(r / height * across() + c / width, r % height * width + c % width);
    }
    return image;
  }
};

double psnr(const Image& original, const Image& decoded) {
  return 10 * std::log10(255.0 * 255.0 / (original - decoded).cast<double>().array().square().mean());
}

/// The first two pixels of some blocks, under those of the centres.
vq::svg::Picture pairs(const std::string& title, const vq::Matrix<float>& blocks, const vq::Matrix<float>& centres) {
  vq::svg::Plot plot({.title = title,
                      .x_label = "first pixel",
                      .y_label = "second pixel",
                      .x_range = {-5, 260},
                      .y_range = {-5, 260},
                      .width = 300,
                      .height = 300});
  plot.points(blocks(Eigen::seq(0, blocks.rows() - 1, 1 + blocks.rows() / 5000), Eigen::seqN(0, 2)),
              {.name = "blocks", .colour = vq::svg::palette(0), .size = 0.8});
  return plot.prototypes(centres.leftCols(2), {}, 3).picture();
}

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, "image_compression [IMAGE|- [CENTRES [BLOCK_WIDTH [BLOCK_HEIGHT]]]]",
                                     0, 4);
  const Image image =
      arguments.size() == 0 || arguments[0] == "-" ? generated_scene() : Image(support::read_grey(arguments[0]));
  const vq::Index centres = arguments.number(1, 16);
  const Tiling tiling{image.rows(), image.cols(), arguments.number(3, 1), arguments.number(2, 2)};
  if (std::min(tiling.width, tiling.height) < 1 || tiling.width * tiling.height < 2 ||
      tiling.width * tiling.height > 4096) {
    arguments.reject("a block has from 2 to 4096 pixels");
  }
  const vq::Matrix<float> blocks = tiling.cut(image);

  // The file would hold one code for each block, and the centres at a byte for each pixel.
  const auto learned = vq::Lloyd<float>({.prototypes = centres}).fit(blocks).model;
  const vq::Codebook<float> codebook(learned.prototypes().array().round());
  const Image smart = tiling.join(codebook.decode(codebook.encode(blocks)));
  const double bits = double(blocks.rows()) * std::log2(centres) + 8 * double(codebook.prototypes().size());

  // A uniform grid of about as many centres rounds each pixel by itself.
  const int levels = std::clamp(int(std::lround(std::pow(centres, 1 / double(blocks.cols())))), 2, 256);
  const float step = 256 / static_cast<float>(levels);
  const Image naive = (((image.array() / step).floor() + 0.5F) * step).floor();

  support::save(support::GreyImage{image}, "image_original.png");
  support::save(support::GreyImage{naive}, "image_uniform.png");
  support::save(support::GreyImage{smart}, "image_learned.png");
  vq::Matrix<float> grid(levels * levels, 2);
  for (int k = 0; k < levels * levels; ++k) {
    const int row = k / levels;
    grid.row(k) << (float(k % levels) + 0.5F) * step, (float(row) + 0.5F) * step;
  }
  support::save(vq::svg::side_by_side(
                    {pairs("Uniform grid", blocks, grid), pairs("Learned codebook", blocks, codebook.prototypes())}),
                "image_compression.svg");
  std::println("uniform_psnr={:g} uniform_bits_per_pixel={:g} learned_psnr={:g} learned_bits_per_pixel={:g}",
               psnr(image, naive), std::log2(levels), psnr(image, smart), bits / double(image.size()));
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
