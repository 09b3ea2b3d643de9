#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <protovq/core/parallel/ranks.hpp>
#include <protovq/features/table.hpp>
#include <protovq/features/table/table_labels.hpp>

namespace protovq {

/// Some consecutive rows of a table.
struct TableChunk {
  Table table;
  TableLabels labels = {};
  Weights weights = {};
};

/// A table to train on that comes in chunks, or lies on several ranks. Chunks and ranks match their columns, levels
/// and class names by text, so each may order and number them in its own way.
class TableData {
 public:
  /// Takes one chunk, as in `emit({table})`, `emit({table, y})` or `emit({table, y, weights})`.
  using Emit = std::function<void(const TableChunk&)>;
  /// Emits all of this rank's chunks, with the same rows in the same order each time that it is called.
  using Source = std::function<void(const Emit&)>;

  /// This rank's rows, in memory.
  explicit TableData(Table table, TableLabels y = {}, Weights weights = {}, Ranks ranks = {})
      : whole_{std::move(table), std::move(y), std::move(weights)}, ranks_(std::move(ranks)) {}

  /// This rank's rows, from a source that can be read again.
  template <std::convertible_to<Source> Callable>
    requires(!DenseExpression<Callable>)
  explicit TableData(Callable source, Ranks ranks = {}) : source_(std::move(source)), ranks_(std::move(ranks)) {}

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  /// The own rows if they are in memory, else null.
  [[nodiscard]] const TableChunk* in_memory() const { return source_ ? nullptr : &whole_; }

  /// One pass over the own rows: calls `visit(chunk, first)`, where `first` is the own row that the chunk starts at.
  template <std::invocable<const TableChunk&, Index> Visit>
  void for_each_chunk(const Visit& visit) const {
    Index first = 0;
    const auto take = [&](const TableChunk& chunk) {
      const Index rows = chunk.table.rows();
      if (chunk.labels.labels().given()) chunk.labels.labels().check_size(rows);
      static_cast<void>(chunk.weights.checked_sum(rows, first));
      if (rows > 0) visit(chunk, std::exchange(first, first + rows));
    };
    source_ ? source_(take) : take(whole_);
  }

 private:
  TableChunk whole_;
  Source source_;
  Ranks ranks_;
};

namespace detail {

/// Rows in memory as a source of chunks.
template <std::same_as<TableChunk> Whole>
TableData in_chunks(const Whole& whole, Index chunk_rows) {
  return TableData([=](const TableData::Emit& emit) {
    for (Index first = 0; first < whole.table.rows(); first += chunk_rows) {
      std::vector<Index> rows(to_size(std::min(chunk_rows, whole.table.rows() - first)));
      std::vector<double> weights(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i] = first + static_cast<Index>(i);
        weights[i] = whole.weights[rows[i]];
      }
      emit({whole.table.select(rows), whole.labels.labels().given() ? whole.labels.select(rows) : TableLabels(),
            whole.weights.given() ? Weights(weights) : Weights()});
    }
  });
}

}  // namespace detail
}  // namespace protovq
