#pragma once

// Finds the coding of a category. Common levels get a flag each. Where there are many levels and the rows have labels,
// each level also gets scores: its class rates, shrunk towards those of all rows.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/features/table/census.hpp>
#include <protovq/features/table/table_coding.hpp>

namespace protovq::detail {

/// A training row must not see its own label in its level's scores, so they come from the rows of the other folds.
inline constexpr Index score_folds = 5;

constexpr Index score_fold(Index row) {
  return static_cast<Index>(mix(1, static_cast<std::uint64_t>(row)) % std::uint64_t{score_folds});
}

template <Real Scalar>
struct SurveyedCategory {
  CategoryCoding<Scalar> coding;
  /// For training rows, in place of the last columns of the codes: row `level * score_folds + fold`.
  Matrix<Scalar> fold_scores = {};
};

template <Real Scalar>
class CategorySurvey {
 public:
  CategorySurvey(const ColumnCensus& census, double rows, const std::vector<Label>& classes)
      : rows_(rows), classes_(classes) {
    choose_levels(census);
    if (!has_many_levels() || classes.size() < 2) return;
    marks_ = class_marks(std::ssize(classes));
    sums_.setZero((size() + 1) * score_folds, marks_.cols() + 1);
  }

  /// `first` is the number of the chunk's first row among those of all ranks.
  void add(const Column& column, const Labels& y, const Weights& weights, Index first) {
    if (sums_.size() == 0) return;
    const std::vector<Index> level_rows = known_.rows_of(column);
    for (Index row = 0; row < y.size(); ++row) {
      if (weights[row] == 0) continue;
      const Index level = level_rows[column.is_missing(row) ? 0 : to_size(column.codes()[to_size(row)] + 1)];
      auto sum = sums_.row(level * score_folds + score_fold(first + row));
      sum[0] += 1;
      sum.tail(marks_.cols()) += marks_.row(std::ranges::lower_bound(classes_, y.value(row)) - classes_.begin());
    }
  }

  /// The coding has the width 0 if there is nothing to learn from the column.
  [[nodiscard]] SurveyedCategory<Scalar> result(const Ranks& ranks, Units units) {
    ranks.sum({sums_.data(), to_size(sums_.size())});
    const std::vector<Score> scores = telling_scores();
    if (scores.empty()) keep_levels([&](double count) { return has_flag(count); });
    const Matrix<double> flags = flag_codes(units);
    SurveyedCategory<Scalar> result{known_, Matrix<Scalar>::Zero((size() + 1) * score_folds, std::ssize(scores))};
    result.coding.typical = std::ranges::max_element(counts_) - counts_.begin();
    result.coding.codes.setZero(size() + 1, flags.cols() + std::ssize(scores));
    result.coding.codes.leftCols(flags.cols()) = flags.template cast<Scalar>();

    double variance = 0;  // of all scores together, which is scaled to 1
    for (const Score& score : scores) variance += score.variance;
    for (Index j = 0; const Score& score : scores) {
      const auto shrunk = [&](double sum, double count) {
        return static_cast<Scalar>((sum - count * score.mean) / (count + score.prior_rows) / std::sqrt(variance));
      };
      for (Index level = 0; level < size(); ++level) {
        const auto sums = folds_of(level, score.mark);
        const auto counts = folds_of(level, 0);
        result.coding.codes(level, flags.cols() + j) = shrunk(sums.sum(), counts.sum());
        for (Index fold = 0; fold < score_folds; ++fold) {
          result.fold_scores(level * score_folds + fold, j) =
              shrunk(sums.sum() - sums[fold], counts.sum() - counts[fold]);
        }
      }
      ++j;
    }
    return result;
  }

 private:
  static constexpr Index few_levels = 12;
  static constexpr std::size_t most_levels = 1U << 15U;
  static constexpr Index most_scores = 16;

  struct Score {
    Index mark;         // its column of sums_
    double mean;        // of all rows
    double variance;    // of the levels' true means
    double prior_rows;  // how many rows the mean of all weighs against a level's own
  };

  Index size() const { return std::ssize(counts_); }
  bool has_many_levels() const { return shared_levels_ > few_levels; }
  auto folds_of(Index level, Index mark) const { return sums_.col(mark).segment(level * score_folds, score_folds); }

  // Scores speak for the rarer levels where there are labels. Either way the width is bounded.
  bool has_flag(double count) const { return !has_many_levels() || count >= rows_ * (classes_.empty() ? 0.02 : 0.05); }

  // A level in one row says nothing about any other row.
  void choose_levels(const ColumnCensus& census) {
    known_.levels = {""};
    counts_ = {rows_};
    for (const auto& [level, count] : census.levels) {
      known_.levels.push_back(level);
      counts_.push_back(count);
      counts_.front() -= count;
    }
    double too_rare = 1;
    if (counts_.size() > most_levels) {
      std::vector<double> sorted = counts_;
      std::sort(sorted.begin(), sorted.end());
      too_rare = std::max(too_rare, sorted[sorted.size() - 1 - most_levels]);
    }
    keep_levels([&](double count) { return count > too_rare; });
    shared_levels_ = size();
  }

  template <class Keep>
  void keep_levels(const Keep& keep) {
    std::vector<std::string> levels;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      if (keep(counts_[i])) levels.push_back(std::move(known_.levels[i]));
    }
    known_.levels = std::move(levels);
    std::erase_if(counts_, [&](double count) { return !keep(count); });
  }

  // What a row of each class adds to its level's sums: a 1 in its own column, or among many classes a random pattern.
  static Matrix<double> class_marks(Index classes) {
    if (classes <= most_scores) return Matrix<double>::Identity(classes, classes).rightCols(classes == 2 ? 1 : classes);
    return Matrix<double>::NullaryExpr(classes, most_scores, [](Index j, Index mark) {
      return static_cast<double>(mix(2, static_cast<std::uint64_t>(j * most_scores + mark)) & 1U);
    });
  }

  // An unknown level is coded like the rare ones if training saw some, and else as the mean of all.
  Matrix<double> flag_codes(Units units) const {
    std::vector<Index> flagged;
    double others = rows_;
    for (Index level = 0; const double count : counts_) {
      if (has_flag(count)) {
        flagged.push_back(level);
        others -= count;
      }
      ++level;
    }
    const bool complete = others < 2;
    const bool two_valued = complete && flagged.size() == 2;
    if (complete && !flagged.empty() && flagged.size() <= 2) flagged.erase(flagged.begin());  // the other flag tells
    // Any two levels lie √2 apart, as two rows do on average in a column of spread 1.
    const double height = two_valued && units == Units::equal_spread ? std::numbers::sqrt2 : 1;
    Matrix<double> flags = Matrix<double>::Zero(size() + 1, std::ssize(flagged));
    for (Index j = 0; const Index level : flagged) {
      flags(level, j) = height;
      flags(size(), j++) = complete ? height * counts_[to_size(level)] / rows_ : 0;
    }
    return flags;
  }

  // A one-way analysis of variance for each mark. Those whose levels differ no more than by chance get no score.
  std::vector<Score> telling_scores() const {
    constexpr double standard_errors = 2;
    std::vector<Score> scores;
    if (sums_.size() == 0) return scores;
    const auto by_level = [&](Index mark) -> Eigen::ArrayXd {
      return Eigen::ArrayXd::NullaryExpr(size(), [&](Index level) { return folds_of(level, mark).sum(); });
    };
    const Eigen::ArrayXd n = by_level(0).max(1.0);
    const auto freedom = static_cast<double>(size() - 1);
    for (Index mark = 1; mark < sums_.cols(); ++mark) {
      const Eigen::ArrayXd sums = by_level(mark);
      const double mean = sums.sum() / n.sum();
      const double variance = mean * (1 - mean);
      if (variance <= 0) continue;
      // χ² = Σ (sum - n·mean)² / (n·variance), whose mean is freedom + ρ·(Σn - Σn²/Σn - freedom).
      const double excess = ((sums - n * mean).square() / n).sum() / variance - freedom;
      if (excess <= standard_errors * std::sqrt(2 * freedom)) continue;
      const double rho = std::min(0.99, excess / (n.sum() - n.square().sum() / n.sum() - freedom));
      scores.push_back({mark, sums_.col(mark).sum() / sums_.col(0).sum(), rho * variance, (1 - rho) / rho});
    }
    return scores;
  }

  double rows_;
  std::vector<Label> classes_;
  CategoryCoding<Scalar> known_;
  std::vector<double> counts_;  // of the known levels
  Index shared_levels_ = 0;
  Matrix<double> marks_;
  Matrix<double> sums_;  // for each level and fold: the rows, then the sums of their marks
};

}  // namespace protovq::detail
