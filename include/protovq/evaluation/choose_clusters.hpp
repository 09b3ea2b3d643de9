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

/// Counts rows in three equal slices of the cylinder that joins a centre to its nearest: one at each end, and one in
/// the middle. Without a valley, the middle holds no fewer than the emptier end.
struct ValleyCounts {
  double at_ends = 0;
  double between = 0;

  /// The centres must not have been fitted to these rows, since k-means also finds the valleys of chance.
  template <Real Scalar>
  void add(const Codebook<Scalar>& centres, const Matrix<Scalar>& x, int threads) {
    const Matrix<Scalar>& w = centres.prototypes();
    const Matrix<Index> nearest = centres.nearest(w, 2, threads).indices;
    const std::vector<Index> winners = centres.assign(x, threads);
    for (Index a = 0; a < centres.size(); ++a) {
      const Index b = nearest(a, 1);
      const Scalar length = (w.row(b) - w.row(a)).squaredNorm();
      if (length == 0 || (b < a && nearest(b, 1) == a)) continue;
      const Vector<Scalar> to_a = (x.rowwise() - w.row(a)).rowwise().squaredNorm();
      const Vector<Scalar> to_b = (x.rowwise() - w.row(b)).rowwise().squaredNorm();
      const Vector<Scalar> along = (to_a - to_b).array() / (2 * length) + Scalar(0.5);  // 0 at a, and 1 at b
      const Vector<Scalar> across = to_a - length * along.cwiseAbs2();
      std::vector<Scalar> of_both;
      for (const auto [row, winner] : std::views::enumerate(winners)) {
        if (winner == a || winner == b) of_both.push_back(across[row]);
      }
      if (of_both.empty()) continue;
      const double width = quantile(std::span(of_both), 0.9) + 1e-3 * length;
      const auto rows_at = [&](double place) {
        const auto in_slice = (along.array() - Scalar(place)).abs() < Scalar(0.15);
        return static_cast<double>((in_slice && across.array() <= Scalar(width)).count());
      };
      at_ends += std::min(rows_at(0), rows_at(1));
      between += rows_at(0.5);
    }
  }

  /// Whether the valleys are deep, and three standard deviations beyond chance.
  bool are_clear() const { return between < 0.7 * at_ends && at_ends - between > 3 * std::sqrt(at_ends + between); }
};

template <Real Scalar>
ClusterChoice<Scalar> choose_clusters(const Dataset<Scalar>& data, const ClusterChoiceOptions& options) {
  constexpr Index most_rows = 4000;
  const Strays<Scalar> strays(data, options.seed);
  const Index rows = std::min(data.rows() - strays.count(), most_rows);
  require_within("least", static_cast<double>(options.least), 2, most_rows / 2);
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
    valleys.add(lloyd(scores[i].clusters).fit(first_half).model, second_half, options.threads);
    valleys.add(lloyd(scores[i].clusters).fit(second_half).model, first_half, options.threads);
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
