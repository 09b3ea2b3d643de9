#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/data/weights.hpp>

namespace protovq {

/// A std::vector, std::span or Eigen vector of integers.
template <class T>
concept LabelList = detail::NumberList<T> && std::integral<typename T::value_type>;

/// The samples' classes: the distinct label values in ascending order, and for each sample an index into them.
/// Labels that are not valid are rejected where they are first used.
class Labels {
 public:
  /// No labels.
  Labels() = default;

  /// From a std::vector, std::span or Eigen vector of integers.
  template <detail::NumberList T>
  Labels(const T& y) : given_(true) {
    static_assert(LabelList<T>,
                  "protovq: labels must be integers; cast y, or give class probabilities as Labels::soft(y)");
    std::map<Label, std::int32_t> seen;
    std::array<std::int32_t, 256> recent{};  // spares most look-ups in `seen`
    indices_.reserve(static_cast<std::size_t>(std::size(y)));
    fault_.record([&] {
      detail::for_each_number("y", y, [&](auto value) {
        const auto label = static_cast<Label>(value);
        detail::require(std::is_signed_v<decltype(value)> || label >= 0, "y has ", value, " in row ", indices_.size(),
                        "; a label must fit a signed 64-bit integer");
        std::int32_t& index = recent[static_cast<std::size_t>(label) % recent.size()];
        if (classes_.empty() || classes_[detail::to_size(index)] != label) {
          const auto [entry, is_new] = seen.try_emplace(label, static_cast<std::int32_t>(classes_.size()));
          if (is_new) classes_.push_back(label);
          index = entry->second;
        }
        indices_.push_back(index);
      });
    });
    add_classes({});
  }

  /// Soft labels: row i holds p(j|xᵢ) for the classes j = 0, 1, ..., and sums to 1.
  [[nodiscard]] static Labels soft(const Samples<double>& probabilities) {
    Labels labels;
    labels.given_ = true;
    labels.fault_.record([&] {
      detail::check_distributions(probabilities, "y");
      labels.classes_.resize(detail::to_size(probabilities.cols()));
      std::ranges::iota(labels.classes_, 0);
      for (Index i = 0; i < probabilities.rows(); ++i) {
        const auto row = probabilities.matrix().row(i);
        const double sum = row.sum();
        for (const double p : row) labels.probabilities_.push_back(p / sum);
        row.maxCoeff(&labels.indices_.emplace_back());
      }
    });
    return labels;
  }

  [[nodiscard]] bool given() const { return given_; }
  [[nodiscard]] bool is_soft() const { return !probabilities_.empty(); }
  [[nodiscard]] Index class_count() const { return std::ssize(classes()); }

  [[nodiscard]] Index size() const {
    fault_.raise();
    return std::ssize(indices_);
  }

  [[nodiscard]] const std::vector<Label>& classes() const {
    fault_.raise();
    return classes_;
  }

  /// The index in `classes()` of a sample's class; with soft labels, of its likeliest.
  [[nodiscard]] std::int32_t operator[](Index row) const { return indices_[detail::to_size(row)]; }

  /// The same for all samples.
  [[nodiscard]] std::span<const std::int32_t> indices() const { return indices_; }

  /// The caller's own value for that class.
  [[nodiscard]] Label value(Index row) const { return classes_[detail::to_size((*this)[row])]; }

  /// Rejects labels that are not one for each of `rows` samples.
  void check_size(Index rows) const {
    detail::require(size() == rows, "y has ", size(), " labels but X has ", rows, " rows");
  }

  /// p(j|x) of a sample, for the class with index j.
  [[nodiscard]] double probability(Index row, Index j) const {
    return is_soft() ? probabilities_[detail::to_size(row * std::ssize(classes_) + j)] : double((*this)[row] == j);
  }

  /// Calls `visit(j, p(j|x))` for each class that a sample may have.
  template <std::invocable<Index, double> Visit>
  void for_each_class(Index row, const Visit& visit) const {
    if (!is_soft()) return visit(Index{(*this)[row]}, 1.0);
    for (Index j = 0; j < std::ssize(classes_); ++j) {
      if (probability(row, j) > 0) visit(j, probability(row, j));
    }
  }

  /// Makes `more` part of `classes()`, though no sample here may have them.
  void add_classes(std::span<const Label> more) {
    const std::vector<Label> before = classes_;
    classes_.insert(classes_.end(), more.begin(), more.end());
    std::sort(classes_.begin(), classes_.end());
    classes_.erase(std::unique(classes_.begin(), classes_.end()), classes_.end());
    if (classes_ == before) return;
    detail::require(!is_soft(), "soft labels have ", before.size(), " columns here but ", classes_.size(),
                    " elsewhere");
    const std::vector<std::int32_t> renumbered = indices_of(before);
    for (std::int32_t& index : indices_) index = renumbered[detail::to_size(index)];
  }

  /// Adds the labels of further samples.
  void append(Labels more) {
    detail::require(size() == 0 || more.size() == 0 || is_soft() == more.is_soft(), "y mixes hard and soft labels");
    add_classes(more.classes());
    more.add_classes(classes_);
    given_ = given_ || more.given_;
    indices_.insert(indices_.end(), more.indices_.begin(), more.indices_.end());
    probabilities_.insert(probabilities_.end(), more.probabilities_.begin(), more.probabilities_.end());
  }

 private:
  std::vector<std::int32_t> indices_of(const std::vector<Label>& labels) const {
    std::vector<std::int32_t> indices;
    indices.reserve(labels.size());
    for (const Label label : labels) {
      indices.push_back(static_cast<std::int32_t>(std::ranges::lower_bound(classes_, label) - classes_.begin()));
    }
    return indices;
  }

  bool given_ = false;
  detail::DeferredFault fault_;
  std::vector<Label> classes_;
  std::vector<std::int32_t> indices_;
  std::vector<double> probabilities_;
};

}  // namespace protovq
