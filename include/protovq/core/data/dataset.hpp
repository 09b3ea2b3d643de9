#pragma once

// What learners train on. They see chunks of rows and sums over ranks, and so need no code of their own for data that
// outgrows memory or one machine.

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/data/gather.hpp>
#include <protovq/core/data/labels.hpp>
#include <protovq/core/data/samples.hpp>
#include <protovq/core/data/weights.hpp>
#include <protovq/core/parallel/ranks.hpp>
#include <protovq/core/parallel/workers.hpp>

namespace protovq {

/// Some consecutive rows of a data set.
template <Real Scalar>
struct Chunk {
  Samples<Scalar> samples;
  Labels labels = {};
  Weights weights = {};
};

/// Checked samples with their labels and weights. Rows are numbered through all ranks in order; "own" rows are this
/// rank's, numbered from 0. Constructors and the methods that read samples must be called on all ranks.
template <Real Scalar>
class Dataset {
 public:
  /// Takes one chunk, as in `emit({X})`, `emit({X, y})` or `emit({X, y, weights})`.
  using Emit = std::function<void(const Chunk<Scalar>&)>;
  /// Emits all of this rank's chunks, with the same rows in the same order each time that it is called.
  using Source = std::function<void(const Emit&)>;

  static constexpr Index most_rows = std::numeric_limits<std::int32_t>::max();

  /// Rows in memory, which must outlive the data set.
  explicit Dataset(const Samples<Scalar>& x, Labels y = {}, Weights weights = {}, Ranks ranks = {})
      : in_memory_(x), labels_(std::move(y)), weights_(std::move(weights)), ranks_(std::move(ranks)) {
    ranks_.together([&] { admit(x, labels_, weights_); });
    agree();
  }

  /// Rows from a source that can be read again. Only their labels and weights stay in memory.
  template <std::convertible_to<Source> Callable>
    requires(!DenseExpression<Callable>)  // Eigen's operator() makes a matrix look callable
  explicit Dataset(Callable source, Ranks ranks = {}) : source_(std::move(source)), ranks_(std::move(ranks)) {
    ranks_.together([&] {
      std::vector<double> weights;
      source_([&](const Chunk<Scalar>& chunk) {
        const Index first = own_rows_;
        admit(chunk.samples, chunk.labels, chunk.weights);
        labels_.append(chunk.labels);
        if (!chunk.weights.given() && weights.empty()) return;
        weights.resize(detail::to_size(first), 1);
        for (Index i = first; i < own_rows_; ++i) weights.push_back(chunk.weights[i - first]);
      });
      if (!weights.empty()) weights_ = weights;
      if (labels_.given()) labels_.check_size(own_rows_);
    });
    agree();
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index own_rows() const { return own_rows_; }
  /// The number of own row 0 among all rows.
  [[nodiscard]] Index first_own_row() const { return first_own_row_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  /// The labels of the own rows, with the classes of all ranks.
  [[nodiscard]] const Labels& labels() const { return labels_; }
  /// The weights of the own rows.
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

  /// The own rows if they are in memory, else null.
  [[nodiscard]] const Samples<Scalar>* in_memory() const { return source_ ? nullptr : &in_memory_; }

  /// The same rows with other weights for the own rows.
  [[nodiscard]] Dataset reweighted(const Weights& weights) const {
    Dataset result = *this;
    result.weights_ = weights;
    ranks_.together([&] { result.total_weight_ = weights.checked_sum(own_rows_); });
    result.agree_on_weight();
    return result;
  }

  /// Rejects a data set without labels.
  void require_labels() const {
    const bool unlabelled = labels_.size() != own_rows_;
    detail::require(ranks_.sum(unlabelled ? 1.0 : 0.0) == 0, "this learner needs labels, but y is missing");
  }

  /// One pass over the own rows: calls `visit(samples, first)`, where `first` is the own row that the chunk starts at.
  /// `visit` must not call on the other ranks.
  void for_each_chunk(Callback<const Samples<Scalar>&, Index> visit) const {
    for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
      if (source_) detail::check_values(x, "X", first);
      visit(x, first);
    });
  }

  /// The same for a `visit` that checks the values itself, since a source may give others than it did at first.
  void for_each_unchecked_chunk(Callback<const Samples<Scalar>&, Index> visit) const {
    ranks_.together([&] {
      if (!source_) return own_rows_ > 0 ? visit(in_memory_, 0) : void();
      Index first = 0;
      source_([&](const Chunk<Scalar>& chunk) {
        const Samples<Scalar>& x = chunk.samples;
        if (x.rows() == 0) return;
        detail::require(x.cols() == cols_ && first + x.rows() <= own_rows_, "the source first gave ", own_rows_, " x ",
                        cols_, " values, and now at least ", first + x.rows(), " x ", x.cols());
        check_order(chunk.labels, first);
        visit(x, first);
        first += x.rows();
      });
      detail::require(first == own_rows_, "the source first gave ", own_rows_, " rows, and now ", first);
    });
  }

  /// Copies each of the given rows that is an own row to the same place in `to`, in one pass.
  void read(std::span<const Index> rows, kernels::Rows<Scalar> to, Workers& workers) const {
    std::vector<detail::RowAndPlace> wanted;
    wanted.reserve(rows.size());
    for (Index place = 0; const Index row : rows) wanted.emplace_back(row - first_own_row_, place++);
    std::sort(wanted.begin(), wanted.end());
    for_each_unchecked_chunk([&](const Samples<Scalar>& x, Index first) {
      const auto begin = std::ranges::lower_bound(wanted, std::pair(first, Index{0}));
      const auto end = std::ranges::lower_bound(wanted, std::pair(first + x.rows(), Index{0}));
      detail::gather_rows(x, first, {begin, end}, to, workers);
      for (auto next = begin; source_ && next != end; ++next) {
        detail::check_values(Samples<Scalar>(to[next->second], 1, cols_, cols_, 1), "X", next->first);
      }
    });
  }

  /// The same on the calling thread.
  void read(std::span<const Index> rows, kernels::Rows<Scalar> to) const {
    Workers alone(1);
    read(rows, to, alone);
  }

  /// The given rows, on every rank.
  [[nodiscard]] Matrix<Scalar> fetch(std::span<const Index> rows) const {
    Matrix<Scalar> result = Matrix<Scalar>::Zero(std::ssize(rows), cols_);
    read(rows, {result.data(), cols_});
    if (ranks_.count() == 1) return result;
    std::vector<double> values(result.data(), result.data() + result.size());
    sum(values);
    std::ranges::transform(values, result.data(), [](double value) { return static_cast<Scalar>(value); });
    return result;
  }

  /// Replaces each value by its sum over the ranks.
  void sum(std::span<double> values) const { ranks_.sum(values); }

 private:
  // The labels in memory belong to the rows in their first order.
  void check_order(const Labels& y, Index first) const {
    for (Index i = 0; i < std::min(y.size(), labels_.size() - first); ++i) {
      detail::require(y.value(i) == labels_.value(first + i), "the source first gave the label ",
                      labels_.value(first + i), " in row ", first + i, ", and now ", y.value(i),
                      "; its rows must keep their order");
    }
  }

  void admit(const Samples<Scalar>& x, const Labels& y, const Weights& weights) {
    if (y.given()) y.check_size(x.rows());
    total_weight_ += weights.checked_sum(x.rows(), own_rows_);
    if (x.rows() == 0) return;
    detail::require(x.cols() > 0, "X has ", x.rows(), " rows but 0 columns");
    detail::require(own_rows_ == 0 || x.cols() == cols_, "X has ", x.cols(), " columns from row ", own_rows_,
                    " on but ", cols_, " before");
    detail::require(own_rows_ + x.rows() <= most_rows, "X has more than ", most_rows, " rows on one rank");
    largest_magnitude_ = std::max(largest_magnitude_, detail::check_values(x, "X", own_rows_));
    cols_ = x.cols();
    own_rows_ += x.rows();
  }

  // Settles what depends on all ranks.
  void agree() {
    for (int rank = 0; const double rows : ranks_.gather(static_cast<double>(own_rows_))) {
      if (rank++ == ranks_.rank()) first_own_row_ = rows_;
      rows_ += static_cast<Index>(rows);
    }
    detail::require(rows_ > 0, "X has 0 rows but training needs at least 1");
    for (const double cols : ranks_.gather(static_cast<double>(std::exchange(cols_, 0)))) {
      detail::require(cols == 0 || cols_ == 0 || cols == double(cols_), "X has ", cols_, " columns on one rank but ",
                      cols, " on another");
      cols_ = std::max(cols_, static_cast<Index>(cols));
    }
    agree_on_weight();
    largest_magnitude_ = static_cast<Scalar>(std::ranges::max(ranks_.gather(largest_magnitude_)));
    detail::check_range(largest_magnitude_, "X");
    if (ranks_.count() > 1) agree_on_classes();
  }

  void agree_on_weight() {
    total_weight_ = ranks_.sum(total_weight_);
    detail::require(total_weight_ > 0, "the weights of all ", rows_, " rows are 0");
  }

  void agree_on_classes() {
    constexpr Label half = Label{1} << 32U;  // a double holds half a label exactly
    std::vector<double> halves;
    for (const Label label : labels_.classes()) {
      const Label high = label / half;
      const Label low = label % half;
      halves.insert(halves.end(), {static_cast<double>(high), static_cast<double>(low)});
    }
    halves = ranks_.concatenate(halves);
    std::vector<Label> classes;
    for (std::size_t i = 0; i < halves.size(); i += 2) {
      classes.push_back(static_cast<Label>(halves[i]) * half + static_cast<Label>(halves[i + 1]));
    }
    ranks_.together([&] { labels_.add_classes(classes); });
  }

  Samples<Scalar> in_memory_;
  Source source_;
  Labels labels_;
  Weights weights_;
  Ranks ranks_;
  Index rows_ = 0;
  Index cols_ = 0;
  Index own_rows_ = 0;
  Index first_own_row_ = 0;
  double total_weight_ = 0;
  Scalar largest_magnitude_ = 0;
};

}  // namespace protovq
