#pragma once

#include <cmath>
#include <span>

#include <protovq/core/linalg/scratch.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/kernels/dense/adam.hpp>

namespace protovq {

/// The Adam optimiser's state for one matrix of parameters.
template <Real Scalar>
class Adam {
 public:
  /// Moves each value by at most about `rate` against `gradient_scale * gradient`.
  void step(PaddedMatrix<Scalar>& values, const PaddedMatrix<Scalar>& gradient, double gradient_scale, double rate,
            Workers& workers) {
    mean_.resize(values.rows(), values.cols());
    mean_square_.resize(values.rows(), values.cols());
    mean_bias_ *= kernels::AdamStep::mean_decay;
    square_bias_ *= kernels::AdamStep::square_decay;
    const auto corrected_rate = static_cast<Scalar>(rate * std::sqrt(1 - square_bias_) / (1 - mean_bias_));
    constexpr Index slice = 1 << 14;
    const Index count = std::ssize(values.flat());
    workers.for_each(detail::block_count(count, slice), 20.0 * slice, [&](Index task, int /*worker*/) {
      const Index first = task * slice;
      kernels::dispatch<kernels::AdamStep>(kernels::AdamOperands<Scalar>{
          values.flat().data() + first, gradient.flat().data() + first, mean_.flat().data() + first,
          mean_square_.flat().data() + first, std::min(slice, count - first), static_cast<Scalar>(gradient_scale),
          corrected_rate});
    });
  }

  /// Follows `PaddedMatrix::keep_rows` on the parameters.
  void keep_rows(std::span<const Index> kept, Index group = 1) {
    if (mean_.empty()) return;
    mean_.keep_rows(kept, group);
    mean_square_.keep_rows(kept, group);
  }

  /// Follows `PaddedMatrix::keep_columns` on the parameters.
  void keep_columns(std::span<const Index> kept) {
    mean_.keep_columns(kept);
    mean_square_.keep_columns(kept);
  }

 private:
  PaddedMatrix<Scalar> mean_;
  PaddedMatrix<Scalar> mean_square_;
  double mean_bias_ = 1;
  double square_bias_ = 1;
};

}  // namespace protovq
