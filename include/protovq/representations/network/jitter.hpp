#pragma once

// Random changes to training images that leave their class alone.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include <protovq/core/random.hpp>
#include <protovq/representations/network/layer.hpp>

namespace protovq {

/// The most that an image is changed by. Each change is drawn uniformly, in either direction.
struct JitterOptions {
  Index shift = 0;      ///< whole pixels, along each axis
  double rotation = 0;  ///< degrees
  double stretch = 0;   ///< a fraction of the size, along each axis
};

/// An Augmentation that shifts, turns and stretches each image. Pixels outside the image repeat its edge.
class Jitter {
 public:
  Jitter(const ImageShape& shape, const JitterOptions& options) : shape_(shape), options_(options) {
    detail::check_shape(shape);
    detail::require_within("shift", static_cast<double>(options.shift), 0,
                           static_cast<double>(std::max(shape.height, shape.width)));
    detail::require_within("rotation", options.rotation, 0, 180);
    detail::require_within("stretch", options.stretch, 0, 0.9);
  }

  /// Writes a changed copy of each row of `x`. A row's key decides its changes.
  template <Real Scalar>
  void operator()(const Samples<Scalar>& x, const Panel<Scalar>& result, std::span<const std::uint64_t> keys) const {
    detail::require(x.cols() == shape_.size(), "X has ", x.cols(), " columns but the jitter's images have ",
                    shape_.size(), " values");
    detail::require(std::ssize(keys) == x.rows(), "there are ", keys.size(), " keys but ", x.rows(), " rows");
    for (Index row = 0; row < x.rows(); ++row) {
      warp(x.middle_rows(row, 1), detail::output_rows(result)[row], keys[detail::to_size(row)]);
    }
  }

 private:
  /// Where along one axis the pixel (y, x) is read from.
  struct Axis {
    double origin;
    double per_y;
    double per_x;
    Index length;

    struct Between {
      Index low;
      Index high;
      double fraction;
    };

    Between at(Index y, Index x) const {
      const double place = std::min(std::max(origin + per_y * double(y) + per_x * double(x), 0.0), double(length - 1));
      const auto low = static_cast<Index>(place);
      return {low, std::min(low + 1, length - 1), place - double(low)};
    }
  };

  Axis axis(Index length, double per_y, double per_x, std::uint64_t key) const {
    const double scale = 1 + options_.stretch * (2 * unit_interval(mix(key, 0)) - 1);
    const auto shift = static_cast<Index>(unit_interval(mix(key, 1)) * double(2 * options_.shift + 1)) - options_.shift;
    const double centre = scale * (per_y * double(shape_.height - 1) + per_x * double(shape_.width - 1)) / 2;
    return {double(length - 1) / 2 - centre + double(shift), scale * per_y, scale * per_x, length};
  }

  template <Real Scalar>
  void warp(const Samples<Scalar>& image, Scalar* result, std::uint64_t key) const {
    const double angle = options_.rotation * std::numbers::pi / 180 * (2 * unit_interval(mix(key, 0)) - 1);
    const Axis down = axis(shape_.height, std::cos(angle), std::sin(angle), mix(key, 1));
    const Axis across = axis(shape_.width, -std::sin(angle), std::cos(angle), mix(key, 2));
    const auto blend = [](Scalar a, Scalar b, double fraction) { return a + static_cast<Scalar>(fraction) * (b - a); };
    for (Index y = 0; y < shape_.height; ++y) {
      for (Index x = 0; x < shape_.width; ++x) {
        const Axis::Between row = down.at(y, x);
        const Axis::Between column = across.at(y, x);
        for (Index channel = 0; channel < shape_.channels; ++channel) {
          const auto along = [&](Index line) {
            const Index start = line * shape_.width * shape_.channels + channel;
            return blend(image(0, start + column.low * shape_.channels),
                         image(0, start + column.high * shape_.channels), column.fraction);
          };
          *result++ = blend(along(row.low), along(row.high), row.fraction);
        }
      }
    }
  }

  ImageShape shape_;
  JitterOptions options_;
};

}  // namespace protovq
