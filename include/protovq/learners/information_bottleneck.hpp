#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <protovq/core/linalg/information.hpp>
#include <protovq/core/report.hpp>
#include <protovq/learners/parts/cluster_table.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/models/bottleneck.hpp>

namespace protovq {

struct InformationBottleneckOptions {
  Index prototypes = 64;  ///< the most clusters; those that β does not pay for merge or vanish
  double beta = 10;       ///< what a nat of I(Y;K) is worth in nats of compression
  Encoding encoding = Encoding::soft;
  Index max_iterations = 1000;
  double tolerance = 1e-9;  ///< stop when an iteration lowers the objective by no more nats than this
  std::uint64_t seed = 0;
  int threads = 0;
};

/// The measures, in nats, of the returned model's p(k|x) on the training table.
struct InformationBottleneckReport : Report {
  double compression = 0;  ///< I(X;K)
  double entropy = 0;      ///< H(K)
  double relevance = 0;    ///< I(Y;K)
  double objective = 0;
};

/// The iterative information bottleneck of Tishby, Pereira and Bialek (equation 2 of the ITLVQ paper), and the
/// deterministic one of Strouse and Schwab: clusters the rows x of a joint table so as to keep what they tell of y.
template <Real Scalar>
class InformationBottleneck {
 public:
  using Model = Bottleneck<Scalar>;
  using Result = Fit<Model, InformationBottleneckReport>;

  static constexpr Index most_prototypes = 4096;

  explicit InformationBottleneck(const InformationBottleneckOptions& options = {}) : options_(options) {}

  const InformationBottleneckOptions& options() const { return options_; }

  /// `joint` holds p(x, y) as counts or probabilities, with a row for each x.
  Result fit(const Samples<Scalar>& joint, const Observer& observer = {}) const {
    const Table table = checked(joint, options_.prototypes);
    Workers workers(options_.threads);
    return run(table, seeds(table, workers), observer, workers);
  }

  /// Starts from the clusters of another model, such as one for a larger β.
  Result fit(const Samples<Scalar>& joint, const Bottleneck<Scalar>& start, const Observer& observer = {}) const {
    const Table table = checked(joint, start.size());
    detail::check_width(joint.cols(), start.prototypes().cols());
    detail::ClusterTable clusters(start.size(), joint.cols());
    for (Index k = 0; const double prior : start.prior()) {
      for (Index j = 0; j < joint.cols(); ++j) clusters[k][j] = prior * start.prototypes()(k, j);
      ++k;
    }
    Workers workers(options_.threads);
    return run(table, clusters, observer, workers);
  }

  /// Both as the other learners take their observer. There can be no weights.
  Result fit(const Samples<Scalar>& joint, const FitArguments& arguments) const {
    return fit(joint, observer_of(arguments));
  }

  Result fit(const Samples<Scalar>& joint, const Bottleneck<Scalar>& start, const FitArguments& arguments) const {
    return fit(joint, start, observer_of(arguments));
  }

 private:
  static const Observer& observer_of(const FitArguments& arguments) {
    detail::require(!arguments.weights.given(), "the bottleneck takes no weights; multiply the rows of joint by them");
    return arguments.observer;
  }

  struct Table {
    Samples<Scalar> joint;
    std::vector<double> masses;
    double total;
  };

  Table checked(const Samples<Scalar>& joint, Index prototypes) const {
    detail::require_within("prototypes", static_cast<double>(prototypes), 1, most_prototypes);
    detail::require_within("beta", options_.beta, 0, 1e6);
    detail::require_at_least("max_iterations", options_.max_iterations, 0);
    detail::require_within("tolerance", options_.tolerance, 0, 1);
    detail::require(joint.rows() > 0 && joint.cols() > 0, "joint has ", joint.rows(), " rows and ", joint.cols(),
                    " columns, but needs at least 1 of each");
    std::vector<double> masses = detail::row_masses(joint, "joint");
    const double total = detail::total_mass(masses, "joint");
    return {joint, std::move(masses), total};
  }

  // k-means++ on the square roots of p(y|x), whose Euclidean distance is the Hellinger distance.
  detail::ClusterTable seeds(const Table& table, Workers& workers) const {
    const Index columns = table.joint.cols();
    Matrix<Scalar> roots(table.joint.rows(), columns);
    std::vector<double> weights;
    for (Index i = 0; const double mass : table.masses) {
      const bool counts = mass > 1e-100 * table.total;
      weights.push_back(counts ? mass / table.total : 0);
      for (Index j = 0; j < columns; ++j) roots(i, j) = counts ? Scalar(std::sqrt(table.joint(i, j) / mass)) : 0;
      ++i;
    }
    const Index count = std::min(options_.prototypes, roots.rows());
    const Matrix<Scalar> chosen = kmeans_plus_plus(Dataset<Scalar>(roots, {}, weights), count, options_.seed, workers);
    // A zero in p(y|k) would shut out for good every x that has that y.
    detail::ClusterTable clusters(count, columns);
    for (Index k = 0; k < count; ++k) {
      for (Index j = 0; j < columns; ++j) clusters[k][j] = double{chosen(k, j) * chosen(k, j)} + 1e-3 / double(columns);
    }
    return clusters;
  }

  Result run(const Table& table, detail::ClusterTable clusters, const Observer& observer, Workers& workers) const {
    InformationBottleneckReport report;
    const auto iterate = [&] {
      Bottleneck<Scalar> next = clusters.model<Scalar>(options_.beta, options_.encoding);
      clusters = encode(table, next, report, workers);
      return next;
    };
    Bottleneck<Scalar> model = iterate();
    while (report.iterations < options_.max_iterations && report.stop_reason == StopReason::limit_reached) {
      const double before = report.objective;
      model = iterate();
      if (!observer({++report.iterations, options_.max_iterations, report.objective, model.size()})) {
        report.stop_reason = StopReason::stopped;
      } else if (before - report.objective <= options_.tolerance) {
        clusters.merge(options_.beta, options_.encoding);
        if (clusters.size() == model.size()) report.stop_reason = StopReason::converged;
      }
    }
    return {std::move(model), report};
  }

  // One pass: returns p(k, y) = Σ_x p(k|x)·p(x, y), and puts the encoder's measures in the report.
  detail::ClusterTable encode(const Table& table, const Bottleneck<Scalar>& model, InformationBottleneckReport& report,
                              Workers& workers) const {
    constexpr Index block = detail::ClusterEncoder<Scalar>::block_rows;
    const detail::ClusterEncoder<Scalar>& cluster_encoder = model.encoder_;
    struct Part {
      Scratch scratch;
      PaddedMatrix<Scalar> sums;  // transposed
      double uncertainty;
    };
    PerWorker<Part> parts(workers);
    detail::ClusterTable clusters(model.size(), table.joint.cols());
    double uncertainty = 0;  // H(K|X)
    const auto encode_block = [&](Index task, int worker) {
      Part& part = parts[worker];
      const Samples<Scalar> rows = table.joint.block(task, block);
      const double* masses = table.masses.data() + task * block;
      part.scratch.release();
      const Panel<Scalar> encoder = cluster_encoder.encode(rows, masses, part.scratch);
      part.sums.resize(rows.cols(), model.size());
      multiply<Scalar>(rows.transposed(), encoder, part.sums.panel());
      part.uncertainty = 0;
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index k = 0; k < model.size(); ++k) part.uncertainty += masses[i] * detail::minus_x_log_x(encoder(i, k));
      }
    };
    const auto add_block = [&](Index /*task*/, int worker) {
      const Panel<Scalar> sums = parts[worker].sums.panel();
      for (Index k = 0; k < sums.cols(); ++k) {
        for (Index j = 0; j < sums.rows(); ++j) clusters[k][j] += sums(j, k) / table.total;
      }
      uncertainty += parts[worker].uncertainty / table.total;
    };
    workers.for_each_in_order(detail::block_count(table.joint.rows(), block), 3 * cluster_encoder.block_cost(),
                              encode_block, add_block);

    report.entropy = 0;
    for (const double prior : detail::row_masses(clusters.view(), "p(k, y)"))
      report.entropy += detail::minus_x_log_x(prior);
    report.entropy = std::max(0.0, report.entropy);
    report.compression = std::max(0.0, report.entropy - uncertainty);
    report.relevance = mutual_information(clusters.view());
    report.objective = report.compression - options_.beta * report.relevance;  // H(K|X) is 0 if deterministic
    return clusters;
  }

  InformationBottleneckOptions options_;
};

}  // namespace protovq
