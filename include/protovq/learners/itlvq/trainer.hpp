#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <protovq/learners/itlvq/descent.hpp>
#include <protovq/learners/itlvq/pruning.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The recursion of equation 10 with pruning, for every optimiser and representation.
template <Real Scalar>
class ItlvqTrainer {
 public:
  ItlvqTrainer(const Dataset<Scalar>& data, const ItlvqPlan& plan, ItlvqState<Scalar>& state, Random& random,
               Workers& workers)
      : data_(data),
        plan_(plan),
        options_(plan.options),
        state_(state),
        workers_(workers),
        batches_(data, options_.batch_size, random.bits()),
        sweep_(data, state, class_factors(data, plan), random.bits(), workers),
        descent_(plan, data.rows(), workers) {
    report_.settings = options_;
    report_.survivors.resize(to_size(state.size()));
    std::iota(report_.survivors.begin(), report_.survivors.end(), 0);
  }

  ItlvqReport train(const Observer& observer) {
    for (Index iteration = 0; iteration < plan_.iterations; ++iteration) {
      const double beta = options_.beta.at(iteration, plan_.iterations);
      const SweepSettings<Scalar> settings{beta, itlvq::class_evidence<Scalar>(state_.class_table, beta), plan_.noise(),
                                           true, options_.pruning == Pruning::by_worth};
      AssignmentSums sums(state_.class_table.cols(), state_.size());
      for (Index step = plan_.first_step(iteration); step < plan_.first_step(iteration + 1); ++step) {
        sweep_.run(batches_, step, settings, sums);                                     // line 1: p*(w|x)
        descent_.step(state_, sweep_.gradient(), sweep_.sigma_gradient(), step, beta);  // line 4: w
      }
      sums.sum_over(data_.ranks());
      state_.prior = itlvq::prior(sums.joint);  // line 2: p(w)
      if (plan_.uses_adam()) {                  // line 3: p(j|w)
        itlvq::update_class_table(sums.joint, state_.class_table, 10, 1e-4);
      } else {
        itlvq::update_class_table(sums.joint, state_.class_table);
      }

      record(beta, sums);
      const Progress progress{iteration + 1, plan_.iterations, report_.history.back().objective, state_.size()};
      const bool stopped = !data_.ranks().observe(observer, progress) && iteration + 1 < plan_.iterations;
      prune(sums, stopped ? plan_.iterations - 1 : iteration);
      if (!stopped) continue;
      report_.stop_reason = StopReason::stopped;
      break;
    }
    if (plan_.uses_adam() && !options_.sigma) calibrate();
    return std::move(report_);
  }

 private:
  void record(double beta, const AssignmentSums& sums) {
    const double objective = sums.weight > 0 ? sums.objective / sums.weight : 0;
    require(is_finite(objective) && has_valid_values<Scalar>(state_.prototype_panel()) &&
                has_valid_values<Scalar>(state_.representation.parameters().panel()),
            "training left the range of numbers in iteration ", report_.iterations, ": learning_rate ",
            plan_.learning_rate(), " and sigma ", state_.sigma, " are too large for this data");
    ++report_.iterations;
    report_.history.push_back({beta, objective, state_.size(), {}});
    if (!report_.path.empty() && report_.path.back().prototypes == state_.size()) report_.path.pop_back();
    report_.path.push_back({state_.size(), objective});
  }

  void prune(const AssignmentSums& sums, Index iteration) {
    const std::vector<Index>& classes = plan_.classes.present;
    const Index size = state_.size();
    const Index budget = options_.max_prototypes;
    const Index at_least =
        budget > 0 ? size - plan_.scheduled_size(iteration, std::min(budget, options_.start_prototypes)) : 0;
    Vector<double> cost = state_.prior;
    double threshold = options_.theta / static_cast<double>(size);
    Index at_most = options_.pruning == Pruning::by_mass && sums.weight > 0 ? size : 0;
    if (options_.pruning == Pruning::by_worth && sums.weight > 0) {
      for (Index k = 0; k < size; ++k) cost[k] = sums.worth(0, k) / sums.weight;
      threshold = plan_.least_worth();
      // Twins are each worth little while the other stays, so only a few go at once.
      const Index goal = std::ssize(classes);
      const bool due = plan_.scheduled_size(iteration, 1) < options_.start_prototypes &&
                       double(iteration) < 0.7 * double(plan_.iterations);
      (void)goal;
      at_most = due ? std::lround(std::ceil(0.04 * double(size))) : 0;
    }

    // A class that no prototype predicts is given one: one that would go anyway or, from half-time on, any.
    const std::vector<Index> guardians = itlvq::guardians(state_.class_table, cost, classes);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const Index k = guardians[i];
      const bool due = cost[k] < threshold || 2 * (iteration + 1) >= plan_.iterations;
      if (due && !itlvq::predicts(state_.class_table, k, classes[i]))
        itlvq::dedicate(state_.class_table, k, classes[i]);
    }
    remove(itlvq::cheapest(cost, threshold, at_least, at_most, guardians));
  }

  void remove(const std::vector<Index>& doomed) {
    if (doomed.empty()) return;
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

  // Noise makes the learned σ too timid for clean samples, and clean training samples would make it too bold for new
  // ones. So σ is raised for as long as that lowers the loss under weaker noise.
  void calibrate() {
    if (plan_.noise() == 0) return;
    const SweepSettings<Scalar> settings{1, itlvq::class_evidence<Scalar>(state_.class_table, 1), 0.5 * plan_.noise(),
                                         false, false};
    const Index steps = std::min<Index>(32, plan_.steps);
    const auto loss = [&] {
      AssignmentSums sums(state_.class_table.cols(), state_.size());
      for (Index step = plan_.steps; step < plan_.steps + steps; ++step) sweep_.run(batches_, step, settings, sums);
      sums.sum_over(data_.ranks());
      return sums.objective;
    };
    constexpr double factor = 1.15;
    double best = loss();
    for (int trial = 0; trial < 10; ++trial) {
      const double before = std::exchange(state_.sigma, state_.sigma * factor);
      const double raised = loss();
      if (raised >= best) {
        state_.sigma = before;
        return;
      }
      best = raised;
    }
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
