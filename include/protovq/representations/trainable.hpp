#pragma once

// How the trainer and the model see any representation: through one interface on padded blocks. The built-in ones
// implement it with kernels, and representation.hpp adapts a user's plain struct to it.

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <protovq/core/callback.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/random.hpp>
#include <protovq/features/curves.hpp>

namespace protovq {

/// What the trainer should know about a representation. Each member decides one thing.
struct RepresentationTraits {
  bool takes_raw_inputs = false;  ///< whether to spare it the features' curves
  bool is_regularised = true;     ///< whether it trains by a recipe's noise and compactness, or without
  double learning_rate = 0;       ///< Adam's step; 0 derives it from the length of the run
  double parameter_rate = 0.01;   ///< the step of `parameters()` at a learning rate of 0.03
  double sigma_pace = 1;          ///< a factor on the rates of σ, for distances that change much as it learns
  double first_beta = 1;      ///< where the default β starts; below 1, p(j|w) stays sharp while the distances are poor
  Index start_per_class = 0;  ///< the most prototypes a class to start from by default; 0 for no limit
  Index rows_per_prototype = 0;  ///< if positive, `parameters()` holds this many rows for each prototype in turn
  Index largest_batch = 256;     ///< by default
  Index block_rows = 128;        ///< how many samples it should be given at once
  double sample_cost = 0;        ///< multiply-adds for one sample, beyond one for each prototype and feature
};

namespace detail {

/// The objective's gradient over some samples. A part that stays empty is not learned.
template <Real Scalar>
struct Gradient {
  PaddedMatrix<Scalar> prototypes;
  PaddedMatrix<Scalar> parameters;
  PaddedMatrix<Scalar> gates;
  PaddedMatrix<Scalar> intermediate;  ///< any further sums over the samples that `finish` needs
};

/// One block of samples in a training step.
template <Real Scalar>
struct TrainingBlock {
  ConstPanel<Scalar> samples;  ///< with zero padding
  ConstPanel<Scalar> prototypes;
  /// Turns the block's distances, in place, into the slopes ∂F/∂distance, with zero padding.
  Callback<const Panel<Scalar>&> to_slopes;
  std::span<const std::uint64_t> keys;  ///< a random number for each sample, new in each step
  Scratch& scratch;
  const Panel<Scalar>* sample_gradient = nullptr;  ///< gets ∂F/∂sample, if it is wanted
};

/// What a representation starts from.
template <Real Scalar>
struct RepresentationStart {
  ConstPanel<Scalar> prototypes;
  const FeatureCurves<Scalar>& curves;
  Index mixing_rank;  ///< that of a learned metric whose shape is left open
  Random& random;
};

/// Working memory that holds pointers into itself, so a copy starts empty.
template <class T>
struct Uncopied {
  T value;

  Uncopied() = default;
  Uncopied(const Uncopied& /*other*/) {}
  Uncopied(Uncopied&&) noexcept = default;
  Uncopied& operator=(Uncopied other) noexcept {
    std::destroy_at(&value);  // assigning to a view would write through it
    std::construct_at(&value, std::move(other.value));
    return *this;
  }
  ~Uncopied() = default;
};

/// Const methods are called from many threads at once. The others come in the order in which the trainer calls them.
template <Real Scalar>
class Trainable {
 public:
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;

  /// The distance from each row of x to each row of w.
  template <class Self>
  [[nodiscard]] Matrix<Scalar> distances(this Self self, const Samples<Scalar>& x, const Samples<Scalar>& w) {
    check_width(x.cols(), w.cols());
    const PaddedMatrix<Scalar> samples = padded_copy(x);
    const PaddedMatrix<Scalar> prototypes = padded_copy(w);
    Workers alone(1);
    Scratch scratch;
    self.prepare(prototypes.panel(), alone);
    const Out result = scratch.panel<Scalar>(x.rows(), w.rows());
    self.measure(samples.panel(), prototypes.panel(), result, scratch);
    return Samples<Scalar>(result).copy();
  }

  virtual RepresentationTraits traits() const { return {}; }
  /// If not, they stay the training samples that they start as.
  virtual bool moves_prototypes() const { return true; }
  /// Whether `differentiate` can give the gradient for the samples, by which the features' curves learn.
  virtual bool differentiates_samples() const { return false; }

  /// Shapes and fills what is learned.
  virtual void initialise(const RepresentationStart<Scalar>& /*start*/) {}
  /// Makes the present parameters the start that `penalise` draws them to.
  virtual void anchor() {}
  /// Rebuilds caches after any change to the prototypes or parameters; rejects parameters that do not fit.
  virtual void prepare(In prototypes, Workers& workers) = 0;
  /// Sets distances(i, k) to the distance from sample i to prototype k.
  virtual void measure(In samples, In prototypes, Out distances, Scratch& scratch) const = 0;
  /// Value and gradient in one: computes the distances, has them turned into slopes, and overwrites `gradient`.
  virtual void differentiate(const TrainingBlock<Scalar>& block, Gradient<Scalar>& gradient) const = 0;
  /// Completes the sum of the blocks' gradients with whatever needs doing only once a step.
  virtual void finish(In /*prototypes*/, Gradient<Scalar>& /*gradient*/, Workers& /*workers*/) {}
  /// Adds the gradient of `strength` times the parameters' squared distance from their start, if they have one.
  virtual void penalise(double /*strength*/, Gradient<Scalar>& /*gradient*/) const {}
  /// Restores the parameters' constraints after a step.
  virtual void constrain(Workers& /*workers*/) {}

  /// What is learned besides the prototypes and the gates.
  [[nodiscard]] const PaddedMatrix<Scalar>& parameters() const { return parameters_; }
  PaddedMatrix<Scalar>& parameters() { return parameters_; }
  /// One row with a learned factor for each feature, or nothing.
  [[nodiscard]] const PaddedMatrix<Scalar>& gates() const { return gates_; }
  PaddedMatrix<Scalar>& gates() { return gates_; }

  Trainable() = default;
  Trainable(const Trainable&) = default;
  Trainable(Trainable&&) noexcept = default;
  Trainable& operator=(const Trainable&) = default;
  Trainable& operator=(Trainable&&) noexcept = default;
  virtual ~Trainable() = default;

 private:
  PaddedMatrix<Scalar> parameters_;
  PaddedMatrix<Scalar> gates_;
};

}  // namespace detail
}  // namespace protovq
