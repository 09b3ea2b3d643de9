#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <protovq/features/space.hpp>
#include <protovq/learners/itlvq/recipe.hpp>

namespace protovq::detail {

/// At most `count` evenly spaced rows.
template <Real Scalar>
Samples<Scalar> probe_rows(const Samples<Scalar>& x, Index count) {
  const Index step = block_count(x.rows(), count);
  const auto [data, row_stride, column_stride] = x.strided();
  return {data, block_count(x.rows(), step), x.cols(), step * row_stride, column_stride};
}

/// Noise on the samples' points that about fills the gaps between them, and so shrinks as the data grows dense.
/// One part is white. The other has the data's own covariance, and spares directions in which the data hardly varies.
template <Real Scalar>
class InputNoise {
 public:
  /// No noise.
  InputNoise() = default;

  InputNoise(const FeatureSpace<Scalar>& space, const Samples<Scalar>& x, const ItlvqRecipe& recipe, Random& random)
      : in_use_(1, x.cols()), probes_(space.points(probe_rows(x, 256))), normals_(stretches + in_use_.flat().size()) {
    double features = 0;
    for (Index j = 0; j < x.cols(); ++j) features += in_use_(0, j) = space.curves.uses(j) ? 1 : 0;
    // Many features call for more white noise and less of the other.
    const double level = std::pow(neighbour_distance(space, x) / std::sqrt(std::max(features, 1.0)) / 0.3, 0.65);
    white_ = recipe.white_noise * level * std::cbrt(features / 16);
    shaped_ = recipe.shaped_noise * level / std::sqrt(2 + features / 64);
    centre_rows(probes_);
    for (Scalar& value : normals_) value = static_cast<Scalar>(random.normal());
  }

  /// Adds noise to row i of `x`, chosen by `keys[i]`: a stretch of one table of normal numbers, since drawing afresh
  /// would cost more than the training step, and random multiples of two probes.
  void add(const Panel<Scalar>& x, double strength, std::span<const std::uint64_t> keys) const {
    const auto probe = [&](std::uint64_t bits) {
      return probes_.row(Index(bits & 0xffffU) * probes_.rows() >> 16).data();
    };
    const auto multiple = [&](std::uint64_t bits) {
      return static_cast<Scalar>(strength * shaped_) * normals_[bits % stretches];
    };
    for (Index i = 0; const std::uint64_t key : keys) {
      const std::span<Scalar> row = padded_row(x, i++);
      const std::uint64_t more = mix(key, 0);
      const auto white = static_cast<Scalar>((key >> 63U) == 0 ? strength * white_ : -strength * white_);
      kernels::dispatch<kernels::AddNoise>(white, &normals_[key % stretches], in_use_.flat().data(), multiple(more),
                                           probe(more >> 16U), multiple(more >> 32U), probe(more >> 48U), row.data(),
                                           std::ssize(row));
    }
  }

 private:
  static constexpr std::size_t stretches = 1 << 14;

  // The median distance from a probe to the nearest row that differs from it; 0 if all rows are equal.
  double neighbour_distance(const FeatureSpace<Scalar>& space, const Samples<Scalar>& x) const {
    constexpr Index block = 96;
    constexpr double far = std::numeric_limits<double>::max();
    PaddedMatrix<Scalar> columns;
    transpose_into<Scalar>(probes_.panel(), columns);
    std::vector<double> nearest(to_size(probes_.rows()), far);
    Scratch scratch;
    for (Index task = 0; task < block_count(x.rows(), block); ++task) {
      scratch.release();
      const Panel<Scalar> points = space.points(x.block(task, block), scratch);
      const Panel<Scalar> distances = scratch.panel<Scalar>(points.rows(), probes_.rows());
      squared_distances(points, columns.panel(), distances);
      for (Index i = 0; i < points.rows(); ++i) {
        for (const Scalar* distance = &distances(i, 0); double& least : nearest) {
          if (*distance < least && *distance > 1e-6) least = *distance;
          ++distance;
        }
      }
    }
    std::sort(nearest.begin(), nearest.end());
    return nearest[nearest.size() / 2] < far ? std::sqrt(nearest[nearest.size() / 2]) : 0;
  }

  PaddedMatrix<Scalar> in_use_;
  PaddedMatrix<Scalar> probes_;
  std::vector<Scalar> normals_;
  double white_ = 0;
  double shaped_ = 0;
};

}  // namespace protovq::detail
