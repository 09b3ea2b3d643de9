#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <protovq/learners/itlvq/descent.hpp>
#include <protovq/learners/itlvq/pruner.hpp>

namespace protovq::detail {

/// Is shown the state after each iteration, before its pruning, and returns whether to go on.
template <Real Scalar>
using StateWatcher = std::function<bool(const ItlvqState<Scalar>&)>;

/// The recursion of equation 10 with pruning, for every optimiser and representation.
template <Real Scalar>
class ItlvqTrainer {
 public:
  ItlvqTrainer(const WeightedRows<Scalar>& rows, const ItlvqPlan& plan, ItlvqState<Scalar>& state,
               const InputNoise<Scalar>& noise, std::uint64_t key, Workers& workers)
      : rows_(rows),
        plan_(plan),
        state_(state),
        workers_(workers),
        batches_(rows, plan.options.batch_size, mix(key, 0), workers),
        sweep_(rows, state, noise, mix(key, 1), workers),
        descent_(plan, state, rows.count, workers) {}

  /// The state has the plan's size at the end, also if `watch` stops the run.
  void train(const StateWatcher<Scalar>& watch) {
    state_.prepare(workers_);
    for (Index iteration = 0; iteration < plan_.iterations(); ++iteration) {
      const SweepSettings<Scalar> settings = settings_at(iteration);
      AssignmentSums sums(state_.class_table.cols(), state_.size());
      for (Index step = plan_.first_step(iteration); step < plan_.first_step(iteration + 1); ++step) {
        // Line 1, the assignment p*(w|x). Line 4 needs nothing else, so with Adam it follows each batch at once.
        if (sweep_.run(batches_, step, settings, sums)) descent_.step(sweep_.gradient(), step, settings.beta);
      }
      sums.sum_over(rows_.data.ranks());
      const Matrix<double> joint = Samples<double>(sums.joint.panel()).transposed().copy();
      state_.prior = itlvq::prior(with_inertia(joint, 1e-290));                             // line 2: p(w)
      state_.class_table = itlvq::class_table(with_inertia(joint, class_table_inertia()));  // line 3: p(j|w)
      if (plan_.uses_adam()) let_zeros_recover(state_.class_table);

      record(settings.beta, sums.mean_objective());
      const bool go_on = !watch || watch(state_);
      const double done = go_on ? plan_.done(iteration) : 1;
      remove(Pruner<Scalar>(plan_, state_, sums, settings.wants_worth, done).choose(rows_.classes));
      if (!go_on) return;
    }
  }

 private:
  SweepSettings<Scalar> settings_at(Index iteration) const {
    const double beta = plan_.beta(iteration);
    // The first objectives say more about the start than about the data.
    const bool settled = std::ssize(state_.history) > plan_.iterations() / 12;
    return {.beta = beta,
            .evidence = padded_copy<Scalar>(itlvq::class_evidence(state_.class_table, beta)),
            .noise = plan_.noise,
            .compactness = settled ? plan_.compactness(state_.history.back().objective / (rows_.entropy + 1e-9)) : 0,
            .wants_worth =
                plan_.options.pruning == Pruning::by_worth && plan_.size_at(plan_.done(iteration)) < state_.size()};
  }

  // The sums of a few batches are noisy, so the old table counts as some further rows. Even the least weight lets a
  // prototype that was assigned nothing keep its row.
  double class_table_inertia() const { return plan_.uses_adam() ? 10 : 1e-290; }
  Matrix<double> with_inertia(const Matrix<double>& joint, double rows) const {
    return joint + rows * state_.class_table;
  }

  static void let_zeros_recover(Matrix<double>& class_table) {
    constexpr double floor = 1e-4;
    class_table = (1 - floor) * class_table.array() + floor / static_cast<double>(class_table.cols());
  }

  void record(double beta, double objective) {
    require(is_finite(objective) && has_valid_values<Scalar>(state_.prototype_panel()) &&
                has_valid_values<Scalar>(state_.representation->parameters().panel()) &&
                has_valid_values<Scalar>(state_.representation->gates().panel()),
            "training left the range of numbers in iteration ", state_.history.size(), ": learning_rate ",
            plan_.learning_rate(), " and sigma ", state_.sigma(0, 0), " are too large for this data");
    state_.history.push_back({beta, objective, state_.size(), {}});
  }

  void remove(const std::vector<Index>& doomed) {
    ItlvqIteration& iteration = state_.history.back();
    for (const Index k : doomed) iteration.pruned.push_back(state_.numbers[to_size(k)]);
    std::sort(iteration.pruned.begin(), iteration.pruned.end());
    iteration.prototypes -= std::ssize(doomed);
    const std::vector<Index> kept = all_but(state_.size(), doomed);
    descent_.keep(kept);
    state_.keep(kept);
    state_.prepare(workers_);
  }

  const WeightedRows<Scalar>& rows_;
  const ItlvqPlan& plan_;
  ItlvqState<Scalar>& state_;
  Workers& workers_;
  Batches<Scalar> batches_;
  Sweep<Scalar> sweep_;
  Descent<Scalar> descent_;
};

}  // namespace protovq::detail
