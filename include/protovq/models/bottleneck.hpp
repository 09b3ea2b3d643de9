#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/core/linalg/information.hpp>
#include <protovq/core/parallel/workers.hpp>

namespace protovq {

/// What an information bottleneck minimises, and so how it maps x to the clusters K.
enum class Encoding {
  soft,           ///< I(X;K) - β·I(Y;K), with p(k|x) ∝ p(k)·exp(-β·KL(p(y|x) ‖ p(y|k))).
  deterministic,  ///< H(K) - β·I(Y;K), with all of x on the k that leads that formula.
};

template <Real Scalar>
class InformationBottleneck;

/// Clusters of distributions over y. Its samples are rows of a joint table p(x, y), as counts or probabilities.
template <Real Scalar>
class Bottleneck {
 public:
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
    log_prototypes_ = PaddedMatrix<Scalar>(prototypes_.transpose().unaryExpr(log));
    log_prior_ = PaddedMatrix<Scalar>(Sample<double>(prior_).matrix().unaryExpr(log));
  }

  /// p(y|k), a row for each cluster.
  [[nodiscard]] const Matrix<Scalar>& prototypes() const { return prototypes_; }
  /// p(k).
  [[nodiscard]] const std::vector<double>& prior() const { return prior_; }
  [[nodiscard]] double beta() const { return beta_; }
  [[nodiscard]] Encoding encoding() const { return encoding_; }
  [[nodiscard]] Index size() const { return prototypes_.rows(); }
  [[nodiscard]] Index features() const { return prototypes_.cols(); }

  /// p(k|x), with a row for each row of `joint`. A row of zeros is judged by p(k) alone.
  [[nodiscard]] Matrix<Scalar> represent(const Samples<Scalar>& joint, int threads = 0) const {
    Matrix<Scalar> result(joint.rows(), size());
    for_each_row(joint, threads, [&](Index row, const auto& p) { result.row(row) = p; });
    return result;
  }

  /// The likeliest cluster of each row; the lowest index on a tie.
  [[nodiscard]] std::vector<Index> assign(const Samples<Scalar>& joint, int threads = 0) const {
    std::vector<Index> result(detail::to_size(joint.rows()));
    for_each_row(joint, threads, [&](Index row, const auto& p) { result[detail::to_size(row)] = likeliest(p.data()); });
    return result;
  }

  /// The same for one row, to rounding. Allocates nothing while the temporaries fit a StackScratch.
  [[nodiscard]] Index assign_one(const Sample<Scalar>& row) const {
    check(row);
    StackScratch scratch;
    return likeliest(encode(row, scratch).data());
  }

 private:
  friend class InformationBottleneck<Scalar>;  // trains with `encode`

  static constexpr Index block_rows = 256;

  double block_cost() const { return static_cast<double>(block_rows * (size() + 50) * (features() + 50)); }

  Index likeliest(const Scalar* p) const { return std::max_element(p, p + size()) - p; }

  void check(const Samples<Scalar>& joint) const {
    detail::check_width(joint.cols(), features());
    detail::check_counts(joint, "joint");
  }

  // Line 1 of the ITLVQ paper's equation 2: p(k|x) ∝ p(k)·exp(β·Σ p(y|x)·log p(y|k)). The sum differs from -KL by the
  // entropy of p(y|x), which the normaliser cancels.
  Panel<Scalar> encode(const Samples<Scalar>& joint, Scratch& scratch) const {
    scratch.release();
    Panel<Scalar> conditionals = scratch.panel<Scalar>(joint.rows(), features());
    joint.copy_to(detail::output_rows(conditionals));
    for (auto row : conditionals.rowwise()) {
      if (const Scalar mass = row.sum(); mass > 0) row /= mass;
    }
    Panel<Scalar> encoder = scratch.panel<Scalar>(joint.rows(), size());
    multiply<Scalar>(conditionals, log_prototypes_.panel(), encoder);
    encoder = (static_cast<Scalar>(beta_) * encoder).rowwise() + log_prior_.panel().row(0);
    softmax(encoder, 1, encoder);
    if (encoding_ == Encoding::soft) return encoder;
    for (auto row : encoder.rowwise()) {
      const Index winner = likeliest(row.data());
      row.setZero()[winner] = 1;
    }
    return encoder;
  }

  template <class Visit>
  void for_each_row(const Samples<Scalar>& joint, int threads, const Visit& visit) const {
    check(joint);
    Workers workers(threads);
    PerWorker<Scratch> scratch(workers);
    workers.for_each(detail::block_count(joint.rows(), block_rows), block_cost(), [&](Index task, int worker) {
      const Panel<Scalar> encoder = encode(joint.block(task, block_rows), scratch[worker]);
      for (Index i = 0; i < encoder.rows(); ++i) visit(task * block_rows + i, encoder.row(i));
    });
  }

  Matrix<Scalar> prototypes_;
  std::vector<double> prior_;
  double beta_;
  Encoding encoding_;
  PaddedMatrix<Scalar> log_prototypes_;  // transposed
  PaddedMatrix<Scalar> log_prior_;
};

}  // namespace protovq
