#pragma once

// What a table's classifier makes of each named column. All but the learned curve is measured through `predict_proba`,
// so it holds for any representation, and a category counts as one column however it is coded.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/models/table_model.hpp>

namespace protovq {

/// A number that belongs to a column.
struct ColumnAmount {
  std::string column;
  double amount = 0;
};

/// Why a row has the probability that it has for a class.
struct RowExplanation {
  struct Prototype {
    Index index = 0;
    double weight = 0;  ///< s_k(x); the weights sum to 1
    double amount = 0;  ///< s_k(x)·p(class|w_k); the amounts sum to `probability`
  };

  Label label = 0;
  double probability = 0;
  double baseline = 0;  ///< the probability for a row with each number's median and each category's commonest level
  /// What each column adds to the baseline, the largest in magnitude first. Together they give `probability`.
  std::vector<ColumnAmount> columns = {};
  std::vector<Prototype> prototypes = {};  ///< those with any weight, the heaviest first
};

namespace detail {

inline void sort_by_magnitude(std::vector<ColumnAmount>& amounts) {
  std::stable_sort(amounts.begin(), amounts.end(), [](const ColumnAmount& a, const ColumnAmount& b) {
    return std::abs(a.amount) > std::abs(b.amount);
  });
}

/// Up to 1,000 coded rows, drawn at random but always the same.
template <Real Scalar>
Matrix<Scalar> coded_sample(const TableCoding<Scalar>& coding, const Table& table) {
  constexpr Index most_rows = 1000;
  require(table.rows() > 0, "the table has 0 rows to measure on");
  const Permutation shuffled(table.rows(), 0);
  std::vector<Index> rows(to_size(std::min(most_rows, table.rows())));
  for (Index i = 0; Index& row : rows) row = shuffled[i++];
  return coding.encode(table.select(rows));
}

/// Shapley values: walks from the typical row to x one column at a time, in several orders and their reverses, and
/// credits each column with the mean change that its step makes. The steps of every walk add up to the whole.
template <MixtureModel Inner, Real Scalar>
std::vector<ColumnAmount> column_amounts(const TableModel<Inner>& model, const Matrix<Scalar>& x, Index j) {
  constexpr Index walks = 64;
  const auto& columns = model.coding().columns();
  const Index steps = std::ssize(columns);
  std::vector<ColumnAmount> amounts;
  for (const auto& column : columns) amounts.push_back({column.name});
  Matrix<Scalar> path(steps + 1, x.cols());
  path.row(0) = model.coding().typical_row();
  for (Index walk = 0; walk < walks; ++walk) {
    const Permutation shuffled(steps, static_cast<std::uint64_t>(walk / 2));
    const auto column_at = [&](Index step) { return to_size(shuffled[walk % 2 == 0 ? step : steps - 1 - step]); };
    for (Index step = 0; step < steps; ++step) {
      const auto& column = columns[column_at(step)];
      path.row(step + 1) = path.row(step);
      path.block(step + 1, column.first, 1, column.width()) = x.middleCols(column.first, column.width());
    }
    const Vector<double> p = model.inner().predict_proba(path, 1).col(j).template cast<double>();
    for (Index step = 0; step < steps; ++step) amounts[column_at(step)].amount += (p[step + 1] - p[step]) / walks;
  }
  sort_by_magnitude(amounts);
  return amounts;
}

}  // namespace detail

/// Explains the probability that one row of a table has for a class, by default for its predicted one.
template <MixtureModel Inner>
[[nodiscard]] RowExplanation explain(const TableModel<Inner>& model, const Table& table, Index row,
                                     std::optional<Label> label = std::nullopt) {
  const auto x = model.coding().encode(table.select({&row, 1}));
  const Inner& inner = model.inner();
  RowExplanation result{.label = label ? *label : inner.predict(x, 1).front()};
  const Index j = std::ranges::find(model.classes(), result.label) - model.classes().begin();
  detail::require(j < std::ssize(model.classes()), "the model has no class ", result.label);
  result.probability = inner.predict_proba(x, 1)(0, j);
  result.baseline = inner.predict_proba(model.coding().typical_row(), 1)(0, j);
  result.columns = detail::column_amounts(model, x, j);
  const auto s = inner.represent(x, 1);
  for (Index k = 0; k < s.cols(); ++k) {
    if (s(0, k) > 0) result.prototypes.push_back({k, s(0, k), s(0, k) * inner.class_table()(k, j)});
  }
  std::ranges::stable_sort(result.prototypes, std::greater(), &RowExplanation::Prototype::weight);
  return result;
}

/// How much the model relies on each column, the largest first: how far the probabilities of the table's rows move
/// when they swap that column's cells. The amounts sum to 1, unless no column moves anything.
template <MixtureModel Inner>
[[nodiscard]] std::vector<ColumnAmount> column_relevances(const TableModel<Inner>& model, const Table& table,
                                                          int threads = 0) {
  const auto x = detail::coded_sample(model.coding(), table);
  const auto p = model.inner().predict_proba(x, threads);
  std::vector<ColumnAmount> relevances;
  double total = 0;
  for (auto swapped = x; const auto& column : model.coding().columns()) {
    const auto cells = x.middleCols(column.first, column.width());
    auto others = swapped.middleCols(column.first, column.width());
    others.topRows(x.rows() - 1) = cells.bottomRows(x.rows() - 1);  // the rows are in random order
    others.bottomRows(1) = cells.topRows(1);
    relevances.push_back({column.name, (model.inner().predict_proba(swapped, threads) - p).cwiseAbs().sum()});
    total += relevances.back().amount;
    others = cells;
  }
  for (ColumnAmount& relevance : relevances) relevance.amount /= total > 0 ? total : 1;
  detail::sort_by_magnitude(relevances);
  return relevances;
}

/// The partial dependence on one column: for each cell of `values`, the mean probabilities of the table's rows if they
/// all had that cell in the column of that name. A row for each value, a column for each class.
template <MixtureModel Inner>
[[nodiscard]] Matrix<double> column_effect(const TableModel<Inner>& model, const Table& table, const Column& values,
                                           int threads = 0) {
  using Scalar = typename TableModel<Inner>::Scalar;
  const ColumnCoding<Scalar>& column = model.coding().column(values.name());
  const Matrix<Scalar> codes = TableCoding<Scalar>({column}).encode(Table{values});
  Matrix<Scalar> x = detail::coded_sample(model.coding(), table);
  Matrix<double> means(values.size(), std::ssize(model.classes()));
  for (Index i = 0; i < values.size(); ++i) {
    x.middleCols(column.first, column.width()).rowwise() = codes.row(i);
    means.row(i) = model.inner().predict_proba(x, threads).template cast<double>().colwise().mean();
  }
  return means;
}

/// The rising curve that ITLVQ has learned for a column of numbers: a row for each knot, with its place in the column's
/// own units and its height in the model's. Where the curve is steep, the model tells values apart finely.
template <MixtureModel Inner>
[[nodiscard]] Matrix<double> column_curve(const TableModel<Inner>& model, std::string_view name) {
  const auto& column = model.coding().column(name);
  detail::require(column.number() != nullptr, "column \"", name, "\" is a category, which has no curve");
  const auto& curves = model.inner().curves();
  const Vector<double> knots = curves.knots(column.first).template cast<double>();
  Matrix<double> points(knots.size(), 2);
  points << knots.unaryExpr([&](double knot) { return column.number()->decoded(knot); }),
      curves.values(column.first).template cast<double>();
  return points;
}

}  // namespace protovq
