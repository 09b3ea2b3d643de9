#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <protovq/core/report.hpp>
#include <protovq/features/coded_table.hpp>
#include <protovq/models/table_model.hpp>

namespace protovq {

/// The base through which a learner fits a `Table`: it finds a coding, fits the coded rows, and returns both as one
/// `TableModel`, with the learner's usual report.
class FitsTables {
  template <class Learner>
  using ScalarOf = typename TableModel<typename Learner::Model>::Scalar;

  template <class Learner>
  using ResultOf = Fit<TableModel<typename Learner::Model>, decltype(Learner::Result::report)>;

 public:
  /// Learns from a table and its rows' classes, which are integers, text or a column.
  template <class Learner, std::same_as<Table> T>
    requires LabellingModel<typename Learner::Model>
  [[nodiscard]] ResultOf<Learner> fit(this const Learner& learner, const T& table, const TableLabels& y,
                                      const FitArguments& arguments = {}) {
    return learner.fit(TableData(table, y, arguments.weights), arguments.observer);
  }

  /// Learns from a table without labels.
  template <class Learner, std::same_as<Table> T>
    requires(!LabellingModel<typename Learner::Model>)
  [[nodiscard]] ResultOf<Learner> fit(this const Learner& learner, const T& table, const FitArguments& arguments = {}) {
    return learner.fit(TableData(table, {}, arguments.weights), arguments.observer);
  }

  /// Learns from a table in chunks or on several ranks, if the learner takes a `Dataset`.
  template <class Learner, std::same_as<TableData> Data>
  [[nodiscard]] ResultOf<Learner> fit(this const Learner& learner, const Data& data, const Observer& observer = {}) {
    // ITLVQ learns a curve for each column, which scaling could only disturb.
    const Units units = MixtureModel<typename Learner::Model> ? Units::own : Units::equal_spread;
    const auto most_bytes = takes_chunks<Learner> ? memory_for(data) : std::nullopt;
    return learner.fit(CodedTable<ScalarOf<Learner>>(data, units, most_bytes), observer);
  }

  /// Learns from a table that is already coded, as for several fits or in other units.
  template <class Learner, Real Scalar>
  [[nodiscard]] ResultOf<Learner> fit(this const Learner& learner, const CodedTable<Scalar>& table,
                                      const Observer& observer = {}) {
    auto [model, report] = fit_coded(learner, table, observer);
    return {{table.coding(), std::move(model), table.class_names()}, std::move(report)};
  }

 private:
  template <class Learner>
  static constexpr bool takes_chunks =
      requires(const Learner& learner, const Dataset<ScalarOf<Learner>>& data) { learner.fit(data, Observer()); };

  // Flags can make the matrix many times the size of its table. Past this size, time is traded for memory.
  static std::optional<double> memory_for(const TableData& data) {
    constexpr double always = 256e6;
    if (data.in_memory() == nullptr) return std::nullopt;
    std::size_t bytes = 0;
    for (const Column& column : data.in_memory()->table.columns()) {
      bytes += column.numbers().size_bytes() + column.codes().size_bytes();
    }
    return std::max(always, 3 * static_cast<double>(bytes));
  }

  template <class Learner, Real Scalar>
  static typename Learner::Result fit_coded(const Learner& learner, const CodedTable<Scalar>& table,
                                            const Observer& observer) {
    const Dataset<Scalar>& data = table.dataset();
    if constexpr (takes_chunks<Learner>) {
      return learner.fit(data, observer);
    } else if constexpr (LabellingModel<typename Learner::Model>) {
      return learner.fit(table.matrix(), data.labels(), FitArguments{data.weights(), observer});
    } else {
      return learner.fit(table.matrix(), FitArguments{data.weights(), observer});
    }
  }
};

}  // namespace protovq
