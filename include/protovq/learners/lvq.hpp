#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <utility>
#include <vector>

#include <protovq/core/schedule.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/lvq_start.hpp>
#include <protovq/learners/parts/stream.hpp>
#include <protovq/models/labelled_codebook.hpp>

namespace protovq {

/// Which prototypes a sample moves. One with the sample's label is drawn towards it; any other is pushed away.
enum class LvqRule {
  lvq1,    ///< the nearest
  olvq1,   ///< the nearest, at a rate of its own that starts at `learning_rate.first` and falls while it is right
  lvq2_1,  ///< the two nearest, if just one of them is right and the sample lies in the window between them
  lvq3,    ///< as lvq2_1; if both are right, both are drawn at `epsilon` times the rate
};

struct Lvq1Options {
  Index prototypes = 0;  ///< 0 takes ½·√(rows·classes), or the size of a given start
  Index steps = 0;       ///< 0 takes 500 for each prototype, and at least 100,000
  Schedule learning_rate = Schedule::linear(0.02, 0.0002);
  LvqRule rule = LvqRule::lvq1;
  double window = 0.3;   ///< a sample is in it if d₁²/d₂² > (1 - window)/(1 + window)
  double epsilon = 0.1;  ///< for lvq3
  std::uint64_t seed = 0;
  int threads = 0;  ///< for the start and the report; the steps follow one another
};

struct LvqReport : Report {
  double error_rate = 0;    ///< of the returned model on the training data, by weight
  Index runaway_steps = 0;  ///< pushes that were left out because the prototype had been driven out of the data
  std::vector<Label> missing_classes = {};  ///< the labels in y that no prototype has
};

namespace detail {

/// The four LVQ rules, and the guard against prototypes that wrong samples push ever farther away.
template <Real Scalar>
class LvqRules {
 public:
  static constexpr bool supervised = true;

  // The count of runaway steps, the low and the high corner of a box round the start and far samples, and for OLVQ1
  // each prototype's rate.
  std::vector<double> memory;

  template <class Learner>
  LvqRules(const Learner& learner, const LabelledCodebook<Scalar>& start)
      : options_(learner.options()),
        labels_(start.prototype_labels()),
        classes_(start.classes()),
        features_(start.features()) {
    check(options_);
    memory.resize(rates_at());
    corner(0) = start.prototypes().colwise().minCoeff().template cast<double>();
    corner(1) = start.prototypes().colwise().maxCoeff().template cast<double>();
    if (options_.rule == LvqRule::olvq1) memory.resize(rates_at() + labels_.size(), options_.learning_rate.first);
  }

  static void check(const Lvq1Options& options) {
    check_online_options(options);
    require_within("learning_rate", options.learning_rate, 0, 1);
    require_within("window", options.window, 0, 1);
    require_within("epsilon", options.epsilon, 0, 1);
  }

  bool has_class(Label label) const { return std::ranges::binary_search(classes_, label); }

  static Index runaway_steps(const StreamState& state) { return static_cast<Index>(state.memory.front()); }

  template <class Learner>
  void apply(const Learner& /*learner*/, MovingPrototypes<Scalar>& prototypes, Winner<Scalar> winner,
             const OnlineStep<Scalar>& step) {
    if (options_.rule == LvqRule::olvq1) return apply_olvq1(prototypes, winner, step);
    const double rate = step.weighted(options_.learning_rate.at(step.fraction));
    if (options_.rule == LvqRule::lvq1) return move(prototypes, winner, step, rate);
    if (prototypes.count() < 2) return;

    const Winner<Scalar> second = prototypes.runner_up(winner);
    const int right = is_right(winner, step) + is_right(second, step);
    const bool in_window = winner.distance * (1 + options_.window) > second.distance * (1 - options_.window);
    if (right == 1 ? !in_window : right == 0 || options_.rule == LvqRule::lvq2_1) return;
    for (const Winner<Scalar>& one : {winner, second})
      move(prototypes, one, step, right == 2 ? rate * options_.epsilon : rate);
  }

  template <class Learner>
  LabelledCodebook<Scalar> model(const Learner& /*learner*/, const Matrix<Scalar>& prototypes) const {
    return {prototypes, labels_};
  }

  bool is_valid() const {
    const auto within = [&](std::size_t first, std::size_t end, double low, double high) {
      return std::all_of(memory.data() + first, memory.data() + end, [&](double x) { return x >= low && x <= high; });
    };
    return within(0, 1, 0, 1e18) && within(1, rates_at(), -largest_value<Scalar>, largest_value<Scalar>) &&
           within(rates_at(), memory.size(), 0, 1);
  }

 private:
  std::size_t rates_at() const { return to_size(1 + 2 * features_); }

  Eigen::Map<Vector<double>> corner(Index which) { return {memory.data() + 1 + which * features_, features_}; }

  bool is_right(const Winner<Scalar>& winner, const OnlineStep<Scalar>& step) const {
    return labels_[to_size(winner.index)] == step.label;
  }

  void apply_olvq1(MovingPrototypes<Scalar>& prototypes, const Winner<Scalar>& winner, const OnlineStep<Scalar>& step) {
    double& own_rate = memory[rates_at() + to_size(winner.index)];
    const double rate = step.weighted(own_rate);
    move(prototypes, winner, step, rate);
    const double divisor = is_right(winner, step) ? 1 + rate : std::max(1 - rate, 1e-100);
    own_rate = std::min(options_.learning_rate.first, own_rate / divisor);
  }

  // A prototype that is farther from a sample than the diagonal of a box round both the sample and the start has left
  // that box, and is pushed no more.
  void move(MovingPrototypes<Scalar>& prototypes, const Winner<Scalar>& winner, const OnlineStep<Scalar>& step,
            double rate) {
    const bool right = is_right(winner, step);
    if (is_beyond_box(winner.distance)) {
      enclose(step.x);
      if (!right && is_beyond_box(winner.distance)) {
        ++memory.front();
        return;
      }
    }
    const Scalar signed_rates[2]{static_cast<Scalar>(-rate), static_cast<Scalar>(rate)};  // no branch to mispredict
    prototypes.move(winner.index, signed_rates[right ? 1 : 0]);
  }

  bool is_beyond_box(double squared_distance) {
    if (squared_diagonal_ < 0) squared_diagonal_ = (corner(1) - corner(0)).squaredNorm();
    return squared_distance > 1.001 * squared_diagonal_;  // rounding does not count
  }

  void enclose(const Scalar* x) {
    const Eigen::Map<const Vector<Scalar>> sample(x, features_);
    corner(0) = corner(0).cwiseMin(sample.template cast<double>());
    corner(1) = corner(1).cwiseMax(sample.template cast<double>());
    squared_diagonal_ = -1;
  }

  Lvq1Options options_;
  std::vector<Label> labels_;
  std::vector<Label> classes_;
  Index features_;
  double squared_diagonal_ = -1;  // negative until it is worked out from the memory
};

}  // namespace detail

/// Learning vector quantization: a nearest-prototype classifier, learned one sample at a time.
template <Real ScalarType>
class Lvq1 : public FitsTables {
 public:
  using FitsTables::fit;
  using Scalar = ScalarType;
  using Model = LabelledCodebook<Scalar>;
  using Result = Fit<Model, LvqReport>;
  using Rule = detail::LvqRules<Scalar>;

  explicit Lvq1(const Lvq1Options& options = {}) : options_(options) {}

  [[nodiscard]] const Lvq1Options& options() const { return options_; }

  /// Learns a classifier, from a start by k-means within each class.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const Labels& y, const FitArguments& arguments = {}) const {
    const Dataset<Scalar> data(x, y, arguments.weights);
    return run(data, start_for(data), arguments.observer);
  }

  template <class Unused = void>
  Result fit(const Samples<Scalar>& /*x*/) const {
    static_assert(false, "protovq: Lvq1 is a classifier and needs labels; call fit(X, y)");
  }

  /// Fine-tunes the given prototypes, which keep their labels.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const Labels& y, const Model& start,
                           const FitArguments& arguments = {}) const {
    return run(Dataset<Scalar>(x, y, arguments.weights), start, arguments.observer);
  }

  /// A run that takes its samples later. `x` and `y` only decide the start.
  [[nodiscard]] Stream<Lvq1> stream(const Samples<Scalar>& x, const Labels& y, const Weights& weights = {}) const {
    return stream(start_for(Dataset<Scalar>(x, y, weights)));
  }

  /// The same from a given start.
  [[nodiscard]] Stream<Lvq1> stream(const Model& start) const {
    check();
    detail::check_online_start<Scalar>(start, options_.prototypes, Lvq1Options().prototypes);
    return {*this, start};
  }

 private:
  void check() const {
    Rule::check(options_);
    const auto& [prototypes, steps, rate, rule, window, epsilon, seed, threads] = options_;
    detail::require(window == Lvq1Options().window || rule == LvqRule::lvq2_1 || rule == LvqRule::lvq3, "window is ",
                    window, " but only the rules lvq2_1 and lvq3 have a window");
    detail::require(epsilon == Lvq1Options().epsilon || rule == LvqRule::lvq3, "epsilon is ", epsilon,
                    " but only the rule lvq3 uses it");
  }

  Model start_for(const Dataset<Scalar>& data) const {
    check();
    data.require_labels();
    return detail::lvq_start(data, options_.prototypes, options_.seed, options_.threads);
  }

  Result run(const Dataset<Scalar>& data, const Model& start, const Observer& observer) const {
    Stream<Lvq1> learning = stream(start);
    LvqReport report{detail::run_plan(learning, data, observer)};
    report.runaway_steps = Rule::runaway_steps(learning.state());
    Model model = learning.model();
    const Labels& y = data.labels();
    std::ranges::set_difference(y.classes(), model.classes(), std::back_inserter(report.missing_classes));
    for (const auto [row, label] : std::views::enumerate(model.predict(*data.in_memory(), options_.threads))) {
      if (label != y.value(row)) report.error_rate += data.weights()[row];
    }
    report.error_rate /= data.total_weight();
    return {std::move(model), std::move(report)};
  }

  Lvq1Options options_;
};

}  // namespace protovq
