#pragma once

// A data set as a metric sees it, without a converted copy of its rows.

#include <algorithm>
#include <optional>

#include <protovq/core/data/dataset.hpp>
#include <protovq/search/input.hpp>

namespace protovq::detail {

/// Rows that need converting become a source of chunks. For the cosine, a row of zeros gets the weight 0. What the
/// constructors are given must outlive the object.
template <Real Scalar>
class TrainingData {
 public:
  TrainingData(const Input<Scalar>& x, const Weights& weights, Metric metric)
      : metric_(metric), resident_(x.under(metric)) {
    if (const Samples<Scalar>* rows = resident_->in_place()) {
      own_.emplace(*rows, Labels(), weights);
    } else {
      static_cast<void>(weights.checked_sum(x.rows()));
      own_.emplace([this, weights](const Emit& emit) { convert(*resident_, 0, weights, emit); });
    }
    dataset_ = source_ = &*own_;
  }

  /// Must be called on all ranks.
  TrainingData(const Dataset<Scalar>& data, Metric metric) : metric_(metric), source_(&data) {
    if (data.in_memory() != nullptr) resident_ = Input<Scalar>(*data.in_memory()).under(metric);
    const auto source = [this, &data](const Emit& emit) {
      data.for_each_unchecked_chunk(
          [&](const Samples<Scalar>& x, Index first) { convert(x, first, data.weights(), emit); });
    };
    dataset_ = metric == Metric::euclidean ? &data : &own_.emplace(source, data.ranks());
  }

  TrainingData(const TrainingData&) = delete;
  TrainingData& operator=(const TrainingData&) = delete;

  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] const Dataset<Scalar>& dataset() const { return *dataset_; }

  /// The same rows for a reader that applies the metric itself. A pass over them is one call on the other ranks.
  [[nodiscard]] const Dataset<Scalar>& source() const { return *source_; }

  /// This rank's rows, if they are in memory.
  [[nodiscard]] const std::optional<Input<Scalar>>& resident() const { return resident_; }

 private:
  using Emit = Dataset<Scalar>::Emit;

  // Emits rows whose first is own row `first`.
  void convert(const Input<Scalar>& rows, Index first, const Weights& weights, const Emit& emit) const {
    const Input<Scalar> x = rows.under(metric_);
    const Index size = std::max<Index>(64, (1 << 20) / std::max<Index>(1, x.cols()));
    Scratch scratch;
    for (Index number = 0; number < block_count(x.rows(), size); ++number) {
      scratch.release();
      const Samples<Scalar> chunk = x.block(number, size, scratch, first);
      Vector<double> own(dataset_ == nullptr ? chunk.rows() : 0);  // a data set reads weights only at first
      for (Index i = 0; i < own.size(); ++i)
        own[i] = lacks_direction(metric_, &chunk(i, 0), x.cols()) ? 0 : weights[first + number * size + i];
      emit({chunk, {}, (own.array() == 1).all() ? Weights() : Weights(own)});
    }
  }

  Metric metric_;
  std::optional<Input<Scalar>> resident_;
  std::optional<Dataset<Scalar>> own_;
  const Dataset<Scalar>* source_ = nullptr;
  const Dataset<Scalar>* dataset_ = nullptr;
};

}  // namespace protovq::detail
