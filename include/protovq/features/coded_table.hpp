#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/features/table/category_survey.hpp>
#include <protovq/features/table/number_survey.hpp>

namespace protovq {

/// A training table with the coding that was found for it, as a data set for any learner. Rows in memory are coded
/// once, and chunks each time that they are read. The constructor must be called on all ranks.
template <Real Scalar>
class CodedTable {
 public:
  /// A table whose matrix would take more than `most_bytes` is coded in chunks too, and has no `matrix()`.
  explicit CodedTable(const TableData& data, Units units = Units::equal_spread, std::optional<double> most_bytes = {})
      : coder_(std::make_shared<const Coder>(survey(data, units))), dataset_(make_dataset(within(most_bytes, data))) {}

  explicit CodedTable(const Table& table, Units units = Units::equal_spread) : CodedTable(TableData(table), units) {}

  [[nodiscard]] const TableCoding<Scalar>& coding() const { return coder_->coding; }
  /// The text of label 0, 1 and so on; empty unless the labels were text.
  [[nodiscard]] const std::vector<std::string>& class_names() const { return coder_->class_names; }
  [[nodiscard]] const Dataset<Scalar>& dataset() const { return dataset_; }

  /// The coded rows of a table that is whole in memory.
  [[nodiscard]] const Matrix<Scalar>& matrix() const {
    detail::require(matrix_ && dataset_.ranks().count() == 1,
                    "this needs the whole table in memory, not in chunks or on several ranks");
    return *matrix_;
  }

 private:
  struct Coder {
    TableCoding<Scalar> coding;
    std::vector<Matrix<Scalar>> fold_scores;  // for each column of the coding
    std::vector<std::string> class_names;
    Index first_own_row;

    Matrix<Scalar> training_rows(const Table& table, Index first) const {
      const typename TableCoding<Scalar>::Reading reading(coding, table);
      Matrix<Scalar> x(table.rows(), coding.width());
      reading.encode(0, x);
      for (std::size_t j = 0; j < fold_scores.size(); ++j) {
        const Index scores = fold_scores[j].cols();
        const Index end = coding.columns()[j].first + coding.columns()[j].width();
        for (Index i = 0; scores > 0 && i < x.rows(); ++i) {
          const Index row =
              reading.level_row(j, i) * detail::score_folds + detail::score_fold(first_own_row + first + i);
          std::copy_n(&fold_scores[j](row, 0), scores, &x(i, end - scores));
        }
      }
      return x;
    }
  };

  using Survey = std::variant<detail::NumberSurvey<Scalar>, detail::CategorySurvey<Scalar>>;

  static Coder survey(const TableData& data, Units units) {
    const detail::TableCensus<> census(data);
    std::vector<Survey> surveys;
    for (const detail::ColumnCensus& column : census.columns) {
      surveys.push_back(column.numbers > 0 ? Survey(std::in_place_index<0>, column, census.rows)
                                           : Survey(std::in_place_index<1>, column, census.rows, census.classes));
    }
    data.ranks().together([&] {
      data.for_each_chunk([&](const TableChunk& chunk, Index first) {
        const TableLabels y = chunk.labels.numbered_as(census.class_names);
        for (std::size_t j = 0; j < surveys.size(); ++j) {
          const Column& column = chunk.table[census.names[j]];
          if (auto* numbers = std::get_if<0>(&surveys[j])) {
            numbers->add(column, chunk.weights, census.first_own_row + first);
          } else {
            std::get<1>(surveys[j]).add(column, y.labels(), chunk.weights, census.first_own_row + first);
          }
        }
      });
    });

    std::vector<ColumnCoding<Scalar>> columns;
    std::vector<Matrix<Scalar>> fold_scores;
    for (std::size_t j = 0; j < surveys.size(); ++j) {
      if (auto* numbers = std::get_if<0>(&surveys[j])) {
        columns.push_back({census.names[j], numbers->coding(data.ranks(), units)});
        fold_scores.emplace_back();
      } else if (auto category = std::get<1>(surveys[j]).result(data.ranks(), units); category.coding.width() > 0) {
        columns.push_back({census.names[j], std::move(category.coding)});
        fold_scores.push_back(std::move(category.fold_scores));
      }
    }
    return {TableCoding<Scalar>(std::move(columns)), std::move(fold_scores), census.class_names, census.first_own_row};
  }

  TableData within(std::optional<double> most_bytes, const TableData& data) const {
    constexpr Index values_in_a_chunk = Index{1} << 22;
    const TableChunk* whole = data.in_memory();
    if (!most_bytes || whole == nullptr || data.ranks().count() > 1 || whole->labels.labels().is_soft()) return data;
    const double bytes = static_cast<double>(whole->table.rows() * coding().width()) * sizeof(Scalar);
    return bytes <= *most_bytes ? data : detail::in_chunks(*whole, 1 + values_in_a_chunk / coding().width());
  }

  Dataset<Scalar> make_dataset(const TableData& data) {
    if (const TableChunk* whole = data.in_memory()) {
      const bool has_rows = whole->table.rows() > 0;  // a rank without rows needs no columns
      matrix_ =
          std::make_shared<const Matrix<Scalar>>(has_rows ? coder_->training_rows(whole->table, 0) : Matrix<Scalar>());
      return Dataset<Scalar>(*matrix_, whole->labels.numbered_as(class_names()).labels(), whole->weights, data.ranks());
    }
    const auto source = [data, coder = coder_](const typename Dataset<Scalar>::Emit& emit) {
      data.for_each_chunk([&](const TableChunk& chunk, Index first) {
        emit({coder->training_rows(chunk.table, first), chunk.labels.numbered_as(coder->class_names).labels(),
              chunk.weights});
      });
    };
    return Dataset<Scalar>(source, data.ranks());
  }

  std::shared_ptr<const Coder> coder_;
  std::shared_ptr<const Matrix<Scalar>> matrix_;
  Dataset<Scalar> dataset_;
};

}  // namespace protovq
