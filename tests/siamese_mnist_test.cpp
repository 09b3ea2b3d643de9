#include <protovq/learners/siamese.hpp>

#include "../examples/support/idx.hpp"
#include "support/catch.hpp"

namespace siamese_mnist_test {

TEST_CASE("The paper's Siamese network learns digits from a small part of MNIST") {
  SKIP_WITHOUT_DATA();
  const support::Labelled<float> all = support::load_mnist<float>(test::data_dir() / "mnist").train;
  const support::Labelled<float> train = all.slice(0, 4000);
  const support::Labelled<float> held_out = all.slice(50'000, 1000);
  const auto [model, report] = protovq::siamese<float>({.epochs = 3}).fit(train.X, train.y);
  CHECK(support::accuracy(model.predict(held_out.X), held_out.y) > 0.92);
  CHECK(report.settings.start_prototypes == 100);
  CHECK(model.prototypes().rows() <= 15);
}

}  // namespace siamese_mnist_test
