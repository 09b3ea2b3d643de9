#pragma once

// What the rows of a prototype, a cluster or a region are like. Everything here is observed, nothing is learned.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <protovq/features/table/table_labels.hpp>
#include <protovq/models/table_model.hpp>

namespace protovq {

/// The middle of some numbers; `missing` if there are none.
struct Quartiles {
  double lower = missing;
  double median = missing;
  double upper = missing;
};

/// How common a level is; "" stands for a gap.
struct LevelShare {
  std::string level = {};
  double share = 0;      ///< of the group's rows
  double overall = 0;    ///< of all rows
  double elsewhere = 0;  ///< of the other rows
};

/// One column within a group, beside all rows.
struct Trait {
  std::string column = {};
  Quartiles quartiles = {};   ///< of a column of numbers
  Quartiles overall = {};     ///< the same for all rows
  Quartiles elsewhere = {};   ///< and for the other rows
  LevelShare commonest = {};  ///< of a category
  /// The level that sets the group apart, or its gaps, or one of only two numbers. None where it is their size.
  std::optional<LevelShare> marked = {};
  /// How far it is from the other rows, in standard deviations: of the numbers' ranks, or of a share (Cohen's h). 0.2
  /// is little and 0.8 much. It is negative only for numbers that are lower than elsewhere.
  double effect = 0;
};

struct Profile {
  Index rows = 0;
  double share = 0;                       ///< of all rows
  std::vector<double> class_rates = {};   ///< for the labels in ascending order
  std::vector<Trait> traits = {};         ///< one for each column, the largest effect first; none without rows
  std::optional<Index> typical_row = {};  ///< the row nearest to the group's medians and common levels
};

namespace detail {

/// Adds one trait at a time to the profiles of all groups.
template <class Group>
class Profiler {
 public:
  Profiler(std::span<const Group> groups, Index count) : members_(to_size(count)), oddness_(groups.size()) {
    for (Index row = 0; const Group group : groups) {
      require(std::cmp_greater_equal(group, 0) && std::cmp_less(group, count), "groups has ", +group, " in row ", row,
              " but there are ", count, " groups");
      members_[static_cast<std::size_t>(group)].push_back(row++);
    }
  }

  std::vector<Profile> profiles(const Table& table, const Labels& y) {
    std::vector<Profile> all(members_.size());
    for (const Column& column : table.columns()) {
      const Overview overview = overview_of(column);
      for (std::size_t k = 0; k < all.size(); ++k) {
        if (members_[k].empty()) continue;
        all[k].traits.push_back(column.is_category() ? level_trait(column, overview, members_[k])
                                                     : number_trait(column, overview, members_[k]));
      }
    }
    for (std::size_t k = 0; k < all.size(); ++k) complete(all[k], members_[k], y);
    return all;
  }

 private:
  struct Overview {
    std::vector<double> sorted;  // the numbers
    std::vector<double> counts;  // of the gaps, and then of each level
  };

  double rows() const { return static_cast<double>(oddness_.size()); }

  Overview overview_of(const Column& column) {
    Overview overview{{}, std::vector<double>(column.levels().size() + 1)};
    for (Index row = 0; row < column.size(); ++row) {
      if (column.is_category() || column.is_missing(row)) {
        ++overview.counts[slot(column, row)];
      } else {
        overview.sorted.push_back(column.number(row));
      }
    }
    std::sort(overview.sorted.begin(), overview.sorted.end());
    counts_.assign(overview.counts.size(), 0);
    return overview;
  }

  static std::size_t slot(const Column& column, Index row) {
    return column.is_missing(row) ? 0 : to_size(column.codes()[to_size(row)] + 1);
  }

  // Of the sorted numbers, without those of the sorted `part`. They are values that occur, so a count is never a half.
  static Quartiles quartiles_of(const std::vector<double>& sorted, const std::vector<double>& part = {}) {
    const auto size = std::ssize(sorted) - std::ssize(part);
    if (size == 0) return {};
    const auto up_to = [](const std::vector<double>& values, double value) {
      return std::upper_bound(values.begin(), values.end(), value) - values.begin();
    };
    const auto at = [&](Index place) {
      return *std::ranges::partition_point(
          sorted, [&](double value) { return up_to(sorted, value) - up_to(part, value) <= place; });
    };
    return {at(size / 4), at(size / 2), at(size * 3 / 4)};
  }

  /// Given the level's rows in a group of `size` and in all.
  LevelShare share_of(std::string_view level, double own, double size, double all) const {
    return {std::string(level), own / size, all / rows(), size < rows() ? (all - own) / (rows() - size) : own / size};
  }

  static double effect_of(const LevelShare& level) {
    return 2 * (std::asin(std::sqrt(level.share)) - std::asin(std::sqrt(level.elsewhere)));
  }

  // Of two numbers, such as 0 and 1, a median says little, so the share of the one that stands out is given.
  std::optional<LevelShare> marked_number(const std::vector<double>& own, const std::vector<double>& all,
                                          bool is_higher, double size) const {
    if (own.empty() ||
        std::upper_bound(all.begin(), all.end(), all.front()) != std::lower_bound(all.begin(), all.end(), all.back())) {
      return std::nullopt;
    }
    const double value = is_higher ? all.back() : all.front();
    const auto count = [&](const std::vector<double>& sorted) {
      return static_cast<double>(std::ranges::equal_range(sorted, value).size());
    };
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return share_of({digits.data(), end}, count(own), size, count(all));
  }

  Trait number_trait(const Column& column, const Overview& overview, const std::vector<Index>& members) {
    const std::vector<double>& all = overview.sorted;
    const auto rank = [&](double value) {
      const auto [below, up_to] = std::equal_range(all.begin(), all.end(), value);
      return static_cast<double>((below - all.begin()) + (up_to - all.begin())) / 2 / static_cast<double>(all.size());
    };
    std::vector<double> own;
    for (const Index row : members) {
      if (!column.is_missing(row)) own.push_back(column.number(row));
    }
    std::sort(own.begin(), own.end());
    Trait trait{.column = column.name(),
                .quartiles = quartiles_of(own),
                .overall = quartiles_of(all),
                .elsewhere = quartiles_of(all, own)};
    const auto size = static_cast<double>(members.size());
    const LevelShare gaps = share_of("", size - static_cast<double>(own.size()), size, overview.counts[0]);
    const double middle = own.empty() ? 0 : rank(trait.quartiles.median);
    for (const Index row : members) {
      if (column.is_missing(row)) {
        oddness_[to_size(row)] += (1 - gaps.share) / 2;
        continue;
      }
      const double place = rank(column.number(row));
      oddness_[to_size(row)] += std::abs(place - middle) + gaps.share / 2;
      trait.effect += (place - 0.5) * std::sqrt(12.0) / size;  // ranks have the variance 1/12
    }
    trait.effect *= size < rows() ? rows() / (rows() - size) : 0;  // the other rows deviate the other way
    trait.marked = marked_number(own, all, trait.effect > 0, size);
    if (trait.marked) trait.effect = effect_of(*trait.marked);
    if (effect_of(gaps) > std::abs(trait.effect)) {
      trait.marked = gaps;
      trait.effect = effect_of(gaps);
    }
    return trait;
  }

  Trait level_trait(const Column& column, const Overview& overview, const std::vector<Index>& members) {
    const auto size = static_cast<double>(members.size());
    for (const Index row : members) ++counts_[slot(column, row)];
    for (const Index row : members) oddness_[to_size(row)] += (1 - counts_[slot(column, row)] / size) / 2;
    Trait trait{.column = column.name()};
    for (const Index row : members) {
      const double count = std::exchange(counts_[slot(column, row)], 0);
      if (count == 0) continue;
      const LevelShare level = share_of(column.level(row), count, size, overview.counts[slot(column, row)]);
      if (level.share > trait.commonest.share) trait.commonest = level;
      if (trait.marked && effect_of(level) <= trait.effect) continue;
      trait.marked = level;
      trait.effect = effect_of(level);
    }
    return trait;
  }

  void complete(Profile& profile, const std::vector<Index>& members, const Labels& y) const {
    profile.rows = std::ssize(members);
    profile.class_rates.resize(y.classes().size());
    if (members.empty()) return;
    profile.share = static_cast<double>(members.size()) / rows();
    for (const Index row : members) {
      if (y.given()) ++profile.class_rates[to_size(y[row])];
    }
    for (double& rate : profile.class_rates) rate /= static_cast<double>(members.size());
    profile.typical_row = std::ranges::min(members, {}, [&](Index row) { return oddness_[to_size(row)]; });
    std::ranges::stable_sort(profile.traits, {}, [](const Trait& trait) { return -std::abs(trait.effect); });
  }

  std::vector<std::vector<Index>> members_;
  std::vector<double> oddness_;  // how far each row is from what is typical of its group
  std::vector<double> counts_;   // all zero between calls
};

}  // namespace detail

/// A profile for each of `count` groups, given the group of each row.
template <std::integral Group>
[[nodiscard]] std::vector<Profile> profiles(const Table& table, const std::vector<Group>& groups, Index count,
                                            const TableLabels& y = {}) {
  detail::require_at_least("count", count, 1);
  detail::require(std::ssize(groups) == table.rows(), "there are ", groups.size(), " groups but the table has ",
                  table.rows(), " rows");
  if (y.labels().given()) y.labels().check_size(table.rows());
  return detail::Profiler<Group>(groups, count).profiles(table, y.labels());
}

/// A profile for each prototype, from the rows that `assign` gives it.
template <class Inner>
[[nodiscard]] std::vector<Profile> profiles(const TableModel<Inner>& model, const Table& table,
                                            const TableLabels& y = {}) {
  return profiles(table, model.assign(table), model.size(), y);
}

}  // namespace protovq
