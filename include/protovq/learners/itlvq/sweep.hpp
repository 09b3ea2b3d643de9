#pragma once

// The sums over samples in equation 10, block by block, so that no matrix of all samples by all prototypes exists.
// The kernels here compute `assignment`, `objective`, `joint`, `slopes` and `worth` of equations.hpp.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <protovq/kernels/itlvq/slopes.hpp>
#include <protovq/learners/itlvq/batches.hpp>
#include <protovq/learners/itlvq/noise.hpp>
#include <protovq/learners/itlvq/state.hpp>

namespace protovq::detail {

/// Weighted sums over the samples that one iteration saw.
struct AssignmentSums {
  AssignmentSums(Index classes, Index prototypes) : joint(classes, prototypes), worth(1, prototypes) {}

  void sum_over(const Ranks& ranks) {
    ranks.sum(joint.flat());
    ranks.sum(worth.flat());
    objective = ranks.sum(objective);
    weight = ranks.sum(weight);
  }
  double mean_objective() const { return weight > 0 ? objective / weight : 0; }

  PaddedMatrix<double> joint;  ///< Σ p(x)·p(j|x)·q_k, with a row for each class
  PaddedMatrix<double> worth;
  double objective = 0;
  double weight = 0;
};

/// How a sweep treats its samples.
template <Real Scalar>
struct SweepSettings {
  double beta;
  PaddedMatrix<Scalar> evidence;
  double noise = 0;
  double compactness = 0;  ///< the weight of Σ_k q_k·σ_k·d(x, w_k), which draws prototypes to their samples
  bool wants_worth = false;
};

/// The representation's gradient, and those for each log σ_k, each b_k and the curves' bends.
template <Real Scalar>
struct FullGradient : Gradient<Scalar> {
  PaddedMatrix<Scalar> log_sigma;
  PaddedMatrix<Scalar> bias;
  PaddedMatrix<Scalar> bends;

  std::array<PaddedMatrix<Scalar>*, 7> parts() {
    return {&this->prototypes, &this->parameters, &this->gates, &this->intermediate, &log_sigma, &bias, &bends};
  }
};

template <Real Scalar>
class Sweep {
 public:
  Sweep(const WeightedRows<Scalar>& rows, const ItlvqState<Scalar>& state, const InputNoise<Scalar>& noise,
        std::uint64_t key, Workers& workers)
      : data_(rows.data),
        weights_(rows.weights),
        state_(state),
        noise_(noise),
        key_(key),
        in_place_(rows.count == data_.rows() && state.space.is_identity()),
        workers_(workers),
        desks_(workers) {}

  /// Assigns the samples of one step, adds them to `sums`, and leaves their summed gradient of F/β.
  /// Returns false if the step had no sample.
  bool run(Batches<Scalar>& batches, Index step, const SweepSettings<Scalar>& settings, AssignmentSums& sums) {
    const RepresentationTraits traits = state_.representation->traits();
    const Index block = traits.block_rows;
    const double cost = 3 * double(block) * (traits.sample_cost + double(state_.size() * (data_.cols() + 30)));
    const std::uint64_t step_key = mix(key_, static_cast<std::uint64_t>(step));
    offsets_ = settings.evidence;
    for (Index j = 0; j < offsets_.rows(); ++j) combine(1, state_.bias.flat(), 1, offsets_.row(j));
    has_gradient_ = false;
    batches.visit(step, [&](const Batch<Scalar>& batch) {
      workers_.for_each_in_order(
          block_count(batch.size(), block), cost,
          [&](Index task, int worker) {
            Desk& desk = desks_[worker];
            const Index first = task * block;
            desk.scratch.release();
            describe_rows(desk, batch, first, std::min(block, batch.size() - first), step_key);
            differentiate(desk, samples_of(desk, batch, first), settings);
          },
          [&](Index /*task*/, int worker) { merge(desks_[worker], sums); });
    });
    if (data_.ranks().count() > 1) sum_gradient_over_ranks();
    return has_gradient_;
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
    std::optional<Panel<Scalar>> q;
    double objective = 0;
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
      desk.weights[i] = weights_[to_size(row)];
      desk.keys[i] = mix(step_key, static_cast<std::uint64_t>(data_.first_own_row() + row));
    }
  }

  // The block's rows. Those that lie like a panel are used where they are.
  ConstPanel<Scalar> samples_of(Desk& desk, const Batch<Scalar>& batch, Index first) const {
    const Index count = std::ssize(desk.rows);
    if (in_place_ && batch.is_panel()) return panel_at(&batch.source(first, 0), count, data_.cols());
    const Panel<Scalar> x = desk.scratch.template panel<Scalar>(count, data_.cols());
    batch.copy_to(output_rows(x), first, count);
    // A row without weight may lie so far off that its distances overflow.
    for (Index i = 0; i < count; ++i) {
      if (desk.weights[to_size(i)] == 0) std::copy_n(state_.space.curves.centre().data(), x.cols(), output_rows(x)[i]);
    }
    return read_only(x);
  }

  ConstPanel<Scalar> points_of(Desk& desk, const ConstPanel<Scalar>& x, double noise) const {
    if (in_place_ && noise == 0 && x.cols() == x.outerStride()) return x;
    const Panel<Scalar> points = desk.scratch.template panel<Scalar>(x.rows(), x.cols());
    state_.space.apply(x, points, desk.scratch);
    if (noise > 0) noise_.add(points, noise, desk.keys);
    return read_only(points);
  }

  // b_k + log p(y|w_k) / β. With soft labels each sample has its own row, the mean over its classes.
  ConstPanel<Scalar> offsets_for(Desk& desk) const {
    if (!data_.labels().is_soft()) return offsets_.panel();
    const Panel<Scalar> mixed = desk.scratch.template panel<Scalar>(std::ssize(desk.rows), state_.size());
    for (Index i = 0; const Index row : desk.rows) {
      const std::span<Scalar> sum = padded_row(mixed, i++);
      std::ranges::fill(sum, 0);
      data_.labels().for_each_class(row, [&](Index j, double share) { combine(share, offsets_.row(j), 1, sum); });
    }
    return read_only(mixed);
  }

  // Equations 6 and 8: s and q from the distances, which then become the slopes weight·σ·(q - s + compactness·q).
  void assign(Desk& desk, const Panel<Scalar>& distances, const SweepSettings<Scalar>& settings) const {
    const Index rows = distances.rows();
    const Index count = distances.cols();
    Scratch& scratch = desk.scratch;
    const Panel<Scalar> s = scratch.panel<Scalar>(rows, count);
    const Panel<Scalar> q = desk.q.emplace(scratch.panel<Scalar>(rows, count));
    const std::span<Scalar> log_sums_s = scratch.take<Scalar>(rows);
    const std::span<Scalar> log_sums_q = scratch.take<Scalar>(rows);
    represent(read_only(distances), state_.sigma, state_.bias, s, scratch, log_sums_s);
    softmax(distances, -1, q, {state_.sigma.flat(), input_rows(offsets_for(desk)), desk.classes, log_sums_q});
    desk.objective = 0;
    for (std::size_t i = 0; i < to_size(rows); ++i)
      desk.objective += settings.beta * desk.weights[i] * (log_sums_s[i] - log_sums_q[i]);

    desk.worth = scratch.take<Scalar>(settings.wants_worth ? s.outerStride() : 0);
    if (settings.wants_worth) {
      kernels::dispatch<kernels::Worth>(input_rows(s), input_rows(q), std::as_const(desk.weights).data(),
                                        desk.worth.data(), rows, count);
    }
    desk.gradient.log_sigma.resize(1, count);
    desk.gradient.bias.resize(1, count);
    kernels::dispatch<kernels::Slopes>(kernels::SlopesOperands<Scalar>{
        input_rows(s), input_rows(q), desk.weights.data(), state_.sigma.flat().data(),
        static_cast<Scalar>(settings.compactness), output_rows(distances), desk.gradient.log_sigma.flat().data(),
        desk.gradient.bias.flat().data(), rows, count});
  }

  void differentiate(Desk& desk, const ConstPanel<Scalar>& x, const SweepSettings<Scalar>& settings) const {
    const bool bends = !state_.bends.empty();
    const Panel<Scalar> point_gradient = desk.scratch.template panel<Scalar>(bends ? x.rows() : 0, x.cols());
    const auto to_slopes = [&](const Panel<Scalar>& distances) { assign(desk, distances, settings); };
    state_.representation->differentiate({points_of(desk, x, settings.noise), state_.prototype_panel(), to_slopes,
                                          desk.keys, desk.scratch, bends ? &point_gradient : nullptr},
                                         desk.gradient);
    if (!bends) return;
    state_.space.whitening.apply(point_gradient, desk.scratch);  // it is its own transpose
    state_.space.curves.differentiate(x, read_only(point_gradient), desk.gradient.bends);
  }

  void merge(Desk& desk, AssignmentSums& sums) {
    for (std::size_t i = 0; i < desk.rows.size(); ++i) {
      const double weight = desk.weights[i];
      const std::span<Scalar> q = padded_row(*desk.q, static_cast<Index>(i));
      data_.labels().for_each_class(desk.rows[i],
                                    [&](Index j, double share) { combine(weight * share, q, 1, sums.joint.row(j)); });
      sums.weight += weight;
    }
    sums.objective += desk.objective;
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
    if (message_[0] == 0) return;
    for (std::size_t i = 0; !has_gradient_ && i < parts.size(); ++i) {
      parts[i]->reset(Index(message_[1 + 2 * i] / message_[0]), Index(message_[2 + 2 * i] / message_[0]));
    }
    has_gradient_ = true;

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
  std::span<const Scalar> weights_;
  const ItlvqState<Scalar>& state_;
  const InputNoise<Scalar>& noise_;
  std::uint64_t key_;
  bool in_place_;  // whether the rows are their own points
  Workers& workers_;
  PerWorker<Desk> desks_;
  PaddedMatrix<Scalar> offsets_;
  FullGradient<Scalar> gradient_;
  bool has_gradient_ = false;
  std::vector<double> message_;
};

}  // namespace protovq::detail
