#pragma once

// How the embedding representation and its network are stored.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <protovq/io/format/itlvq_codecs.hpp>
#include <protovq/representations/embedding.hpp>

namespace protovq {

template <>
struct Codec<Activation> : detail::EnumCodec<Activation::relu> {};

template <>
struct Codec<ImageShape>
    : detail::MemberCodec<ImageShape, &ImageShape::height, &ImageShape::width, &ImageShape::channels> {};

template <>
struct Codec<Layer> : detail::MemberCodec<Layer, &Layer::units, &Layer::window, &Layer::pooled, &Layer::activation> {};

template <Real Scalar>
struct Codec<Network<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Network"); }

  static void write(Writer& out, const Network<Scalar>& network) {
    check_size(network.shape(), network.layers());
    const std::vector<Scalar> parameters(network.parameters().begin(), network.parameters().end());
    out.put(network.shape(), network.layers(), parameters, network.scaling());
  }

  static Network<Scalar> read(Reader& in) {
    const auto shape = in.get<ImageShape>();
    const auto layers = in.get<std::vector<Layer>>();
    const auto parameters = in.get<std::vector<Scalar>>();
    check_size(shape, layers);
    Network<Scalar> stored(shape, layers, parameters, in.get<FeatureScaling<Scalar>>());
    if (!stored.scaling().is_identity()) return stored;
    // One that was saved before training has yet to adapt to the units of its data.
    Network<Scalar> untrained(shape, layers);
    if (std::ranges::equal(untrained.parameters(), parameters)) return untrained;
    return stored;
  }

 private:
  // Each layer keeps a table of its pixels, whose size no bytes of the file answer for.
  static void check_size(const ImageShape& shape, const std::vector<Layer>& layers) {
    const double pixels = double(shape.height) * double(shape.width) * double(layers.size());
    detail::require_within("a stored network's height x width x layers", pixels, 1, 1 << 24);
  }
};

/// The augmentation serves training only, and is not stored.
template <Real Scalar, Encoder<Scalar> F>
  requires Storable<F>
struct Codec<Embedding<Scalar, F>> {
  using Function = Embedding<Scalar, F>;

  static std::string name() { return detail::name_with<Scalar, F>("Embedding"); }
  static void write(Writer& out, const Function& embedding) { out.put(embedding.encoder(), embedding.is_frozen()); }

  static Function read(Reader& in) {
    F encoder = in.get<F>();
    return in.get<bool>() ? Function::frozen(std::move(encoder)) : Function(std::move(encoder));
  }
};

}  // namespace protovq
