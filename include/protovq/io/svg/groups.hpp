// Pictures of clusters: the rows in a plane that separates them, and the scores of each number of clusters.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <string>
#include <vector>

#include <protovq/core/data/draws.hpp>
#include <protovq/evaluation/cluster_scores.hpp>
#include <protovq/evaluation/separating_plane.hpp>
#include <protovq/io/svg/plot.hpp>

namespace protovq {
namespace svg {

struct GroupOptions {
  std::string title = {};
  std::vector<std::string> feature_names = {};  ///< None, or one for each column; the axes name their main ones.
  std::vector<std::string> group_names = {};    ///< `group_names[j]` is for group j; by default its number.
  Index most_points = 3000;                     ///< Of more rows, a random sample is drawn.
  double width = 520;
  double height = 400;
};

}  // namespace svg

namespace detail {

/// The features that weigh most in an axis, as in "income − age", in about `room` letters.
template <DenseExpression T>
std::string axis_name(const T& axis, const std::vector<std::string>& names, double room) {
  auto left = axis.cwiseAbs().eval();
  const double least = left.maxCoeff() / 3;
  std::string text;
  for (Index j = 0; left.maxCoeff(&j) > least; left[j] = 0) {
    const std::string name = names.empty() ? "feature " + std::to_string(j) : names[to_size(j)];
    if (!text.empty() && text_width(text + name) + 3 > room) return text + " \xe2\x80\xa6";  // U+2026
    text += (axis[j] < 0 ? " \xe2\x88\x92 " : text.empty() ? "" : " + ") + name;
  }
  return text;
}

template <Real Scalar>
svg::Picture draw_groups(const Samples<Scalar>& x, const Labels& groups, const svg::GroupOptions& options) {
  Dataset<Scalar>(x, groups).require_labels();
  require_at_least("most_points", options.most_points, 1);
  require(options.feature_names.empty() || std::ssize(options.feature_names) == x.cols(), "there are ",
          options.feature_names.size(), " names but ", x.cols(), " features");
  // A random sample, to which each group adds its first few rows, so that none is missing.
  const Permutation shuffle(x.rows(), 0);
  std::vector<Index> rows;
  std::vector<Label> labels;
  Vector<Index> sizes = Vector<Index>::Zero(groups.class_count());
  for (Index i = 0; i < x.rows(); ++i) {
    const Index row = shuffle[i];
    if (++sizes[groups[row]] > 3 && i >= options.most_points) continue;
    rows.push_back(row);
    labels.push_back(groups.value(row));
  }
  const Labels shown = labels;
  const Matrix<Scalar> sample = x.matrix()(rows, Eigen::indexing::all);
  const Matrix<Scalar> plane = separating_plane(sample, shown);
  Matrix<double> xy = sample.template cast<double>().lazyProduct(plane.transpose().template cast<double>());
  for (Index i = 0; plane.row(1).isZero(0) && i < xy.rows(); ++i) xy(i, 1) = luck_of(i, 1);

  svg::PlotOptions view{.title = options.title,
                        .x_label = axis_name(plane.row(0), options.feature_names, options.width / 12),
                        .y_label = axis_name(plane.row(1), options.feature_names, options.height / 12),
                        .width = options.width,
                        .height = options.height};
  Matrix<double> middles(groups.class_count(), 2);
  for (const Index axis : {0, 1}) {
    auto values = xy.col(axis);
    std::vector<std::vector<double>> of_group(groups.classes().size());
    for (Index i = 0; i < xy.rows(); ++i) of_group[to_size(shown[i])].push_back(values[i]);
    const svg::Range range = divisible(usual_range({values.begin(), values.end()}, 0.01, 0.4));
    const svg::Range rim = range.scaled(1.05);  // outliers are drawn on it
    values = values.cwiseMax(rim.low).cwiseMin(rim.high);
    for (auto [k, own] : std::views::enumerate(of_group)) {
      middles(k, axis) = std::clamp(quantile(std::span(own), 0.5), rim.low, rim.high);
    }
    (axis == 0 ? view.x_range : view.y_range) = range.scaled(1.1);
  }
  std::vector<std::string> names;
  for (const auto [k, label] : std::views::enumerate(groups.classes())) {
    names.push_back(group_name(options.group_names, label));
    view.class_names.push_back(join(names.back(), " (", sizes[k], sizes[k] == 1 ? " row)" : " rows)"));
  }
  return svg::Plot(view).points(xy, shown, xy.rows() > 500 ? 2 : 3).badges(middles, names).picture();
}

}  // namespace detail

namespace svg {

/// The rows of `x` in the colours of their groups, in the plane that separates those best.
template <DenseExpression T>
[[nodiscard]] Picture groups(const T& x, const Labels& of_row, const GroupOptions& options = {}) {
  return detail::draw_groups<RealOf<T>>(x, of_row, options);
}

/// The silhouette for each number of clusters, with a mark at the chosen one.
[[nodiscard]] inline Picture scores(const std::vector<ClusterScores>& tried, Index chosen = 0) {
  std::vector<double> values;
  std::vector<double> mark;
  for (const ClusterScores& one : tried) {
    values.insert(values.end(), {static_cast<double>(one.clusters), one.silhouette});
    if (one.clusters == chosen) mark.assign(values.end() - 2, values.end());
  }
  const Samples<double> xy(values.data(), std::ssize(tried), 2, 2, 1);
  const double most = tried.empty() ? 0 : static_cast<double>(tried.back().clusters);
  Plot plot({.x_label = "clusters", .y_label = "silhouette", .x_range = {0, std::max(most + 1, 9.0)}, .height = 200});
  plot.line(xy).points(xy, Series{.size = 2.5});
  if (!mark.empty()) plot.points({mark.data(), 1, 2, 2, 1}, Series{detail::join("chosen: ", chosen), palette(3), 5});
  return plot.picture();
}

}  // namespace svg
}  // namespace protovq
