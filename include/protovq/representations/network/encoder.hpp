#pragma once

// What the embedding representation asks of the function f that it measures distances through.

#include <concepts>
#include <span>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/linalg/scratch.hpp>

namespace protovq {

/// A function from samples to codes of `outputs()` numbers. `encode` writes the code of each row, and may take
/// temporaries from the scratch memory. Const methods are called from many threads at once.
template <class T, class Scalar>
concept Encoder =
    std::copyable<T> && requires(const T& f, const Samples<Scalar>& x, const Panel<Scalar>& codes, Scratch& scratch) {
      { f.outputs() } -> std::convertible_to<Index>;
      f.encode(x, codes, scratch);
    };

/// An encoder that learns. `forward` encodes too, and returns whatever `backward` needs; `x` and the scratch memory
/// stay valid until then. `backward` turns the gradient for the codes into that for the parameters, summed over the
/// rows, and overwrites `gradient` with it.
template <class T, class Scalar>
concept TrainableEncoder =
    Encoder<T, Scalar> && requires(T& learner, const T& f, const Samples<Scalar>& x, const Panel<Scalar>& codes,
                                   std::span<Scalar> gradient, Scratch& scratch) {
      { f.parameters() } -> std::convertible_to<std::span<const Scalar>>;
      learner.set_parameters(std::span<const Scalar>());
      { f.forward(x, codes, scratch) } -> std::movable;
      f.backward(f.forward(x, codes, scratch), x, gradient, scratch);
    };

}  // namespace protovq
