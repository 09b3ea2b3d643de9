#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <protovq/learners/itlvq/descent.hpp>
#include <protovq/learners/itlvq/pruner.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The recursion of equation 10 with pruning, for every optimiser and representation.
template <Real Scalar>
class ItlvqTrainer {
 public:
  ItlvqTrainer(const Dataset<Scalar>& data, const ItlvqPlan& plan, ItlvqState<Scalar>& state,
               const InputNoise<Scalar>& noise, Random& random, Workers& workers)
      : data_(data),
        plan_(plan),
        options_(plan.options),
        state_(state),
        workers_(workers),
        batches_(data, options_.batch_size, random.bits(), workers),
        sweep_(data, state, noise, class_factors(data, plan), random.bits(), workers),
        descent_(plan, data.rows(), workers) {
    report_.settings = options_;
    report_.survivors.resize(to_size(state.size()));
    std::iota(report_.survivors.begin(), report_.survivors.end(), 0);
  }

  ItlvqReport train(const Observer& observer) {
    for (Index iteration = 0; iteration < plan_.iterations; ++iteration) {
      const double beta = plan_.beta(iteration);
      const SweepSettings<Scalar> settings = settings_at(iteration, beta);
      AssignmentSums sums(state_.class_table.cols(), state_.size(), settings.wants_worth);
      for (Index step = plan_.first_step(iteration); step < plan_.first_step(iteration + 1); ++step) {
        sweep_.run(batches_, step, settings, sums);            // line 1: p*(w|x)
        descent_.step(state_, sweep_.gradient(), step, beta);  // line 4: w
      }
      sums.sum_over(data_.ranks());
      state_.prior = itlvq::prior(sums.joint);  // line 2: p(w)
      update_class_table(sums);                 // line 3: p(j|w)

      record(beta, sums.mean_objective());
      const Progress progress{iteration + 1, plan_.iterations, sums.mean_objective(), state_.size()};
      const bool stopped = !data_.ranks().observe(observer, progress) && iteration + 1 < plan_.iterations;
      remove(Pruner<Scalar>(plan_, state_, sums, stopped ? 1 : plan_.done(iteration)).choose());
      if (stopped) {
        report_.stop_reason = StopReason::stopped;
        break;
      }
    }

    return std::move(report_);
  }

 private:
  SweepSettings<Scalar> settings_at(Index iteration, double beta) const {
    // The first objectives say more about the start than about the data.
    const bool settled = iteration > 0 && plan_.done(iteration) > 0.08;
    return {
        .beta = beta,
        .evidence = itlvq::class_evidence<Scalar>(state_.class_table, beta),
        .noise = plan_.noise,
        .compactness = settled ? plan_.compactness(plan_.hardness(report_.history.back().objective)) : 0,
        .wants_worth = options_.pruning == Pruning::by_worth && ItlvqPlan::pruning_phase(plan_.done(iteration)) > 0};
  }

  void update_class_table(const AssignmentSums& sums) {
    if (!plan_.uses_adam()) return itlvq::update_class_table(sums.joint, state_.class_table);
    itlvq::update_class_table(sums.joint, state_.class_table, /*inertia=*/10, /*floor=*/1e-4);
  }

  void record(double beta, double objective) {
    require(is_finite(objective) && has_valid_values<Scalar>(state_.prototype_panel()) &&
                has_valid_values<Scalar>(state_.representation.parameters().panel()),
            "training left the range of numbers in iteration ", report_.iterations, ": learning_rate ",
            plan_.learning_rate(), " and sigma ", state_.sigma(0, 0), " are too large for this data");
    ++report_.iterations;
    report_.history.push_back({beta, objective, state_.size(), {}});
    if (!report_.path.empty() && report_.path.back().prototypes == state_.size()) report_.path.pop_back();
    report_.path.push_back({state_.size(), objective});
  }

  void remove(const std::vector<Index>& doomed) {
    std::vector<Index> kept;
    std::vector<Index> survivors;
    for (Index k = 0; const Index number : report_.survivors) {
      const bool stays = std::ranges::find(doomed, k) == doomed.end();
      (stays ? survivors : report_.history.back().pruned).push_back(number);
      if (stays) kept.push_back(k);
      ++k;
    }
    report_.survivors = std::move(survivors);
    report_.history.back().prototypes = std::ssize(kept);
    descent_.keep(kept, state_.representation.traits());
    state_.keep(kept);
    state_.representation.prepare(state_.prototype_panel(), workers_);
  }

  const Dataset<Scalar>& data_;
  const ItlvqPlan& plan_;
  const ItlvqOptions& options_;
  ItlvqState<Scalar>& state_;
  Workers& workers_;
  Batches<Scalar> batches_;
  Sweep<Scalar> sweep_;
  Descent<Scalar> descent_;
  ItlvqReport report_;
};

}  // namespace protovq::detail
