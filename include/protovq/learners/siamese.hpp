#pragma once

// The paper's Siamese experiment, as settings for the one ITLVQ trainer.

#include <cstdint>
#include <vector>

#include <protovq/learners/itlvq.hpp>
#include <protovq/representations/embedding.hpp>
#include <protovq/representations/network/jitter.hpp>

namespace protovq {

/// The defaults are the paper's where it names one. The dense layer, the shifts and the end of β's rise are ours.
struct SiameseOptions {
  ImageShape shape = {28, 28, 1};
  Index classes = 10;
  Index prototypes_per_class = 10;  ///< before pruning
  std::vector<Layer> layers = {{.units = 64, .window = 5, .pooled = true, .activation = Activation::tanh},
                               {.units = 32, .window = 5, .pooled = true, .activation = Activation::tanh},
                               {.units = 64}};
  JitterOptions jitter = {.shift = 2};
  Index epochs = 10;
  std::uint64_t seed = 0;
  int threads = 0;
};

/// An ITLVQ learner that measures distances through a network. Its prototypes are training images; β rises from
/// 0.005, and those with p(w) < 0.2/m are pruned.
template <Real Scalar>
Itlvq<Scalar, Embedding<Scalar>> siamese(const SiameseOptions& options = {}) {
  detail::require_within("classes", static_cast<double>(options.classes), 1, 1e6);
  detail::require_within("prototypes_per_class", static_cast<double>(options.prototypes_per_class), 1, 1e6);
  const bool competing = options.prototypes_per_class > 1;
  return Itlvq<Scalar, Embedding<Scalar>>(
      {.start_prototypes = options.classes * options.prototypes_per_class,
       .epochs = options.epochs,
       .sigma = 1,
       .beta = Schedule::geometric(0.005, 1),
       .pruning = competing ? Pruning::by_mass : Pruning::none,
       .theta = competing ? 0.2 : ItlvqOptions().theta,
       .start_table_noise = competing ? 0.5 : 0,
       .seed = options.seed,
       .threads = options.threads,
       .hold_out = false},
      Embedding<Scalar>(Network<Scalar>(options.shape, options.layers), Jitter(options.shape, options.jitter)));
}

}  // namespace protovq
