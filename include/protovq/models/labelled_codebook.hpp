#pragma once

#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/models/codebook.hpp>

namespace protovq {

/// A classifier: a sample gets the label of its nearest prototype.
template <Real Scalar>
class LabelledCodebook : public Codebook<Scalar> {
 public:
  /// Copies the prototypes, one a row, and a label for each.
  LabelledCodebook(const Samples<Scalar>& prototypes, const Labels& labels, Metric metric = Metric::euclidean)
      : Codebook<Scalar>(prototypes, metric), classes_(labels.classes()) {
    detail::require(labels.size() == this->size(), "there are ", labels.size(), " labels but ", this->size(),
                    " prototypes");
    for (Index k = 0; k < labels.size(); ++k) labels_.push_back(labels.value(k));
  }

  /// The label of each prototype.
  [[nodiscard]] const std::vector<Label>& prototype_labels() const { return labels_; }

  /// The different labels, in ascending order.
  [[nodiscard]] const std::vector<Label>& classes() const { return classes_; }

  /// The label of each row.
  [[nodiscard]] std::vector<Label> predict(const Input<Scalar>& x, int threads = 0) const {
    std::vector<Label> result = this->template encode<Label>(x, threads);
    for (Label& value : result) value = labels_[static_cast<std::size_t>(value)];
    return result;
  }

  /// The label of one sample. Allocates nothing.
  [[nodiscard]] Label predict_one(const Sample<Scalar>& x) const {
    return labels_[detail::to_size(this->assign_one(x))];
  }

 private:
  std::vector<Label> classes_;
  std::vector<Label> labels_;
};

}  // namespace protovq
