#pragma once

// Memory in the shape that kernels want: rows that start on a cache line and are padded to a whole number of them.

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <protovq/core/linalg/aligned_memory.hpp>
#include <protovq/core/types.hpp>

namespace protovq {

/// A view of a matrix with padded rows, which is an Eigen expression too. Kernels may overwrite the padding.
template <class Scalar>
using Panel = Eigen::Map<Matrix<Scalar>, Eigen::Unaligned, Eigen::OuterStride<>>;

template <class Scalar>
using ConstPanel = Eigen::Map<const Matrix<Scalar>, Eigen::Unaligned, Eigen::OuterStride<>>;

/// The panel that starts at `data`.
template <Real Scalar>
Panel<Scalar> panel_at(Scalar* data, Index rows, Index cols) {
  return {data, rows, cols, Eigen::OuterStride<>(kernels::padded<Scalar>(cols))};
}

template <Real Scalar>
ConstPanel<Scalar> panel_at(const Scalar* data, Index rows, Index cols) {
  return {data, rows, cols, Eigen::OuterStride<>(kernels::padded<Scalar>(cols))};
}

/// The read-only view of a panel.
template <Real Scalar>
ConstPanel<Scalar> read_only(const Panel<Scalar>& panel) {
  return {panel.data(), panel.rows(), panel.cols(), Eigen::OuterStride<>(panel.outerStride())};
}

/// A matrix that owns its padded rows. It starts as zeros.
template <Real Scalar>
class PaddedMatrix {
 public:
  PaddedMatrix() = default;
  PaddedMatrix(Index rows, Index cols) { reset(rows, cols); }

  template <DenseExpression T>
  explicit PaddedMatrix(const T& values) : PaddedMatrix(values.rows(), values.cols()) {
    panel() = values;
  }

  /// Takes a new shape and becomes zero.
  [[gnu::noinline]] void reset(Index rows, Index cols) {
    rows_ = rows;
    cols_ = cols;
    values_.assign(detail::to_size(rows * kernels::padded<Scalar>(cols)), 0);
  }

  /// Becomes zero only if the shape is new.
  void resize(Index rows, Index cols) {
    if (rows != rows_ || cols != cols_) reset(rows, cols);
  }

  /// Keeps the listed groups of `group` rows each; `kept` ascends.
  void keep_rows(std::span<const Index> kept, Index group = 1) {
    const Index size = group * kernels::padded<Scalar>(cols_);
    for (Index to = 0; const Index from : kept) {
      if (from != to) std::copy_n(values_.data() + from * size, size, values_.data() + to * size);
      ++to;
    }
    rows_ = std::ssize(kept) * group;
    values_.resize(detail::to_size(std::ssize(kept) * size));
  }

  /// Keeps the listed columns.
  void keep_columns(std::span<const Index> kept) {
    PaddedMatrix result(rows_, std::ssize(kept));
    for (Index i = 0; i < rows_; ++i) {
      for (Index to = 0; const Index from : kept) result(i, to++) = (*this)(i, from);
    }
    *this = std::move(result);
  }

  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  Panel<Scalar> panel() { return panel_at(values_.data(), rows_, cols_); }
  [[nodiscard]] ConstPanel<Scalar> panel() const { return panel_at(values_.data(), rows_, cols_); }

  Scalar& operator()(Index i, Index j) { return row(i)[detail::to_size(j)]; }
  Scalar operator()(Index i, Index j) const { return row(i)[detail::to_size(j)]; }

  /// One row with its padding.
  std::span<Scalar> row(Index i) { return flat().subspan(detail::to_size(i) * stride(), stride()); }
  [[nodiscard]] std::span<const Scalar> row(Index i) const {
    return flat().subspan(detail::to_size(i) * stride(), stride());
  }

  /// All rows with their padding.
  std::span<Scalar> flat() { return values_; }
  [[nodiscard]] std::span<const Scalar> flat() const { return values_; }

 private:
  std::size_t stride() const { return detail::to_size(kernels::padded<Scalar>(cols_)); }

  AlignedVector<Scalar> values_;
  Index rows_ = 0;
  Index cols_ = 0;
};

/// An arena for one thread's temporaries. After `release`, the same requests reuse the same memory.
class Scratch {
 public:
  Scratch() = default;

  /// Uses `buffer`, which starts on a cache line, before it turns to the heap.
  explicit Scratch(std::span<std::byte> buffer) : buffer_(buffer), free_(buffer) {}

  /// Room for `count` values, with arbitrary content.
  template <class T>
    requires std::is_trivial_v<T>
  std::span<T> take(Index count) {
    const std::size_t bytes = detail::to_size(kernels::padded<std::byte>(count * Index{sizeof(T)}));
    if (free_.size() < bytes) find_room(bytes);
    void* data = free_.data();
    free_ = free_.subspan(bytes);
    return {static_cast<T*>(data), detail::to_size(count)};
  }

  /// Room for a matrix, with arbitrary content.
  template <Real Scalar>
  Panel<Scalar> panel(Index rows, Index cols) {
    return panel_at(take<Scalar>(rows * kernels::padded<Scalar>(cols)).data(), rows, cols);
  }

  /// Takes back everything that was handed out.
  void release() {
    free_ = buffer_;
    next_slab_ = 0;
  }

 private:
  static constexpr std::size_t smallest_slab = 1 << 15;
  static constexpr std::size_t ample_slab = 1 << 25;

  [[gnu::noinline]] void find_room(std::size_t bytes) {
    while (free_.size() < bytes) {
      if (next_slab_ == slabs_.size()) {
        const std::size_t grown = slabs_.empty() ? smallest_slab : 4 * slabs_.back().bytes().size();
        slabs_.emplace_back(std::max(bytes, std::min(grown, ample_slab)));
      }
      free_ = slabs_[next_slab_++].bytes();
    }
  }

  std::span<std::byte> buffer_;
  std::span<std::byte> free_;
  std::vector<detail::Slab> slabs_;
  std::size_t next_slab_ = 0;
};

/// A Scratch whose first 64 kB are on the stack, for calls on one sample that must not allocate.
class StackScratch : public Scratch {
 public:
  StackScratch() : Scratch({storage_, sizeof(storage_)}) {}
  StackScratch(const StackScratch&) = delete;
  StackScratch& operator=(const StackScratch&) = delete;

 private:
  alignas(kernels::widest_bytes) std::byte storage_[1 << 16];
};

}  // namespace protovq
