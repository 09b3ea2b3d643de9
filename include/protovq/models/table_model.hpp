#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <protovq/features/table/table_coding.hpp>

namespace protovq {

/// A model whose prototypes are the rows of a matrix.
template <class Model>
concept PrototypeModel =
    std::copyable<Model> && DenseExpression<std::remove_cvref_t<decltype(std::declval<const Model&>().prototypes())>>;

/// A model that predicts labels.
template <class Model>
concept LabellingModel = requires(const Model& model) {
  { model.classes() } -> std::convertible_to<std::vector<Label>>;
};

/// A model that mixes its prototypes' class tables into probabilities.
template <class Model>
concept MixtureModel = LabellingModel<Model> && requires(const Model& model) { model.class_table(); };

/// What a learner makes of a `Table`: its usual model, with the coding of the columns and the names of the classes.
/// Columns are matched by name, and others are ignored. A gap or an unknown level is never an error.
template <PrototypeModel Inner>
class TableModel {
 public:
  using Scalar = typename std::remove_cvref_t<decltype(std::declval<const Inner&>().prototypes())>::Scalar;

  /// `class_names` is empty, or holds the text of label 0, 1 and so on.
  TableModel(TableCoding<Scalar> coding, Inner inner, std::vector<std::string> class_names = {})
      : coding_(std::move(coding)),
        inner_(std::move(inner)),
        class_names_(std::move(class_names)),
        prototypes_(coding_.decode(inner_.prototypes())) {
    if constexpr (LabellingModel<Inner>) {
      detail::require(class_names_.empty() || (classes().front() >= 0 && classes().back() < std::ssize(class_names_)),
                      "there are ", class_names_.size(), " class names but the labels run from ", classes().front(),
                      " to ", classes().back());
    }
  }

  [[nodiscard]] const TableCoding<Scalar>& coding() const { return coding_; }
  /// The model of the coded rows, which `coding().encode(table)` gives.
  [[nodiscard]] const Inner& inner() const { return inner_; }
  /// A row for each prototype, in the table's own units and levels.
  [[nodiscard]] const Table& prototypes() const { return prototypes_; }
  /// The number of prototypes.
  [[nodiscard]] Index size() const { return prototypes_.rows(); }

  /// The index of the prototype that stands for each row: the nearest, or for ITLVQ that with the largest s_k(x).
  [[nodiscard]] std::vector<Index> assign(const Table& table, int threads = 0) const {
    return listed(table, [&](const Matrix<Scalar>& x) {
      if constexpr (MixtureModel<Inner>) {
        const Matrix<Scalar> s = inner_.represent(x, threads);
        std::vector<Index> strongest(detail::to_size(s.rows()));
        for (Index i = 0; Index& k : strongest) s.row(i++).maxCoeff(&k);
        return strongest;
      } else {
        return inner_.assign(x, threads);
      }
    });
  }

  /// The mean squared distance of the coded rows to their nearest prototypes.
  [[nodiscard]] double distortion(const Table& table, int threads = 0) const
    requires(!MixtureModel<Inner>)
  {
    detail::require(table.rows() > 0, "the table has 0 rows, which have no mean error");
    double sum = 0;
    coding_.for_each_block(table, [&](const Matrix<Scalar>& x, Index /*first*/) {
      sum += inner_.distortion(x, threads) * static_cast<double>(x.rows());
    });
    return sum / static_cast<double>(table.rows());
  }

  /// The different labels, in ascending order.
  [[nodiscard]] const std::vector<Label>& classes() const
    requires LabellingModel<Inner>
  {
    return inner_.classes();
  }

  /// The text of label 0, 1 and so on; empty unless the model was trained on text labels.
  [[nodiscard]] const std::vector<std::string>& class_names() const { return class_names_; }

  /// A label's text, or its digits if the model was trained on integers.
  [[nodiscard]] std::string class_name(Label label) const {
    if (class_names_.empty()) return std::to_string(label);
    detail::require_within("label", static_cast<double>(label), 0, static_cast<double>(class_names_.size() - 1));
    return class_names_[detail::to_size(label)];
  }

  /// The class that each prototype speaks for most.
  [[nodiscard]] std::vector<Label> prototype_labels() const
    requires LabellingModel<Inner>
  {
    return inner_.prototype_labels();
  }

  /// The label of each row.
  [[nodiscard]] std::vector<Label> predict(const Table& table, int threads = 0) const
    requires LabellingModel<Inner>
  {
    return listed(table, [&](const Matrix<Scalar>& x) { return inner_.predict(x, threads); });
  }

  /// The `class_name` of each row.
  [[nodiscard]] std::vector<std::string> predict_names(const Table& table, int threads = 0) const
    requires LabellingModel<Inner>
  {
    std::vector<std::string> names;
    for (const Label label : predict(table, threads)) names.push_back(class_name(label));
    return names;
  }

  /// p(j|x): a row for each row of the table, a column for each of `classes()`.
  [[nodiscard]] Matrix<Scalar> predict_proba(const Table& table, int threads = 0) const
    requires MixtureModel<Inner>
  {
    return stacked(table, std::ssize(classes()), [&](const auto& x) { return inner_.predict_proba(x, threads); });
  }

  /// s(x): a row for each row of the table, a column for each prototype.
  [[nodiscard]] Matrix<Scalar> represent(const Table& table, int threads = 0) const
    requires MixtureModel<Inner>
  {
    return stacked(table, size(), [&](const auto& x) { return inner_.represent(x, threads); });
  }

 private:
  template <class Answer>
  auto listed(const Table& table, const Answer& answer) const {
    std::invoke_result_t<Answer, const Matrix<Scalar>&> all(detail::to_size(table.rows()));
    coding_.for_each_block(
        table, [&](const Matrix<Scalar>& x, Index first) { std::ranges::copy(answer(x), all.begin() + first); });
    return all;
  }

  template <class Answer>
  Matrix<Scalar> stacked(const Table& table, Index width, const Answer& answer) const {
    Matrix<Scalar> all(table.rows(), width);
    coding_.for_each_block(table,
                           [&](const Matrix<Scalar>& x, Index first) { all.middleRows(first, x.rows()) = answer(x); });
    return all;
  }

  TableCoding<Scalar> coding_;
  Inner inner_;
  std::vector<std::string> class_names_;
  Table prototypes_;
};

}  // namespace protovq
