#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <protovq/core/linalg/information.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/models/cluster_encoder.hpp>

namespace protovq {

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
    encoder_ = {prototypes, prior_, beta, encoding};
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
  Matrix<Scalar> represent(const Samples<Scalar>& joint, int threads = 0) const {
    Matrix<Scalar> result(joint.rows(), size());
    for_each_row(joint, threads, [&](Index row, const Scalar* p) { std::copy_n(p, size(), &result(row, 0)); });
    return result;
  }

  /// The likeliest cluster of each row; the lowest index on a tie.
  std::vector<Index> assign(const Samples<Scalar>& joint, int threads = 0) const {
    std::vector<Index> result(detail::to_size(joint.rows()));
    for_each_row(joint, threads,
                 [&](Index row, const Scalar* p) { result[detail::to_size(row)] = encoder_.likeliest(p); });
    return result;
  }

  /// The same for one row, to rounding. Allocates nothing while the temporaries fit a StackScratch.
  Index assign_one(const Sample<Scalar>& row) const {
    detail::check_width(row.cols(), features());
    detail::check_values<Scalar>(row, "joint");
    const double mass = detail::row_mass<Scalar>(row, 0, "joint");
    StackScratch scratch;
    return encoder_.likeliest(encoder_.encode(row, &mass, scratch).data());
  }

 private:
  friend class InformationBottleneck<Scalar>;  // trains with the encoder

  static constexpr Index block_rows = detail::ClusterEncoder<Scalar>::block_rows;

  template <class Visit>
  void for_each_row(const Samples<Scalar>& joint, int threads, const Visit& visit) const {
    detail::check_width(joint.cols(), prototypes_.cols());
    const std::vector<double> masses = detail::row_masses(joint, "joint");
    Workers workers(threads);
    PerWorker<Scratch> scratch(workers);
    workers.for_each(detail::block_count(joint.rows(), block_rows), encoder_.block_cost(), [&](Index task, int worker) {
      const Index first = task * block_rows;
      scratch[worker].release();
      const Panel<Scalar> encoder =
          encoder_.encode(joint.block(task, block_rows), masses.data() + first, scratch[worker]);
      for (Index i = 0; i < encoder.rows(); ++i) visit(first + i, detail::output_rows(encoder)[i]);
    });
  }

  Matrix<Scalar> prototypes_;
  std::vector<double> prior_;
  detail::ClusterEncoder<Scalar> encoder_;
  double beta_;
  Encoding encoding_;
};

}  // namespace protovq
