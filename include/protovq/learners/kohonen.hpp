#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <protovq/core/schedule.hpp>
#include <protovq/learners/parts/fits_tables.hpp>
#include <protovq/learners/parts/initialisers.hpp>
#include <protovq/learners/parts/quantizer_report.hpp>
#include <protovq/learners/parts/stream.hpp>
#include <protovq/learners/parts/swaps.hpp>
#include <protovq/models/codebook.hpp>

namespace protovq {

struct KohonenOptions {
  Index prototypes = 8;  ///< or the size of a given start
  Index steps = 0;       ///< 0 takes 500 for each prototype, and at least 100,000
  Schedule learning_rate = Schedule::linear(0.1, 0.001);
  bool running_mean = false;  ///< the rate is 1/count instead, so a prototype is the mean of the samples that it won
  std::uint64_t seed = 0;
  int threads = 0;            ///< for the start and the report; the steps follow one another
  bool move_starved = false;  ///< a prototype of little use jumps to where the error is; for streams that drift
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
  class Rule {
   public:
    static constexpr bool supervised = false;

    std::vector<double> memory;  // with `running_mean` the weight that each prototype has won; then that of the swaps

    Rule(const Kohonen& learner, const Model& start)
        : counts_(learner.options_.running_mean ? detail::to_size(start.size()) : 0) {
      learner.check_ranges();
      if (learner.options_.move_starved) swaps_.emplace(start.size(), start.features());
      memory.resize(counts_ + (swaps_ ? detail::to_size(swaps_->memory_size()) : 0));
    }

    void apply(const Kohonen& learner, detail::MovingPrototypes<Scalar>& prototypes, detail::Winner<Scalar> winner,
               const detail::OnlineStep<Scalar>& step) {
      const double rate = counts_ > 0 ? 1 / (memory[detail::to_size(winner.index)] += step.weight)
                                      : learner.options_.learning_rate.at(step.fraction);
      prototypes.move(winner.index, static_cast<Scalar>(step.weighted(rate)));
      if (!swaps_) return;
      const Index moved =
          swaps_->observe(std::span(memory).subspan(counts_), prototypes, winner, step, learner.options_.seed);
      if (moved >= 0 && counts_ > 0) memory[detail::to_size(moved)] = 0;
    }

    Model model(const Kohonen& /*learner*/, const Matrix<Scalar>& prototypes) const { return Model(prototypes); }

    bool is_valid() const {
      return std::ranges::all_of(std::span(memory).first(counts_), [](double count) { return count >= 0; }) &&
             (!swaps_ || swaps_->is_valid(std::span(memory).subspan(counts_)));
    }

   private:
    std::size_t counts_;
    std::optional<detail::Swaps<Scalar>> swaps_;
  };

  explicit Kohonen(const KohonenOptions& options = {}) : options_(options) {}

  [[nodiscard]] const KohonenOptions& options() const { return options_; }

  /// Learns a codebook for the rows of `x`, from a start by k-means++.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const FitArguments& arguments = {}) const {
    const Dataset<Scalar> data(x, {}, arguments.weights);
    return detail::fit_quantizer(stream(start_for(data)), data, arguments.observer);
  }

  /// Learns from the given prototypes.
  [[nodiscard]] Result fit(const Samples<Scalar>& x, const Model& start, const FitArguments& arguments = {}) const {
    return detail::fit_quantizer(stream(start), Dataset<Scalar>(x, {}, arguments.weights), arguments.observer);
  }

  /// A run that takes its samples later. `x` only decides the start.
  [[nodiscard]] Stream<Kohonen> stream(const Samples<Scalar>& x, const Weights& weights = {}) const {
    return stream(start_for(Dataset<Scalar>(x, {}, weights)));
  }

  /// The same from a given start.
  [[nodiscard]] Stream<Kohonen> stream(const Model& start) const {
    check();
    detail::check_online_start(start, options_.prototypes, KohonenOptions().prototypes);
    return {*this, start};
  }

 private:
  void check() const {
    check_ranges();
    detail::require(!options_.running_mean || options_.learning_rate == KohonenOptions().learning_rate,
                    "learning_rate is set, but with running_mean the rate is 1/count");
  }

  void check_ranges() const {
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
