#pragma once

// A row far from all others drags a map's neighbourhood after it, and so disorders the rest. A map is therefore learned
// without such rows, and a few units are moved to them afterwards.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <protovq/core/data/draws.hpp>
#include <protovq/learners/parts/initialisers.hpp>

namespace protovq::detail {

/// About a thousand rows that stand for the data.
template <Real Scalar>
Matrix<Scalar> typical_rows(const Dataset<Scalar>& data, std::uint64_t seed) {
  Index count = std::clamp<Index>((1 << 20) / data.cols(), 64, 1024);
  if (data.rows() < count) count -= count % data.rows();  // each row equally often
  return stratified_rows(data, count, seed);
}

/// A data set parted into its bulk and its strays: the rows over five times as far from the middle as 98% of all.
template <Real Scalar>
class Strays {
 public:
  /// The data set must outlive this. By the cosine, no row is far.
  Strays(const Dataset<Scalar>& data, std::uint64_t seed, Metric metric = Metric::euclidean)
      : data_(data), seed_(seed) {
    if (metric == Metric::cosine) return;
    Matrix<Scalar> columns = typical_rows(data, seed).transpose();
    const Matrix<Scalar> sample = columns.transpose();
    Matrix<Scalar> middle(1, data.cols());
    for (Index j = 0; j < data.cols(); ++j)
      middle(0, j) = quantile(std::span(&columns(j, 0), to_size(sample.rows())), 0.5);
    Vector<Scalar> distances = (sample.rowwise() - middle.row(0)).rowwise().squaredNorm();
    const double one_row = data.rows() >= 20 ? 1 / static_cast<double>(data.rows()) : 0;
    const double fence =
        25 * quantile(std::span(distances.data(), to_size(sample.rows())), 1 - std::max(0.02, 1.1 * one_row));
    if (fence < double{smallest_range<Scalar>} * smallest_range<Scalar>) return;  // nearly all rows are equal

    std::vector<Index> found;
    data.for_each_chunk([&](const Samples<Scalar>& x, Index first) {
      for (Index i = 0; i < x.rows(); i += block) {
        distances = (x.block(i / block, block).copy().rowwise() - middle.row(0)).rowwise().squaredNorm();
        for (Index row = first + i; const double distance : distances) {
          if (distance > fence && data.weights()[row] > 0) found.push_back(row);
          ++row;
        }
      }
    });
    count_ = static_cast<Index>(data.ranks().sum(static_cast<double>(found.size())));
    if (count_ == 0) return;
    Vector<double> usual = Vector<double>::NullaryExpr(data.own_rows(), [&](Index row) { return data.weights()[row]; });
    Vector<double> stray = Vector<double>::Zero(data.own_rows());
    for (const Index row : found) std::swap(usual[row], stray[row]);
    bulk_ = data.reweighted(usual);
    strays_ = data.reweighted(stray);
  }

  Index count() const { return count_; }
  const Dataset<Scalar>& bulk() const { return bulk_ ? *bulk_ : data_; }

  /// Moves up to a sixteenth of the prototypes to strays, each the nearest that has not moved yet.
  Matrix<Scalar> served_by(Matrix<Scalar> prototypes, int threads) const {
    if (!strays_ || prototypes.rows() < 2) return prototypes;
    const Index most = std::clamp<Index>(prototypes.rows() / 16, 1, count_);
    const Matrix<Scalar> places = kmeans_plus_plus(*strays_, most, seed_, threads);
    std::vector<Index> moved;
    for (const auto place : places.rowwise()) {
      Vector<double> distances = (prototypes.rowwise() - place).template cast<double>().rowwise().squaredNorm();
      if (distances.minCoeff() == 0) continue;
      for (const Index k : moved) distances[k] = std::numeric_limits<double>::max();
      distances.minCoeff(&moved.emplace_back());
      prototypes.row(moved.back()) = place;
    }
    return prototypes;
  }

 private:
  static constexpr Index block = 64;

  const Dataset<Scalar>& data_;
  std::uint64_t seed_;
  Index count_ = 0;
  std::optional<Dataset<Scalar>> bulk_;
  std::optional<Dataset<Scalar>> strays_;
};

}  // namespace protovq::detail
