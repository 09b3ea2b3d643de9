#pragma once

// How many clusters the data has, if any. The silhouette ranks the cuts, but gives any data a best one, so a cut must
// also pass through valleys of the density.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <vector>

#include <protovq/evaluation/cluster_scores.hpp>
#include <protovq/evaluation/cuts.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/parts/strays.hpp>

namespace protovq {

struct ClusterChoiceOptions {
  Index least = 2;
  Index most = 0;  ///< 0 takes 60, or a fifth of the rows if that is less
  std::uint64_t seed = 0;
  int threads = 0;
};

template <Real Scalar>
struct ClusterChoice {
  Codebook<Scalar> model;  ///< k-means on all rows; its `size()` is the recommended number
  bool shows_groups;       ///< if not, the model is only the best way to cut one cloud into parts
  std::vector<ClusterScores> scores;
};

namespace detail {

/// How many rows lie in each slice of the cylinder through the centres a and b, from half their distance before a to as
/// far past b. The slices overlap: each is 0.3 of the distance long, and begins 0.1 after the last.
template <Real Scalar>
Vector<double> slice_counts(const Matrix<Scalar>& x, const std::vector<Index>& winners, const Matrix<Scalar>& w,
                            Index a, Index b) {
  const Scalar length = (w.row(b) - w.row(a)).squaredNorm();
  const Vector<Scalar> to_a = (x.rowwise() - w.row(a)).rowwise().squaredNorm();
  const Vector<Scalar> to_b = (x.rowwise() - w.row(b)).rowwise().squaredNorm();
  const Vector<Scalar> along = (to_a - to_b).array() / (2 * length) + Scalar(0.5);  // 0 at a, and 1 at b
  const Vector<Scalar> across = to_a - length * along.cwiseAbs2();
  std::vector<Scalar> of_both{0};
  for (const auto [row, winner] : std::views::enumerate(winners)) {
    if (winner == a || winner == b) of_both.push_back(across[row]);
  }
  const Scalar width = quantile(std::span(of_both), 0.9) + length / 1000;
  return Vector<double>::NullaryExpr(19, [&](Index slice) {
    const auto inside = (along.array() - static_cast<Scalar>(slice - 4) / 10).abs() < Scalar(0.15);
    return static_cast<double>((inside && across.array() <= width).count());
  });
}

/// Rows in the valley between each centre and its nearest, and on the lower of its two hills. If the data is one cloud,
/// no slice between two others is emptier than both.
struct ValleyCounts {
  double on_hills = 0;
  double between = 0;

  /// Finds the valleys in the rows that the centres were fitted to, and counts others, since chance has valleys too.
  template <Real Scalar>
  void add(const Codebook<Scalar>& centres, const Matrix<Scalar>& fitted, const Matrix<Scalar>& others, int threads) {
    const Matrix<Scalar>& w = centres.prototypes();
    const Matrix<Index> nearest = centres.nearest(w, 2, threads).indices;
    const std::vector<Index> of_fitted = centres.assign(fitted, threads);
    const std::vector<Index> of_others = centres.assign(others, threads);
    for (Index a = 0; a < centres.size(); ++a) {
      const Index b = nearest(a, 1);
      if (w.row(a) == w.row(b) || (b < a && nearest(b, 1) == a)) continue;
      const Vector<double> seen = slice_counts(fitted, of_fitted, w, a, b);
      Index valley = 0;
      Index left = 0;
      Index right = 0;
      seen.segment(7, 5).minCoeff(&valley);
      valley += 7;
      seen.head(valley - 2).maxCoeff(&left);
      seen.tail(seen.size() - valley - 3).maxCoeff(&right);
      const Vector<double> counts = slice_counts(others, of_others, w, a, b);
      on_hills += std::min(counts[left], counts[valley + 3 + right]);
      between += counts[valley];
    }
  }

  /// Whether the valleys are deep, and three standard deviations beyond chance.
  bool are_clear() const { return between < 0.7 * on_hills && on_hills - between > 3 * std::sqrt(on_hills + between); }
};

template <Real Scalar>
ClusterChoice<Scalar> choose_clusters(const Dataset<Scalar>& data, const ClusterChoiceOptions& options) {
  constexpr Index most_rows = 4000;
  const Strays<Scalar> strays(data, options.seed);
  const Index rows = std::min(data.rows() - strays.count(), most_rows);
  require_within("least", static_cast<double>(options.least), 2, 0.5 * most_rows);
  require(rows >= 2 * options.least, "X has ", rows, " rows but ", options.least, " clusters need twice as many");
  const Index most = options.most != 0 ? options.most : std::max(options.least, std::min<Index>(rows / 5, 60));
  require_at_least("most", most, options.least);
  const auto lloyd = [&](Index clusters) {
    return Lloyd<Scalar>({.prototypes = clusters, .tolerance = 1e-4, .seed = options.seed, .threads = options.threads});
  };

  const Matrix<Scalar> sample = random_samples(strays.bulk(), rows, options.seed);  // in a random order
  std::vector<Codebook<Scalar>> models;
  std::vector<ClusterScores> scores;
  std::vector<Cut> cuts;
  for (Index k = options.least; k <= std::min(most, rows / 2); ++k) {
    const auto [model, report] = lloyd(k).fit(sample);
    if (report.prototypes_in_use < k) break;  // there are no more different rows
    const Labels groups = model.assign(sample, options.threads);
    const Scatter<Scalar> scatter(sample, groups, options.threads);
    cuts.push_back(cut_of<Scalar>(sample, groups, {.threads = options.threads}));
    scores.push_back(
        {k, report.distortion, cuts.back().silhouette, scatter.davies_bouldin(), scatter.calinski_harabasz()});
    models.push_back(model);
  }
  if (models.empty()) return {lloyd(1).fit(data).model, false, {}};

  const Matrix<Scalar> first_half = sample.topRows(rows / 2);
  const Matrix<Scalar> second_half = sample.bottomRows(rows - rows / 2);
  const std::vector<std::size_t> ranking = best_first(cuts);
  const auto rivals_best = [&](std::size_t i) {
    const double best = cuts[ranking.front()].merit();
    return i <= ranking.front() && cuts[i].merit() >= best - std::abs(best) / 8;
  };
  const auto clear = std::ranges::find_if(ranking, [&](std::size_t i) {
    if (!rivals_best(i)) return false;
    ValleyCounts valleys;
    valleys.add(lloyd(scores[i].clusters).fit(first_half).model, first_half, second_half, options.threads);
    valleys.add(lloyd(scores[i].clusters).fit(second_half).model, second_half, first_half, options.threads);
    return valleys.are_clear();
  });
  std::size_t fewest = 0;
  while (fewest != ranking.front() && (cuts[fewest].is_lopsided() || !rivals_best(fewest))) ++fewest;
  const Codebook<Scalar>& start = models[clear != ranking.end() ? *clear : fewest];
  return {lloyd(start.size()).fit(strays.bulk(), start).model, clear != ranking.end(), std::move(scores)};
}

}  // namespace detail

/// Runs k-means for each number of clusters in a range, scores them on up to 4,000 random rows, and recommends one.
/// Rows that lie far from all others are left out.
template <DenseExpression T>
[[nodiscard]] ClusterChoice<RealOf<T>> choose_clusters(const T& x, const ClusterChoiceOptions& options = {}) {
  return detail::choose_clusters(Dataset<RealOf<T>>(x), options);
}

}  // namespace protovq
