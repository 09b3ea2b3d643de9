#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/core/adam.hpp>
#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/steps.hpp>

namespace protovq::detail {

/// The last line of equation 10, by the plain gradient or by Adam, for everything that is learned.
template <Real Scalar>
class Descent {
 public:
  Descent(const ItlvqPlan& plan, Index rows, Workers& workers)
      : plan_(plan),
        to_mean_(1 / static_cast<double>(plan.uses_adam() ? plan.options.batch_size : rows)),
        workers_(workers) {}

  /// Takes step number `step` against gradients that are sums over a batch.
  void step(ItlvqState<Scalar>& state, Gradient<Scalar>& gradient, double sigma_gradient, Index step, double beta) {
    RepresentationBase<Scalar>& representation = state.representation;
    representation.finish(state.prototype_panel(), gradient, workers_);
    const RepresentationTraits traits = representation.traits();
    const double pace = plan_.learning_rate() / default_adam_rate * warm_up_and_decay(step);
    const auto move = [&](Adam<Scalar>& adam, PaddedMatrix<Scalar>& values, const PaddedMatrix<Scalar>& slope,
                          double rate) {
      if (slope.empty()) return;
      if (plan_.uses_adam()) return adam.step(values, slope, to_mean_, pace * rate, workers_);
      itlvq::descend(values, slope, plan_.learning_rate() * to_mean_, beta);
    };

    if (traits.moves_prototypes) move(prototypes_, state.prototypes, gradient.prototypes, default_adam_rate);
    move(parameters_, representation.parameters(), gradient.parameters, traits.parameter_rate);
    representation.constrain(plan_.uses_adam() ? pace * traits.parameter_rate : 0, workers_);
    if (!plan_.options.sigma && plan_.uses_adam()) {
      sigma_slope_(0, 0) = static_cast<Scalar>(sigma_gradient);
      move(sigma_, log_sigma_change_, sigma_slope_, 0.01);
      state.sigma = std::clamp(state.sigma * std::exp(double{std::exchange(log_sigma_change_(0, 0), 0)}), 1e-30, 1e30);
    }
    representation.prepare(state.prototype_panel(), workers_);
  }

  /// Follows `ItlvqState::keep`.
  void keep(std::span<const Index> kept, const RepresentationTraits& traits) {
    prototypes_.keep_rows(kept);
    if (traits.rows_per_prototype > 0) parameters_.keep_rows(kept, traits.rows_per_prototype);
  }

 private:
  double warm_up_and_decay(Index step) const {
    const double warm_up = std::min(100.0, static_cast<double>(plan_.steps) / 20);
    return std::min(1.0, static_cast<double>(step + 1) / warm_up) * Schedule::linear(1, 0).at(step, plan_.steps);
  }

  const ItlvqPlan& plan_;
  double to_mean_;
  Workers& workers_;
  Adam<Scalar> prototypes_;
  Adam<Scalar> parameters_;
  Adam<Scalar> sigma_;
  PaddedMatrix<Scalar> log_sigma_change_{1, 1};
  PaddedMatrix<Scalar> sigma_slope_{1, 1};
};

}  // namespace protovq::detail
