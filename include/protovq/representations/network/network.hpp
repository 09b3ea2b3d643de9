#pragma once

// A small convolutional network, as an encoder for the embedding representation.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/features/scaling.hpp>
#include <protovq/representations/network/layer.hpp>

namespace protovq {

/// Layers applied in turn. The parameters are those of each layer in turn: its filters, each laid out like an image,
/// then its biases.
template <Real Scalar>
class Network {
 public:
  /// What `forward` leaves in the scratch memory for `backward`.
  using Trace = std::span<const typename detail::Convolution<Scalar>::Trace>;

  /// A new network. Its weights are random, and training draws them again from its own seed.
  Network(const ImageShape& shape, std::vector<Layer> layers) : layers_(std::move(layers)) {
    build(measure(shape));
    scaling_ = FeatureScaling<Scalar>::identity(shape.channels);
    Random random(0);
    draw_weights(random);
  }

  /// A network with the given parameters, which training starts from. `scaling` has an entry for each channel.
  Network(const ImageShape& shape, std::vector<Layer> layers, std::span<const Scalar> parameters,
          FeatureScaling<Scalar> scaling)
      : layers_(std::move(layers)), scaling_(std::move(scaling)) {
    const std::vector<detail::LayerSizes> sizes = measure(shape);
    check_count(parameters, parameter_count(sizes));
    detail::check_values(Sample<Scalar>(parameters), "the parameter vector");
    detail::require(scaling_.features() == shape.channels, "the scaling has ", scaling_.features(),
                    " entries but the images have ", shape.channels, " channels");
    build(sizes);
    set_parameters(parameters);
  }

  const ImageShape& shape() const { return stages_.front().sizes().input; }
  const std::vector<Layer>& layers() const { return layers_; }
  Index inputs() const { return shape().size(); }
  Index outputs() const { return stages_.back().sizes().output.size(); }
  std::span<const Scalar> parameters() const { return parameters_; }
  /// What is done to each channel before the first layer.
  const FeatureScaling<Scalar>& scaling() const { return scaling_; }

  /// The multiply-adds for one sample.
  double cost() const {
    double total = 0;
    for (const auto& stage : stages_) total += stage.cost();
    return total;
  }

  /// Readies a new network for data like `examples`: draws its weights, and scales each channel to the range from 0
  /// to 1. A network that has been given parameters stays as it is.
  void initialise(const Samples<Scalar>& examples, Random& random) {
    check_inputs(examples);
    detail::require_at_least("the number of examples", examples.rows(), 1);
    if (!is_new_) return;
    draw_weights(random);
    const Index channels = shape().channels;
    Vector<Scalar> lowest(channels);
    Vector<Scalar> factor(channels);
    for (Index channel = 0; channel < channels; ++channel) {
      Scalar low = largest_value<Scalar>;
      Scalar high = -low;
      for (Index i = 0; i < examples.rows(); ++i) {
        for (Index j = channel; j < inputs(); j += channels) {
          low = std::min(low, examples(i, j));
          high = std::max(high, examples(i, j));
        }
      }
      lowest[channel] = low;
      factor[channel] = high - low > smallest_range<Scalar> / 1000 ? 1 / (high - low) : 1;
    }
    scaling_ = {lowest, factor};
  }

  /// Replaces all parameters.
  void set_parameters(std::span<const Scalar> values) {
    check_count(values, std::ssize(parameters_));
    std::ranges::copy(values, parameters_.begin());
    is_new_ = false;
    update_stages();
  }

  /// The code of each row of `x`.
  Matrix<Scalar> encode(const Samples<Scalar>& x) const {
    detail::check_values(x);
    Matrix<Scalar> codes(x.rows(), outputs());
    Scratch scratch;
    for (Index first = 0; first < x.rows(); first += block_rows) {
      scratch.release();
      const Panel<Scalar> block = scratch.panel<Scalar>(std::min(block_rows, x.rows() - first), outputs());
      encode(x.middle_rows(first, block.rows()), block, scratch);
      Samples<Scalar>(block).copy_to({&codes(first, 0), outputs()});
    }
    return codes;
  }

  /// The same for a few rows, into `codes`.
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
    check_count(gradient, std::ssize(parameters_));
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
  static constexpr Index block_rows = 12;

  static void check_count(std::span<const Scalar> values, Index count) {
    detail::require(std::ssize(values) == count, "there are ", values.size(), " parameters but the layers have ",
                    count);
  }

  std::vector<detail::LayerSizes> measure(const ImageShape& shape) const {
    detail::check_shape(shape);
    detail::require_within("the number of layers", static_cast<double>(layers_.size()), 1, most_layers);
    std::vector<detail::LayerSizes> all;
    for (const Layer& layer : layers_) {
      const ImageShape input = all.empty() ? shape : all.back().output;
      all.emplace_back(layer, input, std::ssize(all));
    }
    return all;
  }

  static Index parameter_count(const std::vector<detail::LayerSizes>& all) {
    Index count = 0;
    for (const detail::LayerSizes& sizes : all) count += sizes.parameters();
    return count;
  }

  void check_inputs(const Samples<Scalar>& x) const {
    detail::require(x.cols() == inputs(), "X has ", x.cols(), " columns but layer 0 takes ", shape().height, "x",
                    shape().width, "x", shape().channels, " = ", inputs());
  }

  void build(const std::vector<detail::LayerSizes>& all) {
    for (std::size_t i = 0; i < all.size(); ++i) stages_.emplace_back(layers_[i], all[i]);
    parameters_.resize(detail::to_size(parameter_count(all)));
  }

  // Uniform within ±1/√(inputs of a unit). The biases stay zero.
  void draw_weights(Random& random) {
    auto next = parameters_.begin();
    for (const auto& stage : stages_) {
      const double bound = 1 / std::sqrt(static_cast<double>(stage.sizes().window.size()));
      std::generate_n(next, stage.sizes().weights(),
                      [&] { return static_cast<Scalar>(bound * (2 * random.uniform() - 1)); });
      next += stage.sizes().parameters();
    }
    update_stages();
  }

  void update_stages() {
    const Scalar* next = parameters_.data();
    for (auto& stage : stages_) {
      stage.set_parameters(next);
      next += stage.sizes().parameters();
    }
  }

  Scalar* scaled(const Samples<Scalar>& x, Scratch& scratch) const {
    const std::span<Scalar> values = scratch.take<Scalar>(x.rows() * inputs());
    x.copy_to({values.data(), inputs()});
    for (Index channel = 0, channels = shape().channels; channel < channels; ++channel) {
      const Scalar centre = scaling_.centre()[channel];
      const Scalar factor = scaling_.factor()[channel];
      for (Index i = channel; i < std::ssize(values); i += channels) {
        values[detail::to_size(i)] = (values[detail::to_size(i)] - centre) * factor;
      }
    }
    return values.data();
  }

  Trace run(const Samples<Scalar>& x, const Panel<Scalar>& codes, bool for_backward, Scratch& scratch) const {
    check_inputs(x);
    const auto trace = scratch.take<typename detail::Convolution<Scalar>::Trace>(std::ssize(stages_));
    const Scalar* values = scaled(x, scratch);
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      trace[i] = stages_[i].forward(values, x.rows(), for_backward, scratch);
      values = trace[i].output;
    }
    Samples<Scalar>(values, x.rows(), outputs(), outputs(), 1).copy_to(detail::output_rows(codes));
    return trace;
  }

  std::vector<Layer> layers_;
  FeatureScaling<Scalar> scaling_ = FeatureScaling<Scalar>::identity(1);
  std::vector<detail::Convolution<Scalar>> stages_;
  AlignedVector<Scalar> parameters_;
  bool is_new_ = true;
};

}  // namespace protovq
