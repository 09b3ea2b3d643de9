// Every learner behind one interface, for the suites that hold all of them to the same rules.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <protovq/protovq.hpp>

namespace test {

namespace vq = protovq;

struct Settings {
  vq::Index prototypes = 6;
  vq::Index passes = 12;  ///< Over the data.
  std::uint64_t seed = 1;
  int threads = 1;
  bool vary = false;  ///< Whether the seed also draws the learner's other options.
};

/// Any model with its report.
template <class Scalar>
struct Trained {
  vq::Report report;
  vq::Matrix<Scalar> prototypes;
  std::function<std::vector<vq::Label>(const vq::Samples<Scalar>&, int threads)> answer;  ///< `predict` or `assign`
  std::function<vq::Label(const vq::Sample<Scalar>&)> answer_one;
  std::vector<vq::Label> classes = {};           ///< Of a classifier.
  std::vector<vq::Label> prototype_labels = {};  ///< Of a classifier.
  std::function<vq::Matrix<Scalar>(const vq::Samples<Scalar>&)> probabilities = {};
};

template <class Scalar, class Result>
Trained<Scalar> erased(const Result& result) {
  const auto& model = result.model;
  Trained<Scalar> trained{{result.report.stop_reason, result.report.iterations}, model.prototypes(), {}, {}};
  if constexpr (requires { model.classes(); }) {
    trained.answer = [copy = model](const auto& x, int threads) { return copy.predict(x, threads); };
    trained.answer_one = [copy = model](const auto& x) { return copy.predict_one(x); };
    trained.classes = model.classes();
    trained.prototype_labels = model.prototype_labels();
    if constexpr (requires { model.class_table(); }) {
      trained.probabilities = [copy = model](const auto& x) { return copy.predict_proba(x); };
    }
  } else {
    trained.answer = [copy = model](const auto& x, int threads) {
      const std::vector<vq::Index> nearest = copy.assign(x, threads);
      return std::vector<vq::Label>(nearest.begin(), nearest.end());
    };
    trained.answer_one = [copy = model](const auto& x) { return copy.assign_one(x); };
  }
  return trained;
}

/// Chooses options: the first of the values offered, or with `Settings::vary` any of them.
class Choices {
 public:
  explicit Choices(const Settings& settings) : vary_(settings.vary), random_(settings.seed) {}

  template <class T>
  T operator()(std::initializer_list<T> values) {
    return values.begin()[vary_ ? random_.below(std::ssize(values)) : 0];
  }

 private:
  bool vary_;
  vq::Random random_;
};

inline vq::Topology topology_of(vq::Index units, Choices& choose) {
  if (units % 2 != 0) return choose({false, true}) ? vq::Topology::ring(units) : vq::Topology::chain(units);
  const vq::Cells cells = choose({vq::Cells::square, vq::Cells::hexagonal, vq::Cells::square_with_diagonals});
  return vq::Topology({.rows = 2, .columns = units / 2, .cells = cells, .wraps = choose({false, true})});
}

template <class Options>
Options with_map_choices(Options options, Choices& choose) {
  using vq::Schedule;
  options.radius = choose({options.radius, {Schedule::constant(0)}, {Schedule::geometric(100, 0.01)}});
  options.neighbourhood = choose({options.neighbourhood, vq::Neighbourhood::bubble});
  options.distance = choose({options.distance, vq::UnitDistance::euclidean});
  options.start = choose({options.start, vq::MapStart::random_samples});
  return options;
}

inline vq::ItlvqOptions itlvq_options(const Settings& settings) {
  Choices choose(settings);
  vq::ItlvqOptions options{.max_prototypes = choose({settings.prototypes, vq::Index{0}}),
                           .epochs = settings.passes,
                           .seed = settings.seed,
                           .threads = settings.threads};
  options.batch_size = choose({0, 1, 1000});
  options.beta = choose({vq::Schedule::constant(1), vq::Schedule::geometric(0.005, 5), vq::Schedule::constant(100)});
  options.pruning = choose({options.pruning, vq::Pruning::by_mass});
  options.start = choose({options.start, vq::ItlvqStart::random});
  return options;
}

template <class Scalar>
struct AnyLearner {
  std::string name;
  bool supervised;
  /// A learner that is not supervised ignores y.
  Trained<Scalar> (*fit)(const vq::Samples<Scalar>&, const vq::Labels& y, const Settings&, const vq::FitArguments&);
  bool takes_counts = false;  ///< Its rows are counts, and their sums are its weights. All others' are points.
  bool is_recursion = false;  ///< Each step takes all rows, in the caller's units, which its rate has to suit.
};

template <class Scalar>
class Learners {
  using X = const vq::Samples<Scalar>&;
  using Y = const vq::Labels&;
  using More = const vq::FitArguments&;

 public:
  static std::vector<AnyLearner<Scalar>> all() {
    std::vector<AnyLearner<Scalar>> learners = of_points();
    learners.push_back({"InformationBottleneck", false, bottleneck, true});
    return learners;
  }

  static std::vector<AnyLearner<Scalar>> of_points() {
    return {{"Lloyd", false, lloyd},
            {"Kohonen", false, kohonen},
            {"Som", false, som},
            {"BatchSom", false, batch_som},
            {"Lvq1", true, lvq},
            {"Itlvq, learned metric", true, itlvq<vq::LearnedMetric<Scalar>>},
            {"Itlvq, Gaussian", true, itlvq<vq::Gaussian<Scalar>>},
            {"Itlvq, tangent", true, itlvq<vq::Tangent<Scalar>>},
            {"Itlvq, the paper's recursion", true, recursion, false, true},
            {"Itlvq, embedding", true, embedding}};
  }

 private:
  static Trained<Scalar> lloyd(X x, Y /*y*/, const Settings& s, More more) {
    Choices choose(s);
    vq::LloydOptions options{
        .prototypes = s.prototypes, .max_iterations = s.passes, .seed = s.seed, .threads = s.threads};
    options.tolerance = choose({options.tolerance, 0.0, 1.0});
    options.start = choose({options.start, vq::LloydStart::random_samples});
    options.restarts = choose({0, 2});
    return erased<Scalar>(vq::Lloyd<Scalar>(options).fit(x, more));
  }

  static Trained<Scalar> kohonen(X x, Y /*y*/, const Settings& s, More more) {
    Choices choose(s);
    vq::KohonenOptions options{
        .prototypes = s.prototypes, .steps = s.passes * x.rows(), .seed = s.seed, .threads = s.threads};
    options.running_mean = choose({false, true});
    if (!options.running_mean) options.learning_rate = choose({options.learning_rate, vq::Schedule::constant(1)});
    options.move_starved = choose({false, true});
    return erased<Scalar>(vq::Kohonen<Scalar>(options).fit(x, more));
  }

  static Trained<Scalar> som(X x, Y /*y*/, const Settings& s, More more) {
    Choices choose(s);
    const vq::Topology topology = topology_of(s.prototypes, choose);
    vq::SomOptions options{.steps = s.passes * x.rows(), .seed = s.seed, .threads = s.threads};
    options.learning_rate = choose({options.learning_rate, {vq::Schedule::inverse(1, 0.01)}});
    return erased<Scalar>(vq::Som<Scalar>(topology, with_map_choices(options, choose)).fit(x, more));
  }

  static Trained<Scalar> batch_som(X x, Y /*y*/, const Settings& s, More more) {
    Choices choose(s);
    const vq::Topology topology = topology_of(s.prototypes, choose);
    const vq::BatchSomOptions options{.epochs = s.passes, .seed = s.seed, .threads = s.threads};
    return erased<Scalar>(vq::BatchSom<Scalar>(topology, with_map_choices(options, choose)).fit(x, more));
  }

  static Trained<Scalar> lvq(X x, Y y, const Settings& s, More more) {
    Choices choose(s);
    vq::Lvq1Options options{
        .prototypes = s.prototypes, .steps = s.passes * x.rows(), .seed = s.seed, .threads = s.threads};
    options.learning_rate = choose({options.learning_rate, vq::Schedule::constant(1)});
    options.rule = choose({vq::LvqRule::lvq1, vq::LvqRule::olvq1, vq::LvqRule::lvq2_1, vq::LvqRule::lvq3});
    return erased<Scalar>(vq::Lvq1<Scalar>(options).fit(x, y, more));
  }

  static Trained<Scalar> bottleneck(X x, Y /*y*/, const Settings& s, More more) {
    const vq::InformationBottleneckOptions options{
        .prototypes = s.prototypes, .beta = 100, .max_iterations = s.passes, .seed = s.seed, .threads = s.threads};
    return erased<Scalar>(vq::InformationBottleneck<Scalar>(options).fit(x, {.observer = more.observer}));
  }

  template <class Function>
  static Trained<Scalar> itlvq(X x, Y y, const Settings& s, More more) {
    return erased<Scalar>(vq::Itlvq<Scalar, Function>(itlvq_options(s)).fit(x, y, more));
  }

  static Trained<Scalar> recursion(X x, Y y, const Settings& s, More more) {
    vq::ItlvqOptions options = itlvq_options(s);
    options.optimiser = vq::Optimiser::plain_gradient;
    options.batch_size = 0;
    return erased<Scalar>(vq::Itlvq<Scalar, vq::Gaussian<Scalar>>(options).fit(x, y, more));
  }

  static Trained<Scalar> embedding(X x, Y y, const Settings& s, More more) {
    const vq::Network<Scalar> network({1, 1, x.cols()},
                                      {{.units = 16, .activation = vq::Activation::relu}, {.units = 8}});
    return erased<Scalar>(
        vq::Itlvq<Scalar, vq::Embedding<Scalar>>(itlvq_options(s), vq::Embedding<Scalar>(network)).fit(x, y, more));
  }
};

/// Samples with their classes.
template <class Scalar>
struct Blobs {
  vq::Matrix<Scalar> X;
  std::vector<vq::Label> y;
};

/// Three classes that take turns, each within 0.5 a coordinate of a centre of its own. The centres are at least 4 apart
/// and from 0.5 to 8.5 in each coordinate.
template <class Scalar>
Blobs<Scalar> blobs(vq::Index rows, vq::Index cols) {
  vq::Random random(3);
  Blobs<Scalar> data{vq::Matrix<Scalar>(rows, cols), {}};
  for (vq::Index i = 0; i < rows; ++i) {
    data.y.push_back(i % 3);
    for (vq::Index j = 0; j < cols; ++j) data.X(i, j) = Scalar(4 * double((i + j) % 3) + random.uniform());
  }
  return data;
}

}  // namespace test
