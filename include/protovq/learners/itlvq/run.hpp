#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <protovq/learners/itlvq/calibration.hpp>
#include <protovq/learners/itlvq/trainer.hpp>

namespace protovq::detail {

/// The held-out sums at some sizes, the largest first.
using SizePath = std::vector<std::pair<Index, HeldOutSums>>;

/// One model in training: a main run, and then rounds that each prune a further part.
template <Real Scalar>
class ItlvqRun {
 public:
  /// The rows, the noise and `held`, which may be null, must outlive the run.
  ItlvqRun(const WeightedRows<Scalar>& rows, const WeightedRows<Scalar>* held, const InputNoise<Scalar>& noise,
           const ItlvqPlan& plan, ItlvqState<Scalar> start, std::uint64_t key)
      : state(std::move(start)), rows_(&rows), held_(held), noise_(&noise), main_(plan), latest_(plan), key_(key) {
    state.numbers = all_but(state.size(), {});
  }

  const ItlvqPlan& plan() const { return main_; }
  bool can_shrink() const { return latest_.can_shrink(); }

  /// How many iterations the main run and its rounds down to `size` take.
  Index iterations_until(Index size) const {
    Index count = main_.iterations();
    for (ItlvqPlan round = main_; round.can_shrink() && round.size > size; count += round.iterations())
      round = main_.round_after(round);
    return count;
  }

  /// The main run. `watch` may stop it.
  void train(Workers& workers, const StateWatcher<Scalar>& watch = {}) {
    run(workers, [&](const ItlvqState<Scalar>& now) {
      const Index next_size = main_.size_at(main_.done(std::ssize(now.history) - 1));
      const bool far_enough = path.empty() || now.size() * 10 <= path.back().first * 9;
      if (main_.shows_whole_path && next_size < now.size() && far_enough) score();
      return !watch || watch(now);
    });
  }

  /// One more round.
  void shrink(Workers& workers, const StateWatcher<Scalar>& watch = {}) {
    latest_ = main_.round_after(latest_);
    run(workers, watch);
  }

  /// Adds the present size to the path, if any rows are held out.
  void score() {
    if (held_ == nullptr) return;
    path.emplace_back(state.size(), HeldOutSums()).second.add(state, rows_->class_rates, *held_, !main_.options.sigma);
  }

  ItlvqState<Scalar> state;
  SizePath path;

 private:
  void run(Workers& workers, const StateWatcher<Scalar>& watch) {
    const std::uint64_t key = mix(key_, state.history.size());
    ItlvqTrainer<Scalar>(*rows_, latest_, state, *noise_, key, workers).train(watch);
  }

  const WeightedRows<Scalar>* rows_;
  const WeightedRows<Scalar>* held_;
  const InputNoise<Scalar>* noise_;
  ItlvqPlan main_;
  ItlvqPlan latest_;
  std::uint64_t key_;
};

}  // namespace protovq::detail
