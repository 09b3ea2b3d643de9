#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/sweep.hpp>

namespace protovq::detail {

/// The decision, after one iteration, which prototypes go. Every class keeps one that predicts it.
template <Real Scalar>
class Pruner {
 public:
  /// `done` is the share of the run that has passed; at 1 the plan's size is met. Without `has_worth`, as after an
  /// early stop, it is met by mass.
  Pruner(const ItlvqPlan& plan, ItlvqState<Scalar>& state, const AssignmentSums& sums, bool has_worth, double done)
      : plan_(plan), state_(state), sums_(sums), done_(done), cost_(state.prior) {
    if (has_worth) std::copy_n(sums.worth.flat().data(), state.size(), cost_.data());
    if (by_mass() && sums.weight > 0) threshold_ = plan.options.theta / static_cast<double>(state.size());
  }

  /// The prototypes to remove. Changes the state where one of `classes` would be left without one.
  std::vector<Index> choose(std::span<const Index> classes) {
    Matrix<double>& table = state_.class_table;
    guardians_ = itlvq::guardians(table, cost_, classes);
    const bool may_split = by_mass() && state_.representation->moves_prototypes() && done_ < 0.9;
    for (std::size_t i = 0; i < classes.size(); ++i) {
      Index& k = guardians_[i];
      if (may_split) split_off(classes[i], k);
      // Early on, a class without a prototype may yet win one by itself.
      const bool due = (by_mass() && cost_[k] < threshold_) || done_ >= 0.5;
      if (due && !itlvq::predicts(table, k, classes[i])) itlvq::promote(table, k, classes[i], 0.01);
    }
    return itlvq::cheapest(cost_, threshold_, state_.size() - plan_.size_at(done_), by_mass() ? state_.size() : 0,
                           guardians_);
  }

 private:
  bool by_mass() const { return plan_.options.pruning == Pruning::by_mass; }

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
  std::vector<Index> guardians_;
};

}  // namespace protovq::detail
