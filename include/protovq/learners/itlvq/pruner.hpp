#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/pruning.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The decision, after one iteration, which prototypes go. Every class keeps one that predicts it.
template <Real Scalar>
class Pruner {
 public:
  /// `done` is the share of the run that has passed; at 1 the budget is met.
  Pruner(const ItlvqPlan& plan, ItlvqState<Scalar>& state, const AssignmentSums& sums, double done)
      : plan_(plan), state_(state), sums_(sums), done_(done), cost_(state.prior) {
    const ItlvqOptions& options = plan.options;
    const auto size = static_cast<double>(state.size());
    const double phase = ItlvqPlan::pruning_phase(done);
    if (options.max_prototypes > 0) {
      const Schedule sizes = Schedule::geometric(double(options.start_prototypes), double(options.max_prototypes));
      at_least_ = state.size() - std::lround(sizes.at(phase));
    }
    if (sums.weight == 0) return;
    if (options.pruning == Pruning::by_mass) {
      threshold_ = options.theta / size;
      at_most_ = state.size();
    } else if (sums.has_worth) {  // without it, as after an early stop, a budget is met by mass
      for (Index k = 0; k < state.size(); ++k) cost_[k] = sums.worth(0, k) / sums.weight;
      threshold_ = plan.least_worth(plan.hardness(sums.mean_objective()));
      // Twins are each worth little while the other stays, so only a few go at once.
      if (options.max_prototypes == 0 && phase > 0 && phase < 1) at_most_ = std::lround(std::ceil(0.04 * size));
    }
  }

  /// The prototypes to remove. Changes the state where a class would be left without one.
  std::vector<Index> choose() {
    const std::vector<Index>& classes = plan_.classes.present;
    Matrix<double>& table = state_.class_table;
    guardians_ = itlvq::guardians(table, cost_, classes);
    const bool may_split =
        plan_.options.pruning == Pruning::by_mass && state_.representation.traits().moves_prototypes && done_ < 0.9;
    for (std::size_t i = 0; i < classes.size(); ++i) {
      Index& k = guardians_[i];
      if (may_split) split_off(classes[i], k);
      // Early on, a class without a prototype may yet win one by itself.
      const bool due = cost_[k] < threshold_ || done_ >= 0.5;
      if (due && !itlvq::predicts(table, k, classes[i])) itlvq::promote(table, k, classes[i], 0.01);
    }
    return itlvq::cheapest(cost_, threshold_, at_least_, at_most_, guardians_);
  }

 private:
  // A small β can merge all of class j into another class's prototype. Then one that would go anyway becomes that
  // prototype's twin and j's guardian, and the gradient draws the two apart.
  void split_off(Index j, Index& guardian) {
    const std::span<const double> mass = sums_.joint.row(j);
    const Index host = std::max_element(mass.begin(), mass.end()) - mass.begin();
    const bool idle = cost_[guardian] < threshold_ && sums_.joint(j, guardian) < 0.01 * sums_.joint(j, host);
    if (!idle && itlvq::predicts(state_.class_table, guardian, j)) return;
    const std::vector<Index> spare =
        idle ? std::vector{guardian} : itlvq::cheapest(cost_, threshold_, 0, 1, guardians_);
    if (spare.empty() || spare[0] == host) return;
    guardian = spare[0];
    std::ranges::copy(state_.prototypes.row(host), state_.prototypes.row(guardian).begin());
    itlvq::promote(state_.class_table, guardian, j, 1);
  }

  const ItlvqPlan& plan_;
  ItlvqState<Scalar>& state_;
  const AssignmentSums& sums_;
  double done_;
  Vector<double> cost_;  // of removing each prototype
  double threshold_ = 0;
  Index at_least_ = 0;
  Index at_most_ = 0;
  std::vector<Index> guardians_;
};

}  // namespace protovq::detail
