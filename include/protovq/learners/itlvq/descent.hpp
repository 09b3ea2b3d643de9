#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include <protovq/core/linalg/adam.hpp>
#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The last line of equation 10, by the plain gradient or by Adam, for everything that is learned.
template <Real Scalar>
class Descent {
 public:
  Descent(const ItlvqPlan& plan, ItlvqState<Scalar>& state, Index rows, Workers& workers)
      : plan_(plan),
        state_(state),
        to_mean_(1 / static_cast<double>(plan.uses_adam() ? plan.options.batch_size : rows)),
        workers_(workers),
        unbent_(state.space.curves),
        start_sigma_(state.sigma),
        own_log_sigma_(1, state.size()) {
    if (state.bends.empty()) return;
    PaddedMatrix<Scalar> back = state.bends;
    combine(0, back.flat(), -1, back.flat());
    unbent_.bend(state.space.curves, back);
  }

  /// Takes step number `step` against a gradient of F/β that is a sum over a batch.
  void step(FullGradient<Scalar>& gradient, Index step, double beta) {
    Trainable<Scalar>& representation = *state_.representation;
    const RepresentationTraits traits = representation.traits();
    const ItlvqRecipe& recipe = plan_.recipe;
    representation.finish(state_.prototype_panel(), gradient, workers_);
    pace_ = plan_.learning_rate() / nominal_rate * warm_up_and_decay(step);
    beta_ = beta;

    move(prototypes_, state_.prototypes, gradient.prototypes, recipe.prototype_rate);
    representation.penalise(plan_.penalty(recipe.mixing_penalty), gradient);
    move(parameters_, representation.parameters(), gradient.parameters, traits.parameter_rate);
    representation.constrain(workers_);
    move_gates(representation.gates(), gradient.gates);
    if (!state_.bends.empty()) {
      combine(2 * plan_.penalty(recipe.bend_penalty), state_.bends.flat(), 1, gradient.bends.flat());
      move(bends_, state_.bends, gradient.bends, recipe.bend_rate);
      state_.space.curves.bend(unbent_, state_.bends);
    }
    if (plan_.uses_adam() && !plan_.options.sigma) {
      move_sigma(gradient.log_sigma, traits.sigma_pace);
      move(bias_, state_.bias, gradient.bias, recipe.bias_rate);
    }
    if (plan_.uses_adam() && !gradient.prototypes.empty()) {
      scratch_.release();
      state_.space.confine(state_.prototypes.panel(), scratch_);
    }
    state_.prepare(workers_);
  }

  /// Follows `ItlvqState::keep`.
  void keep(std::span<const Index> kept) {
    const Index rows_each = state_.representation->traits().rows_per_prototype;
    prototypes_.keep_rows(kept);
    if (rows_each > 0) parameters_.keep_rows(kept, rows_each);
    own_sigma_.keep_columns(kept);
    bias_.keep_columns(kept);
    start_sigma_.keep_columns(kept);
    own_log_sigma_.keep_columns(kept);
  }

 private:
  void move(Adam<Scalar>& adam, PaddedMatrix<Scalar>& values, const PaddedMatrix<Scalar>& gradient, double rate) {
    if (gradient.empty()) return;
    if (plan_.uses_adam()) return adam.step(values, gradient, to_mean_, pace_ * rate, workers_);
    combine(-plan_.learning_rate() * to_mean_ * beta_, gradient.flat(), 1, values.flat());  // equation 9
  }

  // A gate that has closed gets no gradient from the data, and so stays closed. Therefore the penalty sets in slowly,
  // and only makes the gates compete: a typical open one, Σg²/Σg, stays at least 1.
  void move_gates(PaddedMatrix<Scalar>& gates, PaddedMatrix<Scalar>& gradient) {
    if (gradient.empty()) return;
    const double onset = std::min(1.0, static_cast<double>(state_.history.size()) / 32);
    const auto penalty = static_cast<Scalar>(onset * plan_.penalty(plan_.recipe.gate_penalty));
    for (Index j = 0; j < gradient.cols(); ++j) gradient(0, j) += penalty;
    move(gates_, gates, gradient, plan_.recipe.gate_rate);
    Scalar sum = 0;
    for (Scalar& gate : gates.flat()) sum += gate = std::max<Scalar>(gate, 0);
    const Scalar squares = dot<Scalar>(gates.flat(), gates.flat());
    if (squares > 0 && squares < sum) combine(0, gates.flat(), sum / squares, gates.flat());
  }

  // log σ_k is a shared part, which may move freely only where there is much data, plus the prototype's own, which
  // decays. Among many features distances are large, and a small change of that part tips s(x).
  void move_sigma(const PaddedMatrix<Scalar>& gradient, double pace) {
    const ItlvqRecipe& recipe = plan_.recipe;
    sum_columns(gradient.panel(), shared_gradient_.flat());
    move(shared_sigma_, shared_log_sigma_, shared_gradient_,
         pace * std::min(0.01, recipe.shared_sigma_rate * std::sqrt(plan_.relative_rows())));
    const double own_rate = pace * recipe.own_sigma_rate / std::pow(std::max(plan_.relative_width, 1.0), 0.6);
    move(own_sigma_, own_log_sigma_, gradient, own_rate);
    for (Index k = 0; k < state_.size(); ++k) {
      own_log_sigma_(0, k) *= static_cast<Scalar>(std::max(0.0, 1 - 0.03 * pace_ * own_rate));
      state_.sigma(0, k) =
          bounded_sigma<Scalar>(double{start_sigma_(0, k)} * std::exp(shared_log_sigma_(0, 0) + own_log_sigma_(0, k)));
    }
  }

  double warm_up_and_decay(Index step) const {
    const double warm_up = std::min(100.0, static_cast<double>(plan_.steps) / 20);
    return std::min(1.0, static_cast<double>(step + 1) / warm_up) * Schedule::linear(1, 0).at(step, plan_.steps);
  }

  const ItlvqPlan& plan_;
  ItlvqState<Scalar>& state_;
  double to_mean_;
  Workers& workers_;
  double pace_ = 0;  // the factor on all rates in this step
  double beta_ = 1;
  Adam<Scalar> prototypes_;
  Adam<Scalar> parameters_;
  Adam<Scalar> gates_;
  Adam<Scalar> bends_;
  Adam<Scalar> bias_;
  Adam<Scalar> shared_sigma_;
  Adam<Scalar> own_sigma_;
  FeatureCurves<Scalar> unbent_;
  PaddedMatrix<Scalar> start_sigma_;
  PaddedMatrix<Scalar> own_log_sigma_;
  PaddedMatrix<Scalar> shared_log_sigma_{1, 1};
  PaddedMatrix<Scalar> shared_gradient_{1, 1};
  Scratch scratch_;
};

}  // namespace protovq::detail
