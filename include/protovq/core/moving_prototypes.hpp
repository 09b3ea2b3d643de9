#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <protovq/core/samples.hpp>
#include <protovq/core/scratch.hpp>
#include <protovq/kernels/online.hpp>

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
        distances_(rates_.size()) {
    for (Index k = 0; k < count_; ++k) {
      for (Index j = 0; j < features_; ++j) panels_[place(k, j)] = start(k, j);
    }
    // Spare lanes lie farther away than any prototype can, so they never win.
    for (Index k = count_; k < std::ssize(rates_); ++k) panels_[place(k, 0)] = std::sqrt(farthest) / 2;
  }

  Index count() const { return count_; }
  Index features() const { return features_; }

  /// The prototype nearest to x, which becomes the target of the moves.
  Winner<Scalar> nearest(const Scalar* x) { return pass(x); }

  /// The second nearest, of at least two.
  Winner<Scalar> runner_up(const Winner<Scalar>& winner) {
    distances_[to_size(winner.index)] = farthest;
    return kernels::dispatch<kernels::FindWinner>(std::as_const(distances_).data(), count_);
  }

  /// w += rate·(x - w) for one prototype.
  void move(Index prototype, double rate) {
    rates_[to_size(prototype)] = static_cast<Scalar>(rate);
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
    if (end_moving_ > 0) pass(nullptr);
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

  // Passes alternate in direction: prototypes that outgrow a cache then begin with the part that is still in it.
  Winner<Scalar> pass(const Scalar* x) {
    if (x != nullptr) backwards_ = !backwards_;
    return kernels::dispatch<kernels::MoveAndSearch>(kernels::OnlineOperands<Scalar>{
        panels_.data(), count_, features_, rates_.data(), std::exchange(first_moving_, count_),
        std::exchange(end_moving_, 0), std::exchange(target_, x), x, distances_.data(), backwards_});
  }

  Index count_;
  Index features_;
  AlignedVector<Scalar> panels_;
  AlignedVector<Scalar> rates_;
  AlignedVector<Scalar> distances_;
  Index first_moving_ = count_;
  Index end_moving_ = 0;
  const Scalar* target_ = nullptr;
  bool backwards_ = false;
};

}  // namespace protovq::detail
