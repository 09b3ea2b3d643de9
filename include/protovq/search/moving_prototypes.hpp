#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/kernels/search/online.hpp>

namespace protovq::detail {

using kernels::Winner;

/// Prototypes that move after every sample. A move is made during the next search, or by `settle`; until then the
/// sample must stay in place.
template <Real Scalar>
class MovingPrototypes {
 public:
  explicit MovingPrototypes(const Samples<Scalar>& start)
      : count_(start.rows()),
        features_(start.cols()),
        panels_(to_size(kernels::padded<Scalar>(count_) * features_)),
        rates_(to_size(kernels::padded<Scalar>(count_))),
        distances_(rates_.size(), farthest),
        following_distances_(rates_.size(), farthest) {
    for (Index k = 0; k < count_; ++k) {
      for (Index j = 0; j < features_; ++j) panels_[place(k, j)] = start(k, j);
    }
    // Spare lanes lie farther away than any prototype can, so they never win.
    for (Index k = count_; k < std::ssize(rates_); ++k) panels_[place(k, 0)] = std::sqrt(farthest) / 2;
  }

  Index count() const { return count_; }
  Index features() const { return features_; }

  /// The prototype nearest to x, which becomes the target of the moves. Naming the sample that follows saves time:
  /// while few prototypes move, one pass over the others serves both.
  Winner<Scalar> nearest(const Scalar* x, const Scalar* following = nullptr) {
    if (std::exchange(measured_ahead_, nullptr) == x) {
      std::swap(distances_, following_distances_);
      return pass(kernels::Measure::moved, x);
    }
    // Passes alternate in direction: prototypes that outgrow a cache then begin with the part that is still in it.
    backwards_ = !backwards_;
    const Index moving = std::max(end_moving_ - first_moving_, kernels::panel_lanes<Scalar>);
    if (following != nullptr && 4 * moving <= count_) measured_ahead_ = following;
    return pass(measured_ahead_ == nullptr ? kernels::Measure::all : kernels::Measure::all_twice, x);
  }

  /// The second nearest, of at least two.
  Winner<Scalar> runner_up(const Winner<Scalar>& winner) {
    distances_[to_size(winner.index)] = farthest;
    return kernels::dispatch<kernels::FindWinner>(std::as_const(distances_).data(), count_);
  }

  /// w += rate·(x - w) for one prototype.
  void move(Index prototype, Scalar rate) {
    rates_[to_size(prototype)] = rate;
    move_range(prototype, prototype + 1);
  }

  /// The padded rates of all prototypes, zero after each search. Those that are set must be named to `move_range`.
  Scalar* rates() { return rates_.data(); }

  void move_range(Index first, Index end) {
    first_moving_ = std::min(first_moving_, first);
    end_moving_ = std::max(end_moving_, end);
  }

  /// Makes the moves that are still due.
  void settle() {
    measured_ahead_ = nullptr;
    if (end_moving_ > 0) pass(kernels::Measure::moved, target_);
  }

  Matrix<Scalar> matrix() const {
    Matrix<Scalar> result(count_, features_);
    for (Index k = 0; k < count_; ++k) {
      for (Index j = 0; j < features_; ++j) result(k, j) = panels_[place(k, j)];
    }
    return result;
  }

 private:
  static constexpr Scalar farthest = std::numeric_limits<Scalar>::max();

  std::size_t place(Index prototype, Index feature) const {
    return to_size(kernels::panel_offset<Scalar>(prototype, features_) + feature * kernels::panel_lanes<Scalar>);
  }

  Winner<Scalar> pass(kernels::Measure measure, const Scalar* x) {
    const kernels::OnlineOperands<Scalar> operands{.panels = panels_.data(),
                                                   .prototypes = count_,
                                                   .features = features_,
                                                   .rates = rates_.data(),
                                                   .first_moving = std::exchange(first_moving_, count_),
                                                   .end_moving = std::exchange(end_moving_, 0),
                                                   .target = std::exchange(target_, x),
                                                   .samples = {x, measured_ahead_},
                                                   .distances = {distances_.data(), following_distances_.data()},
                                                   .measure = measure,
                                                   .backwards = backwards_};
    // The narrowest vectors hold a few prototypes too, and answer soonest.
    return count_ <= 4 ? kernels::run_baseline<kernels::MoveAndSearch>(&operands)
                       : kernels::dispatch<kernels::MoveAndSearch>(&operands);
  }

  Index count_;
  Index features_;
  AlignedVector<Scalar> panels_;
  AlignedVector<Scalar> rates_;
  AlignedVector<Scalar> distances_;
  AlignedVector<Scalar> following_distances_;
  const Scalar* measured_ahead_ = nullptr;  // the sample that `following_distances_` belongs to
  Index first_moving_ = count_;
  bool backwards_ = false;
  const Scalar* target_ = nullptr;
  Index end_moving_ = 0;  // apart from `first_moving_`: one wide load of both would stall on their stores
};

}  // namespace protovq::detail
