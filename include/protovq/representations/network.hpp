#pragma once

// A small convolutional network, as an encoder for the embedding representation.

#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/representations/layer.hpp>

namespace protovq {

/// Layers applied in turn. The parameters are those of each layer in turn: its filters, each laid out like an image,
/// then its biases.
template <Real Scalar>
class Network {
 public:
  /// What `forward` leaves in the scratch memory for `backward`.
  using Trace = std::span<const typename detail::Convolution<Scalar>::Trace>;

  /// A network with random weights, uniform within ±1/√(inputs of a unit), and biases of zero.
  Network(const ImageShape& shape, std::vector<Layer> layers, std::uint64_t seed = 0) : layers_(std::move(layers)) {
    const std::vector<detail::LayerSizes> all = measure(shape);
    std::vector<Scalar> values;
    Random random(seed);
    for (const detail::LayerSizes& sizes : all) {
      const double bound = 1 / std::sqrt(static_cast<double>(sizes.window.size()));
      for (Index i = 0; i < sizes.parameters(); ++i) {
        values.push_back(i < sizes.weights() ? static_cast<Scalar>(bound * (2 * random.uniform() - 1)) : 0);
      }
    }
    build(all, values);
  }

  /// A network with the given parameters.
  Network(const ImageShape& shape, std::vector<Layer> layers, std::span<const Scalar> parameters)
      : layers_(std::move(layers)) {
    build(measure(shape), parameters);
  }

  const ImageShape& shape() const { return stages_.front().sizes().input; }
  const std::vector<Layer>& layers() const { return layers_; }
  Index inputs() const { return shape().size(); }
  Index outputs() const { return stages_.back().sizes().output.size(); }
  std::span<const Scalar> parameters() const { return parameters_; }

  /// Replaces all parameters.
  void set_parameters(std::span<const Scalar> values) {
    check_count(values, std::ssize(parameters_));
    std::ranges::copy(values, parameters_.begin());
    const Scalar* next = parameters_.data();
    for (auto& stage : stages_) {
      stage.set_parameters(next);
      next += stage.sizes().parameters();
    }
  }

  /// Writes the code of each row of `x`.
  void encode(const Samples<Scalar>& x, const Panel<Scalar>& codes, Scratch& scratch) const {
    run(x, codes, false, scratch);
  }

  /// The same, keeping what `backward` needs until `scratch` is released.
  Trace forward(const Samples<Scalar>& x, const Panel<Scalar>& codes, Scratch& scratch) const {
    return run(x, codes, true, scratch);
  }

  /// Writes the gradient for the parameters, summed over the rows, given that for the codes.
  void backward(const Trace& trace, const Samples<Scalar>& code_gradient, std::span<Scalar> gradient,
                Scratch& scratch) const {
    const Index images = code_gradient.rows();
    Scalar* behind = stages_.back().take_outputs(images, scratch);
    code_gradient.copy_to({behind, outputs()});
    Index start = std::ssize(parameters_);
    for (std::size_t i = stages_.size() - 1; i > 0; --i) {
      start -= stages_[i].sizes().parameters();
      Scalar* before = stages_[i - 1].take_outputs(images, scratch);
      stages_[i].backward_sparse(trace[i], images, behind, parameters_.data() + start, gradient.data() + start, before,
                                 scratch);
      behind = before;
    }
    stages_[0].backward_dense(trace[0], images, behind, gradient.data(), scratch);
  }

 private:
  static constexpr std::size_t most_layers = 1000;

  static void check_count(std::span<const Scalar> values, Index count) {
    detail::require(std::ssize(values) == count, "there are ", values.size(), " parameters but the layers have ",
                    count);
  }

  std::vector<detail::LayerSizes> measure(const ImageShape& shape) const {
    detail::check_shape(shape);
    detail::require_within("the number of layers", static_cast<double>(layers_.size()), 1, most_layers);
    std::vector<detail::LayerSizes> all;
    for (const Layer& layer : layers_) {
      all.push_back(detail::LayerSizes(layer, all.empty() ? shape : all.back().output, std::ssize(all)));
    }
    return all;
  }

  void build(const std::vector<detail::LayerSizes>& all, std::span<const Scalar> values) {
    Index count = 0;
    for (const detail::LayerSizes& sizes : all) count += sizes.parameters();
    check_count(values, count);
    detail::check_values(Sample<Scalar>(values), "the parameter vector");
    for (std::size_t i = 0; i < all.size(); ++i) stages_.emplace_back(layers_[i], all[i]);
    parameters_.resize(values.size());
    set_parameters(values);
  }

  Trace run(const Samples<Scalar>& x, const Panel<Scalar>& codes, bool for_backward, Scratch& scratch) const {
    detail::require(x.cols() == inputs(), "X has ", x.cols(), " columns but layer 0 takes ", inputs());
    const auto trace = scratch.take<typename detail::Convolution<Scalar>::Trace>(std::ssize(stages_));
    Scalar* values = scratch.take<Scalar>(x.rows() * inputs()).data();
    x.copy_to({values, inputs()});
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      trace[i] = stages_[i].forward(values, x.rows(), for_backward, scratch);
      values = trace[i].output;
    }
    Samples<Scalar>(values, x.rows(), outputs(), outputs(), 1).copy_to(detail::output_rows(codes));
    return trace;
  }

  std::vector<Layer> layers_;
  std::vector<detail::Convolution<Scalar>> stages_;
  AlignedVector<Scalar> parameters_;
};

}  // namespace protovq
