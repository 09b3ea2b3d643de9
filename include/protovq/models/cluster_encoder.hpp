#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include <protovq/core/linalg/dense.hpp>

namespace protovq {

/// What an information bottleneck minimises, and so how it maps x to the clusters K.
enum class Encoding {
  soft,           ///< I(X;K) - β·I(Y;K), with p(k|x) ∝ p(k)·exp(-β·KL(p(y|x) ‖ p(y|k))).
  deterministic,  ///< H(K) - β·I(Y;K), with all of x on the k that leads that formula.
};

namespace detail {

/// Computes p(k|x), the first line of the ITLVQ paper's equation 2, for the bottleneck's model and its learner.
template <Real Scalar>
class ClusterEncoder {
 public:
  static constexpr Index block_rows = 256;

  ClusterEncoder() = default;

  /// From p(y|k), with a row for each cluster, and p(k).
  ClusterEncoder(const Samples<Scalar>& prototypes, std::span<const double> prior, double beta, Encoding encoding)
      : log_prototypes_(prototypes.cols(), prototypes.rows()),
        log_prior_(1, prototypes.rows()),
        beta_(beta),
        encoding_(encoding) {
    // The floor stands in for an infinite divergence and keeps 0·log 0 out of the product.
    const auto log = [](double p) { return static_cast<Scalar>(std::log(std::max(p, 1e-300))); };
    for (Index k = 0; k < size(); ++k) {
      log_prior_(0, k) = log(prior[to_size(k)]);
      for (Index j = 0; j < prototypes.cols(); ++j) log_prototypes_(j, k) = log(prototypes(k, j));
    }
  }

  /// p(k|x) for a few checked rows with the sums `masses`, in memory from `scratch`.
  Panel<Scalar> encode(const Samples<Scalar>& joint, const double* masses, Scratch& scratch) const {
    const Panel<Scalar> conditionals = scratch.panel<Scalar>(joint.rows(), joint.cols());
    for (Index i = 0; i < joint.rows(); ++i) {
      Scalar* row = output_rows(conditionals)[i];
      for (Index j = 0; j < joint.cols(); ++j) row[j] = masses[i] > 0 ? Scalar(joint(i, j) / masses[i]) : 0;
    }
    // -KL differs from this cross term by the entropy of p(y|x), which the normaliser cancels.
    const Panel<Scalar> encoder = scratch.panel<Scalar>(joint.rows(), size());
    multiply<Scalar>(conditionals, log_prototypes_.panel(), encoder);
    const std::span<std::int32_t> prior_row = scratch.take<std::int32_t>(joint.rows());
    std::fill(prior_row.begin(), prior_row.end(), 0);
    softmax(encoder, static_cast<Scalar>(beta_), encoder,
            {.offsets = input_rows(log_prior_.panel()), .offset_rows = prior_row});
    for (Index i = 0; encoding_ == Encoding::deterministic && i < joint.rows(); ++i) {
      Scalar* row = output_rows(encoder)[i];
      const Index winner = likeliest(row);
      std::fill_n(row, size(), Scalar{0});
      row[winner] = 1;
    }
    return encoder;
  }

  /// The cluster that leads one row of p(k|x); the lowest on a tie.
  Index likeliest(const Scalar* p) const { return std::max_element(p, p + size()) - p; }

  /// The work of encoding `block_rows` rows, as Workers counts it.
  double block_cost() const { return static_cast<double>(block_rows * (size() + 50) * (log_prototypes_.rows() + 50)); }

 private:
  Index size() const { return log_prior_.cols(); }

  PaddedMatrix<Scalar> log_prototypes_;  // transposed
  PaddedMatrix<Scalar> log_prior_;
  double beta_ = 0;
  Encoding encoding_ = Encoding::soft;
};

}  // namespace detail
}  // namespace protovq
