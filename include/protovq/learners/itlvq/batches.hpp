#pragma once

// The order in which ITLVQ sees the samples. It depends on their row numbers alone, so it is the same in memory, from
// chunks and on any number of ranks.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/random.hpp>
#include <protovq/learners/itlvq/weighted_rows.hpp>

namespace protovq::detail {

/// Some of this rank's rows: all of `source` if there are no `picks`.
template <Real Scalar>
struct Batch {
  struct Pick {
    Index place;  ///< in `source`
    Index row;    ///< own row of the data set
  };

  Samples<Scalar> source;
  Index first_row = 0;
  std::span<const Pick> picks = {};

  Index size() const { return picks.empty() ? source.rows() : std::ssize(picks); }
  Index row(Index i) const { return picks.empty() ? first_row + i : picks[to_size(i)].row; }

  /// Whether the rows follow each other and fill whole packs.
  bool is_panel() const {
    return picks.empty() && source.has_contiguous_rows() && source.strided().row_stride == source.cols() &&
           source.cols() == kernels::padded<Scalar>(source.cols());
  }

  void copy_to(kernels::Rows<Scalar> to, Index first, Index count) const {
    if (picks.empty()) return source.middle_rows(first, count).copy_to(to);
    const auto place = [&](Index i) { return picks[to_size(first + std::min(i, count - 1))].place; };
    for (Index i = 0; i < count; ++i) {
      kernels::prefetch_row(source.strided(), place(i + 2), source.cols());
      std::copy_n(&source(place(i), 0), source.cols(), to[i]);
    }
  }
};

template <Real Scalar>
class Batches {
 public:
  /// With `batch_size = 0` each step takes all rows in order. Else it takes about so many of those that have weight.
  Batches(const WeightedRows<Scalar>& rows, Index batch_size, std::uint64_t key, Workers& workers)
      : data_(rows.data),
        weights_(rows.weights),
        workers_(workers),
        batch_size_(std::min(batch_size * data_.rows() / rows.count, data_.rows())),
        key_(key) {
    if (batch_size_ == 0) return;
    const Dataset<Scalar>& data = data_;
    const Samples<Scalar>* in_memory = data.in_memory();
    const Index row_bytes = data.cols() * Index{sizeof(Scalar)};
    if (in_memory != nullptr && in_memory->has_contiguous_rows()) {
      at_hand_ = *in_memory;
    } else if (in_memory != nullptr && data.own_rows() * row_bytes <= buffer_bytes) {
      buffer_ = in_memory->copy();
      at_hand_ = buffer_;
    }
    // Other rows are read ahead, a window of steps in one pass. A source is read at most 16 times an epoch.
    const Index fitting = buffer_bytes / (row_bytes + 40) / batch_size_;
    const bool streamed = data.ranks().sum(in_memory == nullptr ? 1.0 : 0.0) > 0;
    const bool buffered = data.ranks().sum(at_hand_.rows() < data.own_rows() ? 1.0 : 0.0) > 0;
    if (buffered) window_steps_ = std::max({Index{1}, fitting, streamed ? data.rows() / batch_size_ / 16 : 0});
  }

  /// Calls `visit` with this rank's share of a step's samples, in as many parts as it takes.
  void visit(Index step, Callback<const Batch<Scalar>&> visit) {
    if (batch_size_ == 0) {
      return data_.for_each_chunk([&](const Samples<Scalar>& x, Index first) { visit({x, first}); });
    }
    const bool read_ahead = window_steps_ > 0;
    const Index steps = read_ahead ? window_steps_ : 1;
    if (step / steps != window_) {
      list_rows(step / steps, steps);
      if (read_ahead) read_listed_rows();
    }
    picks_.clear();
    for (Index i = step_starts_[to_size(step % steps)]; i < step_starts_[to_size(step % steps + 1)]; ++i) {
      const Index row = rows_[to_size(i)] - data_.first_own_row();
      picks_.push_back({read_ahead ? i : row, row});
    }
    data_.ranks().together([&] {
      if (!picks_.empty()) visit({read_ahead ? Samples<Scalar>(buffer_) : at_hand_, 0, picks_});
    });
  }

 private:
  static constexpr Index buffer_bytes = 16 << 20;
  static constexpr Index run_rows = 16;
  static constexpr Index pool_rows = 256 * run_rows;

  // The steps cut one endless sequence of shuffled epochs into equal batches. An epoch shuffles runs of rows, and
  // then the rows within each pool of runs, so that column-major data is read by whole cache lines.
  void list_own_rows(Index step) {
    for (Index position = step * batch_size_, end = position + batch_size_; position < end;) {
      const Index first = position - position % data_.rows() % pool_rows;
      if (first != pool_start_) shuffle_pool(first);
      for (; position < std::min(end, first + std::ssize(pool_)); ++position) {
        const Index own = pool_[to_size(position - first)] - data_.first_own_row();
        if (own >= 0 && own < data_.own_rows() && weights_[to_size(own)] > 0)
          rows_.push_back(own + data_.first_own_row());
      }
    }
  }

  // The pool that starts at `position`, by the inside-out shuffle of Fisher and Yates.
  void shuffle_pool(Index position) {
    const Index rows = data_.rows();
    const Index first = position % rows;
    const Permutation runs(std::max<Index>(rows / run_rows, 1), mix(key_, static_cast<std::uint64_t>(position / rows)));
    const std::uint64_t key = mix(~key_, static_cast<std::uint64_t>(position));
    pool_start_ = position;
    pool_.resize(to_size(std::min(pool_rows, rows - first)));
    Index row = 0;
    for (std::size_t i = 0; i < pool_.size(); ++i, ++row) {
      const Index slot = first + static_cast<Index>(i);
      if (slot % run_rows == 0) row = slot + run_rows <= rows ? runs[slot / run_rows] * run_rows : slot;
      const std::size_t place = (mix(key, i) >> 32U) * (i + 1) >> 32U;
      pool_[i] = pool_[place];
      pool_[place] = row;
    }
  }

  void list_rows(Index window, Index steps) {
    window_ = window;
    rows_.clear();
    step_starts_.assign(1, 0);
    for (Index step = window * steps; step < (window + 1) * steps; ++step) {
      list_own_rows(step);
      step_starts_.push_back(std::ssize(rows_));
    }
  }

  void read_listed_rows() {
    buffer_.resize(std::ssize(rows_), data_.cols());
    data_.read(rows_, {buffer_.data(), data_.cols()}, workers_);
  }

  const Dataset<Scalar>& data_;
  std::span<const Scalar> weights_;
  Workers& workers_;
  Index batch_size_;  // counting the rows without weight
  std::uint64_t key_;
  Samples<Scalar> at_hand_;
  Matrix<Scalar> buffer_;
  Index window_steps_ = 0;
  Index window_ = -1;
  Index pool_start_ = -1;
  std::vector<Index> pool_;
  std::vector<Index> rows_;  // of the window's steps
  std::vector<Index> step_starts_;
  std::vector<typename Batch<Scalar>::Pick> picks_;
};

}  // namespace protovq::detail
