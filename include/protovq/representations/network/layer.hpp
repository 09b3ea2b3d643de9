#pragma once

// One layer of a Network: its description, and its two passes over a few images.

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/kernels/dense/convolution.hpp>

namespace protovq {

using Activation = kernels::Activation;

/// How a sample's values form an image: by rows, with the channels of a pixel side by side.
struct ImageShape {
  Index height = 1;
  Index width = 1;
  Index channels = 1;

  Index size() const { return height * width * channels; }
  bool operator==(const ImageShape&) const = default;
};

/// A convolution or a dense layer, with its pooling and activation.
struct Layer {
  Index units = 0;      ///< filters of a convolution, or outputs of a dense layer
  Index window = 0;     ///< side of the square filters, at stride 1 with no padding; 0 makes the layer dense
  bool pooled = false;  ///< keep the largest of each 2x2 block; an odd last row or column is dropped
  Activation activation = Activation::none;

  bool operator==(const Layer&) const = default;
};

namespace detail {

/// No image and no layer may have more values than this.
inline constexpr Index most_layer_values = Index{1} << 28;

/// Rejects an image shape that is empty or too large.
inline void check_shape(const ImageShape& shape) {
  require(std::min({shape.height, shape.width, shape.channels}) >= 1 &&
              double(shape.height) * double(shape.width) * double(shape.channels) <= double(most_layer_values),
          "the image shape is ", shape.height, "x", shape.width, "x", shape.channels, " but must have from 1 to ",
          most_layer_values, " values");
}

/// The sizes of a layer on a given input. A dense layer is a convolution whose window is the whole image.
struct LayerSizes {
  ImageShape input;
  ImageShape window;
  ImageShape output;

  /// Rejects a layer that does not fit; `number` counts from 0.
  LayerSizes(const Layer& layer, const ImageShape& image, Index number) : input(image), window(image) {
    const auto check = [&](bool fits, const auto&... why) {
      require(fits, "layer ", number, ", on its input of ", image.height, "x", image.width, "x", image.channels, ", ",
              why...);
    };
    check(layer.units >= 1, "has ", layer.units, " units but needs at least 1");
    check(layer.window >= 0 && layer.window <= std::min(image.height, image.width), "has a window of ", layer.window,
          ", which does not fit");
    check(layer.activation >= Activation::none && layer.activation <= Activation::relu, "has an unknown activation");
    if (layer.window > 0) window = {layer.window, layer.window, image.channels};
    const Index side = layer.pooled ? 2 : 1;
    output = {(image.height - window.height + 1) / side, (image.width - window.width + 1) / side, layer.units};
    check(output.height >= 1 && output.width >= 1, "leaves less than 2x2 to pool");
    check(layer.units <= most_layer_values / std::max(window.size(), cells()), "has more than ", most_layer_values,
          " weights or outputs");
  }

  Index cells() const { return output.height * output.width; }
  Index weights() const { return output.channels * window.size(); }
  Index parameters() const { return weights() + output.channels; }
};

/// A layer at work. Images lie end to end. Its parameters are one filter after another, then the biases.
template <Real Scalar>
class Convolution {
 public:
  /// What the backward pass needs of the forward pass.
  struct Trace {
    const Scalar* input;
    Scalar* output;
    Scalar* winners;
  };

  Convolution(const Layer& layer, const LayerSizes& sizes)
      : sizes_(sizes), pool_(layer.pooled ? 4 : 1), activation_(layer.activation), bias_(1, layer.units) {
    const Index side = layer.pooled ? 2 : 1;
    for (Index cell = 0; cell < sizes.cells(); ++cell) {
      for (Index i = 0; i < pool_; ++i) {
        const Index y = cell / sizes.output.width * side + i / 2;
        const Index x = cell % sizes.output.width * side + i % 2;
        corners_.push_back(y * run_stride() + x * sizes.input.channels);
      }
    }
    for (Index k = 0; k < sizes.window.size(); ++k)
      places_.push_back(k / run_length() * run_stride() + k % run_length());
  }

  const LayerSizes& sizes() const { return sizes_; }
  double cost() const { return static_cast<double>(corners_.size()) * static_cast<double>(sizes_.weights()); }

  void set_parameters(const Scalar* parameters) {
    transpose_into<Scalar>({parameters, units(), depth(), depth(), 1}, filters_);
    std::copy_n(parameters + sizes_.weights(), units(), bias_.flat().data());
  }

  /// Room for the outputs of `images` images, or for their gradient.
  Scalar* take_outputs(Index images, Scratch& scratch) const {
    return scratch.take<Scalar>(images * sizes_.output.size() + kernels::padded<Scalar>(1)).data();
  }

  Trace forward(const Scalar* input, Index images, bool keep_winners, Scratch& scratch) const {
    const Trace trace{input, take_outputs(images, scratch),
                      keep_winners && pool_ > 1 ? take_outputs(images, scratch) : nullptr};
    const Panel<Scalar> sums = scratch.panel<Scalar>(std::min(strip, images * std::ssize(corners_)), units());
    for_each_strip(trace, images, [&](const kernels::Cells<Scalar>& cells, const kernels::Size* corners) {
      product({{input, corners, places_.data()},
               input_rows(filters_.panel()),
               output_rows(sums),
               cells.count * pool_,
               depth(),
               units(),
               false});
      kernels::dispatch<kernels::PoolAndActivate>(input_rows(sums), bias_.flat().data(), cells);
    });
    return trace;
  }

  /// Writes the gradient for the parameters alone, as one dense product. It suits the first layer, whose windows
  /// tend to have rows too short for a register.
  void backward_dense(const Trace& trace, Index images, const Scalar* output_gradient, Scalar* gradient,
                      Scratch& scratch) const {
    const Panel<Scalar> sums = scratch.panel<Scalar>(strip, units());
    const Panel<Scalar> filters = scratch.panel<Scalar>(depth(), units());
    Scalar* bias = take_zeros(kernels::padded<Scalar>(units()), scratch);
    for_each_strip(trace, images, [&](const kernels::Cells<Scalar>& cells, const kernels::Size* corners) {
      const Index done = cells.values - trace.output;
      kernels::dispatch<kernels::Unpool>(cells, output_gradient + done, output_rows(sums), bias);
      product({{trace.input, places_.data(), corners},
               input_rows(sums),
               output_rows(filters),
               depth(),
               cells.count * pool_,
               units(),
               done > 0});
    });
    Samples<Scalar>(filters).transposed().copy_to({gradient, depth()});
    std::copy_n(bias, units(), gradient + sizes_.weights());
  }

  /// Writes the gradients for the parameters and the input. It visits only the windows that won their pool and passed
  /// the activation, at most a quarter of a pooled layer's.
  void backward_sparse(const Trace& trace, Index images, const Scalar* output_gradient, const Scalar* parameters,
                       Scalar* gradient, Scalar* input_gradient, Scratch& scratch) const {
    const Index inputs = sizes_.input.size();
    const Index group = std::clamp<Index>(cache_bytes / (inputs * Index{sizeof(Scalar)}), 1, images);
    const Panel<Scalar> sums = scratch.panel<Scalar>(group * sizes_.cells(), units());
    const auto hits = scratch.take<kernels::Hit<Scalar>>(group * sizes_.output.size());
    const auto starts = scratch.take<kernels::Size>(units() + 1);
    const kernels::Hits<Scalar> all{hits.data(),          starts.data(), units(),
                                    sizes_.window.height, run_length(),  run_stride()};
    Scalar* bias = take_zeros(kernels::padded<Scalar>(units()), scratch);
    std::fill_n(gradient, sizes_.weights(), Scalar{0});
    for (Index first = 0; first < images; first += group) {
      const Index count = std::min(group, images - first);
      kernels::Cells<Scalar> cells = cells_of(trace, first * sizes_.cells(), count * sizes_.cells());
      cells.pool = 1;  // a hit names its winner, so the pools stay closed
      kernels::dispatch<kernels::Unpool>(cells, output_gradient + first * sizes_.output.size(), output_rows(sums),
                                         bias);
      list_hits(input_rows(sums), cells.winners, count, hits.data(), starts.data());
      kernels::dispatch<kernels::AddHits<true>>(all, trace.input + first * inputs, gradient);
      std::fill_n(input_gradient + first * inputs, count * inputs, Scalar{0});
      kernels::dispatch<kernels::AddHits<false>>(all, parameters, input_gradient + first * inputs);
    }
    std::copy_n(bias, units(), gradient + sizes_.weights());
  }

 private:
  static constexpr Index strip = 48;             // windows whose sums stay in the first-level cache; whole tiles
  static constexpr Index cache_bytes = 1 << 15;  // of images that every filter visits in turn

  Index units() const { return sizes_.output.channels; }
  Index depth() const { return sizes_.window.size(); }
  Index run_length() const { return sizes_.window.width * sizes_.input.channels; }
  Index run_stride() const { return sizes_.input.width * sizes_.input.channels; }

  static void product(const kernels::ProductOperands<Scalar, kernels::Gathered<Scalar>>& operands) {
    kernels::dispatch<kernels::Product<kernels::Multiply>>(operands);
  }

  static Scalar* take_zeros(Index count, Scratch& scratch) {
    const std::span<Scalar> values = scratch.take<Scalar>(count);
    std::ranges::fill(values, Scalar{0});
    return values.data();
  }

  kernels::Cells<Scalar> cells_of(const Trace& trace, Index first, Index count) const {
    Scalar* winners = trace.winners == nullptr ? nullptr : trace.winners + first * units();
    return {trace.output + first * units(), winners, count, units(), pool_, activation_};
  }

  /// Calls `visit(cells, corners)` for the windows of all images, a strip at a time.
  template <class Visit>
  void for_each_strip(const Trace& trace, Index images, const Visit& visit) const {
    std::array<kernels::Size, strip> corners{};
    const Index windows = images * std::ssize(corners_);
    Index image_start = 0;
    auto next = corners_.begin();
    for (Index first = 0; first < windows; first += strip) {
      const Index count = std::min(strip, windows - first);
      for (kernels::Size& corner : std::span(corners).first(to_size(count))) {
        corner = image_start + *next;
        if (++next != corners_.end()) continue;
        next = corners_.begin();
        image_start += sizes_.input.size();
      }
      visit(cells_of(trace, first / pool_, count / pool_), corners.data());
    }
  }

  void list_hits(kernels::Rows<const Scalar> sums, const Scalar* winners, Index images, kernels::Hit<Scalar>* hits,
                 kernels::Size* starts) const {
    const Index cells = sizes_.cells();
    const Index inputs = sizes_.input.size();
    const Index filters = units();
    Index count = starts[0] = 0;
    for (Index f = 0; f < filters; ++f) {
      for (Index image = 0, row = 0; image < images; ++image) {
        for (Index cell = 0; cell < cells; ++cell, ++row) {
          const Index winner = winners == nullptr ? 0 : static_cast<Index>(winners[row * filters + f]);
          hits[count] = {image * inputs + corners_[to_size(cell * pool_ + winner)], sums[row][f]};
          count += sums[row][f] != 0 ? 1 : 0;
        }
      }
      starts[f + 1] = count;
    }
  }

  LayerSizes sizes_;
  int pool_;
  Activation activation_;
  std::vector<kernels::Size> corners_;  // where each window starts in an image, pool by pool
  std::vector<kernels::Size> places_;   // where each weight falls, from the window's corner
  PaddedMatrix<Scalar> filters_;        // as columns
  PaddedMatrix<Scalar> bias_;
};

}  // namespace detail
}  // namespace protovq
