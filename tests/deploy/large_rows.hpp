// Data of any size for the measurements: overlapping blobs in which a row depends on its number alone.
#pragma once

#include <cstdint>
#include <vector>

#include <protovq/core/random.hpp>

namespace large_rows {

namespace vq = protovq;
using vq::Index;

inline constexpr Index features = 128;

inline std::uint64_t blob_of(Index row) { return vq::mix(1, static_cast<std::uint64_t>(row)) % 200; }

inline vq::Matrix<float> samples(Index first, Index count) {
  vq::Matrix<float> x(count, features);
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t centre_key = vq::mix(2, blob_of(first + i));
    const std::uint64_t noise_key = vq::mix(3, static_cast<std::uint64_t>(first + i));
    for (std::uint64_t j = 0; float& value : x.row(i)) {
      value =
          static_cast<float>(vq::unit_interval(vq::mix(centre_key, j)) + 2 * vq::unit_interval(vq::mix(noise_key, j)));
      ++j;
    }
  }
  return x;
}

inline std::vector<int> labels(Index first, Index count) {
  std::vector<int> y;
  for (Index row = first; row < first + count; ++row) y.push_back(static_cast<int>(blob_of(row) % 10));
  return y;
}

}  // namespace large_rows
