#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/core/linalg/adam.hpp>
#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The last line of equation 10, by the plain gradient or by Adam, for everything that is learned.
template <Real Scalar>
class Descent {
 public:
  Descent(const ItlvqPlan& plan, Index rows, Workers& workers)
      : plan_(plan),
        to_mean_(1 / static_cast<double>(plan.uses_adam() ? plan.options.batch_size : rows)),
        workers_(workers) {}

  /// Takes step number `step` against a gradient that is a sum over a batch.
  void step(ItlvqState<Scalar>& state, FullGradient<Scalar>& gradient, Index step, double beta) {
    RepresentationBase<Scalar>& representation = state.representation;
    representation.finish(state.prototype_panel(), gradient, workers_);
    const RepresentationTraits traits = representation.traits();
    const double pace = plan_.learning_rate() / nominal_rate * warm_up_and_decay(step);
    const auto move = [&](Adam<Scalar>& adam, PaddedMatrix<Scalar>& values, const PaddedMatrix<Scalar>& slope,
                          double rate) {
      if (slope.empty()) return;
      if (plan_.uses_adam()) return adam.step(values, slope, to_mean_, pace * rate, workers_);
      itlvq::descend(values, slope, plan_.learning_rate() * to_mean_, beta);
    };

    if (traits.moves_prototypes) move(prototypes_, state.prototypes, gradient.prototypes, nominal_rate);
    move(parameters_, representation.parameters(), gradient.parameters, traits.parameter_rate * plan_.caution());

    representation.constrain(plan_.decay() * pace * traits.parameter_rate, workers_);
    representation.prepare(state.prototype_panel(), workers_);
    if (plan_.uses_adam() && !plan_.options.sigma)
      move_sigma(state.sigma, gradient.log_sigma, pace * traits.sigma_pace);
  }

  /// Follows `ItlvqState::keep`.
  void keep(std::span<const Index> kept, const RepresentationTraits& traits) {
    prototypes_.keep_rows(kept);
    if (traits.rows_per_prototype > 0) parameters_.keep_rows(kept, traits.rows_per_prototype);
    own_sigma_.keep_columns(kept);
    own_log_sigma_.keep_columns(kept);
  }

 private:
  // log σ_k is a shared part plus the prototype's own, which decays.
  void move_sigma(PaddedMatrix<Scalar>& sigma, const PaddedMatrix<Scalar>& gradient, double pace) {
    if (own_log_sigma_.empty()) start_sigma_ = sigma(0, 0);
    own_log_sigma_.resize(1, sigma.cols());
    sum_columns(gradient.panel(), shared_gradient_.flat());

    shared_sigma_.step(shared_log_sigma_, shared_gradient_, to_mean_, pace * plan_.shared_sigma_rate(), workers_);
    const double own_rate = pace * plan_.own_sigma_rate();
    own_sigma_.step(own_log_sigma_, gradient, to_mean_, own_rate, workers_);
    for (Index k = 0; k < sigma.cols(); ++k) {
      own_log_sigma_(0, k) *= static_cast<Scalar>(std::max(0.0, 1 - 0.03 * own_rate));
      sigma(0, k) = bounded_sigma<Scalar>(start_sigma_ * std::exp(shared_log_sigma_(0, 0) + own_log_sigma_(0, k)));
    }
  }

  double warm_up_and_decay(Index step) const {
    const double warm_up = std::min(100.0, static_cast<double>(plan_.steps) / 20);
    return std::min(1.0, static_cast<double>(step + 1) / warm_up) * Schedule::linear(1, 0).at(step, plan_.steps);
  }

  const ItlvqPlan& plan_;
  double to_mean_;
  Workers& workers_;
  Adam<Scalar> prototypes_;
  Adam<Scalar> parameters_;
  Adam<Scalar> shared_sigma_;
  Adam<Scalar> own_sigma_;
  double start_sigma_ = 1;
  PaddedMatrix<Scalar> shared_log_sigma_{1, 1};
  PaddedMatrix<Scalar> shared_gradient_{1, 1};
  PaddedMatrix<Scalar> own_log_sigma_;
};

}  // namespace protovq::detail
