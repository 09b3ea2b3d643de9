#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/linalg/scratch.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/kernels/search/residuals.hpp>
#include <protovq/search/input.hpp>

namespace protovq::detail {

/// For each prototype's cell the weight and the weighted sum of x - w, and over all cells the weighted squared error.
/// Summing residuals instead of samples keeps every digit however far from the origin the data lies.
class CellSums {
 public:
  CellSums(Index cells, Index features)
      : features_(features),
        stride_(features < 8 ? features : kernels::padded<double>(features)),
        weights_at_(to_size(cells * stride_)),
        values_(weights_at_ + to_size(cells) + 1),
        peaks_(to_size(cells) + 1) {}

  std::span<const double> weights() const { return {values_.data() + weights_at_, peaks_.size() - 1}; }
  std::span<const double> residual(Index cell) const { return {values_.data() + cell * stride_, to_size(features_)}; }
  double error() const { return values_.back(); }

  /// Everything, to be summed over ranks.
  std::span<double> values() { return values_; }

  void clear() {
    std::ranges::fill(values_, 0);
    std::ranges::fill(peaks_, 0);
  }

  /// Drops the rounding that is left in cells of weight 0. Only whole weights prove such a cell to be empty.
  void clear_empty_cells() {
    for (std::size_t cell = 0; cell < weights().size(); ++cell) {
      if (weights()[cell] != 0) continue;
      std::fill_n(values_.data() + cell * to_size(stride_), features_, 0);
      peaks_[cell] = 0;
    }
  }

  /// Adds the transfers that `list(emit)` emits, in rising order of their rows of `x`.
  template <Real Scalar, class List>
  void add(const Input<Scalar>& x, const Matrix<Scalar>& prototypes, Workers& workers, const List& list) {
    const Index most = x.in_place() ? largest_batch : std::clamp<Index>((1 << 19) / features_, 1, largest_batch);
    batch_.resize(to_size(std::min(2 * x.rows(), most)));
    std::size_t count = 0;
    list([&](const kernels::Transfer& transfer) {
      batch_[count++] = transfer;
      if (count == batch_.size()) add_batch(x, prototypes, std::exchange(count, 0), workers);
    });
    add_batch(x, prototypes, count, workers);
    note_peaks();
  }

  /// Moves the prototypes that the residuals are from to the means of their cells or, for the cosine, to the directions
  /// of those. Returns how much that lowers the error.
  template <Real Scalar>
  double move_to_means(Matrix<Scalar>& prototypes, Metric metric, Workers& workers) const {
    constexpr Index block = 64;
    std::vector<double> gains(to_size(block_count(prototypes.rows(), block)));
    workers.for_each(std::ssize(gains), 50.0 * block * static_cast<double>(features_), [&](Index task, int /*worker*/) {
      Vector<Scalar> mean(features_);
      for (Index k = task * block; k < std::min(prototypes.rows(), (task + 1) * block); ++k) {
        const double weight = weights()[to_size(k)];
        if (weight == 0) continue;
        Eigen::Map<Vector<Scalar>> w(&prototypes(k, 0), features_);
        const Eigen::Map<const Vector<double>> sum(residual(k).data(), features_);
        mean = (w.template cast<double>() + sum * (1 / weight)).template cast<Scalar>();
        if (metric == Metric::cosine) scale_to_unit_length(mean.data(), 1, features_);
        if (lacks_direction(metric, mean.data(), features_)) continue;
        // The step as it was rounded, which gains nothing if the mean lies midway between two numbers.
        const auto step = mean.template cast<double>() - w.template cast<double>();
        gains[to_size(task)] += step.dot(2 * sum - weight * step);
        w = mean;
      }
    });
    return std::accumulate(gains.begin(), gains.end(), 0.0);
  }

  /// Makes a cell's residual that of a moved prototype. Returns the change of the error, for `change_error`.
  template <Real Scalar>
  double shift(Index cell, const Scalar* from, const Scalar* to) {
    return kernels::dispatch<kernels::ShiftResiduals>(from, to, features_, weights()[to_size(cell)],
                                                      values_.data() + cell * stride_);
  }

  void change_error(double change) { peaks_.back() = std::max(peaks_.back(), values_.back() += change); }

  /// Whether subtraction has cost the weights and the error no more than three digits.
  bool is_accurate() const {
    return std::equal(peaks_.begin(), peaks_.end(), values_.data() + weights_at_,
                      [](double peak, double value) { return value * 1e3 >= peak; });
  }

 private:
  static constexpr Index largest_batch = 1 << 14;

  void note_peaks() {
    for (std::size_t i = 0; i < peaks_.size(); ++i) peaks_[i] = std::max(peaks_[i], values_[weights_at_ + i]);
  }

  template <Real Scalar>
  void add_batch(const Input<Scalar>& x, const Matrix<Scalar>& prototypes, std::size_t count, Workers& workers) {
    if (x.in_place()) return add_rows(*x.in_place(), prototypes, count, workers);
    if (count == 0) return;
    constexpr Index part = 128;
    Matrix<Scalar> converted(static_cast<Index>(count), features_);
    const double cost = 20.0 * part * static_cast<double>(features_ + 32);
    workers.for_each(block_count(converted.rows(), part), cost, [&](Index task, int /*worker*/) {
      for (Index i = task * part; i < std::min(converted.rows(), (task + 1) * part); ++i)
        x.copy_rows(std::exchange(batch_[to_size(i)].row, static_cast<std::int32_t>(i)), 1, &converted(i, 0));
    });
    add_rows<Scalar>(converted, prototypes, count, workers);
  }

  // Workers share the features, not the rows, so every sum has one order and nothing has to be merged.
  template <Real Scalar>
  void add_rows(const Samples<Scalar>& x, const Matrix<Scalar>& prototypes, std::size_t count, Workers& workers) {
    const Index slices = block_count(features_, kernels::RowWindow<Scalar>::most_features);
    const Index slice = kernels::padded<float>(block_count(features_, slices));
    std::vector<double> errors(to_size(block_count(features_, slice)));
    workers.for_each(std::ssize(errors), 20.0 * static_cast<double>(to_size(slice) * count),
                     [&](Index task, int /*worker*/) {
                       const Index left = task * slice;
                       const kernels::ResidualOperands<Scalar> operands{
                           .samples = {&x(0, left), x.strided().row_stride, x.strided().column_stride},
                           .rows = x.rows(),
                           .features = std::min(slice, features_ - left),
                           .prototypes = {&prototypes(0, left), features_},
                           .sums = {values_.data() + left, stride_},
                           .weights = task == 0 ? values_.data() + weights_at_ : nullptr};
                       errors[to_size(task)] =
                           kernels::dispatch<kernels::AddResiduals>(operands, batch_.data(), static_cast<Index>(count));
                     });
    for (const double error : errors) values_.back() += error;
  }

  Index features_;
  Index stride_;
  std::size_t weights_at_;
  AlignedVector<double> values_;  // the residuals, then the weights, then the error
  std::vector<double> peaks_;     // of the weights and the error
  std::vector<kernels::Transfer> batch_;
};

}  // namespace protovq::detail
