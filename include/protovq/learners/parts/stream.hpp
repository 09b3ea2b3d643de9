#pragma once

// The one online loop. Kohonen, Som and Lvq1 each give it a rule that says which prototypes move, and how far.

#include <algorithm>
#include <concepts>
#include <utility>
#include <vector>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/data/sample_order.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/report.hpp>
#include <protovq/kernels/simd/denormals.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/search/moving_prototypes.hpp>

namespace protovq {

/// What a stream knows besides its learner and its model.
struct StreamState {
  Index step = 0;                   ///< the steps that are done
  std::vector<double> memory = {};  ///< what the rule carries from step to step, such as a count for each prototype

  bool operator==(const StreamState&) const = default;
};

namespace detail {

/// One sample as a rule sees it.
template <Real Scalar>
struct OnlineStep {
  const Scalar* x;
  Label label;
  double weight;
  Index number;     ///< counted from 0
  double fraction;  ///< of the planned steps that are done

  /// A learning rate for this sample's weight. No step overshoots the sample.
  double weighted(double rate) const { return std::min(1.0, rate * weight); }
};

/// Rejects the options that all online learners have.
template <class Options>
void check_online_options(const Options& options) {
  require_within("steps", static_cast<double>(options.steps), 0, 1e15);
  require_within("threads", options.threads, 0, Workers::most_threads);
}

/// Rejects a start that would overrule a `prototypes` that was set, or whose metric would be lost.
template <Real Scalar>
void check_online_start(const Codebook<Scalar>& start, Index prototypes, Index by_default) {
  require(prototypes == by_default || prototypes == start.size(), "prototypes is ", prototypes, " but the start has ",
          start.size());
  require(start.metric() == Metric::euclidean, "the start has the cosine metric, which this learner does not have");
}

}  // namespace detail

/// Kohonen, Som or Lvq1.
template <class T>
concept OnlineLearner =
    requires(const T& learner, typename T::Rule& rule, detail::MovingPrototypes<typename T::Scalar>& prototypes,
             const detail::OnlineStep<typename T::Scalar>& step) {
      { T::Rule::supervised } -> std::convertible_to<bool>;
      requires std::constructible_from<typename T::Rule, const T&, const typename T::Model&>;
      rule.apply(learner, prototypes, prototypes.nearest(step.x), step);
      { rule.model(learner, prototypes.matrix()) } -> std::same_as<typename T::Model>;
      { rule.memory } -> std::same_as<std::vector<double>&>;
      { rule.is_valid() } -> std::same_as<bool>;
    };

/// An online learner in the middle of its run. Each sample is one step of the plan; past the last step, the schedules
/// keep their last values. A call that rejects its input changes nothing.
template <OnlineLearner Learner>
class Stream {
 public:
  using Scalar = typename Learner::Scalar;
  using Model = typename Learner::Model;

  /// Whether samples come with labels.
  static constexpr bool supervised = Learner::Rule::supervised;

  /// Begins a run.
  Stream(Learner learner, const Model& start)
      : learner_(std::move(learner)),
        rule_(learner_, start),
        prototypes_(start.prototypes()),
        block_(detail::online_block_rows(prototypes_.features()), prototypes_.features()),
        largest_magnitude_(detail::check_values<Scalar>(start.prototypes(), "start")),
        directions_(start.metric() == Metric::cosine ? 2 : 0, start.features()) {}

  /// Resumes the run that gave this `learner()`, `model()` and `state()`, with the bits of an unbroken run.
  Stream(Learner learner, const Model& model, StreamState state) : Stream(std::move(learner), model) {
    detail::require_within("state.step", static_cast<double>(state.step), 0, 1e18);
    const std::size_t size = this->state().memory.size();
    detail::require(state.memory.size() == size, "state.memory has ", state.memory.size(),
                    " values but this learner and model need ", size);
    step_ = state.step;
    if (by_cosine()) {
      const Samples<double> exact(&state.memory[rule_.memory.size()], model.size(), model.features(), model.features(),
                                  1);
      detail::require(detail::check_values(exact, "state.memory") <= 2,
                      "state.memory has a prototype far from length 1");
      prototypes_ = detail::MovingPrototypes<Scalar>(exact.matrix());
      state.memory.resize(rule_.memory.size());
    }
    rule_.memory = std::move(state.memory);
    detail::require(std::ranges::all_of(rule_.memory, detail::is_finite<double>) && rule_.is_valid(),
                    "state.memory has a value that this learner cannot have produced");
  }

  [[nodiscard]] const Learner& learner() const { return learner_; }
  /// What resuming needs besides the learner and the model.
  [[nodiscard]] StreamState state() const {
    StreamState state{step_, rule_.memory};
    if (!by_cosine()) return state;
    const Matrix<Scalar> exact = prototypes_.matrix();  // the model has them at length 1
    state.memory.insert(state.memory.end(), exact.data(), exact.data() + exact.size());
    return state;
  }

  /// A copy of the model as it stands.
  [[nodiscard]] Model model() const { return rule_.model(learner_, prototypes_.matrix()); }

  /// The steps that are done.
  [[nodiscard]] Index step() const { return step_; }

  /// The steps of the plan: the option `steps`, or by default 500 for each prototype and at least 100,000.
  [[nodiscard]] Index steps() const {
    const Index given = learner_.options().steps;
    return given > 0 ? given : std::max<Index>(500 * prototypes_.count(), 100'000);
  }

  /// One step for each row, in their order. A weight multiplies the learning rate; a row of weight 0 is skipped.
  void learn(const Samples<Scalar>& x, const Weights& weights = {})
    requires(!supervised)
  {
    learn_rows(x, weights, [](Index /*row*/) { return Label{0}; });
  }

  /// The same with labels. One that no prototype has is an error, since its class could never be predicted.
  void learn(const Samples<Scalar>& x, const Labels& y, const Weights& weights = {})
    requires supervised
  {
    y.check_size(x.rows());
    if (!std::ranges::all_of(y.classes(), [&](Label label) { return rule_.has_class(label); })) {
      weights.checked_sum(x.rows());
      for (Index row = 0; row < x.rows(); ++row) {
        if (weights[row] > 0) check_label(y.value(row), row);
      }
    }
    learn_rows(x, weights, [&](Index row) { return label_of(y, row); });
  }

  /// One step. It allocates nothing, except now and then for the cosine.
  void learn_one(const Sample<Scalar>& x)
    requires(!supervised)
  {
    learn(x);
  }

  /// The same with labels.
  void learn_one(const Sample<Scalar>& x, Label label)
    requires supervised
  {
    check_label(label, 0);
    learn_rows(x, {}, [&](Index /*row*/) { return label; });
  }

  /// The next `count` steps of what `fit` does: rows come in the seed's shuffled order, as often as their weights say.
  /// Returns false if the observer stopped the run.
  bool train(const Samples<Scalar>& x, Index count, const FitArguments& arguments = {})
    requires(!supervised)
  {
    return train(Dataset<Scalar>(x, {}, arguments.weights), count, arguments.observer);
  }

  /// The same with labels.
  bool train(const Samples<Scalar>& x, const Labels& y, Index count, const FitArguments& arguments = {})
    requires supervised
  {
    return train(Dataset<Scalar>(x, y, arguments.weights), count, arguments.observer);
  }

  /// The same for a data set in memory, which spares checking it in every call.
  bool train(const Dataset<Scalar>& data, Index count, const Observer& observer = {}) {
    detail::require(data.in_memory() != nullptr && data.ranks().count() == 1,
                    "train needs all rows in this process's memory; pass chunks to learn");
    detail::check_width(data.cols(), prototypes_.features());
    detail::require_within("count", static_cast<double>(count), 0, 1e15);
    if constexpr (supervised) data.require_labels();

    detail::ShuffledRows<Scalar> shuffled(data, learner_.options().seed, step_);
    const Index end = step_ + count;
    const Index interval = std::clamp<Index>(count / 100, 1, 10'000);
    while (step_ < end) {
      const Index length = observer.given() ? std::min(interval, end - step_) : count;
      const double error = train_shuffled(shuffled, data.labels(), length) / static_cast<double>(length);
      if (!observer({step_, std::max(end, steps()), error, prototypes_.count()})) return false;
    }
    return true;
  }

 private:
  static Label label_of(const Labels& y, Index row) { return supervised ? y.value(row) : 0; }

  void check_label(Label label, Index row) const {
    detail::require(rule_.has_class(label), "row ", row, " has the label ", label,
                    ", which no prototype has; start the stream from samples of every class");
  }

  template <class LabelOf>
  void learn_rows(const Samples<Scalar>& x, const Weights& weights, const LabelOf& label) {
    weights.checked_sum(x.rows());
    if (x.rows() == 0) return;
    detail::check_width(x.cols(), prototypes_.features());
    const Scalar largest = std::max(largest_magnitude_, detail::check_values(x));
    detail::check_range(largest, "X and the start");
    largest_magnitude_ = largest;

    [[maybe_unused]] const kernels::FlushDenormals flush{};
    const bool in_place = x.has_contiguous_rows();
    for (Index first = 0; first < x.rows(); first += block_.rows()) {
      const Index rows = std::min(block_.rows(), x.rows() - first);
      if (!in_place) x.middle_rows(first, rows).copy_to({block_.data(), block_.cols()});
      const auto sample = [&](Index i) { return i == rows ? nullptr : in_place ? &x(first + i, 0) : &block_(i, 0); };
      for (Index i = 0, row = first; i < rows; ++i, ++row) {
        if (weights[row] > 0) take_step(sample(i), sample(i + 1), label(row), weights[row]);
      }
      prototypes_.settle();
    }
  }

  // Returns the sum of the winners' distances.
  double train_shuffled(detail::ShuffledRows<Scalar>& shuffled, const Labels& y, Index count) {
    [[maybe_unused]] const kernels::FlushDenormals flush{};
    double error = 0;
    std::vector<Label> labels;
    for (const Index end = step_ + count; step_ < end;) {
      const auto [rows, values] = shuffled.next(end - step_);
      labels.resize(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) labels[i] = label_of(y, rows[i]);
      const Scalar* x = values;
      for (std::size_t i = 0; i < rows.size(); ++i, x += prototypes_.features()) {
        error += take_step(x, i + 1 < rows.size() ? x + prototypes_.features() : nullptr, labels[i], 1);
      }
      prototypes_.settle();
    }
    return error;
  }

  bool by_cosine() const { return directions_.rows() > 0; }

  double take_step(const Scalar* x, const Scalar* following, Label label, double weight) {
    return by_cosine() ? step_on_sphere(x, label, weight) : apply_rule(x, following, label, weight);
  }

  // A move shortens a prototype a little, so all are put back on the sphere before most have won a sample.
  [[gnu::noinline]] double step_on_sphere(const Scalar* x, Label label, double weight) {
    if (step_ % std::max<Index>(prototypes_.count() / 4, 16) == 0) {
      prototypes_.settle();
      Matrix<Scalar> w = prototypes_.matrix();
      detail::conform_to(Metric::cosine, w);
      prototypes_ = detail::MovingPrototypes<Scalar>(w);
    }
    Scalar* direction = &directions_(step_ % 2, 0);  // the last one is still the target of its moves
    std::copy_n(x, directions_.cols(), direction);
    detail::scale_to_unit_length(direction, 1, directions_.cols());
    const bool is_zero = detail::lacks_direction(Metric::cosine, direction, directions_.cols());
    return apply_rule(direction, nullptr, label, is_zero ? 0 : weight);
  }

  double apply_rule(const Scalar* x, const Scalar* following, Label label, double weight) {
    const detail::Winner<Scalar> winner = prototypes_.nearest(x, following);
    const double fraction = static_cast<double>(step_) / static_cast<double>(steps());
    rule_.apply(learner_, prototypes_, winner, {x, label, weight, step_++, fraction});
    return winner.distance;
  }

  Learner learner_;
  typename Learner::Rule rule_;
  detail::MovingPrototypes<Scalar> prototypes_;
  Matrix<Scalar> block_;
  Scalar largest_magnitude_;
  Matrix<Scalar> directions_;  // for the cosine, this sample and the last at length 1; else empty
  Index step_ = 0;
};

namespace detail {

/// Runs a stream's whole plan.
template <OnlineLearner Learner>
Report run_plan(Stream<Learner>& stream, const Dataset<typename Learner::Scalar>& data, const Observer& observer) {
  const bool finished = stream.train(data, stream.steps(), observer);
  return {finished ? StopReason::limit_reached : StopReason::stopped, stream.step()};
}

/// The same for a learner without labels, with its result.
template <OnlineLearner Learner>
typename Learner::Result fit_quantizer(Stream<Learner> stream, const Dataset<typename Learner::Scalar>& data,
                                       const Observer& observer) {
  const Report run = run_plan(stream, data, observer);
  typename Learner::Model model = stream.model();
  const QuantizerReport report = measured(run, model, data, stream.learner().options().threads);
  return {std::move(model), report};
}

}  // namespace detail
}  // namespace protovq
