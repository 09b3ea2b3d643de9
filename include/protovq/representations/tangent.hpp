#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/core/linalg/orthogonal.hpp>
#include <protovq/representations/points.hpp>

namespace protovq {

/// Tangent distance: each prototype spans an affine subspace, and d(x, w) = ‖x - w‖² - ‖B(x - w)‖² is the squared
/// distance to it. `parameters()` holds the orthonormal rows of B, `rank()` of them for each prototype in turn.
template <Real Scalar>
class Tangent final : public detail::Trainable<Scalar> {
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;
  using Points = detail::Points<Scalar>;

 public:
  /// `rank = 0` takes a quarter of the features, and at most 12.
  explicit Tangent(Index rank = 0) : rank_(rank) { detail::require_at_least("rank", rank, 0); }

  Index rank() const { return rank_; }

  RepresentationTraits traits() const override {
    return {.parameter_rate = 0.09 / std::sqrt(double(std::max<Index>(bases().cols(), 1))),
            .sigma_pace = 4,
            .start_per_class = 10,  // each costs as much as its many vectors
            .rows_per_prototype =
                rank_ == 0 && bases().cols() == 0 ? most_default_rank : rank_,  // an estimate until `initialise`
            .sample_cost = static_cast<double>(bases().flat().size())};
  }

  void initialise(const detail::RepresentationStart<Scalar>& start) override {
    const auto& [prototypes, curves, mixing_rank, random] = start;
    const Index features = prototypes.cols();
    detail::require(rank_ < features || rank_ == 0, "rank is ", rank_, " but must be below the ", features,
                    " columns of X");
    Index varying = 0;
    for (Index j = 0; j < features; ++j) varying += curves.uses(j) ? 1 : 0;
    // A subspace that fills the space would make every distance zero.
    rank_ = std::min(rank_ > 0 ? rank_ : std::clamp<Index>(varying / 4, 1, most_default_rank),
                     std::max<Index>(varying - 1, 0));
    this->parameters().reset(prototypes.rows() * rank_, features);
    for (Index row = 0; row < bases().rows(); ++row) {
      for (Index j = 0; j < features; ++j) {
        this->parameters()(row, j) = curves.uses(j) ? static_cast<Scalar>(random.normal()) : 0;
      }
    }
    for (Index k = 0; k < prototypes.rows(); ++k) orthonormalise(k);
  }

  void prepare(In prototypes, Workers& workers) override {
    detail::require(
        rank_ < prototypes.cols() && bases().rows() == prototypes.rows() * rank_ && bases().cols() == prototypes.cols(),
        "the bases are ", bases().rows(), " x ", bases().cols(), " but the prototypes are ", prototypes.rows(), " x ",
        prototypes.cols(), " with rank ", rank_);
    points_.set(prototypes, workers);
    transpose_into(bases().panel(), transposed_);
    offsets_.resize(1, bases().rows());
    for (Index row = 0; row < bases().rows(); ++row) {
      offsets_(0, row) = dot<Scalar>(bases().row(row), padded_row(prototypes, row / rank_));
    }
  }

  void measure(In samples, In /*prototypes*/, Out distances, Scratch& scratch) const override {
    offsets_along(samples, distances, scratch);
  }

  // With p = B(x - w), the second term is a distance to B's rows with the slopes H = G·p.
  void differentiate(const detail::TrainingBlock<Scalar>& block, detail::Gradient<Scalar>& gradient) const override {
    const Index count = block.prototypes.rows();
    const Out slopes = block.scratch.template panel<Scalar>(block.samples.rows(), count);
    Out along = offsets_along(block.samples, slopes, block.scratch);
    block.to_slopes(slopes);
    for (Index i = 0; i < along.rows(); ++i) {
      for (Index k = 0; k < count; ++k) along.row(i).segment(k * rank_, rank_) *= slopes(i, k);
    }
    gradient.prototypes.resize(count, block.prototypes.cols());
    gradient.parameters.resize(bases().rows(), bases().cols());
    gradient.intermediate.resize(2, std::max(count, bases().rows()));
    Points::sum_pulls(block.samples, read_only(slopes), gradient.prototypes.panel(),
                      panel_at(gradient.intermediate.row(0).data(), 1, count));
    Points::sum_pulls(block.samples, read_only(along), gradient.parameters.panel(),
                      panel_at(gradient.intermediate.row(1).data(), 1, bases().rows()));
  }

  void finish(In prototypes, detail::Gradient<Scalar>& gradient, Workers& workers) override {
    Points::finish(prototypes, gradient.prototypes.panel(), gradient.intermediate.row(0).data());
    workers.for_each(prototypes.rows(), subspace_cost(), [&](Index k, int /*worker*/) {
      for (Index row = k * rank_; row < (k + 1) * rank_; ++row) {
        const double total = gradient.intermediate(1, row);
        combine(2 * total, bases().row(row), 1, gradient.prototypes.row(k));
        combine(2 * total, padded_row(prototypes, k), -2, gradient.parameters.row(row));
        // Only what turns the subspace counts; Adam would blow up the rest.
        detail::remove_components(gradient.parameters.row(row), bases(), k * rank_, rank_);
      }
    });
  }

  void constrain(Workers& workers) override {
    if (rank_ == 0) return;
    workers.for_each(bases().rows() / rank_, subspace_cost(), [&](Index k, int /*worker*/) { orthonormalise(k); });
  }

 private:
  static constexpr Index most_default_rank = 12;

  const PaddedMatrix<Scalar>& bases() const { return this->parameters(); }
  double subspace_cost() const { return 8.0 * static_cast<double>(rank_ * rank_ * bases().cols()); }

  // Sets the distances, and returns B(x - w) for every sample and prototype.
  Out offsets_along(In samples, Out distances, Scratch& scratch) const {
    points_.distances(samples, distances);
    Out along = scratch.panel<Scalar>(samples.rows(), bases().rows());
    multiply(samples, transposed_.panel(), along);
    for (Index i = 0; i < samples.rows(); ++i) {
      combine(-1, offsets_.flat(), 1, padded_row(along, i));
      for (Index k = 0; k < distances.cols(); ++k) {
        Scalar within = 0;
        for (Index r = k * rank_; r < (k + 1) * rank_; ++r) within += along(i, r) * along(i, r);
        distances(i, k) -= within;
      }
    }
    return along;
  }

  void orthonormalise(Index k) {
    for (Index r = 0; r < rank_; ++r) detail::orthonormalise(this->parameters(), k * rank_, k * rank_ + r, 1e-6);
  }

  Index rank_;
  Points points_;
  PaddedMatrix<Scalar> transposed_;
  PaddedMatrix<Scalar> offsets_;  // B·w
};

}  // namespace protovq
