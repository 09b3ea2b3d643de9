#pragma once

// The rows that ITLVQ keeps in memory to start from and to try its recipes on: all of a small data set, and a sample
// of a large one. They are the same from chunks and on every rank.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/core/data/draws.hpp>
#include <protovq/features/quantiles.hpp>
#include <protovq/learners/itlvq/weighted_rows.hpp>

namespace protovq::detail {

/// How many rows of so many features a survey has room for.
inline Index survey_room(Index features) { return std::clamp<Index>((3 << 20) / features, 512, 1 << 14); }

template <Real Scalar>
class Survey {
 public:
  /// Takes about `wanted` rows, if there are so many.
  Survey(const WeightedRows<Scalar>& all, Index wanted, std::uint64_t key) : whole_(all.data) {
    draw(all, std::max(wanted, 8 * std::ssize(all.classes)), key);
    is_whole_ = x_.rows() == all.count;
    quantiles_ = quantiles_of(x_);
    find_copies();
    deal_turns(key);
  }
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  Samples<Scalar> x() const { return x_; }
  /// The rows with their labels. Their weights make up for the rows that were left out.
  const Dataset<Scalar>& data() const { return *data_; }
  /// Whether it has every row that has weight.
  bool is_whole() const { return is_whole_; }
  const std::vector<Quantiles>& quantiles() const { return quantiles_; }
  /// The share of the rows that are no copy of an earlier one.
  double distinct_share() const { return distinct_share_; }

  /// Whether a row is held out in fold `fold` of `folds`. Each fold has its part of every class and keeps copies
  /// together. A class of one row is never held out.
  bool holds_out(Index row, Index fold, Index folds) const {
    return turns_[to_size(row)] >= 0 && turns_[to_size(row)] % folds == fold;
  }

  /// For each own row of the whole data set, whether fold 0 holds it out, or a copy of it.
  std::vector<bool> held_out_of_whole(Index folds) const {
    std::vector<std::uint64_t> held;
    for (Index row = 0; row < x_.rows(); ++row) {
      if (holds_out(row, 0, folds)) held.push_back(identities_[to_size(row)]);
    }
    std::sort(held.begin(), held.end());
    std::vector<bool> flags;
    const auto add = [&](std::uint64_t identity) { flags.push_back(std::ranges::binary_search(held, identity)); };
    if (distinct_share_ == 1) {
      for (Index own = 0; own < whole_.own_rows(); ++own) add(static_cast<std::uint64_t>(whole_.first_own_row() + own));
      return flags;
    }
    whole_.for_each_chunk([&](const Samples<Scalar>& x, Index /*first*/) {
      for (Index block = 0; block < block_count(x.rows(), 64); ++block) {
        for (const std::uint64_t hash : hashes_of(x.block(block, 64).copy())) add(hash);
      }
    });
    return flags;
  }

 private:
  // Each row is drawn by its luck. Those of a rare class have a better chance, and less weight for it.
  void draw(const WeightedRows<Scalar>& all, Index count, std::uint64_t key) {
    const Labels& labels = whole_.labels();
    const Index label_width = labels.is_soft() ? labels.class_count() : 1;
    const double even_share = 4.0 * static_cast<double>(all.classes.size());
    std::vector<double> records;  // the row's number, its weight, and its class or probabilities
    for (Index own = 0; own < whole_.own_rows(); ++own) {
      const Index row = whole_.first_own_row() + own;
      const double chance =
          std::min(1.0, double(count) / std::min(double(all.count), even_share * all.class_rows[labels[own]]));
      if (all.weights[to_size(own)] == 0 || luck_of(row, key) >= chance) continue;
      records.push_back(static_cast<double>(row));
      records.push_back(std::min(whole_.weights()[own] / chance, 1e15));
      for (Index j = 0; j < label_width; ++j)
        records.push_back(labels.is_soft() ? labels.probability(own, j) : labels[own]);
    }
    // A rank without rows does not know whether the labels are soft.
    const bool soft = whole_.ranks().sum(labels.is_soft() ? 1.0 : 0.0) > 0;
    const Index width = 2 + (soft ? labels.class_count() : 1);
    records = whole_.ranks().concatenate(records);

    const Samples<double> table(records.data(), std::ssize(records) / width, width, width, 1);
    std::vector<Index> rows;
    std::vector<double> weights;
    std::vector<Label> classes;
    for (Index i = 0; i < table.rows(); ++i) {
      identities_.push_back(static_cast<std::uint64_t>(rows.emplace_back(static_cast<Index>(table(i, 0)))));
      weights.push_back(table(i, 1));
      if (!soft) classes.push_back(labels.classes()[static_cast<std::size_t>(table(i, 2))]);
    }
    Labels y = soft ? Labels::soft({&table(0, 2), table.rows(), width - 2, width, 1}) : Labels(classes);
    y.add_classes(labels.classes());
    x_ = whole_.fetch(rows);
    data_.emplace(Samples<Scalar>(x_), std::move(y), weights);
  }

  static std::vector<std::uint64_t> hashes_of(const Matrix<Scalar>& x) {
    std::vector<std::uint64_t> hashes(to_size(x.rows()));
    for (Index i = 0; std::uint64_t& hash : hashes) {
      for (Index j = 0; j < x.cols(); ++j) hash += mix(std::bit_cast<std::uint64_t>(x(i, j) + 0.0), to_size(j));
      ++i;
    }
    return hashes;
  }

  // Equal rows are copies, which must not vouch for each other, unless the features have so few values that new rows
  // will repeat old ones too.
  void find_copies() {
    auto expected_twins = static_cast<double>(x_.rows());
    for (const Quantiles& feature : quantiles_) expected_twins *= feature.collision();
    if (expected_twins >= 2) return;
    const std::vector<std::uint64_t> hashes = hashes_of(x_);
    std::vector<std::uint64_t> sorted = hashes;
    std::sort(sorted.begin(), sorted.end());
    distinct_share_ = double(std::unique(sorted.begin(), sorted.end()) - sorted.begin()) / double(x_.rows());
    if (distinct_share_ < 1) identities_ = hashes;
  }

  // Numbers the different rows in a random order, class by class.
  void deal_turns(std::uint64_t key) {
    std::vector<Ranked> order;
    for (Index row = 0; const std::uint64_t identity : identities_)
      order.emplace_back(unit_interval(mix(~key, identity)), row++);
    std::sort(order.begin(), order.end());
    std::vector<Index> first_copy(order.size());
    std::vector<std::vector<Index>> rows_of_class(to_size(data().labels().class_count()));
    for (std::size_t i = 0; i < order.size(); ++i) {
      const Index row = order[i].second;
      const bool repeats = i > 0 && order[i].first == order[i - 1].first;
      first_copy[to_size(row)] = repeats ? first_copy[to_size(order[i - 1].second)] : row;
      // Holding out a row with very many copies would leave too few to train on.
      const std::size_t most_copies = order.size() / 20 + 1;
      const bool common = i + most_copies < order.size() && order[i + most_copies].first == order[i].first;
      if (!repeats && !common) rows_of_class[to_size(data().labels()[row])].push_back(row);
    }
    turns_.assign(order.size(), -1);
    for (Index turn = 0; const std::vector<Index>& rows : rows_of_class) {
      for (std::size_t i = 0; rows.size() > 1 && i < rows.size(); ++i) turns_[to_size(rows[i])] = turn++;
    }
    for (std::size_t row = 0; row < turns_.size(); ++row) turns_[row] = turns_[to_size(first_copy[row])];
  }

  const Dataset<Scalar>& whole_;
  Matrix<Scalar> x_;
  std::optional<Dataset<Scalar>> data_;
  bool is_whole_ = false;
  std::vector<Quantiles> quantiles_;
  std::vector<std::uint64_t> identities_;  // equal for copies: a hash of the row if there are any, or else its number
  double distinct_share_ = 1;
  std::vector<Index> turns_;
};

}  // namespace protovq::detail
