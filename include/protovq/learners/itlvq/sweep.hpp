#pragma once

// The sums over samples in equation 10, block by block, so that no matrix of all samples by all prototypes exists.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/itlvq/batches.hpp>
#include <protovq/learners/itlvq/noise.hpp>
#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/steps.hpp>

namespace protovq::detail {

/// Weighted sums over the samples that one iteration saw.
struct AssignmentSums {
  AssignmentSums(Index classes, Index prototypes, bool with_worth = false)
      : joint(classes, prototypes), worth(1, prototypes), has_worth(with_worth) {}

  void sum_over(const Ranks& ranks) {
    ranks.sum(joint.flat());
    ranks.sum(worth.flat());
    objective = ranks.sum(objective);
    weight = ranks.sum(weight);
  }

  double mean_objective() const { return weight > 0 ? objective / weight : 0; }

  PaddedMatrix<double> joint;  ///< Σ p(x)·p(j|x)·q_k
  PaddedMatrix<double> worth;
  bool has_worth;
  double objective = 0;
  double weight = 0;
};

/// How a sweep treats its samples.
template <Real Scalar>
struct SweepSettings {
  double beta;
  PaddedMatrix<Scalar> evidence;
  double noise = 0;
  double compactness = 0;

  bool wants_worth = false;
};

/// The representation's gradient, and that for each log σ_k.
template <Real Scalar>
struct FullGradient : Gradient<Scalar> {
  PaddedMatrix<Scalar> log_sigma;

  std::array<PaddedMatrix<Scalar>*, 4> parts() {
    return {&this->prototypes, &this->parameters, &this->intermediate, &log_sigma};
  }
};

template <Real Scalar>
class Sweep {
 public:
  /// Sample weights are multiplied by their class's `class_factors`, which should give them a mean near 1.
  Sweep(const Dataset<Scalar>& data, const ItlvqState<Scalar>& state, const InputNoise<Scalar>& noise,
        std::vector<double> class_factors, std::uint64_t key, Workers& workers)
      : data_(data),
        state_(state),
        noise_(noise),
        class_factors_(std::move(class_factors)),
        key_(key),
        workers_(workers),
        desks_(workers) {}

  /// Assigns the samples of one step, adds them to `sums`, and leaves their summed gradient of F/β.
  void run(Batches<Scalar>& batches, Index step, const SweepSettings<Scalar>& settings, AssignmentSums& sums) {
    const RepresentationTraits traits = state_.representation.traits();
    const Index block = traits.block_rows;
    const double cost = 3 * double(block) * (traits.sample_cost + double(state_.size() * (data_.cols() + 30)));
    const std::uint64_t step_key = mix(key_, static_cast<std::uint64_t>(step));
    has_gradient_ = false;
    batches.visit(step, [&](const Batch<Scalar>& batch) {
      workers_.for_each_in_order(
          block_count(batch.size(), block), cost,
          [&](Index task, int worker) {
            Desk& desk = desks_[worker];
            const Index first = task * block;
            desk.scratch.release();
            describe_rows(desk, batch, first, std::min(block, batch.size() - first), step_key);
            assign(desk, samples_for(desk, batch, first, settings.noise), settings);
          },
          [&](Index /*task*/, int worker) { merge(desks_[worker], sums); });
    });
    if (data_.ranks().count() > 1) sum_gradient_over_ranks();
  }

  FullGradient<Scalar>& gradient() { return gradient_; }

 private:
  // One worker's block, and what it found.
  struct Desk {
    Scratch scratch;

    std::vector<Index> rows;
    std::vector<std::int32_t> classes;
    std::vector<Scalar> weights;
    std::vector<std::uint64_t> keys;
    std::optional<itlvq::Assignment<Scalar>> assignment;
    std::span<Scalar> worth;
    FullGradient<Scalar> gradient;
  };

  void describe_rows(Desk& desk, const Batch<Scalar>& batch, Index first, Index count, std::uint64_t step_key) const {
    const Labels& labels = data_.labels();
    desk.rows.resize(to_size(count));
    desk.classes.resize(to_size(count));
    desk.weights.resize(to_size(count));
    desk.keys.resize(to_size(count));
    for (std::size_t i = 0; i < to_size(count); ++i) {
      const Index row = batch.row(first + static_cast<Index>(i));
      desk.rows[i] = row;
      desk.classes[i] = labels.is_soft() ? static_cast<std::int32_t>(i) : labels[row];
      double factor = 0;
      labels.for_each_class(row, [&](Index j, double share) { factor += share * class_factors_[to_size(j)]; });
      desk.weights[i] = static_cast<Scalar>(data_.weights()[row] * factor);
      desk.keys[i] = mix(step_key, static_cast<std::uint64_t>(data_.first_own_row() + row));
    }
  }

  // The block's rows, scaled and with noise. Rows that need neither and lie like a panel are used where they are.
  ConstPanel<Scalar> samples_for(Desk& desk, const Batch<Scalar>& batch, Index first, double noise) const {
    const Index count = std::ssize(desk.rows);
    if (unscaled_ && noise == 0 && !data_.weights().given() && batch.is_panel())
      return panel_at(&batch.source(first, 0), count, data_.cols());
    const Panel<Scalar> x = desk.scratch.template panel<Scalar>(count, data_.cols());
    batch.copy_to(output_rows(x), first, count);
    // A row without weight may lie far outside the range that the scaling was made for.
    for (Index i = 0; data_.weights().given() && i < count; ++i) {
      if (desk.weights[to_size(i)] == 0) std::copy_n(state_.scaling.centre().data(), x.cols(), padded_row(x, i).data());
    }
    state_.scaling.apply(x);
    clamp_features(x, state_.limits);
    if (noise > 0) noise_.add(x, noise, desk.keys);
    return read_only(x);
  }

  // With soft labels each sample has its own evidence, Σⱼ p(j|x)·log p(j|w_k) / β.
  ConstPanel<Scalar> evidence_for(Desk& desk, const SweepSettings<Scalar>& settings) const {
    if (!data_.labels().is_soft()) return settings.evidence.panel();
    const Panel<Scalar> mixed = desk.scratch.template panel<Scalar>(std::ssize(desk.rows), state_.size());
    for (Index i = 0; const Index row : desk.rows) {
      const std::span<Scalar> sum = padded_row(mixed, i++);
      std::ranges::fill(sum, 0);
      data_.labels().for_each_class(row,
                                    [&](Index j, double share) { combine(share, settings.evidence.row(j), 1, sum); });
    }
    return read_only(mixed);
  }

  void assign(Desk& desk, const ConstPanel<Scalar>& x, const SweepSettings<Scalar>& settings) const {
    const auto to_slopes = [&](const Panel<Scalar>& distances) {
      desk.assignment.emplace(itlvq::assign(read_only(distances), state_.sigma.flat(), settings.beta,
                                            evidence_for(desk, settings), desk.classes, desk.scratch));
      desk.worth = settings.wants_worth ? itlvq::worth<Scalar>(*desk.assignment, desk.weights, desk.scratch)
                                        : std::span<Scalar>();
      desk.gradient.log_sigma.resize(1, distances.cols());
      itlvq::replace_by_slopes<Scalar>(distances, *desk.assignment, state_.sigma.flat(), desk.weights,
                                       settings.compactness, desk.gradient.log_sigma.flat());
    };
    state_.representation.differentiate({x, state_.prototype_panel(), to_slopes, desk.keys, desk.scratch},
                                        desk.gradient);
  }

  void merge(Desk& desk, AssignmentSums& sums) {
    if (!desk.assignment) throw std::logic_error("protovq: a representation's differentiate must call to_slopes");
    for (std::size_t i = 0; i < desk.rows.size(); ++i) {
      const double weight = desk.weights[i];
      const std::span<Scalar> q = padded_row(desk.assignment->q, static_cast<Index>(i));
      data_.labels().for_each_class(desk.rows[i],
                                    [&](Index j, double share) { combine(weight * share, q, 1, sums.joint.row(j)); });
      sums.objective += weight * desk.assignment->objective[i];
      sums.weight += weight;
    }
    combine(1, desk.worth, 1, sums.worth.flat());

    if (!std::exchange(has_gradient_, true)) return std::swap(gradient_, desk.gradient);
    const auto totals = gradient_.parts();
    for (std::size_t i = 0; const PaddedMatrix<Scalar>* part : desk.gradient.parts())
      combine(1, part->flat(), 1, totals[i++]->flat());
  }

  // A rank that had no samples in this step learns the gradient's shape from the others.
  void sum_gradient_over_ranks() {
    const auto parts = gradient_.parts();
    message_.assign(1, has_gradient_ ? 1 : 0);
    for (const auto* part : parts) {
      for (const Index extent : {part->rows(), part->cols()})
        message_.push_back(message_[0] * static_cast<double>(extent));
    }
    data_.sum(message_);
    for (std::size_t i = 0; !has_gradient_ && i < parts.size(); ++i) {
      parts[i]->reset(Index(message_[1 + 2 * i] / message_[0]), Index(message_[2 + 2 * i] / message_[0]));
    }

    std::size_t size = 0;
    for (const auto* part : parts) size += part->flat().size();
    message_.resize(size);
    for (double* to = message_.data(); auto* part : parts) to = std::copy(part->flat().begin(), part->flat().end(), to);
    data_.sum(message_);
    for (const double* from = message_.data(); auto* part : parts) {
      for (Scalar& value : part->flat()) value = static_cast<Scalar>(*from++);
    }
  }

  const Dataset<Scalar>& data_;
  const ItlvqState<Scalar>& state_;
  const InputNoise<Scalar>& noise_;
  std::vector<double> class_factors_;
  std::uint64_t key_;
  bool unscaled_ = state_.scaling.is_identity();
  Workers& workers_;
  PerWorker<Desk> desks_;

  FullGradient<Scalar> gradient_;
  bool has_gradient_ = false;
  std::vector<double> message_;
};

}  // namespace protovq::detail
