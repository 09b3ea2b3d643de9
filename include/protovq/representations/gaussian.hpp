#pragma once

#include <protovq/representations/points.hpp>

namespace protovq {

/// The paper's representation: d(x, w) = ‖x - w‖².
template <Real Scalar>
class Gaussian final : public RepresentationBase<Scalar> {
  using In = ConstPanel<Scalar>;
  using Points = detail::Points<Scalar>;

 public:
  void prepare(In prototypes, Workers& workers) override { points_.set(prototypes, workers); }

  void distances(In samples, In /*prototypes*/, Panel<Scalar> distances, Scratch& /*scratch*/) const override {
    points_.distances(samples, distances);
  }

  void differentiate(const TrainingBlock<Scalar>& block, Gradient<Scalar>& gradient) const override {
    gradient.prototypes.resize(block.prototypes.rows(), block.prototypes.cols());
    gradient.intermediate.resize(1, block.prototypes.rows());
    Points::sum_pulls(block.samples, points_.slopes(block.samples, block), gradient.prototypes.panel(),
                      gradient.intermediate.panel());
  }

  void finish(In prototypes, Gradient<Scalar>& gradient, Workers& /*workers*/) override {
    Points::finish(prototypes, gradient.prototypes.panel(), gradient.intermediate.flat().data());
  }

 private:
  Points points_;
};

}  // namespace protovq
