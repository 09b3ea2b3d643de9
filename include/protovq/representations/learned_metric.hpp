#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/kernels/itlvq/diagonal_metric.hpp>
#include <protovq/representations/points.hpp>

namespace protovq {

/// The shape of Ω in a learned metric.
enum class MetricShape {
  automatic,  ///< square for narrow data, diagonal for wide data; settled when training starts
  diagonal,   ///< one weight for each feature
  matrix,     ///< rank x features
};

/// d(x, w) = ‖Ω(x - w)‖², with Ω learned along with the prototypes. `parameters()` is Ω, or its diagonal as one row.
template <Real Scalar>
class LearnedMetric final : public RepresentationBase<Scalar> {
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;
  using Points = detail::Points<Scalar>;

 public:
  /// `rank = 0` makes a matrix square.
  explicit LearnedMetric(MetricShape shape = MetricShape::automatic, Index rank = 0) : shape_(shape), rank_(rank) {
    detail::require_at_least("rank", rank, 0);
    detail::require(rank == 0 || shape == MetricShape::matrix, "rank is ", rank, " but only a matrix has a rank");
  }

  static LearnedMetric diagonal() { return LearnedMetric(MetricShape::diagonal); }
  static LearnedMetric full() { return LearnedMetric(MetricShape::matrix); }
  static LearnedMetric of_rank(Index rank) { return LearnedMetric(MetricShape::matrix, rank); }

  MetricShape shape() const { return shape_; }
  Index rank() const { return rank_; }

  RepresentationTraits traits() const override {
    return {.parameter_rate = is_diagonal() ? 0.003 : 0.026 / std::sqrt(relative_width()),
            .sample_cost = static_cast<double>(omega().flat().size())};
  }

  void initialise(In prototypes, const FeatureScaling<Scalar>& scaling, Random& random) override {
    const Index features = prototypes.cols();
    detail::require(rank_ <= features, "rank is ", rank_, " but X has ", features, " columns");
    if (shape_ == MetricShape::automatic) shape_ = features <= 100 ? MetricShape::matrix : MetricShape::diagonal;
    const Index rows = is_diagonal() ? 1 : rank_ > 0 ? rank_ : features;
    PaddedMatrix<Scalar>& start = this->parameters();
    start.reset(rows, features);
    for (Index j = 0; j < features; ++j) {
      if (scaling.factor()[j] == 0) continue;
      if (is_diagonal() || rows == features) {
        start(is_diagonal() ? 0 : j, j) = 1;
      } else {
        for (Index r = 0; r < rows; ++r)
          start(r, j) = static_cast<Scalar>(random.normal() / std::sqrt(double(features)));
      }
    }
    start_ = start;
  }

  void prepare(In prototypes, Workers& workers) override {
    detail::require(
        omega().cols() == prototypes.cols() && omega().rows() > 0 && (!is_diagonal() || omega().rows() == 1),
        "the metric is ", omega().rows(), " x ", omega().cols(), " but the prototypes have ", prototypes.cols(),
        " columns");

    mapped_prototypes_.resize(prototypes.rows(), mapped_width());
    if (is_diagonal()) {
      Points::for_each_slice(prototypes, workers, [&](Index first, Index count) {
        weigh(prototypes, mapped_prototypes_.panel(), first, count);
      });
    } else {
      transpose_into(omega().panel(), transposed_);
      multiply(prototypes, transposed_.panel(), mapped_prototypes_.panel());
    }
    points_.set(std::as_const(mapped_prototypes_).panel(), workers);
  }

  void distances(In samples, In /*prototypes*/, Out distances, Scratch& scratch) const override {
    points_.distances(mapped(samples, scratch), distances);
  }

  // Until `finish`, gradient.prototypes belongs to the mapped prototypes v = Ωw.
  void differentiate(const TrainingBlock<Scalar>& block, Gradient<Scalar>& gradient) const override {
    const In z = mapped(block.samples, block.scratch);
    const In slopes = points_.slopes(z, block);
    gradient.prototypes.resize(slopes.cols(), z.cols());
    gradient.intermediate.resize(1, slopes.cols());
    gradient.parameters.resize(omega().rows(), omega().cols());
    Points::sum_pulls(is_diagonal() ? block.samples : z, slopes, gradient.prototypes.panel(),
                      gradient.intermediate.panel());
    if (is_diagonal()) {
      kernels::dispatch<kernels::DiagonalMetricSampleTerm>(detail::input_rows(block.samples), detail::input_rows(z),
                                                           Points::sample_totals(slopes, block.scratch).data(),
                                                           gradient.parameters.flat().data(), z.rows(), z.cols());
      return;
    }
    const Out z_gradient = Points::sample_gradient(z, mapped_prototypes_.panel(), slopes, block.scratch);
    multiply(Samples<Scalar>(z_gradient).transposed(), block.samples, gradient.parameters.panel());
  }

  void finish(In prototypes, Gradient<Scalar>& gradient, Workers& workers) override {
    const Scalar* totals = gradient.intermediate.flat().data();
    if (is_diagonal()) {
      Points::for_each_slice(prototypes, workers, [&](Index first, Index count) {
        kernels::dispatch<kernels::DiagonalMetricGradient>(
            detail::input_rows(prototypes).from_column(first), omega().flat().data() + first, totals,
            detail::output_rows(gradient.prototypes.panel()).from_column(first),
            gradient.parameters.flat().data() + first, prototypes.rows(), count);
      });
      return;
    }
    Points::finish(std::as_const(mapped_prototypes_).panel(), gradient.prototypes.panel(), totals);
    std::swap(gradient.prototypes, mapped_gradient_);
    const Samples<Scalar> v_gradient(mapped_gradient_.panel());
    add_product(v_gradient.transposed(), prototypes, gradient.parameters.panel());
    gradient.prototypes.resize(prototypes.rows(), prototypes.cols());
    multiply(v_gradient, omega().panel(), gradient.prototypes.panel());
  }

  // Ω decays towards its start, so that it keeps only what the data keeps asking for.
  void constrain(double rate, Workers& /*workers*/) override {
    const double decay = std::min(1.0, 0.65 * rate * std::pow(relative_width(), 0.7));
    combine(decay, start_.flat(), 1 - decay, this->parameters().flat());
  }

 private:
  const PaddedMatrix<Scalar>& omega() const { return this->parameters(); }
  double relative_width() const { return static_cast<double>(std::max<Index>(omega().cols(), 1)) / 16; }
  bool is_diagonal() const { return shape_ == MetricShape::diagonal; }
  Index mapped_width() const { return is_diagonal() ? omega().cols() : omega().rows(); }

  // Ω·x for each row x.
  In mapped(In x, Scratch& scratch) const {
    const Out z = scratch.panel<Scalar>(x.rows(), mapped_width());
    if (is_diagonal()) {
      weigh(x, z, 0, x.cols());
    } else {
      multiply(x, transposed_.panel(), z);
    }
    return read_only(z);
  }

  // z = ω·x in `count` columns from `first` on.
  void weigh(In x, Out z, Index first, Index count) const {
    kernels::dispatch<kernels::ScaleColumns>(detail::input_rows(x).from_column(first), omega().flat().data() + first,
                                             detail::output_rows(z).from_column(first), x.rows(), count);
  }

  MetricShape shape_;
  Index rank_;
  PaddedMatrix<Scalar> start_;
  PaddedMatrix<Scalar> transposed_;
  PaddedMatrix<Scalar> mapped_prototypes_;
  PaddedMatrix<Scalar> mapped_gradient_;
  Points points_;
};

}  // namespace protovq
