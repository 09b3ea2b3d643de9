#include <cmath>
#include <numbers>
#include <vector>

#include <protovq/learners/information_bottleneck.hpp>

#include "support/catch.hpp"

namespace bottleneck_test {

namespace vq = protovq;
using Learner = vq::InformationBottleneck<double>;
using Table = vq::Matrix<double>;
using test::contains;
using test::near;
using vq::Encoding;
using vq::Index;

Table random_joint(Index rows, Index cols, std::uint64_t seed) {
  vq::Random random(seed);
  Table joint(rows, cols);
  for (double& p : joint.reshaped()) p = std::pow(random.uniform(), 4);
  return joint / joint.sum();
}

// Rows i, i + 3, ... lean towards column i.
Table three_groups() {
  Table joint = random_joint(30, 3, 1) * 90;
  for (Index i = 0; i < joint.rows(); ++i) joint(i, i % 3) += 20;
  return joint;
}

// Line 1 of equation 2, as written.
Table literal_encoder(const Table& joint, const vq::Bottleneck<double>& model) {
  Table encoder(joint.rows(), model.size());
  for (Index x = 0; x < joint.rows(); ++x) {
    for (Index k = 0; k < model.size(); ++k) {
      const double divergence = vq::kl_divergence(joint.row(x), model.prototypes().row(k));
      encoder(x, k) = model.prior()[vq::detail::to_size(k)] * std::exp(-model.beta() * divergence);
    }
    encoder.row(x) /= encoder.row(x).sum();
  }
  return encoder;
}

TEST_CASE("divergence and mutual information have their textbook values") {
  const std::vector<double> certain{1, 0};
  const std::vector<double> even{0.5, 0.5};
  CHECK(vq::kl_divergence(certain, even) == near(std::numbers::ln2, 1e-15));
  CHECK(std::isinf(vq::kl_divergence(even, certain)));
  CHECK(vq::mutual_information(Table::Identity(4, 4)) == near(std::log(4), 1e-15));
  CHECK(vq::mutual_information(Table::Ones(3, 5)) == near(0, 1e-14));
}

TEST_CASE("a bottleneck iteration is equation 2, and the report measures the returned model") {
  const Table joint = random_joint(300, 5, 2);
  Table conditionals = random_joint(4, 5, 3);
  for (auto row : conditionals.rowwise()) row /= row.sum();
  const vq::Bottleneck<double> start(conditionals, {0.1, 0.2, 0.3, 0.4}, 3, Encoding::soft);
  const auto [model, report] = Learner({.beta = 3, .max_iterations = 1}).fit(joint, start);

  const Table clusters = literal_encoder(joint, start).transpose().lazyProduct(joint);
  for (Index k = 0; k < 4; ++k) {
    CHECK(model.prior()[vq::detail::to_size(k)] == near(clusters.row(k).sum(), 1e-12));
    CHECK(test::max_difference(model.prototypes().row(k), clusters.row(k) / clusters.row(k).sum()) < 1e-12);
  }
  const Table encoder = literal_encoder(joint, model);
  const Table x_and_k = joint.rowwise().sum().asDiagonal() * encoder;
  CHECK(test::max_difference(model.represent(joint), encoder) < 1e-12);
  CHECK(report.compression == near(vq::mutual_information(x_and_k), 1e-12));
  CHECK(report.relevance == near(vq::mutual_information(encoder.transpose().lazyProduct(joint)), 1e-12));
  CHECK(report.entropy == near(vq::mutual_information(Table(x_and_k.colwise().sum().asDiagonal())), 1e-12));
}

TEST_CASE("the bottleneck's objective does not rise, and its measures keep their order") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const Table joint = random_joint(20 + 7 * static_cast<Index>(seed), 6, seed);
    const Encoding encoding = seed % 2 == 0 ? Encoding::soft : Encoding::deterministic;
    double previous = 1e9;
    double largest_rise = 0;
    const auto watch = [&](const vq::Progress& progress) {
      largest_rise = std::max(largest_rise, progress.objective - previous);
      previous = progress.objective;
    };
    const Learner learner({.prototypes = 12, .beta = 0.5 + double(seed), .encoding = encoding, .seed = seed});
    const auto report = learner.fit(joint, {.observer = watch}).report;
    CHECK(largest_rise <= (encoding == Encoding::soft ? 1e-5 : 1e-12));  // what merging twins may cost
    CHECK(report.relevance <= std::min(report.compression, vq::mutual_information(joint)) + 1e-12);
    CHECK(report.compression <= report.entropy);
  }
}

TEST_CASE("beta decides how many clusters the bottleneck keeps") {
  const Table joint = three_groups();
  const Encoding encoding = GENERATE(Encoding::soft, Encoding::deterministic);
  const auto [one, nothing_kept] = Learner({.beta = 0.5, .encoding = encoding}).fit(joint);
  CHECK(one.size() == 1);
  CHECK(nothing_kept.relevance == near(0));

  const auto [three, report] = Learner({.beta = 3, .encoding = encoding}).fit(joint);
  CHECK(three.size() == 3);
  CHECK(report.stop_reason == vq::StopReason::converged);
  CHECK(report.entropy == near(std::log(3), 1e-3));
  const std::vector<Index> clusters = three.assign(joint);
  for (std::size_t i = 3; i < clusters.size(); ++i) CHECK(clusters[i] == clusters[i % 3]);

  const auto all_kept = Learner({.beta = 1e6, .encoding = encoding}).fit(joint).report;
  CHECK(all_kept.relevance == near(vq::mutual_information(joint), 1e-5));
}

TEST_CASE("the bottleneck takes tables with zeros, in float too") {
  vq::Matrix<float> joint(4, 3);
  joint << 2, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0;
  const auto [model, report] = vq::InformationBottleneck<float>().fit(joint);
  CHECK(model.size() == 2);
  CHECK(report.relevance == near(std::numbers::ln2));
  CHECK(model.represent(joint)(1, 0) == near(0.5));
}

TEST_CASE("the bottleneck rejects bad tables and options") {
  Table joint = three_groups();
  CHECK_THROWS_WITH(Learner({.beta = -1}).fit(joint), contains("beta is -1"));
  CHECK_THROWS_WITH(Learner({.prototypes = 0}).fit(joint), contains("prototypes is 0"));
  CHECK_THROWS_WITH(Learner().fit(Table::Zero(2, 2)), contains("sums to 0"));
  CHECK_THROWS_WITH(Learner().fit(Table::Ones(2, 2), {.weights = std::vector{1, 2}}), contains("takes no weights"));
  CHECK_THROWS_WITH(Learner().fit(joint).model.assign(Table::Ones(1, 2)), contains("2 columns"));
  joint(7, 1) = -2;
  CHECK_THROWS_WITH(Learner().fit(joint), contains("-2 in row 7"));
}

}  // namespace bottleneck_test
