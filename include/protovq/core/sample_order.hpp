#pragma once

#include <cstdint>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/core/weights.hpp>

namespace protovq::detail {

/// The row for each step of an online run, a function of the seed and the step alone. Each epoch is a new shuffle of
/// all rows; with weights, it is a shuffle of evenly spaced draws, so a row comes up in proportion to its weight.
class SampleOrder {
 public:
  SampleOrder(Index rows, const Weights& weights, std::uint64_t seed, Index first_step)
      : rows_(rows), seed_(seed), epoch_(first_step / rows), position_(first_step % rows) {
    double sum = 0;
    for (Index row = 0; weights.given() && row < rows; ++row) running_sums_.push_back(sum += weights[row]);
  }

  Index next() {
    if (position_ == rows_) {
      position_ = 0;
      ++epoch_;
      shuffle_ = Permutation(rows_, key());
    }
    const Index row = shuffle_[position_++];
    if (running_sums_.empty()) return row;
    return weighted_index(running_sums_,
                          (static_cast<double>(row) + unit_interval(key())) / static_cast<double>(rows_));
  }

 private:
  std::uint64_t key() const { return mix(seed_, static_cast<std::uint64_t>(epoch_)); }

  Index rows_;
  std::uint64_t seed_;
  Index epoch_;
  Index position_;
  Permutation shuffle_{rows_, key()};
  std::vector<double> running_sums_;
};

}  // namespace protovq::detail
