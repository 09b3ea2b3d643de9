#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/data/weights.hpp>
#include <protovq/core/linalg/scratch.hpp>
#include <protovq/core/random.hpp>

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

/// How many rows an online learner copies at a time: enough for their cache misses to overlap, and few enough to leave
/// the cache to the prototypes.
inline Index online_block_rows(Index features) { return std::clamp<Index>((1 << 18) / features, 1, 64); }

/// The rows of a data set in memory, in a SampleOrder, copied into contiguous blocks.
template <Real Scalar>
class ShuffledRows {
 public:
  struct Block {
    std::span<const Index> rows;
    const Scalar* values;
  };

  ShuffledRows(const Dataset<Scalar>& data, std::uint64_t seed, Index first_step)
      : data_(data), order_(data.rows(), data.weights(), seed, first_step) {}

  /// The next rows, `most` at most. They are valid until the next call.
  Block next(Index most) {
    const Samples<Scalar>& x = *data_.in_memory();
    // Each value of a row in long columns is a cache miss, unless so many rows are read in order that they share lines.
    const Index row_bytes = x.cols() * Index{sizeof(Scalar)};
    const bool in_order = !x.has_contiguous_rows() && x.cols() >= 32 && x.rows() * row_bytes > large_block_bytes;
    const Index size = in_order ? std::max<Index>(1, large_block_bytes / row_bytes) : online_block_rows(x.cols());
    rows_.resize(to_size(std::min(size, most)));
    values_.resize(rows_.size() * to_size(x.cols()));
    for (Index& row : rows_) row = order_.next();

    const kernels::Rows<Scalar> to{values_.data(), x.cols()};
    if (in_order) {
      data_.read(rows_, to);
    } else if (x.has_contiguous_rows() && x.cols() >= 8) {
      for (Index i = 0; const Index row : rows_) std::copy_n(&x(row, 0), x.cols(), to[i++]);
    } else {
      for (Index j = 0; j < x.cols(); ++j) {
        for (Index i = 0; const Index row : rows_) to[i++][j] = x(row, j);
      }
    }
    return {rows_, values_.data()};
  }

 private:
  static constexpr Index large_block_bytes = 1 << 24;

  const Dataset<Scalar>& data_;
  SampleOrder order_;
  std::vector<Index> rows_;
  AlignedVector<Scalar> values_;
};

}  // namespace protovq::detail
