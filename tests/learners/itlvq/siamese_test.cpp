#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <protovq/learners/siamese.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace siamese_test {

namespace vq = protovq;
using vq::Index;

struct Images {
  vq::Matrix<float> x;
  std::vector<int> y;
};

// Noisy 10x10 images with a short bar anywhere in them. The class is its direction, which no single pixel tells.
Images bars(Index count, std::uint64_t seed) {
  vq::Random random(seed);
  Images images{vq::Matrix<float>(count, 100), {}};
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < 100; ++j) images.x(i, j) = static_cast<float>(0.3 * random.uniform());
    const Index step = i % 3 == 0 ? 1 : 9 + i % 3;
    const Index centre = 10 * (2 + random.below(6));
    const Index middle = centre + 2 + random.below(6);
    for (const Index j : {middle - step, middle, middle + step}) images.x(i, j) = 1;
    images.y.push_back(static_cast<int>(i % 3) - 1);
  }
  return images;
}

vq::SiameseOptions small(Index epochs) {
  return {.shape = {10, 10},
          .classes = 3,
          .layers = {{16, 3, true, vq::Activation::relu}, {16, 3, true, vq::Activation::tanh}, {8}},
          .jitter = {.shift = 1},
          .epochs = epochs};
}

template <class Model>
double accuracy(const Model& model, const Images& images) {
  const std::vector<vq::Label> predicted = model.predict(images.x);
  double right = 0;
  for (std::size_t i = 0; i < predicted.size(); ++i) right += predicted[i] == images.y[i] ? 1 : 0;
  return right / static_cast<double>(predicted.size());
}

TEST_CASE("Siamese ITLVQ learns, and prunes to a few training images") {
  Images train = bars(1500, 1);
  Images fresh = bars(300, 2);
  const float unit = GENERATE(1.0F, 255.0F);
  train.x *= unit;
  fresh.x *= unit;
  const auto [model, report] = vq::siamese<float>(small(30)).fit(train.x, train.y);
  CHECK(accuracy(model, fresh) > 0.97);
  CHECK(report.settings.start_prototypes == 30);
  CHECK(model.prototypes().rows() <= 6);
  for (Index k = 0; k < model.prototypes().rows(); ++k) {
    CHECK((train.x.rowwise() - model.prototypes().row(k)).rowwise().squaredNorm().minCoeff() == 0);
  }
}

TEST_CASE("The Siamese control keeps one prototype for each class") {
  const Images train = bars(1500, 1);
  vq::SiameseOptions options = small(30);
  options.prototypes_per_class = 1;
  const auto model = vq::siamese<float>(options).fit(train.x, train.y).model;
  CHECK(model.prototype_labels() == std::vector<vq::Label>{-1, 0, 1});
  CHECK(accuracy(model, bars(300, 2)) > 0.97);
}

TEST_CASE("An embedding learns with no options, and its encoder can be frozen for reuse") {
  const Images train = bars(1500, 1);
  const vq::Embedding<float> embedding(vq::Network<float>(small(0).shape, small(0).layers),
                                       vq::Jitter({10, 10}, {.shift = 1}));
  const auto first = vq::Itlvq<float, vq::Embedding<float>>({}, embedding).fit(train.x, train.y).model;
  CHECK(accuracy(first, bars(300, 2)) > 0.97);

  const vq::Network<float>& trained = first.representation().encoder();
  const vq::Itlvq<float, vq::Embedding<float>> reuse({.epochs = 10}, vq::Embedding<float>::frozen(trained));
  const auto second = reuse.fit(train.x, train.y).model;
  CHECK(std::ranges::equal(second.representation().encoder().parameters(), trained.parameters()));
  CHECK(accuracy(second, bars(300, 2)) > 0.97);
}

TEST_CASE("A Siamese seed gives the same bits for any thread count and storage order") {
  const Images train = bars(300, 1);
  const auto probabilities = [&](const vq::Samples<float>& x, int threads, std::uint64_t seed) {
    vq::SiameseOptions options = small(6);
    options.threads = threads;
    options.seed = seed;
    return vq::siamese<float>(options).fit(x, train.y).model.predict_proba(x, threads);
  };
  const vq::Matrix<float> serial = probabilities(train.x, 1, 5);
  CHECK(test::max_difference(probabilities(Eigen::MatrixXf(train.x), 3, 5), serial) == 0);
  CHECK(test::max_difference(probabilities(train.x, 1, 6), serial) > 0);
}

TEST_CASE("A Siamese model outlives its original, and predicts one image without allocating") {
  vq::Random random(1);
  vq::Matrix<float> x(20, 784);
  for (Index i = 0; i < x.size(); ++i) x(i) = static_cast<float>(random.uniform());
  const std::vector<int> y = bars(20, 1).y;
  std::optional original = vq::siamese<float>({.classes = 3, .epochs = 1}).fit(x, y).model;
  const std::vector<vq::Label> expected = original->predict(x);
  const auto copy = *original;
  original.reset();
  CHECK(copy.predict(x) == expected);
  vq::Label label = 0;
  CHECK(test::allocations_of([&] { label = copy.predict_one(x.row(7)); }).count == 0);
  CHECK(label == expected[7]);
}

TEST_CASE("Siamese training takes no more memory for more images") {
  const auto bytes = [](Index count) {
    const Images train = bars(count, 1);
    vq::SiameseOptions options = small(1);
    options.threads = 1;
    return test::allocations_of([&] { std::ignore = vq::siamese<float>(options).fit(train.x, train.y); }).largest;
  };
  CHECK(bytes(20'000) <= bytes(2'000));
}

TEST_CASE("Siamese ITLVQ refuses images of another size") {
  const Images train = bars(30, 1);
  CHECK_THROWS_WITH(vq::siamese<float>().fit(train.x, train.y),
                    test::contains("100 columns") && test::contains("layer 0 takes 28x28x1"));
}

// A user's encoder with no parameters: how strongly bright pixels neighbour each other in each direction.
struct Neighbours {
  static Index outputs() { return 3; }

  static void encode(const vq::Samples<float>& x, vq::Panel<float> codes, vq::Scratch& /*scratch*/) {
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index k = 0; const Index step : {1, 10, 11}) {
        float sum = 0;
        for (Index j = step; j < x.cols(); ++j) sum += std::pow(x(i, j) * x(i, j - step), 4.0F);
        codes(i, k++) = sum;
      }
    }
  }
};

TEST_CASE("A user's fixed encoder serves as an embedding") {
  using Embedding = vq::Embedding<float, Neighbours>;
  const Images train = bars(150, 1);
  const auto model = vq::Itlvq<float, Embedding>({.epochs = 20}, Embedding({})).fit(train.x, train.y).model;
  CHECK(accuracy(model, bars(300, 2)) == 1);
}

// A user's encoder that learns: a weight for each feature.
struct Weighting {
  std::vector<double> weights = {0.5, -1, 2, 0.3, 1, 1, -0.7, 1.5, 0.2};

  Index outputs() const { return std::ssize(weights); }
  std::span<const double> parameters() const { return weights; }
  void set_parameters(std::span<const double> values) { weights.assign(values.begin(), values.end()); }

  void encode(const vq::Samples<double>& x, vq::Panel<double> codes, vq::Scratch& /*scratch*/) const {
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < x.cols(); ++j) codes(i, j) = weights[vq::detail::to_size(j)] * x(i, j);
    }
  }

  vq::Samples<double> forward(const vq::Samples<double>& x, const vq::Panel<double>& codes,
                              vq::Scratch& scratch) const {
    encode(x, codes, scratch);
    return x;
  }

  static void backward(const vq::Samples<double>& x, const vq::Samples<double>& slope, std::span<double> gradient,
                       vq::Scratch& /*scratch*/) {
    for (Index j = 0; double& value : gradient) {
      value = x.matrix().col(j).dot(slope.matrix().col(j));
      ++j;
    }
  }
};

// Compares with Σ slopes(i, k)·distance(i, k), which depends on f through both the samples and the prototypes.
template <class F>
void check_gradient(const F& encoder) {
  vq::Random random(1);
  const auto normal = [&](Index rows, Index cols) {
    vq::PaddedMatrix<double> values(rows, cols);
    for (Index i = 0; i < rows * cols; ++i) values(i / cols, i % cols) = random.normal();
    return values;
  };
  const vq::PaddedMatrix<double> samples = normal(5, 9);
  const vq::PaddedMatrix<double> prototypes = normal(14, 9);
  const vq::PaddedMatrix<double> slopes = normal(5, 14);

  vq::Embedding<double, F> embedding(encoder);
  vq::Workers workers(1);
  vq::Scratch scratch;
  vq::detail::Gradient<double> gradient;
  const std::function<void(const vq::Panel<double>&)> to_slopes = [&](vq::Panel<double> distances) {
    std::ranges::copy(slopes.flat(), distances.data());
  };
  embedding.prepare(prototypes.panel(), workers);
  embedding.differentiate({samples.panel(), prototypes.panel(), to_slopes, {}, scratch}, gradient);
  embedding.finish(prototypes.panel(), gradient, workers);

  const auto moved_by = [&](Index at, double step) {
    vq::Embedding<double, F> moved = embedding;
    moved.parameters()(0, at) += step;
    return moved.distances(samples.panel(), prototypes.panel()).cwiseProduct(slopes.panel()).sum();
  };
  REQUIRE(gradient.parameters.cols() == std::ssize(encoder.parameters()));
  for (Index at = 0; at < gradient.parameters.cols(); ++at) {
    CHECK(gradient.parameters(0, at) == test::near((moved_by(at, 1e-6) - moved_by(at, -1e-6)) / 2e-6));
  }
}

TEST_CASE("The embedding's gradient matches finite differences") {
  check_gradient(Weighting());
  check_gradient(vq::Network<double>({3, 3}, {{3, 2, true, vq::Activation::tanh}, {2}}));
}

}  // namespace siamese_test
