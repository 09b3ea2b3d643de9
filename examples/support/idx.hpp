// Reads MNIST, Fashion-MNIST and other images in their layout. Needs zlib.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <Eigen/Core>
#include <zlib.h>

#include "labelled.hpp"

namespace support {

/// An IDX array of unsigned bytes.
struct Idx {
  std::vector<Eigen::Index> shape;
  std::vector<unsigned char> values;
};

/// Reads an IDX file of unsigned bytes with `rank` dimensions, gzipped or not.
inline Idx read_idx(const std::filesystem::path& path, int rank) {
  const auto problem = [&](const std::string& what) { return std::runtime_error(path.string() + ": " + what); };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.string().c_str(), "rb"), gzclose);
  if (!file) throw problem("cannot be opened");

  // Memory grows with what the file really holds, whatever its header claims.
  constexpr unsigned piece = 1U << 20U;
  std::vector<unsigned char> bytes;
  for (int got = piece; got == piece;) {
    const std::size_t size = bytes.size();
    bytes.resize(size + piece);
    got = gzread(file.get(), bytes.data() + size, piece);
    if (got < 0) throw problem("is damaged");
    bytes.resize(size + static_cast<std::size_t>(got));
  }

  constexpr int unsigned_byte = 8;
  const std::size_t header = 4 * (1 + static_cast<std::size_t>(rank));
  if (bytes.size() < header || bytes[0] != 0 || bytes[1] != 0 || bytes[2] != unsigned_byte || bytes[3] != rank) {
    throw problem("is not an IDX array of bytes with " + std::to_string(rank) + " dimensions");
  }
  Idx idx;
  double expected = 1;
  for (std::size_t at = 4; at < header; at += 4) {
    Eigen::Index extent = 0;
    for (std::size_t i = at; i < at + 4; ++i) extent = extent * 256 + bytes[i];
    idx.shape.push_back(extent);
    expected *= static_cast<double>(extent);
  }
  if (expected != static_cast<double>(bytes.size() - header)) throw problem("is not as long as its header says");
  idx.values.assign(bytes.begin() + static_cast<std::ptrdiff_t>(header), bytes.end());
  return idx;
}

/// One part ("train" or "t10k") of an MNIST folder, with pixels in [0, 1].
template <class Scalar = float>
Labelled<Scalar> load_images(const std::filesystem::path& folder, const std::string& part) {
  const Idx images = read_idx(folder / (part + "-images-idx3-ubyte.gz"), 3);
  const Idx labels = read_idx(folder / (part + "-labels-idx1-ubyte.gz"), 1);
  if (images.shape[0] != labels.shape[0]) {
    throw std::runtime_error(folder.string() + ": " + part + " has " + std::to_string(images.shape[0]) +
                             " images but " + std::to_string(labels.shape[0]) + " labels");
  }
  const Eigen::Map<const Rows<unsigned char>> pixels(images.values.data(), images.shape[0],
                                                     images.shape[1] * images.shape[2]);
  return {pixels.cast<Scalar>() / Scalar{255}, {labels.values.begin(), labels.values.end()}};
}

/// The four files of MNIST or Fashion-MNIST.
template <class Scalar = float>
Split<Scalar> load_mnist(const std::filesystem::path& folder) {
  return {load_images<Scalar>(folder, "train"), load_images<Scalar>(folder, "t10k")};
}

}  // namespace support
