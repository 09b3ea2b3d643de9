#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <protovq/core/linalg/columns.hpp>
#include <protovq/core/linalg/orthogonal.hpp>
#include <protovq/representations/points.hpp>

namespace protovq {

/// The shape of Ω in a learned metric. G is the diagonal matrix of the features' gates.
enum class MetricShape {
  automatic,  ///< (I + UᵀV)·G, where U and V have a few rows, or none; settled in training
  diagonal,   ///< G
  matrix,     ///< V·G, where V is rank x features
};

/// d(x, w) = ‖Ω(x - w)‖², with Ω learned along with the prototypes. `parameters()` holds the rows of V, and then U.
template <Real Scalar>
class LearnedMetric final : public detail::Trainable<Scalar> {
  using In = ConstPanel<Scalar>;
  using Out = Panel<Scalar>;
  using Points = detail::Points<Scalar>;
  using Gradient = detail::Gradient<Scalar>;

 public:
  /// `rank = 0` makes a matrix square.
  explicit LearnedMetric(MetricShape shape = MetricShape::automatic, Index rank = 0) : shape_(shape), rank_(rank) {
    detail::require_at_least("rank", rank, 0);
    detail::require(rank == 0 || shape == MetricShape::matrix, "rank is ", rank, " but only a matrix has a rank");
  }
  [[nodiscard]] static LearnedMetric diagonal() { return LearnedMetric(MetricShape::diagonal); }
  [[nodiscard]] static LearnedMetric full() { return LearnedMetric(MetricShape::matrix); }
  [[nodiscard]] static LearnedMetric of_rank(Index rank) { return LearnedMetric(MetricShape::matrix, rank); }

  [[nodiscard]] MetricShape shape() const { return shape_; }
  [[nodiscard]] Index rank() const { return rank_; }

  /// V and U. Either may have no rows.
  [[nodiscard]] In v() const { return panel_at(this->parameters().flat().data(), v_rows(), features()); }
  [[nodiscard]] In u() const { return panel_at(v().data() + v_rows() * v().outerStride(), u_rows(), features()); }

  /// Ω·x for each row x, of a trained metric.
  [[nodiscard]] In mapped(In x, Scratch& scratch) const { return forward(x, scratch).z; }

  /// ΩᵀΩ·x for each row x, of a trained metric.
  [[nodiscard]] In weighed(In x, Scratch& scratch) const {
    const Out result = scratch.panel<Scalar>(x.rows(), x.cols());
    Gradient unused;
    clear(unused);
    const Trace trace = forward(x, scratch);
    backward(x, trace, trace.z, unused, &result, scratch);
    return read_only(result);
  }

  RepresentationTraits traits() const override {
    return {.parameter_rate = 0.1 / std::sqrt(static_cast<double>(std::max<Index>(features(), 16))),
            .sample_cost = static_cast<double>(this->parameters().flat().size())};
  }
  bool differentiates_samples() const override { return true; }

  void initialise(const detail::RepresentationStart<Scalar>& start) override {
    const Index features = start.prototypes.cols();
    detail::require(rank_ <= features, "rank is ", rank_, " but X has ", features, " columns");
    Index rows = shape_ == MetricShape::automatic ? std::min(start.mixing_rank, features) : 0;
    if (shape_ == MetricShape::matrix) rows = rank_ > 0 ? rank_ : features;
    PaddedMatrix<Scalar>& values = this->parameters();
    values.reset(shape_ == MetricShape::automatic ? 2 * rows : rows, features);
    this->gates().reset(1, features);
    for (Index j = 0; j < features; ++j) {
      if (!start.curves.uses(j)) continue;
      this->gates()(0, j) = 1;
      for (Index r = 0; r < rows; ++r) values(r, j) = rows == features ? r == j : Scalar(start.random.uniform() - 0.5);
    }
    for (Index r = 0; r < rows; ++r) detail::orthonormalise(values, 0, r, 1e-3);
    anchor();
  }

  void anchor() override { start_ = this->parameters(); }

  void prepare(In prototypes, Workers& workers) override {
    const PaddedMatrix<Scalar>& values = this->parameters();
    const bool fits = shape_ == MetricShape::diagonal ? values.rows() == 0
                      : shape_ == MetricShape::matrix ? values.rows() > 0
                                                      : values.rows() % 2 == 0;
    detail::require(fits && this->gates().rows() == 1 && features() == prototypes.cols() &&
                        (values.rows() == 0 || values.cols() == features()),
                    "the metric has ", features(), " gates and ", values.rows(), " x ", values.cols(),
                    " parameters but the prototypes have ", prototypes.cols(), " columns");
    transpose_into<Scalar>(v(), v_transposed_);
    transpose_into<Scalar>(u(), u_transposed_);
    Step& step = step_.value;
    step.scratch.release();
    step.prototypes.emplace(forward(prototypes, step.scratch));
    points_.set(step.prototypes->z, workers);
  }

  void measure(In samples, In /*prototypes*/, Out distances, Scratch& scratch) const override {
    points_.distances(mapped(samples, scratch), distances);
  }

  // Until `finish`, gradient.prototypes holds the pulls on the mapped prototypes.
  void differentiate(const detail::TrainingBlock<Scalar>& block, Gradient& gradient) const override {
    const Trace trace = forward(block.samples, block.scratch);
    const In slopes = points_.slopes(trace.z, block);
    Points::sum_pulls(trace.z, slopes, gradient);
    clear(gradient);
    if (v_rows() > 0 || block.sample_gradient != nullptr) {
      const Out z_gradient = Points::sample_gradient(trace.z, step_.value.prototypes->z, slopes, block.scratch);
      return backward(block.samples, trace, read_only(z_gradient), gradient, block.sample_gradient, block.scratch);
    }
    // The gates alone need no third product: 2·Σᵢ Σ_k G(i, k)·(zᵢ - g·w_k)·xᵢ, where Σᵢ G(i, k)·g·xᵢ is the pull.
    detail::add_column_products<Scalar>(2, Points::sample_totals(slopes, block.scratch), trace.z, block.samples,
                                        gradient.gates);
    detail::add_column_products<Scalar>(-2, {}, block.prototypes, read_only(gradient.prototypes.panel()),
                                        gradient.gates);
  }

  void finish(In prototypes, Gradient& gradient, Workers& /*workers*/) override {
    Step& step = step_.value;
    Points::finish(step.prototypes->z, gradient.prototypes.panel(), gradient.intermediate.flat().data());
    std::swap(gradient.prototypes, step.mapped_gradient);
    gradient.prototypes.resize(prototypes.rows(), prototypes.cols());
    const Out result = gradient.prototypes.panel();
    backward(prototypes, *step.prototypes, read_only(step.mapped_gradient.panel()), gradient, &result, step.scratch);
  }

  void penalise(double strength, Gradient& gradient) const override {
    combine(2 * strength, this->parameters().flat(), 1, gradient.parameters.flat());
    combine(-2 * strength, start_.flat(), 1, gradient.parameters.flat());
  }

 private:
  // The stages of the map, for rows x: h = x·G, t = h·Vᵀ, and z = h + t·U or, for a matrix, z = t.
  struct Trace {
    In h;
    In t;
    In z;
  };
  struct Step {
    Scratch scratch;
    std::optional<Trace> prototypes;
    PaddedMatrix<Scalar> mapped_gradient;
  };

  Index features() const { return this->gates().cols(); }
  Index u_rows() const { return shape_ == MetricShape::automatic ? this->parameters().rows() / 2 : 0; }
  Index v_rows() const { return this->parameters().rows() - u_rows(); }

  void clear(Gradient& gradient) const {
    gradient.gates.reset(1, features());
    gradient.parameters.reset(this->parameters().rows(), features());
  }

  Trace forward(In x, Scratch& scratch) const {
    const Out h = scratch.panel<Scalar>(x.rows(), x.cols());
    detail::scale_columns(x, this->gates(), h);
    if (v_rows() == 0) return {read_only(h), read_only(h), read_only(h)};
    const Out t = scratch.panel<Scalar>(x.rows(), v_rows());
    multiply(h, v_transposed_.panel(), t);
    if (u_rows() == 0) return {read_only(h), read_only(t), read_only(t)};
    return {read_only(h), read_only(t), plus_product(read_only(h), read_only(t), u(), scratch)};
  }

  // The chain rule through `forward`: adds to the gradients for G, V and U, and sets that for x if it is wanted.
  void backward(In x, const Trace& trace, In z_gradient, Gradient& gradient, const Out* x_gradient,
                Scratch& scratch) const {
    const In h_gradient = v_rows() == 0 ? z_gradient : through_matrices(trace, z_gradient, gradient, scratch);
    detail::add_column_products<Scalar>(1, {}, h_gradient, x, gradient.gates);
    if (x_gradient != nullptr) detail::scale_columns(h_gradient, this->gates(), *x_gradient);
  }

  In through_matrices(const Trace& trace, In z_gradient, Gradient& gradient, Scratch& scratch) const {
    const Out v_gradient = panel_at(gradient.parameters.flat().data(), v_rows(), features());
    if (u_rows() == 0) {
      add_product(Samples<Scalar>(z_gradient).transposed(), trace.h, v_gradient);
      const Out h_gradient = scratch.panel<Scalar>(z_gradient.rows(), features());
      multiply(z_gradient, v(), h_gradient);
      return read_only(h_gradient);
    }
    const Out t_gradient = scratch.panel<Scalar>(z_gradient.rows(), u_rows());
    multiply(z_gradient, u_transposed_.panel(), t_gradient);
    add_product(Samples<Scalar>(t_gradient).transposed(), trace.h, v_gradient);
    add_product(Samples<Scalar>(trace.t).transposed(), z_gradient,
                panel_at(gradient.parameters.row(v_rows()).data(), u_rows(), features()));
    return plus_product(z_gradient, read_only(t_gradient), v(), scratch);
  }

  // a + b·c
  static In plus_product(In a, In b, In c, Scratch& scratch) {
    const Out sum = scratch.panel<Scalar>(a.rows(), a.cols());
    std::copy_n(a.data(), a.rows() * a.outerStride(), detail::output_rows(sum).data);
    add_product(b, c, sum);
    return read_only(sum);
  }

  MetricShape shape_;
  Index rank_;
  PaddedMatrix<Scalar> start_;
  PaddedMatrix<Scalar> v_transposed_;
  PaddedMatrix<Scalar> u_transposed_;
  Points points_;
  detail::Uncopied<Step> step_;
};

}  // namespace protovq
