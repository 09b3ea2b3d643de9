#include <protovq/evaluation/scores.hpp>
#include <protovq/learners/siamese.hpp>

#include "../../../examples/support/idx.hpp"
#include "support/catch.hpp"

namespace siamese_mnist_test {

TEST_CASE("The paper's Siamese network learns digits from a small part of MNIST") {
  SKIP_WITHOUT_DATA();
  const support::Labelled<float> all = support::load_mnist<float>(test::data_dir() / "mnist").train;
  const support::Labelled<float> train = all.slice(0, 4000);
  const support::Labelled<float> held_out = all.slice(50'000, 1000);
  const auto [model, report] = protovq::siamese<float>({.epochs = 3}).fit(train.X, train.y);
  CHECK(protovq::accuracy(held_out.y, model.predict(held_out.X)) > 0.92);
  CHECK(report.settings.start_prototypes == 100);
  CHECK(model.prototypes().rows() <= 15);
}

TEST_CASE("An embedding's default beta keeps its class table sharp while the network is untrained") {
  SKIP_WITHOUT_DATA();
  const support::Labelled<float> all = support::load_mnist<float>(test::data_dir() / "mnist").train;
  const support::Labelled<float> train = all.slice(0, 1000);
  const support::Labelled<float> held_out = all.slice(50'000, 1000);
  const protovq::Network<float> network({28, 28}, {{16, 5, true, protovq::Activation::tanh}, {32}});
  const auto fit = [&](const protovq::ItlvqOptions& options) {
    const protovq::Itlvq<float, protovq::Embedding<float>> learner(options, protovq::Embedding<float>(network));
    return learner.fit(train.X, train.y).model;
  };
  // One run's accuracy turns on rounding, so the gain is a mean over seeds.
  constexpr std::uint64_t seeds = 4;
  double gain = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const auto model = fit({.epochs = 15, .seed = seed, .hold_out = false});
    const auto at_beta_one =
        fit({.epochs = 15, .beta = protovq::Schedule::constant(1), .seed = seed, .hold_out = false});
    CHECK(model.class_table().rowwise().maxCoeff().mean() > 0.98);
    gain += protovq::accuracy(held_out.y, model.predict(held_out.X)) -
            protovq::accuracy(held_out.y, at_beta_one.predict(held_out.X));
  }
  CHECK(gain / seeds > 0.02);
}

}  // namespace siamese_mnist_test
