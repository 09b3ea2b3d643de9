#pragma once

// The choices that held-out rows make: trials on folds choose a recipe, and rounds of pruning choose a size.

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/itlvq/setup.hpp>

namespace protovq::detail {

/// Runs of one recipe, each without another fold.
template <Real Scalar>
using Trials = std::vector<std::optional<ItlvqRun<Scalar>>>;

/// The held-out sums at each size that was tried, and which of them to take.
struct SizeChoice {
  SizePath path;
  std::size_t chosen = 0;

  Index size() const { return path[chosen].first; }
  const HeldOutSums& sums() const { return path[chosen].second; }
};

template <Real Scalar>
class Selection {
 public:
  Selection(ItlvqSetup<Scalar>& setup, Workers& workers) : setup_(setup), workers_(workers) {}

  /// Tries the recipes side by side, fold by fold, and drops those that fall behind. Returns the winner and its trials.
  std::pair<std::size_t, Trials<Scalar>> race() const {
    const std::size_t folds = setup_.folds().size();
    std::vector<Trials<Scalar>> trials(setup_.recipes.size());
    std::vector<HeldOutSums> totals(trials.size());
    std::vector<Ranked> leaders;
    for (Trials<Scalar>& own : trials) {
      own.resize(folds);
      leaders.emplace_back(0, leaders.size());
    }
    std::size_t fold = 0;
    for (; fold < folds && leaders.size() > 1; ++fold) {
      workers_.for_each(std::ssize(leaders), trial_cost(), [&](Index leader, int /*worker*/) {
        const std::size_t recipe = to_size(leaders[to_size(leader)].second);
        trials[recipe][fold].emplace(trial(recipe, fold));
      });
      for (auto& [loss, recipe] : leaders) {
        const HeldOutSums& total = totals[to_size(recipe)] += trials[to_size(recipe)][fold]->path.back().second;
        // Short runs on a sample favour the simpler recipes more than all rows will.
        loss = total.loss() + (setup_.is_small() ? 1 : 5) * setup_.recipes[to_size(recipe)].handicap * total.error();
      }
      std::sort(leaders.begin(), leaders.end());
      const HeldOutSums& best = totals[to_size(leaders[0].second)];
      while (leaders.back().first > leaders[0].first + 2 * best.error()) leaders.pop_back();
      // Many rows also tell the order of close recipes, and cost the most time.
      if (best.rows() >= 400 && leaders.size() > 3) leaders.resize(3);
    }
    const std::size_t winner = to_size(leaders[0].second);
    if (setup_.is_small()) complete(trials[winner], winner, fold);
    return {winner, std::move(trials[winner])};
  }

  /// Prunes the trials round by round until they are clearly worse, and takes the smallest size that is about as good
  /// as the best.
  SizeChoice descend(Trials<Scalar>& trials) const {
    const ItlvqRun<Scalar>& first = *trials[0];
    SizeChoice choice;
    while (choice.path.size() < first.path.size()) choice.path.push_back(summed(trials, choice.path.size()));
    double least = std::numeric_limits<double>::max();
    while (true) {
      const double loss = choice.path.back().second.loss();
      least = std::min(least, loss);
      // Two nats in all are what one surprising row can make.
      const double slack = first.plan().recipe.tolerance * (least + 0.4) + 2 / double(choice.path.back().second.rows());
      if (loss <= least + slack) choice.chosen = choice.path.size() - 1;
      if (!first.can_shrink() || loss > 1.15 * least + 0.01) return choice;
      if (trials.size() == 1) {
        trials[0]->shrink(workers_);
      } else {
        workers_.for_each(std::ssize(trials), first.plan().recipe.round_steps * trial_cost(),
                          [&](Index fold, int /*worker*/) {
                            Workers alone(1);
                            trials[to_size(fold)]->shrink(alone);
                          });
      }
      for (std::optional<ItlvqRun<Scalar>>& run : trials) run->score();
      choice.path.push_back(summed(trials, choice.path.size()));
    }
  }

  /// The same, but while the largest size is the best, the recipe tries a larger one.
  SizeChoice grow_and_descend(Trials<Scalar> trials, std::size_t recipe) {
    constexpr double growth = 2.5;
    while (true) {
      SizeChoice choice = descend(trials);
      const HeldOutSums& sums = choice.sums();
      if (setup_.options().start_prototypes > 0 || choice.chosen > 0 || choice.path.size() == 1) return choice;
      const double size = setup_.recipes[recipe].size;
      setup_.recipes[recipe].size *= growth;
      const bool can_grow = setup_.plan(recipe, *setup_.surveyed(), 1).size > choice.size();
      if (can_grow) complete(trials, recipe, 0);
      if (can_grow && summed(trials, 0).second.loss() < sums.loss() - sums.error() / 3) continue;
      setup_.recipes[recipe].size = size;
      return choice;
    }
  }

 private:
  // A recipe's main run without one fold, on one thread. Large data has no time for long ones.
  ItlvqRun<Scalar> trial(std::size_t recipe, std::size_t fold) const {
    Workers alone(1);
    const auto& [rest, held] = setup_.folds()[fold];
    const double length = setup_.recipes[recipe].trial_steps * (setup_.is_small() ? 1 : 0.4);
    ItlvqRun<Scalar> run = setup_.start(recipe, rest, &held, length, mix(setup_.options().seed, 2 + fold), alone);
    run.train(alone);
    run.score();
    return run;
  }

  // Runs the trials from fold `first` on, side by side.
  void complete(Trials<Scalar>& trials, std::size_t recipe, std::size_t first) const {
    workers_.for_each(Index(trials.size() - first), trial_cost(), [&](Index task, int /*worker*/) {
      trials[first + to_size(task)].emplace(trial(recipe, first + to_size(task)));
    });
  }

  static SizePath::value_type summed(const Trials<Scalar>& trials, std::size_t point) {
    HeldOutSums sums;
    for (const std::optional<ItlvqRun<Scalar>>& run : trials) sums += run->path[point].second;
    return {trials[0]->path[point].first, sums};
  }

  double trial_cost() const {
    const ItlvqPlan plan = setup_.plan(0, *setup_.surveyed(), 1);
    return double(plan.steps * plan.options.batch_size) * double((plan.size + 30) * (setup_.all().data.cols() + 30));
  }

  ItlvqSetup<Scalar>& setup_;
  Workers& workers_;
};

}  // namespace protovq::detail
