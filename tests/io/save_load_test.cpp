// Every kind of object comes back from a file as it was.
#include <filesystem>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <protovq/io/save_load.hpp>
#include <protovq/learners/itlvq.hpp>

#include "deploy/specimens.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

namespace save_load_test {

namespace vq = protovq;
using vq::Index;

template <vq::Savable T>
T reloaded(const T& object) {
  std::stringstream bytes;
  vq::save(object, bytes);
  return vq::load<decltype(object)>(bytes);  // a const reference, which load must see through
}

template <class A, class B>
bool same(const A& a, const B& b) {
  return test::max_difference(a, b) == 0;
}

std::vector<int> labels_of(const vq::Matrix<float>& x) {
  std::vector<int> y;
  for (Index i = 0; i < x.rows(); ++i) y.push_back(x(i, 0) < 0.5F ? 7 : -1);
  return y;
}

/// Compares by what a user can see, so that a part that both `save` and `load` forget is noticed.
template <class Scalar, class T>
bool behaves_alike(const T& a, const T& b) {
  const vq::Matrix<Scalar> x = test::uniform_rows<Scalar>(50, specimens::features, 9);
  if constexpr (requires { a.state(); }) {
    return a.state() == b.state() && a.steps() == b.steps() && behaves_alike<Scalar>(a.model(), b.model());
  } else if constexpr (requires { a.layers(); }) {
    const vq::Matrix<Scalar> images = test::uniform_rows<Scalar>(5, a.inputs(), 9);
    return same(a.encode(images), b.encode(images));
  } else {
    bool alike = same(a.prototypes(), b.prototypes());
    if constexpr (requires { a.classes(); }) alike = alike && a.predict(x) == b.predict(x);
    if constexpr (requires { a.prior(); }) alike = alike && a.prior() == b.prior();
    if constexpr (requires { a.sigma(); }) alike = alike && same(a.predict_proba(x), b.predict_proba(x));
    if constexpr (requires { a.beta(); }) alike = alike && a.beta() == b.beta() && same(a.represent(x), b.represent(x));
    if constexpr (requires { a.topology(); }) {
      alike = alike && a.topology().edges() == b.topology().edges() &&
              a.topology().lattice() == b.topology().lattice() &&
              same(a.topology().coordinates(), b.topology().coordinates());
    }
    return alike;
  }
}

template <class Scalar, class T>
bool is_copy(const T& a, const T& b) {
  return behaves_alike<Scalar>(a, b) && vq::detail::to_bytes(a) == vq::detail::to_bytes(b);
}

TEMPLATE_TEST_CASE("every kind of object is loaded as it was saved", "", float, double) {
  std::string changed;
  specimens::for_each<TestType>([&](const std::string& name, const auto& object) {
    if (!is_copy<TestType>(reloaded(object), object)) changed += name + ' ';
  });
  INFO(changed);
  CHECK(changed.empty());
}

TEMPLATE_TEST_CASE("the files of every format version load", "", float, double) {
  const std::filesystem::path folder = std::filesystem::path(__FILE__).parent_path() / ".." / "deploy" / "fixtures";
  std::string changed;
  specimens::for_each<TestType>([&]<class T>(const std::string& name, const T& object) {
    const T stored = vq::load<T>(folder / specimens::file_name<TestType>(name));
    if (!is_copy<TestType>(stored, object)) changed += name + ' ';
  });
  INFO(changed);
  CHECK(changed.empty());
}

TEST_CASE("a labelled map keeps its metric") {
  const vq::Matrix<float> x = test::uniform_rows<float>(4, 3, 1);
  const vq::Map<float> map(vq::Topology::chain(4), x, vq::Metric::cosine);
  CHECK(reloaded(vq::label_by_majority(reloaded(map), x, labels_of(x))).metric() == vq::Metric::cosine);
}

TEST_CASE("a classifier of format version 2 predicts by the formula of its release") {
  const std::filesystem::path folder = std::filesystem::path(__FILE__).parent_path() / ".." / "deploy" / "fixtures";
  const auto model = vq::load<vq::ItlvqClassifier<double>>(folder / "itlvq_matrix_limits_double.pvq");
  const vq::Matrix<double> omega = test::uniform_rows(3, specimens::features, 2);
  using Row = Eigen::Array<double, 1, specimens::features>;
  const Row centre(0.5, 0.25, 0, 1, -1);
  const Row factor(2, 1, 4, 0.5, 3);
  const Row limits(0.5, 1e9, 2, 0.25, 1e9);
  const Row x(0.9, -0.5, 0.7, 0.1, 0.3);

  const Row z = ((x - centre) * factor).min(limits).max(-limits);
  const vq::Matrix<double> offsets = ((model.prototypes().array().rowwise() - centre).rowwise() * factor).rowwise() - z;
  const Eigen::VectorXd s =
      (-model.sigma().array() * (offsets * omega.transpose()).rowwise().squaredNorm().array()).exp();
  CHECK(test::max_difference(model.predict_proba(x), s.transpose() * model.class_table() / s.sum()) < 1e-12);
}

TEST_CASE("a representation is saved on its own") {
  const vq::Tangent<float> tangent = specimens::tangent<float>(2);
  CHECK(reloaded(tangent).rank() == 2);
  CHECK(same(reloaded(tangent).parameters().panel(), tangent.parameters().panel()));
  CHECK(reloaded(vq::LearnedMetric<float>::of_rank(3)).rank() == 3);
  CHECK(reloaded(vq::Embedding<float>::frozen(specimens::network<float>({1, 2}, {{1}}, 3))).is_frozen());
}

TEST_CASE("a network that is saved before training still adapts to its data") {
  vq::Network<float> original({1, specimens::features}, {{3}});
  vq::Network<float> loaded = reloaded(original);
  const vq::Matrix<float> x = 255 * test::uniform_rows<float>(20, specimens::features, 4);
  for (vq::Network<float>* network : {&original, &loaded}) {
    vq::Random random(7);
    network->initialise(x, random);
  }
  CHECK(same(loaded.encode(x), original.encode(x)));
}

TEST_CASE("a trained classifier predicts the same bits after loading") {
  const vq::Matrix<float> x = test::uniform_rows<float>(120, specimens::features, 4);
  const std::vector<int> y = labels_of(x);
  const auto survives = [&]<class Function>(const Function& function) {
    const auto model = vq::Itlvq<float, Function>({.max_prototypes = 4, .epochs = 8}, function).fit(x, y).model;
    return behaves_alike<float>(model, reloaded(model));
  };
  CHECK(survives(vq::LearnedMetric<float>()));
  CHECK(survives(vq::Tangent<float>(2)));
  CHECK(survives(vq::Embedding<float>(vq::Network<float>({1, specimens::features}, {{4}}))));
}

TEST_CASE("every option of an online learner is saved") {
  // A new option stops these bindings from compiling until it has its place in the format.
  const auto all_of = []<class Options>(const Options& options) {
    if constexpr (std::same_as<Options, vq::KohonenOptions>) {
      const auto& [a, b, c, d, e, f, g] = options;
      return std::tuple(a, b, c, d, e, f, g);
    } else if constexpr (std::same_as<Options, vq::SomOptions>) {
      const auto& [a, b, c, d, e, f, g, h, i] = options;
      return std::tuple(a, b, c, d, e, f, g, h, i);
    } else {
      const auto& [a, b, c, d, e, f, g, h] = options;
      return std::tuple(a, b, c, d, e, f, g, h);
    }
  };
  specimens::for_each_stream<float>([&]<class Learner>(const std::string& /*name*/, const vq::Stream<Learner>& stream) {
    CHECK((all_of(reloaded(stream).learner().options()) == all_of(stream.learner().options())));
  });
}

TEST_CASE("600 + 400 steps with a save between give the bits of 1,000") {
  const vq::Matrix<float> x = test::uniform_rows<float>(130, specimens::features, 4);
  const std::vector<int> y = labels_of(x);
  const vq::Dataset<float> data(x, y);

  const auto resumes = [&](auto unbroken) {
    auto first_part = unbroken;
    unbroken.train(data, 1000);
    first_part.train(data, 600);
    auto resumed = reloaded(first_part);
    resumed.train(data, 400);
    return behaves_alike<float>(resumed, unbroken) && !behaves_alike<float>(first_part.model(), unbroken.model());
  };
  CHECK(resumes(vq::Kohonen<float>({.steps = 1000}).stream(x)));
  CHECK(resumes(vq::Kohonen<float>({.steps = 1000, .move_starved = true}).stream(0.1F * x)));
  CHECK(resumes(vq::Som<float>(vq::Topology::grid(3, 4), {.steps = 1000}).stream(x)));
  CHECK(resumes(vq::Som<float>(vq::Topology::grid(3, 4), {.steps = 1000, .metric = vq::Metric::cosine}).stream(x)));
  CHECK(resumes(vq::Lvq1<float>({.steps = 1000}).stream(x, y)));
  specimens::for_each_stream<float>([&](const std::string& /*name*/, const auto& stream) { CHECK(resumes(stream)); });
}

TEST_CASE("content that is no valid object is refused though its checksum holds") {
  const std::vector<std::uint64_t> wild{0, 3, 0x7ff8'0000'7fc0'0000, 0x4000'0000'0000'0000, ~std::uint64_t{0}};
  Index refused = 0;
  specimens::for_each<float>([&]<class T>(const std::string& /*name*/, const T& object) {
    vq::Writer out;
    out.put(vq::Codec<T>::name(), object);
    for (std::size_t at = 8 + vq::Codec<T>::name().size(); at + 8 <= out.bytes().size(); at += 4) {
      std::string word;
      vq::detail::append_little_endian(word, wild[at / 4 % wild.size()]);
      try {
        vq::detail::from_payload<T>({std::string(out.bytes()).replace(at, 8, word)});
      } catch (const vq::LoadError&) {  // any other exception fails the test
        ++refused;
      }
    }
  });
  CHECK(refused > 300);
}

}  // namespace save_load_test
