#pragma once

#include <protovq/representations/points.hpp>

namespace protovq {

/// The paper's representation: d(x, w) = ‖x - w‖².
template <Real Scalar>
class Gaussian final : public detail::Trainable<Scalar> {
  using In = ConstPanel<Scalar>;
  using Points = detail::Points<Scalar>;

 public:
  /// Σᵢ slopes(i, k)·∂d(xᵢ, w_k)/∂w_k = 2·Σᵢ slopes(i, k)·(w_k - xᵢ), in row k.
  template <DenseExpression X, DenseExpression W, DenseExpression G>
  [[nodiscard]] Matrix<Scalar> prototype_gradient(const X& x, const W& w, const G& slopes) const {
    return 2 * (slopes.colwise().sum().asDiagonal() * w - slopes.transpose() * x);
  }

  void prepare(In prototypes, Workers& workers) override { points_.set(prototypes, workers); }

  void measure(In samples, In /*prototypes*/, Panel<Scalar> distances, Scratch& /*scratch*/) const override {
    points_.distances(samples, distances);
  }

  void differentiate(const detail::TrainingBlock<Scalar>& block, detail::Gradient<Scalar>& gradient) const override {
    Points::sum_pulls(block.samples, points_.slopes(block.samples, block), gradient);
  }

  void finish(In prototypes, detail::Gradient<Scalar>& gradient, Workers& /*workers*/) override {
    Points::finish(prototypes, gradient.prototypes.panel(), gradient.intermediate.flat().data());
  }

 private:
  Points points_;
};

}  // namespace protovq
