#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <protovq/core/linalg/information.hpp>
#include <protovq/core/ranked.hpp>
#include <protovq/core/report.hpp>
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

  [[nodiscard]] const InformationBottleneckOptions& options() const { return options_; }

  /// `joint` holds p(x, y) as counts or probabilities, with a row for each x. There can be no weights.
  [[nodiscard]] Result fit(const Samples<Scalar>& joint, const FitArguments& arguments = {}) const {
    const Counts counts = checked(joint, options_.prototypes, arguments);
    Workers workers(options_.threads);
    return run(counts, seeds(counts, workers), arguments.observer, workers);
  }

  /// Starts from the clusters of another model, such as one for a larger β.
  [[nodiscard]] Result fit(const Samples<Scalar>& joint, const Model& start, const FitArguments& arguments = {}) const {
    const Counts counts = checked(joint, start.size(), arguments);
    detail::check_width(joint.cols(), start.features());
    const Eigen::Map<const Vector<double>> prior(start.prior().data(), start.size());
    Workers workers(options_.threads);
    return run(counts, prior.asDiagonal() * start.prototypes().template cast<double>(), arguments.observer, workers);
  }

 private:
  // Sums of probabilities are taken as 1-norms: the order of a plain sum() depends on the alignment in memory.
  using Clusters = Matrix<std::common_type_t<Scalar, double>>;  // p(k, y); compiled only where it is used

  struct Counts {
    Samples<Scalar> joint;
    double total;
    Vector<double> masses;  // of the rows
  };

  Counts checked(const Samples<Scalar>& joint, Index prototypes, const FitArguments& arguments) const {
    detail::require(!arguments.weights.given(), "the bottleneck takes no weights; multiply the rows of joint by them");
    detail::require_within("prototypes", static_cast<double>(prototypes), 1, most_prototypes);
    detail::require_within("beta", options_.beta, 0, 1e6);
    detail::require_at_least("max_iterations", options_.max_iterations, 0);
    detail::require_within("tolerance", options_.tolerance, 0, 1);
    detail::require(joint.rows() > 0 && joint.cols() > 0, "joint has ", joint.rows(), " rows and ", joint.cols(),
                    " columns, but needs at least 1 of each");
    return {joint, detail::checked_total(joint, "joint"), joint.matrix().template cast<double>().rowwise().sum()};
  }

  // k-means++ on the square roots of p(y|x), whose Euclidean distance is the Hellinger distance.
  Clusters seeds(const Counts& counts, Workers& workers) const {
    const auto& [joint, total, masses] = counts;
    const auto counted = masses.array() > 1e-100 * total;
    const Vector<double> weights = counted.select(masses / total, 0);
    const Vector<double> factors = counted.select(masses.cwiseInverse(), 0);
    const Matrix<Scalar> roots =
        (factors.asDiagonal() * joint.matrix().template cast<double>()).cwiseSqrt().template cast<Scalar>();
    const Matrix<Scalar> chosen = kmeans_plus_plus(Dataset<Scalar>(roots, {}, weights),
                                                   std::min(options_.prototypes, roots.rows()), options_.seed, workers);
    // A zero in p(y|k) would shut out for good every x that has that y.
    return chosen.template cast<double>().array().square() + 1e-3 / static_cast<double>(joint.cols());
  }

  Result run(const Counts& counts, Clusters clusters, const Observer& observer, Workers& workers) const {
    InformationBottleneckReport report;
    const auto iterate = [&] {
      Model next = model_of(without_empty(clusters));
      clusters = encode(counts, next, report, workers);
      return next;
    };
    Model model = iterate();
    while (report.iterations < options_.max_iterations && report.stop_reason == StopReason::limit_reached) {
      const double before = report.objective;
      model = iterate();
      if (!observer({++report.iterations, options_.max_iterations, report.objective, model.size()})) {
        report.stop_reason = StopReason::stopped;
      } else if (before - report.objective <= options_.tolerance) {
        clusters = merged(without_empty(clusters));
        if (clusters.rows() == model.size()) report.stop_reason = StopReason::converged;
      }
    }
    return {std::move(model), report};
  }

  static Clusters without_empty(const Clusters& clusters) {
    std::vector<Index> kept;
    for (Index k = 0; k < clusters.rows(); ++k) {
      if (clusters.row(k).sum() >= 1e-30) kept.push_back(k);
    }
    return clusters(kept, Eigen::indexing::all);
  }

  // Lines 2 and 3 of equation 2: p(k) = Σ_y p(k, y), and p(y|k) = p(k, y) / p(k).
  Model model_of(const Clusters& clusters) const {
    Vector<double> prior = clusters.rowwise().template lpNorm<1>();
    const Matrix<Scalar> conditionals = (prior.cwiseInverse().asDiagonal() * clusters).template cast<Scalar>();
    prior /= prior.template lpNorm<1>();
    return {conditionals, {prior.begin(), prior.end()}, options_.beta, options_.encoding};
  }

  // One pass: returns p(k, y) = Σ_x p(k|x)·p(x, y), and puts the encoder's measures in the report.
  Clusters encode(const Counts& counts, const Model& model, InformationBottleneckReport& report,
                  Workers& workers) const {
    constexpr Index block = Model::block_rows;
    struct Part {
      Scratch scratch;
      PaddedMatrix<Scalar> sums;  // transposed
      double uncertainty;
    };
    PerWorker<Part> parts(workers);
    Clusters clusters = Clusters::Zero(model.size(), model.features());
    double uncertainty = 0;  // H(K|X)
    const auto encode_block = [&](Index task, int worker) {
      Part& part = parts[worker];
      const Samples<Scalar> rows = counts.joint.block(task, block);
      const Panel<Scalar> encoder = model.encode(rows, part.scratch);
      part.sums.resize(rows.cols(), model.size());
      multiply<Scalar>(rows.transposed(), encoder, part.sums.panel());
      part.uncertainty = encoder.unaryExpr(detail::minus_x_log_x)
                             .rowwise()
                             .sum()
                             .dot(counts.masses.segment(task * block, rows.rows()));
    };
    const auto add_block = [&](Index /*task*/, int worker) {
      clusters += parts[worker].sums.panel().transpose().template cast<double>() / counts.total;
      uncertainty += parts[worker].uncertainty / counts.total;
    };
    workers.for_each_in_order(detail::block_count(counts.joint.rows(), block), 3 * model.block_cost(), encode_block,
                              add_block);

    report.entropy = std::max(0.0, detail::entropy_of(clusters.rowwise().template lpNorm<1>()));
    report.compression = std::max(0.0, report.entropy - uncertainty);
    report.relevance = mutual_information(clusters);
    report.objective = report.compression - options_.beta * report.relevance;  // H(K|X) is 0 if deterministic
    return clusters;
  }

  // Joins pairs of clusters where that costs nothing (soft) or lowers the objective (deterministic), which the
  // recursion never does, since it moves one x at a time.
  Clusters merged(Clusters clusters) const {
    // A cluster's term of β·H(Y|K), and of H(K) if that counts. The objective is the sum of these, but for a constant.
    const bool soft = options_.encoding == Encoding::soft;
    const auto cost = [&](const auto& p) {
      const double of_k = detail::minus_x_log_x(p.template lpNorm<1>());
      return options_.beta * (detail::entropy_of(p) - of_k) + (soft ? 0 : of_k);
    };
    const Index count = clusters.rows();
    const double negligible = soft ? 1e-5 : 0;  // nats
    Vector<double> worth(count);
    std::vector<detail::Ranked> pairs;  // the loss, and the two clusters as one number
    for (Index a = 0; a < count; ++a) {
      worth[a] = cost(clusters.row(a)) + negligible * clusters.row(a).template lpNorm<1>();
      for (Index b = 0; b < a; ++b) {
        const double loss = cost(clusters.row(a) + clusters.row(b)) - worth[a] - worth[b];
        if (loss < 0) pairs.emplace_back(loss, a * count + b);
      }
    }
    std::ranges::sort(pairs);
    Vector<bool> used = Vector<bool>::Zero(count);
    for (const Index pair : pairs | std::views::values) {
      const Index a = pair / count;
      const Index b = pair % count;
      if (used[a] || used[b]) continue;
      used[a] = used[b] = true;
      clusters.row(b) += clusters.row(a);
      clusters.row(a).setZero();
    }
    return without_empty(clusters);
  }

  InformationBottleneckOptions options_;
};

}  // namespace protovq
