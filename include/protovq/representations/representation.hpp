#pragma once

// A representation gives ITLVQ its distances; s(x) is their softmax, s_k ∝ exp(-σ_k·d(x, w_k)).

#include <concepts>
#include <cstdint>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/random.hpp>
#include <protovq/features/scaling.hpp>

namespace protovq {

/// The objective's gradient over some samples. A part that stays empty is not learned.
template <Real Scalar>
struct Gradient {
  PaddedMatrix<Scalar> prototypes;
  PaddedMatrix<Scalar> parameters;
  PaddedMatrix<Scalar> intermediate;  ///< any further sums over the samples that `finish` needs
};

/// One block of samples in a training step.
template <Real Scalar>
struct TrainingBlock {
  ConstPanel<Scalar> samples;  ///< scaled, with zero padding
  ConstPanel<Scalar> prototypes;
  /// Turns the block's distances, in place, into the slopes ∂F/∂distance, with zero padding.
  Callback<const Panel<Scalar>&> to_slopes;
  std::span<const std::uint64_t> keys;  ///< a random number for each sample, new in each step
  Scratch& scratch;
};

/// What the trainer should know about a representation.
struct RepresentationTraits {
  bool moves_prototypes = true;   ///< whether it has a gradient for them; if not, they are training samples
  bool takes_raw_inputs = false;  ///< whether to spare it centring, scaling and noise
  double parameter_rate = 0;      ///< Adam's step for `parameters()` at the default learning rate
  double sigma_pace = 1;          ///< a factor on the rates of σ, for distances that change much as it learns
  Index rows_per_prototype = 0;   ///< if positive, `parameters()` holds this many rows for each prototype in turn
  Index block_rows = 128;         ///< how many samples it should be given at once
  double sample_cost = 0;         ///< multiply-adds for one sample, beyond one for each prototype and feature
  double first_beta = 1;  ///< where the default β starts; below 1, p(j|w) stays sharp while the distances are poor
};

/// The base of every representation. Override `distances`, and `prototype_gradient` to let the prototypes move.
/// Const methods are called from many threads at once. Samples and prototypes come in scaled units.
template <Real Number>
class RepresentationBase {
 public:
  using Scalar = Number;
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;

  /// Sets distances(i, k) to the distance from sample i to prototype k.
  virtual void distances(In samples, In prototypes, Out distances, Scratch& scratch) const = 0;

  /// Sets gradient.row(k) to Σᵢ slopes(i, k) · ∂distance(i, k)/∂w_k and returns true. By default there is none.
  virtual bool prototype_gradient(In /*samples*/, In /*prototypes*/, In /*slopes*/, Out /*gradient*/) const {
    return false;
  }

  // The rest serves representations with parameters or caches, in the order in which the trainer calls it.

  virtual RepresentationTraits traits() const { return {}; }

  /// Shapes and fills `parameters()` before training.
  virtual void initialise(In /*prototypes*/, const FeatureScaling<Scalar>& /*scaling*/, Random& /*random*/) {}

  /// Rebuilds caches after any change to the prototypes or parameters; rejects parameters that do not fit.
  virtual void prepare(In /*prototypes*/, Workers& /*workers*/) {}

  /// Value and gradient in one: computes the distances, has them turned into slopes, and overwrites `gradient`.
  virtual void differentiate(const TrainingBlock<Scalar>& block, Gradient<Scalar>& gradient) const {
    const Out slopes = block.scratch.template panel<Scalar>(block.samples.rows(), block.prototypes.rows());
    distances(block.samples, block.prototypes, slopes, block.scratch);
    block.to_slopes(slopes);
    gradient.prototypes.resize(block.prototypes.rows(), block.prototypes.cols());
    if (!prototype_gradient(block.samples, block.prototypes, read_only(slopes), gradient.prototypes.panel())) {
      gradient.prototypes = {};
    }
  }

  /// Completes the sum of the blocks' gradients with whatever needs doing only once a step.
  virtual void finish(In /*prototypes*/, Gradient<Scalar>& /*gradient*/, Workers& /*workers*/) {}

  /// Constrains the parameters after a step, or decays them in proportion to `rate`, which is smaller for more data.
  virtual void constrain(double /*rate*/, Workers& /*workers*/) {}

  /// What is learned besides the prototypes.
  const PaddedMatrix<Scalar>& parameters() const { return parameters_; }
  PaddedMatrix<Scalar>& parameters() { return parameters_; }

  RepresentationBase() = default;
  RepresentationBase(const RepresentationBase&) = default;
  RepresentationBase(RepresentationBase&&) noexcept = default;
  RepresentationBase& operator=(const RepresentationBase&) = default;
  RepresentationBase& operator=(RepresentationBase&&) noexcept = default;
  virtual ~RepresentationBase() = default;

 private:
  PaddedMatrix<Scalar> parameters_;
};

/// A copyable class that implements RepresentationBase<Scalar>. With `override`, a misspelt hook does not compile.
template <class T, class Scalar>
concept Representation = std::derived_from<T, RepresentationBase<Scalar>> && std::copyable<T>;

}  // namespace protovq
