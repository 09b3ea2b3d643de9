#pragma once

// The first pass over a table: its columns, levels and classes, the same on all ranks.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <protovq/features/table/table_data.hpp>

namespace protovq::detail {

/// What one column holds, in the rows that have any weight.
struct ColumnCensus {
  double numbers = 0;  ///< how many cells hold one
  double low = Column::largest_number;
  double high = -Column::largest_number;
  std::map<std::string, double, std::less<>> levels = {};  ///< how many cells hold each
};

/// A template on the data only so that files which train on no table do not compile it.
template <std::same_as<TableData> Data = TableData>
class TableCensus {
 public:
  std::vector<std::string> names;  ///< of the columns, in the order of the first chunk
  std::vector<ColumnCensus> columns;
  std::vector<std::string> class_names;  ///< empty for integer labels
  std::vector<Label> classes;
  double rows = 0;  ///< that have any weight
  Index first_own_row = 0;

  explicit TableCensus(const Data& data) {
    const Ranks& ranks = data.ranks();
    Index own_rows = 0;
    ranks.together([&] {
      data.for_each_chunk([&](const TableChunk& chunk, Index first) {
        count(chunk);
        own_rows = first + chunk.table.rows();
      });
    });
    const std::vector<double> all_rows = ranks.gather(static_cast<double>(own_rows));
    for (int rank = 0; rank < ranks.rank(); ++rank) first_own_row += static_cast<Index>(all_rows[to_size(rank)]);
    rows = ranks.sum(rows);
    require(rows > 0, "the table has 0 rows with any weight, but training needs at least 1");
    if (ranks.count() > 1) agree(ranks);

    for (std::size_t j = 0; j < columns.size(); ++j) {
      require(columns[j].numbers == 0 || columns[j].levels.empty(), "column \"", names[j],
              "\" holds numbers in some rows and text in others");
    }
    require(texts_.empty() || integers_.empty(), "y mixes text and integers as labels");
    class_names.assign(texts_.begin(), texts_.end());
    for (Label label = 0; label < std::ssize(class_names); ++label) integers_.insert(label);
    classes.assign(integers_.begin(), integers_.end());
  }

 private:
  void count(const TableChunk& chunk) {
    const auto& [table, y, weights] = chunk;
    if (names.empty()) {
      for (const Column& column : table.columns()) names.push_back(column.name());
      columns.resize(names.size());
    }
    require(table.cols() == std::ssize(names), "one chunk has ", names.size(), " columns but another ", table.cols());
    for (Index row = 0; row < table.rows(); ++row) rows += weights[row] > 0 ? 1 : 0;
    for (std::size_t j = 0; j < names.size(); ++j) count(table[names[j]], weights, columns[j]);
    for (const Label label : y.labels().classes()) {
      if (y.names().empty()) {
        integers_.insert(label);
      } else {
        texts_.insert(y.names()[to_size(label)]);
      }
    }
  }

  static void count(const Column& column, const Weights& weights, ColumnCensus& census) {
    std::vector<double> counts(column.levels().size());
    for (Index row = 0; row < column.size(); ++row) {
      if (weights[row] == 0 || column.is_missing(row)) continue;
      if (column.is_category()) {
        ++counts[to_size(column.codes()[to_size(row)])];
      } else {
        ++census.numbers;
        census.low = std::min(census.low, column.number(row));
        census.high = std::max(census.high, column.number(row));
      }
    }
    for (std::size_t code = 0; code < counts.size(); ++code) {
      if (counts[code] > 0) census.levels[column.levels()[code]] += counts[code];
    }
  }

  /// Every rank's texts, one rank after another.
  static std::vector<std::string> concatenate(const Ranks& ranks, const std::vector<std::string>& own) {
    constexpr double end_of_text = 1000;
    std::vector<double> letters;
    for (const std::string& text : own) {
      letters.insert(letters.end(), text.begin(), text.end());
      letters.push_back(end_of_text);
    }
    std::vector<std::string> all(1);
    for (const double letter : ranks.concatenate(letters)) {
      if (letter == end_of_text) {
        all.emplace_back();
      } else {
        all.back() += static_cast<char>(static_cast<int>(letter));
      }
    }
    all.pop_back();
    return all;
  }

  void agree(const Ranks& ranks) {
    std::map<std::string, ColumnCensus> own;
    for (std::size_t j = 0; j < names.size(); ++j) own[names[j]] = std::move(columns[j]);
    const bool has_rows = !own.empty();
    names = concatenate(ranks, names);
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    ranks.together([&] {
      for (const std::string& name : names) {
        require(!has_rows || own.contains(name), "the table has no column \"", name, "\", which another rank has");
      }
    });
    columns.clear();
    for (const std::string& name : names) columns.push_back(merged(ranks, own[name]));

    for (const std::string& name : concatenate(ranks, {texts_.begin(), texts_.end()})) texts_.insert(name);
    std::vector<std::string> digits;  // a double does not hold every label
    for (const Label label : integers_) digits.push_back(std::to_string(label));
    for (const std::string& label : concatenate(ranks, digits)) integers_.insert(std::stoll(label));
  }

  static ColumnCensus merged(const Ranks& ranks, const ColumnCensus& own) {
    ColumnCensus all{ranks.sum(own.numbers), std::ranges::min(ranks.gather(own.low)),
                     std::ranges::max(ranks.gather(own.high))};
    std::vector<std::string> levels;
    std::vector<double> counts;
    for (const auto& [level, count] : own.levels) {
      levels.push_back(level);
      counts.push_back(count);
    }
    levels = concatenate(ranks, levels);
    counts = ranks.concatenate(counts);
    for (std::size_t i = 0; i < levels.size(); ++i) all.levels[levels[i]] += counts[i];
    return all;
  }

  std::set<std::string, NaturalOrder> texts_;
  std::set<Label> integers_;
};

}  // namespace protovq::detail
