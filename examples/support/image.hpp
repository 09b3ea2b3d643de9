// Grey images through stb, whose code this header holds.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image.h>
#include <stb_image_write.h>

#include "labelled.hpp"

namespace support {

/// A PNG, JPEG, BMP, GIF or PNM file as grey values from 0 to 255.
inline Rows<float> read_grey(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(stbi_load(path.c_str(), &width, &height, nullptr, 1),
                                                         stbi_image_free);
  if (!pixels) throw std::runtime_error(path + ": cannot be read as an image: " + stbi_failure_reason());
  return Eigen::Map<const Rows<stbi_uc>>(pixels.get(), height, width).cast<float>();
}

/// Whole grey values from 0 to 255, ready to be saved as PNG.
struct GreyImage {
  Rows<float> values;

  void save(const std::string& path) const {
    const Rows<stbi_uc> pixels = values.cast<stbi_uc>();
    if (stbi_write_png(path.c_str(), static_cast<int>(pixels.cols()), static_cast<int>(pixels.rows()), 1, pixels.data(),
                       0) == 0) {
      throw std::runtime_error(path + ": cannot be written");
    }
  }
};

}  // namespace support
