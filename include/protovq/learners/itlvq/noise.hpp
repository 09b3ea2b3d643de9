#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/learners/itlvq/survey.hpp>

namespace protovq::detail {

/// Noise on the scaled samples that about fills the gaps between them, and so shrinks as the data grows dense.
/// One part is white. The other has the data's own covariance, and spares directions in which the data hardly varies.
template <Real Scalar>
class InputNoise {
 public:
  /// No noise.
  InputNoise() = default;

  /// `probes` are some scaled rows, which lie `neighbour_distance` from their nearest neighbours.
  InputNoise(const FeatureScaling<Scalar>& scaling, PaddedMatrix<Scalar> probes, double neighbour_distance,
             Random& random)
      : in_use_(1, scaling.features()), probes_(std::move(probes)), normals_(stretches + in_use_.flat().size()) {
    double features = 0;
    for (Index j = 0; j < scaling.features(); ++j) features += in_use_(0, j) = scaling.factor()[j] > 0 ? 1 : 0;
    // Fitted like the constants of plan.hpp: many features call for more white noise and less of the other.
    const double level = 0.3 * std::pow(neighbour_distance / std::sqrt(std::max(features, 1.0)) / 0.3, 0.65);
    white_ = 0.33 * level * std::pow(features / 16, 0.33);
    shaped_ = 0.45 * level / std::sqrt(2 * std::max(features / widest_table, 1.0));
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

  PaddedMatrix<Scalar> in_use_;
  PaddedMatrix<Scalar> probes_;
  std::vector<Scalar> normals_;
  double white_ = 0;
  double shaped_ = 0;
};

}  // namespace protovq::detail
