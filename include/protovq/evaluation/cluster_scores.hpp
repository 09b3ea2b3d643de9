#pragma once

// How well some groups fit the rows, judged without labels. The definitions are scikit-learn's.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/core/linalg/dense.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/random.hpp>
#include <protovq/search/index/prototype_groups.hpp>

namespace protovq {

struct SilhouetteOptions {
  Index most_rows = 10'000;  ///< of more rows, a random sample of this many gives an estimate
  std::uint64_t seed = 0;
  int threads = 0;
};

/// The mean over the rows of (b - a) / max(a, b), from -1 to 1. a is a row's mean distance to the others of its group,
/// and b that to the nearest other group. A row that is alone in its group counts as 0.
struct Silhouette {
  double mean = 0;
  double standard_error = 0;  ///< of an estimate; 0 if all rows were measured
};

/// The scores of k-means with one number of clusters.
struct ClusterScores {
  Index clusters = 0;
  double distortion = 0;
  double silhouette = 0;
  double davies_bouldin = 0;
  double calinski_harabasz = 0;
};

namespace detail {

template <Real Scalar>
void check_groups(const Samples<Scalar>& x, const Labels& groups) {
  groups.check_size(x.rows());
  require(groups.class_count() >= 2 && groups.class_count() < x.rows() && x.cols() > 0, "X is ", x.rows(), " x ",
          x.cols(), " in ", groups.class_count(),
          " groups, but a score needs at least 2 groups, more rows and a column");
}

/// The groups' means, and how their rows lie around them.
template <Real Scalar>
struct Scatter {
  using Means = Matrix<std::common_type_t<Scalar, double>>;

  Vector<double> sizes;
  Means means;
  Vector<double> radii;  ///< the mean distance to the group's mean
  double squares = 0;    ///< the sum of all squared distances to it

  Scatter(const Samples<Scalar>& x, const Labels& groups, int threads) {
    check_groups(x, groups);
    const Index count = groups.class_count();
    const Index features = x.cols();
    Workers workers(threads);
    // Adds up a table with a row for each group, to which `add` gives the rows a few at a time.
    const auto summed = [&](Index columns, const auto& add) {
      const Index few = std::max<Index>(1, 4096 / features);
      const Index block = few * block_count(std::max<Index>(16 * count, 1024), few);
      Means total = Means::Zero(count, columns);
      PerWorker<Means> parts(workers);
      const auto add_block = [&](Index task, int worker) {
        parts[worker].setZero(count, columns);
        const Samples<Scalar> rows = x.block(task, block);
        for (Index first = 0; first < rows.rows(); first += few) {
          const Samples<Scalar> some = rows.block(first / few, few);
          const Matrix<Scalar> copy = some.has_contiguous_rows() ? Matrix<Scalar>() : some.copy();
          add(some.has_contiguous_rows() ? some : copy, task * block + first, parts[worker]);
        }
      };
      workers.for_each_in_order(block_count(x.rows(), block), static_cast<double>(block * (10 * features + 30)),
                                add_block, [&](Index /*task*/, int worker) { total += parts[worker]; });
      return total;
    };
    const Means sums = summed(features + 1, [&](const Samples<Scalar>& rows, Index first, Means& part) {
      check_values(rows, "X", first);
      for (Index i = 0; i < rows.rows(); ++i) {
        double* sum = &part(groups[first + i], 0);
        combine(1, std::span(&rows(i, 0), to_size(features)), 1, std::span(sum, to_size(features)));
        ++sum[features];
      }
    });
    sizes = sums.col(features);
    means = sums.leftCols(features).array().colwise() / sizes.array();
    const Matrix<Scalar> centres = means.template cast<Scalar>();
    const Means spreads = summed(2, [&](const Samples<Scalar>& rows, Index first, Means& part) {
      const std::span<const Id> own = groups.indices().subspan(to_size(first), to_size(rows.rows()));
      std::vector<double> distances(own.size());
      exact_distances<Scalar>({rows.strided().data, rows.strided().row_stride}, centres, own, distances.data());
      for (const auto [group, square] : std::views::zip(own, distances)) {
        part(group, 0) += std::sqrt(square);
        part(group, 1) += square;
      }
    });
    radii = spreads.col(0).cwiseQuotient(sizes);
    squares = spreads.col(1).sum();
  }

  // The mean over the groups of the largest (radius + other radius) / distance between the means.
  double davies_bouldin() const {
    double sum = 0;
    for (Index k = 0; k < means.rows(); ++k) {
      const Vector<double> gaps = (means.rowwise() - means.row(k)).rowwise().norm();
      sum += (gaps.array() > 0).select((radii.array() + radii[k]) / gaps.array(), 0).maxCoeff();
    }
    return sum / static_cast<double>(means.rows());
  }

  // (squares between the groups / (k - 1)) / (squares within them / (n - k))
  double calinski_harabasz() const {
    const double rows = sizes.sum();
    const auto groups = static_cast<double>(sizes.size());
    const Means middle = sizes.transpose().lazyProduct(means) / rows;
    const double between = (means.rowwise() - middle.row(0)).rowwise().squaredNorm().dot(sizes);
    return squares == 0 ? 1 : between * (rows - groups) / (squares * (groups - 1));
  }
};

/// Each row's silhouette, for rows that are sorted by group. Every distance is worked out once, from the earlier row.
template <Real Scalar>
class Silhouettes {
 public:
  /// `starts` has the first row of each group, and then the number of rows.
  Silhouettes(const Samples<Scalar>& x, std::vector<Index> starts)
      : x_(x),
        starts_(std::move(starts)),
        tiles_(to_size(block_count(x.rows(), tile))),
        nearest_other_(Values::Constant(x.rows(), std::numeric_limits<double>::max())) {
    for (Index t = 0; PaddedMatrix<Scalar>& columns : tiles_) transpose_into<Scalar>(x.block(t++, tile), columns);
  }

  auto values(Workers& workers) {
    const Index rows = x_.rows();
    PerWorker<Part> parts(workers);
    Values result(rows);
    Values to_group(rows);  // each row's summed distance to the group in hand
    for (std::size_t group = 0; group + 1 < starts_.size(); ++group) {
      const Index first = starts_[group];
      const Index size = starts_[group + 1] - first;
      const Index later = rows - first - size;
      to_group.setZero();
      workers.for_each_in_order(
          block_count(size, block), static_cast<double>(block * (rows - first) * (x_.cols() + 20)),
          [&](Index task, int worker) { measure(group, first + task * block, parts[worker]); },
          [&](Index task, int worker) {
            const Index count = rows - first - task * block;
            to_group.tail(count) += parts[worker].to_group.tail(count);
          });
      nearest_other_.tail(later) = nearest_other_.tail(later).min(to_group.tail(later) / static_cast<double>(size));
      const Values a = to_group.segment(first, size) / static_cast<double>(std::max<Index>(size - 1, 1));
      const Values b = nearest_other_.segment(first, size);
      result.segment(first, size) = double(size > 1) * (b - a) / a.max(b).max(1e-300);
    }
    return result;
  }

 private:
  using Values = Eigen::Array<std::common_type_t<Scalar, double>, Eigen::Dynamic, 1, Eigen::DontAlign>;

  static constexpr Index block = 96;
  static constexpr Index tile = 64;

  struct Part {
    Values to_group;  // the block's part of the sums
    PaddedMatrix<Scalar> distances{block, tile};
    PaddedMatrix<Scalar> column_sums{1, tile};
  };

  // The distances from a block of a group's rows, which begins at `top`, to all rows from there on.
  void measure(std::size_t group, Index top, Part& part) {
    const Index count = std::min(block, starts_[group + 1] - top);
    part.to_group.resize(x_.rows());
    Values within;
    Values sums = Values::Zero(count);
    std::size_t other = group;
    for (Index at = top; at < x_.rows();) {
      const PaddedMatrix<Scalar>& columns = tiles_[to_size(at / tile)];
      const Index left = at / tile * tile;
      Panel<Scalar> distances = panel_at(part.distances.flat().data(), count, columns.cols());
      const Panel<Scalar> column_sums = panel_at(part.column_sums.flat().data(), 1, columns.cols());
      squared_distances<Scalar>(x_.middle_rows(top, count), columns.panel(), distances);
      distances = distances.cwiseSqrt();
      sum_rows(distances, column_sums);
      part.to_group.segment(left, columns.cols()) = column_sums.row(0).template cast<double>();
      while (at < left + columns.cols()) {
        const Index end = std::min(left + columns.cols(), starts_[other + 1]);
        sums += distances.middleCols(at - left, end - at).rowwise().sum().array().template cast<double>();
        at = end;
        if (at < starts_[other + 1]) break;
        const auto size = static_cast<double>(at - starts_[other]);
        auto nearest = nearest_other_.segment(top, count);
        other++ == group ? void(within = sums) : void(nearest = nearest.min(sums / size));
        sums.setZero();
      }
    }
    part.to_group.segment(top, count) = within;
  }

  Samples<Scalar> x_;
  std::vector<Index> starts_;
  std::vector<PaddedMatrix<Scalar>> tiles_;  // the rows as columns
  Values nearest_other_;                     // each row's least mean distance to another group so far
};

template <Real Scalar>
Silhouette silhouette_of(const Samples<Scalar>& x, const Labels& groups, const SilhouetteOptions& options) {
  require_at_least("most_rows", options.most_rows, 3);
  check_groups(x, groups);
  check_range(check_values(x), "X");
  Workers workers(options.threads);
  const Permutation shuffle(x.rows(), options.seed);
  const Index count = std::min(x.rows(), options.most_rows);
  std::vector<std::pair<Index, Index>> chosen;  // group and row
  for (Index i = 0; i < count; ++i) {
    const Index row = count < x.rows() ? shuffle[i] : i;
    chosen.emplace_back(groups[row], row);
  }
  std::sort(chosen.begin(), chosen.end());
  Matrix<Scalar> sorted(count, x.cols());
  std::vector<Index> starts;
  for (Index i = 0; const auto& [group, row] : chosen) {
    if (i == 0 || group != chosen[to_size(i - 1)].first) starts.push_back(i);
    sorted.row(i++) = x.matrix().row(row);
  }
  require(starts.size() > 1, "the sample of ", count, " rows holds one group only; raise most_rows");
  starts.push_back(count);
  const auto values = Silhouettes<Scalar>(sorted, std::move(starts)).values(workers);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  const double unseen = 1 - static_cast<double>(count) / static_cast<double>(x.rows());
  return {mean, std::sqrt(unseen * (values - mean).square().mean() / static_cast<double>(count))};
}

}  // namespace detail

/// The silhouette of the groups; higher is better. Its time grows with the square of the rows that it measures, and its
/// memory only with their number.
template <DenseExpression T>
[[nodiscard]] Silhouette silhouette(const T& x, const Labels& groups, const SilhouetteOptions& options = {}) {
  return detail::silhouette_of<RealOf<T>>(x, groups, options);
}

/// The Davies-Bouldin index, from 0 up; lower is better.
template <DenseExpression T>
[[nodiscard]] double davies_bouldin(const T& x, const Labels& groups, int threads = 0) {
  return detail::Scatter<RealOf<T>>(x, groups, threads).davies_bouldin();
}

/// The Calinski-Harabasz index, from 0 up; higher is better.
template <DenseExpression T>
[[nodiscard]] double calinski_harabasz(const T& x, const Labels& groups, int threads = 0) {
  return detail::Scatter<RealOf<T>>(x, groups, threads).calinski_harabasz();
}

}  // namespace protovq
