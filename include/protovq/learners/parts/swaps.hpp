#pragma once

// Moves starved prototypes of a stream to where the error is. The stream is cut into rounds. In each, one sample of the
// round before is on trial as a further prototype, and replaces the least useful one if it would save far more error.

#include <algorithm>
#include <cstdint>
#include <span>

#include <protovq/core/data/draws.hpp>
#include <protovq/learners/parts/stream.hpp>

namespace protovq::detail {

template <Real Scalar>
class Swaps {
 public:
  Swaps(Index prototypes, Index features) : prototypes_(prototypes), place_(features) {}

  /// How many values `observe` keeps from step to step. They start as zeros.
  Index memory_size() const { return scalars + 2 * prototypes_ + 2 * place_.size(); }

  bool is_valid(std::span<const double> memory) const {
    const auto points = memory.last(to_size(2 * place_.size()));
    return std::ranges::all_of(memory.first(memory.size() - points.size()), [](double sum) { return sum >= 0; }) &&
           std::ranges::all_of(points, [](double x) { return std::abs(x) <= largest_value<Scalar>; });
  }

  /// Takes note of a step whose move is set. Returns the prototype that it has put elsewhere, or -1.
  Index observe(std::span<double> memory, MovingPrototypes<Scalar>& prototypes, Winner<Scalar> winner,
                const OnlineStep<Scalar>& step, std::uint64_t seed) {
    if (prototypes_ < 2) return -1;
    double& rounds = memory[0];  // fading like `wins`, which makes those a mean
    double& gain = memory[1];    // the error that the sample on trial would have saved in this round
    double& error = memory[2];   // of this round
    Eigen::Map<Vector<double>> wins(memory.data() + scalars, prototypes_);
    Eigen::Map<Vector<double>> losses(wins.data() + prototypes_, prototypes_);  // without it, for each of its last wins
    Eigen::Map<Vector<double>> on_trial(losses.data() + prototypes_, place_.size());
    Eigen::Map<Vector<double>> next(on_trial.data() + place_.size(), place_.size());
    const auto x = Eigen::Map<const Vector<Scalar>>(step.x, place_.size()).template cast<double>();

    const double loss = std::max<double>(0, prototypes.runner_up(winner).distance - winner.distance);
    losses[winner.index] +=
        std::max(0.1, step.weight / (wins[winner.index] += step.weight)) * (loss - losses[winner.index]);
    if (rounds > 0) gain += step.weight * std::max(0.0, winner.distance - (x - on_trial).squaredNorm());
    // Each sample is the next on trial with a chance in proportion to its error, as in k-means++.
    error += step.weight * winner.distance;
    if (luck_of(step.number, seed) * error <= step.weight * winner.distance) next = x;
    if ((step.number + 1) % std::max<Index>(200, 10 * prototypes_) != 0) return -1;

    Index starved = 0;
    const bool swaps = gain * ++rounds > margin * wins.cwiseProduct(losses).minCoeff(&starved);
    if (swaps) {
      place_ = on_trial.template cast<Scalar>();
      prototypes.settle();
      prototypes.nearest(place_.data());
      prototypes.move(starved, 1);
      prototypes.settle();
      wins[starved] = 1;
      losses[starved] = gain * rounds;
    }
    wins *= fading;
    rounds *= fading;
    on_trial = next;
    gain = error = 0;
    return swaps ? starved : -1;
  }

 private:
  static constexpr Index scalars = 3;
  static constexpr double fading = 0.8;
  static constexpr double margin = 3;  // the gain of one round is a rough figure

  Index prototypes_;
  Vector<Scalar> place_;
};

}  // namespace protovq::detail
