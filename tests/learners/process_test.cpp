// The library inside a consumer's process: exceptions, fork, threads and the standard library.
#include "support/process.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/learners.hpp"

namespace process_test {

namespace vq = protovq;
using vq::Index;

/// The squared distance, on the thread that made it; any other thread throws.
struct Homebound {
  vq::Matrix<float> distances(const auto& x, const auto& w) const {
    if (std::this_thread::get_id() != home) throw std::domain_error("on a worker");
    std::this_thread::yield();
    return vq::Gaussian<float>().distances(x, w);
  }
  static vq::RepresentationTraits traits() { return {.sample_cost = 1e6}; }

  std::thread::id home = std::this_thread::get_id();
};

TEST_CASE("the caller catches what a representation throws on a worker") {
  const auto data = test::blobs<float>(3000, 8);
  const vq::Itlvq<float, Homebound> learner({.max_prototypes = 6, .epochs = 100, .batch_size = 3000, .threads = 4});
  CHECK_THROWS_AS(learner.fit(data.X, data.y), std::domain_error);
}

TEST_CASE("seed 7 gives the same sample order and draws with every standard library") {
  // At a rate of 1 the one prototype becomes each sample in turn.
  const Eigen::VectorXf X = Eigen::VectorXf::LinSpaced(8, 0, 7);
  auto stream = vq::Kohonen<float>({.prototypes = 1, .learning_rate = vq::Schedule::constant(1), .seed = 7}).stream(X);
  std::vector<int> order;
  while (stream.step() < 8) {
    stream.train(X, 1);
    order.push_back(static_cast<int>(stream.model().prototypes()(0, 0)));
  }
  CHECK(order == std::vector{6, 5, 0, 1, 2, 7, 4, 3});

  vq::Random random(7);
  CHECK(random.below(1000) == 15);
  CHECK(random.normal() == test::near(1.8071158853, 1e-10));
}

#ifdef __linux__

TEST_CASE("every learner trains in the child of a process that has trained on threads") {
  const auto data = test::blobs<float>(5000, 40);
  const test::Settings settings{.prototypes = 24, .passes = 2, .threads = 3};
  for (const auto& learner : test::Learners<float>::all()) {
    INFO(learner.name);
    const auto in_parent = learner.fit(data.X, data.y, settings, {});
    CHECK(test::holds_in_child(
        [&] { return learner.fit(data.X, data.y, settings, {}).prototypes == in_parent.prototypes; }));
  }
}

TEST_CASE("no learner starts a thread for a small job, however many it may use") {
  SKIP_IF(!std::filesystem::exists("/proc/self/task"), "/proc is not mounted");
  const auto threads_now = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const auto data = test::blobs<float>(200, 4);
  for (const auto& learner : test::Learners<float>::all()) {
    INFO(learner.name);
    const auto before = threads_now();
    auto most = before;
    const auto count = [&](const vq::Progress&) { most = std::max(most, threads_now()); };
    // ITLVQ's default makes each pass some thirty times, in its trials.
    const Index passes = learner.is_recursion ? 10 : learner.name.starts_with("Itlvq") ? 1 : 100;
    learner.fit(data.X, data.y, {.passes = passes, .threads = 256}, {.observer = count});
    CHECK(most == before);
  }
}

#endif

}  // namespace process_test
