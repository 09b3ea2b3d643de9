#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <protovq/core/schedule.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/learners/parts/stream.hpp>
#include <protovq/models/codebook.hpp>

namespace protovq {

struct KohonenOptions {
  Index prototypes = 8;  ///< a given start decides this instead
  Index steps = 0;       ///< 0 takes 500 for each prototype, and at least 100,000
  Schedule learning_rate = Schedule::linear(0.1, 0.001);
  bool running_mean = false;  ///< the rate is 1/count instead, so a prototype is the mean of the samples that it won
  std::uint64_t seed = 0;
  int threads = 0;  ///< for the start and the report; the steps follow one another
};

/// Kohonen's learning, or online k-means: each sample draws its nearest prototype towards it.
template <Real ScalarType>
class Kohonen : public FitsTables {
 public:
  using FitsTables::fit;
  using Scalar = ScalarType;
  using Model = Codebook<Scalar>;
  using Result = Fit<Model, QuantizerReport>;

  /// The part of a Stream that is this learner's own.
  struct Rule {
    static constexpr bool supervised = false;

    std::vector<double> memory;  // with `running_mean`, the weight that each prototype has won

    Rule(const Kohonen& learner, const Model& start)
        : memory(learner.options_.running_mean ? detail::to_size(start.size()) : 0) {
      learner.check();
    }

    void apply(const Kohonen& learner, detail::MovingPrototypes<Scalar>& prototypes, detail::Winner<Scalar> winner,
               const detail::OnlineStep<Scalar>& step) {
      const double rate = learner.options_.running_mean ? 1 / (memory[detail::to_size(winner.index)] += step.weight)
                                                        : learner.options_.learning_rate.at(step.fraction);
      prototypes.move(winner.index, static_cast<Scalar>(step.weighted(rate)));
    }

    Model model(const Kohonen& /*learner*/, const Matrix<Scalar>& prototypes) const { return Model(prototypes); }

    bool is_valid() const {
      return std::ranges::all_of(memory, [](double count) { return count >= 0; });
    }
  };

  explicit Kohonen(const KohonenOptions& options = {}) : options_(options) {}

  const KohonenOptions& options() const { return options_; }

  /// Learns a codebook for the rows of `x`, from a start by k-means++.
  Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    const Dataset<Scalar> data(x, {}, arguments.weights);
    return detail::fit_quantizer(stream(start_for(data)), data, arguments.observer);
  }

  /// Learns from the given prototypes.
  Result fit(const Samples<Scalar>& x, const Model& start, const FitArguments& arguments = {}) const {
    return detail::fit_quantizer(stream(start), Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// A run that takes its samples later. `x` only decides the start.
  Stream<Kohonen> stream(const Samples<Scalar>& x, const Weights& weights = {}) const {
    return stream(start_for(Dataset<Scalar>(x, {}, weights)));
  }

  /// The same from a given start.
  Stream<Kohonen> stream(const Model& start) const { return {*this, start}; }

 private:
  void check() const {
    detail::check_online_options(options_);
    detail::require_within("learning_rate", options_.learning_rate, 0, 1);
  }

  Model start_for(const Dataset<Scalar>& data) const {
    check();
    return Model(kmeans_plus_plus(data, options_.prototypes, options_.seed, options_.threads));
  }

  KohonenOptions options_;
};

}  // namespace protovq
