#include <cmath>
#include <limits>
#include <set>
#include <utility>
#include <vector>

#include <protovq/representations/network/jitter.hpp>
#include <protovq/representations/network/network.hpp>

#include "support/catch.hpp"

namespace network_test {

namespace vq = protovq;
using vq::Activation;
using vq::Index;
using vq::kernels::Isa;

struct Design {
  vq::ImageShape shape;
  std::vector<vq::Layer> layers;
};

// Every activation, pooled or not, in a first and a later layer; sizes that fill registers and sizes that do not.
const std::vector<Design> designs{
    {{1, 1, 7}, {{3}}},
    {{1, 1, 20}, {{170, 0, false, Activation::relu}, {5, 0, false, Activation::tanh}, {2}}},
    {{9, 12, 3}, {{5, 3, true, Activation::tanh}, {17, 2, true, Activation::relu}}},
    {{8, 8, 1}, {{6, 2, false, Activation::tanh}, {3, 1, false, Activation::relu}, {4, 3, true}, {3}}},
    {{28, 28, 1}, {{64, 5, true, Activation::relu}, {32, 5, true, Activation::tanh}, {8}}},
};

vq::Matrix<double> normal(Index rows, Index cols, vq::Random& random) {
  vq::Matrix<double> values(rows, cols);
  for (Index i = 0; i < values.size(); ++i) values(i) = random.normal();
  return values;
}

std::vector<double> random_parameters(const Design& design, vq::Random& random) {
  const vq::Network<double> start(design.shape, design.layers);
  std::vector<double> values(start.parameters().begin(), start.parameters().end());
  for (double& value : values) value += 0.02 * random.normal();  // biases too
  return values;
}

// The textbook order: convolve, activate, then pool.
vq::Matrix<double> plain_layer(const vq::Matrix<double>& x, vq::ImageShape& shape, const vq::Layer& layer,
                               const double*& parameters) {
  const Index height = layer.window > 0 ? layer.window : shape.height;
  const Index width = layer.window > 0 ? layer.window : shape.width;
  const Index side = layer.pooled ? 2 : 1;
  const Index run = width * shape.channels;
  const vq::ImageShape next{(shape.height - height + 1) / side, (shape.width - width + 1) / side, layer.units};
  const auto unit_at = [&](Index image, Index top, Index left, Index unit) {
    double sum = parameters[layer.units * height * run + unit];
    for (Index k = 0; k < height * run; ++k) {
      sum += parameters[unit * height * run + k] *
             x(image, ((top + k / run) * shape.width + left) * shape.channels + k % run);
    }
    if (layer.activation == Activation::relu) return std::max(sum, 0.0);
    return layer.activation == Activation::tanh ? std::tanh(sum) : sum;
  };
  vq::Matrix<double> result(x.rows(), next.size());
  for (Index at = 0; at < result.size(); ++at) {
    const Index cell = at % next.size() / next.channels;
    result(at) = std::numeric_limits<double>::lowest();
    for (Index i = 0; i < side * side; ++i) {
      result(at) = std::max(result(at), unit_at(at / next.size(), cell / next.width * side + i / side,
                                                cell % next.width * side + i % side, at % next.channels));
    }
  }
  parameters += layer.units * (height * run + 1);
  shape = next;
  return result;
}

template <class Scalar>
vq::Network<Scalar> network_of(const Design& design, const std::vector<double>& parameters) {
  std::vector<Scalar> values;
  for (const double value : parameters) values.push_back(static_cast<Scalar>(value));
  return {design.shape, design.layers, values, vq::FeatureScaling<Scalar>::identity(design.shape.channels)};
}

template <class Scalar>
vq::Vector<Scalar> gradient_of(const vq::Network<Scalar>& network, const vq::Samples<Scalar>& x,
                               const vq::Samples<Scalar>& slope) {
  vq::Scratch scratch;
  vq::Vector<Scalar> gradient = vq::Vector<Scalar>::Constant(std::ssize(network.parameters()), 7);
  const auto trace = network.forward(x, scratch.panel<Scalar>(x.rows(), network.outputs()), scratch);
  network.backward(trace, slope, {gradient.data(), network.parameters().size()}, scratch);
  return gradient;
}

TEST_CASE("A network's codes equal those of plain loops on every instruction set") {
  const Design& design = designs[GENERATE(range<std::size_t>(0, designs.size()))];
  vq::Random random(1);
  const std::vector<double> parameters = random_parameters(design, random);
  const vq::Matrix<double> x = normal(3, design.shape.size(), random);
  vq::Matrix<double> expected = x;
  vq::ImageShape shape = design.shape;
  const double* next = parameters.data();
  for (const vq::Layer& layer : design.layers) expected = plain_layer(expected, shape, layer, next);
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    const vq::kernels::ScopedIsa scope(isa);
    CHECK(test::max_difference(network_of<double>(design, parameters).encode(x), expected) < 1e-12);
    CHECK(test::max_difference(network_of<float>(design, parameters).encode(x), expected) < 2e-5);
  }
}

TEST_CASE("Every layer's gradient matches finite differences") {
  const Design& design = designs[GENERATE(range<std::size_t>(0, designs.size()))];
  vq::Random random(2);
  const std::vector<double> parameters = random_parameters(design, random);
  vq::Network<double> network = network_of<double>(design, parameters);
  const vq::Matrix<double> x = normal(design.shape.size() > 500 ? 2 : 53, design.shape.size(), random);
  const vq::Matrix<double> slope = normal(x.rows(), network.outputs(), random);
  const vq::Vector<double> gradient = gradient_of<double>(network, x, slope);
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    const vq::kernels::ScopedIsa scope(isa);
    CHECK(test::max_difference(gradient_of<double>(network, x, slope), gradient) < 1e-10);
    CHECK(test::max_difference(gradient_of<float>(network_of<float>(design, parameters), x, slope), gradient) < 1e-3);
  }

  const auto moved_by = [&](Index at, double step) {
    std::vector<double> moved = parameters;
    moved[vq::detail::to_size(at)] += step;
    network.set_parameters(moved);
    return network.encode(x).cwiseProduct(slope).sum();
  };
  Index first = 0;
  vq::ImageShape shape = design.shape;
  for (const vq::Layer& layer : design.layers) {
    const vq::detail::LayerSizes sizes(layer, shape, 0);
    for (int trial = 0; trial < 16; ++trial) {
      const Index at =
          first + (trial < 12 ? random.below(sizes.weights()) : sizes.weights() + random.below(layer.units));
      CHECK(gradient(at) == test::near((moved_by(at, 1e-7) - moved_by(at, -1e-7)) / 2e-7, 1e-5));
    }
    first += sizes.parameters();
    shape = sizes.output;
  }
}

TEST_CASE("A sample's code depends on neither its neighbours nor the storage order") {
  const vq::Network<float> network(designs[2].shape, designs[2].layers);
  vq::Random random(3);
  const vq::Matrix<float> x = normal(20, network.inputs(), random).cast<float>();
  const vq::Matrix<float> codes = network.encode(x);
  CHECK(test::max_difference(network.encode(Eigen::MatrixXf(x)), codes) == 0);
  CHECK(test::max_difference(network.encode(x.row(13)), codes.row(13)) == 0);
}

TEST_CASE("A new network adapts to each channel's units, and a trained one stays as it is") {
  vq::Random random(4);
  const vq::Matrix<double> x = normal(5, designs[2].shape.size(), random);
  vq::Matrix<double> other_units = x;
  for (Index i = 0; i < x.size(); ++i) other_units(i) = i % 3 == 0 ? 255 * x(i) : 1000 + x(i);
  const auto codes = [](vq::Network<double> network, const vq::Matrix<double>& data, std::uint64_t seed) {
    vq::Random draws(seed);
    network.initialise(data, draws);
    return network.encode(data);
  };
  const vq::Network<double> fresh(designs[2].shape, designs[2].layers);
  CHECK(test::max_difference(codes(fresh, x, 1), codes(fresh, other_units, 1)) < 1e-10);
  CHECK(test::max_difference(codes(fresh, x, 1), codes(fresh, x, 2)) > 1e-2);
  const vq::Network<double> trained = network_of<double>(designs[2], random_parameters(designs[2], random));
  CHECK(test::max_difference(codes(trained, x, 1), trained.encode(x)) == 0);
}

TEST_CASE("tanh saturates on large inputs") {
  const vq::Network<float> network = network_of<float>({{}, {{1, 0, false, Activation::tanh}}}, {1, 0});
  CHECK(test::max_difference(network.encode(Eigen::Vector3f(-1e15F, 0, 90)), Eigen::Vector3f(-1, 0, 1)) < 1e-6);
}

TEST_CASE("A shape that does not fit is refused with the layer's number") {
  const auto build = [](const vq::ImageShape& shape, const std::vector<vq::Layer>& layers) {
    return vq::Network<float>(shape, layers);
  };
  CHECK_THROWS_WITH(build({12, 12}, {{4, 5, true}, {4, 5}}),
                    test::contains("layer 1, on its input of 4x4x4, has a win"));
  CHECK_THROWS_WITH(build({12, 12}, {{4, 0, true}}), test::contains("layer 0") && test::contains("pool"));
  CHECK_THROWS_WITH(build({12, 12}, {{4}, {4}, {0}}), test::contains("layer 2") && test::contains("0 units"));
  CHECK_THROWS_WITH(build({12, 12}, {{Index{1} << 60}}), test::contains("layer 0") && test::contains("more than"));
  CHECK_THROWS_WITH(build({12, 0}, {{4}}), test::contains("12x0x1"));
  CHECK_THROWS_WITH(build({12, 12}, {}), test::contains("number of layers"));
  CHECK_THROWS_WITH(build({2, 2}, {{4}}).encode(Eigen::Matrix3f::Zero()), test::contains("layer 0 takes 2x2x1"));
  CHECK_THROWS_WITH(network_of<float>(designs[0], {1, 2}), test::contains("2 parameters") && test::contains("24"));
  CHECK_THROWS_WITH(network_of<float>({{}, {{1}}}, {1, std::nan("")}), test::contains("parameter vector"));
}

vq::Matrix<double> jittered(const vq::Jitter& jitter, const vq::Matrix<double>& x, std::uint64_t key) {
  vq::PaddedMatrix<double> result(x.rows(), x.cols());
  jitter(vq::Samples<double>(x), result.panel(), {&key, 1});
  return result.panel();
}

// An image of 9x11 pixels whose two channels hold the pixel's row and column, counted from the centre.
vq::Matrix<double> coordinates() {
  vq::Matrix<double> image(1, 9 * 11 * 2);
  for (Index i = 0; i < image.size(); ++i) image(i) = static_cast<double>(i % 2 == 0 ? i / 22 - 4 : i / 2 % 11 - 5);
  return image;
}

constexpr Index centre = Index{2} * (4 * 11 + 5);

TEST_CASE("Jitter shifts by every whole offset within its limit") {
  CHECK(test::max_difference(jittered({{9, 11, 2}, {}}, coordinates(), 1), coordinates()) == 0);
  std::set<std::pair<double, double>> offsets;
  for (std::uint64_t key = 0; key < 300; ++key) {
    const vq::Matrix<double> image = jittered({{9, 11, 2}, {.shift = 2}}, coordinates(), key);
    offsets.emplace(image(centre), image(centre + 1));
  }
  CHECK(offsets.size() == 25);
  CHECK((*offsets.begin() == std::pair(-2.0, -2.0) && *offsets.rbegin() == std::pair(2.0, 2.0)));
  CHECK_THROWS_WITH(vq::Jitter({9, 11}, {.shift = -1}), test::contains("shift is -1"));
}

TEST_CASE("Jitter turns and stretches about the centre, up to its limits") {
  double largest_angle = 0;
  double largest_stretch = 0;
  for (std::uint64_t key = 0; key < 100; ++key) {
    const vq::Matrix<double> turned = jittered({{9, 11, 2}, {.rotation = 30}}, coordinates(), key);
    REQUIRE(std::hypot(turned(centre + 2), turned(centre + 3)) == test::near(1));
    largest_angle = std::max(largest_angle, std::asin(turned(centre + 2)) * 180 / std::numbers::pi);
    const vq::Matrix<double> stretched = jittered({{9, 11, 2}, {.stretch = 0.2}}, coordinates(), key);
    largest_stretch = std::max(largest_stretch, stretched(centre + 3) - 1);
  }
  CHECK(largest_angle == test::near(29, 1.0 / 29));
  CHECK(largest_stretch == test::near(0.19, 0.01));
}

}  // namespace network_test
