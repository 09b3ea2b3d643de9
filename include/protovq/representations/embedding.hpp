#pragma once

// The paper's Siamese representation: one encoder for the samples and the prototypes.

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/representations/network/encoder.hpp>
#include <protovq/representations/network/network.hpp>
#include <protovq/representations/points.hpp>

namespace protovq {

/// Writes a changed copy of each training sample; `keys` holds a random number for each. See Jitter.
template <Real Scalar>
using Augmentation =
    std::function<void(const Samples<Scalar>& x, const Panel<Scalar>& result, std::span<const std::uint64_t> keys)>;

namespace detail {

/// Encodes `x` and returns what the backward pass needs, if there is one.
template <Real Scalar, Encoder<Scalar> F>
auto traced(const F& encoder, const Samples<Scalar>& x, const Panel<Scalar>& codes, Scratch& scratch) {
  if constexpr (TrainableEncoder<F, Scalar>) {
    return encoder.forward(x, codes, scratch);
  } else {
    encoder.encode(x, codes, scratch);
    return nullptr;
  }
}

}  // namespace detail

/// d(x, w) = ‖f(x) - f(w)‖². The prototypes stay the training samples that they start as, and f is learned.
template <Real Scalar, Encoder<Scalar> F = Network<Scalar>>
class Embedding final : public detail::Trainable<Scalar> {
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;
  using Points = detail::Points<Scalar>;
  static constexpr bool trainable = TrainableEncoder<F, Scalar>;

  // A misspelt method would otherwise freeze the encoder without a word.
  static_assert(trainable || !(
                                 requires { &F::backward; } || requires { &F::set_parameters; }),
                "the encoder has a part of TrainableEncoder but not all of it");

 public:
  explicit Embedding(F encoder, Augmentation<Scalar> augmentation = {})
      : encoder_(std::move(encoder)), augmentation_(std::move(augmentation)) {
    detail::require_at_least("the encoder's outputs()", encoder_.outputs(), 1);
    take_parameters();
  }

  /// An embedding that leaves even a trainable encoder as it is.
  static Embedding frozen(F encoder, Augmentation<Scalar> augmentation = {}) {
    Embedding embedding(std::move(encoder), std::move(augmentation));
    embedding.parameters() = {};
    return embedding;
  }

  const F& encoder() const { return encoder_; }
  bool is_frozen() const { return this->parameters().empty(); }

  RepresentationTraits traits() const override {
    return {.takes_raw_inputs = true,
            .is_regularised = false,
            .learning_rate = 0.03,
            .parameter_rate = 2e-3,
            .first_beta = is_frozen() ? 1 : 0.1,
            .start_per_class = 10,  // each costs as much as a sample in every step
            .largest_batch = 128,
            .block_rows = 16,
            .sample_cost = sample_cost()};
  }
  bool moves_prototypes() const override { return false; }

  void initialise([[maybe_unused]] const detail::RepresentationStart<Scalar>& start) override {
    if constexpr (requires { encoder_.initialise(Samples<Scalar>(start.prototypes), start.random); }) {
      encoder_.initialise(Samples<Scalar>(start.prototypes), start.random);
    }
    if (!is_frozen()) take_parameters();
  }

  void prepare(In prototypes, Workers& workers) override {
    if constexpr (trainable) {
      const PaddedMatrix<Scalar>& values = this->parameters();
      if (!is_frozen()) encoder_.set_parameters(values.row(0).first(detail::to_size(values.cols())));
    }
    codes_.resize(prototypes.rows(), encoder_.outputs());
    std::vector<Group>& groups = groups_.value;
    groups.resize(detail::to_size(detail::block_count(prototypes.rows(), group_rows)));
    workers.for_each(std::ssize(groups), group_rows * sample_cost(), [&](Index task, int /*worker*/) {
      Group& group = groups[detail::to_size(task)];
      group.first = task * prototypes.rows() / std::ssize(groups);
      const Index rows = (task + 1) * prototypes.rows() / std::ssize(groups) - group.first;
      group.prototypes = Samples<Scalar>(prototypes).middle_rows(group.first, rows);
      group.trace.reset();
      group.scratch.release();
      const Out codes = panel_at(codes_.row(group.first).data(), rows, codes_.cols());
      group.trace.emplace(detail::traced(encoder_, group.prototypes, codes, group.scratch));
    });
    detail::check_values<Scalar>(codes_.panel(), "the matrix of the prototypes' codes");
    points_.set(std::as_const(codes_).panel(), workers);
  }

  void measure(In samples, In /*prototypes*/, Out distances, Scratch& scratch) const override {
    const Out z = scratch.panel<Scalar>(samples.rows(), codes_.cols());
    encoder_.encode(samples, z, scratch);
    detail::require(detail::has_valid_values<Scalar>(z), "the encoder gave a code that is not finite or lies beyond ±",
                    largest_value<Scalar>);
    points_.distances(z, distances);
  }

  // Passes the samples back through f, and leaves the gradient for the prototypes' codes in gradient.intermediate.
  void differentiate(const detail::TrainingBlock<Scalar>& block, detail::Gradient<Scalar>& gradient) const override {
    const Samples<Scalar> x = augmented(block);
    const Out z = block.scratch.template panel<Scalar>(x.rows(), codes_.cols());
    auto trace = detail::traced(encoder_, x, z, block.scratch);
    const In slopes = points_.slopes(z, block);
    if (is_frozen()) return;
    const Out totals = block.scratch.template panel<Scalar>(1, codes_.rows());
    gradient.intermediate.resize(codes_.rows(), codes_.cols());
    Points::sum_pulls(read_only(z), slopes, gradient.intermediate.panel(), totals);
    Points::finish(codes_.panel(), gradient.intermediate.panel(), totals.data());
    const Out z_gradient = Points::sample_gradient(read_only(z), codes_.panel(), slopes, block.scratch);
    backward(std::move(trace), z_gradient, gradient.parameters, block.scratch);
  }

  // Passes the prototypes back through f.
  void finish(In /*prototypes*/, detail::Gradient<Scalar>& gradient, Workers& workers) override {
    if (is_frozen()) return;
    const Samples<Scalar> code_gradient(gradient.intermediate.panel());
    std::vector<Group>& groups = groups_.value;
    workers.for_each(std::ssize(groups), group_rows * sample_cost(), [&](Index task, int /*worker*/) {
      Group& group = groups[detail::to_size(task)];
      backward(std::move(*group.trace), code_gradient.middle_rows(group.first, group.prototypes.rows()), group.gradient,
               group.scratch);
    });
    for (Group& group : groups) combine(1, group.gradient.flat(), 1, gradient.parameters.flat());
  }

 private:
  using Trace = decltype(detail::traced(std::declval<const F&>(), Samples<Scalar>(), std::declval<const Out&>(),
                                        std::declval<Scratch&>()));

  // The prototypes that one worker takes through f and back.
  struct Group {
    Index first = 0;
    Samples<Scalar> prototypes;
    Scratch scratch;
    std::optional<Trace> trace;
    PaddedMatrix<Scalar> gradient;
  };

  static constexpr Index group_rows = 6;

  double sample_cost() const {
    if constexpr (requires { encoder_.cost(); }) {
      return static_cast<double>(encoder_.cost());
    } else {
      return 1e5;
    }
  }

  void take_parameters() {
    if constexpr (trainable) {
      const auto& owned = encoder_.parameters();
      const std::span<const Scalar> values = owned;
      this->parameters().reset(1, std::ssize(values));
      std::ranges::copy(values, this->parameters().flat().begin());
    }
  }

  Samples<Scalar> augmented(const detail::TrainingBlock<Scalar>& block) const {
    if (!augmentation_) return block.samples;
    const Out changed = block.scratch.template panel<Scalar>(block.samples.rows(), block.samples.cols());
    augmentation_(block.samples, changed, block.keys);
    return changed;
  }

  void backward(Trace trace, const Samples<Scalar>& code_gradient, PaddedMatrix<Scalar>& gradient,
                Scratch& scratch) const {
    if constexpr (trainable) {
      gradient.resize(1, this->parameters().cols());
      encoder_.backward(std::move(trace), code_gradient, gradient.flat().first(detail::to_size(gradient.cols())),
                        scratch);
    }
  }

  F encoder_;
  Augmentation<Scalar> augmentation_;
  PaddedMatrix<Scalar> codes_;
  Points points_;
  detail::Uncopied<std::vector<Group>> groups_;
};

}  // namespace protovq
