#pragma once

#include <protovq/representations/trainable.hpp>

namespace protovq::detail {

/// Squared Euclidean distances ‖zᵢ - v_k‖² to some points, and their gradient. Every built-in representation ends in
/// these, with samples and prototypes mapped to z and v in its own way.
template <Real Scalar>
class Points {
 public:
  void set(const ConstPanel<Scalar>& points, Workers& workers) {
    columns_.resize(points.cols(), points.rows());
    constexpr Index slice = 208;
    workers.for_each(block_count(points.cols(), slice), 10.0 * double(slice * points.rows()), [&](Index task, int) {
      Samples<Scalar>(points)
          .transposed()
          .block(task, slice)
          .copy_to({columns_.row(task * slice).data(), kernels::padded<Scalar>(points.rows())});
    });
  }

  void distances(const Samples<Scalar>& z, const Panel<Scalar>& result) const {
    squared_distances(z, columns_.panel(), result);
  }

  /// The distances of a training block, already turned into slopes G.
  ConstPanel<Scalar> slopes(const Samples<Scalar>& z, const TrainingBlock<Scalar>& block) const {
    const Panel<Scalar> result = block.scratch.template panel<Scalar>(z.rows(), columns_.cols());
    distances(z, result);
    block.to_slopes(result);
    return read_only(result);
  }

  /// The two sums over samples that the points' gradient needs: GᵀZ, and in one row the sums of G's columns.
  static void sum_pulls(const ConstPanel<Scalar>& z, const ConstPanel<Scalar>& slopes, const Panel<Scalar>& pulls,
                        const Panel<Scalar>& totals) {
    multiply(Samples<Scalar>(slopes).transposed(), z, pulls);
    sum_rows(slopes, totals);
  }

  /// The same, into the gradient's parts `prototypes` and `intermediate`.
  static void sum_pulls(const ConstPanel<Scalar>& z, const ConstPanel<Scalar>& slopes, Gradient<Scalar>& gradient) {
    gradient.prototypes.resize(slopes.cols(), z.cols());
    gradient.intermediate.resize(1, slopes.cols());
    sum_pulls(z, slopes, gradient.prototypes.panel(), gradient.intermediate.panel());
  }

  /// Turns `pulls` into ∂F/∂v_k = 2·Σᵢ G(i, k)·(v_k - zᵢ).
  static void finish(const ConstPanel<Scalar>& points, const Panel<Scalar>& pulls, const Scalar* totals) {
    for (Index k = 0; k < points.rows(); ++k) combine(2 * totals[k], padded_row(points, k), -2, padded_row(pulls, k));
  }

  /// The sums of G's rows.
  static std::span<Scalar> sample_totals(const ConstPanel<Scalar>& slopes, Scratch& scratch) {
    const std::span<Scalar> totals = scratch.take<Scalar>(slopes.rows());
    sum_columns(slopes, totals);
    return totals;
  }

  /// ∂F/∂zᵢ = 2·Σ_k G(i, k)·(zᵢ - v_k).
  static Panel<Scalar> sample_gradient(const ConstPanel<Scalar>& z, const ConstPanel<Scalar>& points,
                                       const ConstPanel<Scalar>& slopes, Scratch& scratch) {
    Panel<Scalar> gradient = scratch.panel<Scalar>(z.rows(), z.cols());
    multiply(slopes, points, gradient);
    finish(z, gradient, sample_totals(slopes, scratch).data());
    return gradient;
  }

 private:
  PaddedMatrix<Scalar> columns_;
};

}  // namespace protovq::detail
