#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/dense.hpp>
#include <protovq/core/information.hpp>
#include <protovq/core/workers.hpp>

namespace protovq {

/// What an information bottleneck minimises, and so how it maps x to the clusters K.
enum class Encoding {
  soft,           ///< I(X;K) - β·I(Y;K), with p(k|x) ∝ p(k)·exp(-β·KL(p(y|x) ‖ p(y|k))).
  deterministic,  ///< H(K) - β·I(Y;K), with all of x on the k that leads that formula.
};

/// Clusters of distributions over y. Its samples are rows of a joint table p(x, y), as counts or probabilities.
template <Real Scalar>
class Bottleneck {
 public:
  static constexpr Index block_rows = 128;

  /// From p(y|k), with a row for each cluster, and p(k).
  Bottleneck(const Samples<Scalar>& prototypes, std::vector<double> prior, double beta, Encoding encoding)
      : prototypes_(prototypes.copy()), prior_(std::move(prior)), beta_(beta), encoding_(encoding) {
    detail::require(std::ssize(prior_) == size(), "prior has ", prior_.size(), " values but there are ", size(),
                    " prototypes");
    detail::check_distributions(prototypes, "prototypes");
    detail::check_distributions<double>(Sample<double>(prior_), "prior");
    detail::require_within("beta", beta, 0, 1e6);
    // The floor stands in for an infinite divergence and keeps 0·log 0 out of the product.
    const auto log = [](double p) { return static_cast<Scalar>(std::log(std::max(p, 1e-300))); };
    log_prototypes_.reset(prototypes.cols(), size());
    log_prior_.reset(1, size());
    for (Index k = 0; k < size(); ++k) {
      log_prior_.panel()(0, k) = log(prior_[detail::to_size(k)]);
      for (Index j = 0; j < prototypes.cols(); ++j) log_prototypes_.panel()(j, k) = log(prototypes(k, j));
    }
  }

  /// p(y|k), a row for each cluster.
  const Matrix<Scalar>& prototypes() const { return prototypes_; }
  /// p(k).
  const std::vector<double>& prior() const { return prior_; }
  double beta() const { return beta_; }
  Encoding encoding() const { return encoding_; }
  Index size() const { return prototypes_.rows(); }
  Index features() const { return prototypes_.cols(); }

  /// p(k|x), with a row for each row of `joint`. A row of zeros is judged by p(k) alone.
  Matrix<Scalar> encode(const Samples<Scalar>& joint, int threads = 0) const {
    Matrix<Scalar> result(joint.rows(), size());
    for_each_row(joint, threads, [&](Index row, const Scalar* p) { std::copy_n(p, size(), &result(row, 0)); });
    return result;
  }

  /// The likeliest cluster of each row; the lowest index on a tie.
  std::vector<Index> assign(const Samples<Scalar>& joint, int threads = 0) const {
    std::vector<Index> result(detail::to_size(joint.rows()));
    for_each_row(joint, threads, [&](Index row, const Scalar* p) { result[detail::to_size(row)] = likeliest(p); });
    return result;
  }

  /// Line 1 of equation 2: p(k|x) for a few checked rows with the sums `masses`, in memory from `scratch`.
  Panel<Scalar> encode_block(const Samples<Scalar>& joint, const double* masses, Scratch& scratch) const {
    const Panel<Scalar> conditionals = scratch.panel<Scalar>(joint.rows(), joint.cols());
    for (Index i = 0; i < joint.rows(); ++i) {
      Scalar* row = detail::output_rows(conditionals)[i];
      for (Index j = 0; j < joint.cols(); ++j) row[j] = masses[i] > 0 ? Scalar(joint(i, j) / masses[i]) : 0;
    }
    // -KL differs from this cross term by the entropy of p(y|x), which the normaliser cancels.
    const Panel<Scalar> encoder = scratch.panel<Scalar>(joint.rows(), size());
    multiply<Scalar>(conditionals, log_prototypes_.panel(), encoder);
    const std::span<std::int32_t> prior_row = scratch.take<std::int32_t>(joint.rows());
    std::fill(prior_row.begin(), prior_row.end(), 0);
    softmax(encoder, static_cast<Scalar>(beta_), encoder,
            {.offsets = detail::input_rows(log_prior_.panel()), .offset_rows = prior_row});
    for (Index i = 0; encoding_ == Encoding::deterministic && i < joint.rows(); ++i) {
      Scalar* row = detail::output_rows(encoder)[i];
      const Index winner = likeliest(row);
      std::fill_n(row, size(), Scalar{0});
      row[winner] = 1;
    }
    return encoder;
  }

  /// The work of `encode_block` on `block_rows` rows, as Workers counts it.
  double block_cost() const { return static_cast<double>(block_rows * (size() + 50) * (prototypes_.cols() + 50)); }

 private:
  Index likeliest(const Scalar* p) const { return std::max_element(p, p + size()) - p; }

  template <class Visit>
  void for_each_row(const Samples<Scalar>& joint, int threads, const Visit& visit) const {
    detail::check_width(joint.cols(), prototypes_.cols());
    const std::vector<double> masses = detail::row_masses(joint, "joint");
    Workers workers(threads);
    PerWorker<Scratch> scratch(workers);
    workers.for_each(detail::block_count(joint.rows(), block_rows), block_cost(), [&](Index task, int worker) {
      const Index first = task * block_rows;
      scratch[worker].release();
      const Panel<Scalar> encoder = encode_block(joint.block(task, block_rows), masses.data() + first, scratch[worker]);
      for (Index i = 0; i < encoder.rows(); ++i) visit(first + i, detail::output_rows(encoder)[i]);
    });
  }

  Matrix<Scalar> prototypes_;
  std::vector<double> prior_;
  PaddedMatrix<Scalar> log_prototypes_;  // transposed
  PaddedMatrix<Scalar> log_prior_;
  double beta_;
  Encoding encoding_;
};

}  // namespace protovq
