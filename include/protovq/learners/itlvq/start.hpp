#pragma once

// The space, prototypes, class table and σ that ITLVQ starts from.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <protovq/core/data/feature_statistics.hpp>
#include <protovq/learners/itlvq/noise.hpp>
#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/survey.hpp>
#include <protovq/learners/parts/class_quotas.hpp>

namespace protovq::detail {

/// What the caller gave to start from. All but the representation may be missing.
template <Real Scalar>
struct GivenStart {
  AnyTrainable<Scalar> representation;
  Matrix<Scalar> prototypes = {};
  Matrix<double> class_table = {};
  std::optional<ItlvqState<Scalar>> model = {};
};

/// The caller's own units, with the data's mean as the origin if it is far off. That changes no distance but keeps
/// sums from cancelling.
template <Real Scalar>
FeatureSpace<Scalar> unscaled_space(const std::vector<FeatureStatistics>& features, Index count) {
  Vector<Scalar> centre = Vector<Scalar>::Zero(count);
  double excess = 0;
  for (const FeatureStatistics& feature : features)
    excess += std::pow(feature.mean, 2) - std::pow(2 * feature.deviation, 2);
  for (Index j = 0; excess > 0 && j < count; ++j) centre[j] = static_cast<Scalar>(features[to_size(j)].mean);
  return {FeatureCurves<Scalar>(FeatureScaling<Scalar>(centre, Vector<Scalar>::Ones(count)))};
}

/// The curves, and the whitening, that a recipe starts with.
template <Real Scalar>
FeatureSpace<Scalar> surveyed_space(const Survey<Scalar>& survey, const ItlvqRecipe& recipe, bool flexible,
                                    Random& random) {
  const auto curves = curves_through<Scalar>(survey.quantiles(), std::min(recipe.evenness, 1.0), flexible);
  const Index factors = std::min<Index>(std::lround(recipe.factors), survey.x().cols() / 2);
  if (factors == 0) return {curves};
  return whitened_space(curves, probe_rows(survey.x(), 1024), factors, random);
}

/// Starts at samples of each class, which the class table mostly gives to that class. `rows` are the survey's.
template <Real Scalar>
void start_at_samples(ItlvqState<Scalar>& state, const WeightedRows<Scalar>& rows, Index count, Random& random) {
  const Dataset<Scalar> data(*rows.data.in_memory(), rows.data.labels(), rows.weights);
  const std::vector<Index> quotas = class_quotas(rows.class_rows, count);
  state.prototypes = state.space.points(draw_rows(data, quotas, data.labels(), random.bits()));

  // Among many features every sample lies far from all others, so they start closer to the middle of their class.
  const bool moves = state.representation->moves_prototypes();
  const double shrinkage = moves ? std::max(0.0, 1 - std::sqrt(64 / static_cast<double>(data.cols()))) : 0;
  constexpr double doubt = 0.1;
  state.class_table.setConstant(count, std::ssize(quotas), doubt / static_cast<double>(quotas.size()));
  PaddedMatrix<Scalar> sum(1, data.cols());
  for (Index first = 0, j = 0; const Index quota : quotas) {
    sum_rows(
        panel_at(state.prototypes.flat().data() + first * kernels::padded<Scalar>(data.cols()), quota, data.cols()),
        sum.panel());
    for (Index k = first; k < first + quota; ++k) {
      combine(shrinkage / double(quota), sum.flat(), 1 - shrinkage, state.prototypes.row(k));
      state.class_table(k, j) += 1 - doubt;
    }
    first += quota;
    ++j;
  }
}

/// The mean and the deviation of the points of some rows.
template <Real Scalar>
std::vector<FeatureStatistics> point_statistics(const FeatureSpace<Scalar>& space, const Samples<Scalar>& x) {
  const PaddedMatrix<Scalar> points = space.points(probe_rows(x, 256));
  PaddedMatrix<Scalar> offsets = points;
  centre_rows(offsets);
  const PaddedMatrix<Scalar> squares = column_squares(offsets);
  std::vector<FeatureStatistics> features(to_size(x.cols()));
  for (Index j = 0; FeatureStatistics& feature : features) {
    feature.mean = points(0, j) - offsets(0, j);
    feature.deviation = std::sqrt(squares(0, j++) / static_cast<double>(points.rows()));
  }
  return features;
}

/// Points around the mean, spread alike in all directions by `spread` root-mean-square deviations.
template <Real Scalar>
Matrix<Scalar> random_points(const std::vector<FeatureStatistics>& features, Index count, double spread,
                             Random& random) {
  double variance = 0;
  for (const FeatureStatistics& feature : features) variance += feature.deviation * feature.deviation;
  const double deviation = spread * std::sqrt(variance / static_cast<double>(features.size()));
  Matrix<Scalar> points(count, std::ssize(features));
  for (Index i = 0; i < points.size(); ++i)
    points.data()[i] = static_cast<Scalar>(features[to_size(i) % features.size()].mean + deviation * random.normal());
  return points;
}

/// Replaces `share` of each row by a draw from the flat Dirichlet distribution.
inline void perturb(Matrix<double>& class_table, double share, Random& random) {
  if (share == 0) return;
  Matrix<double> draws(class_table.rows(), class_table.cols());
  std::generate_n(draws.data(), draws.size(), [&] { return random.exponential() + 1e-300; });
  class_table += share * (itlvq::class_table(draws) - class_table);
}

/// A σ that leaves s(x) soft: about 1 over the probes' mean distance to their second nearest prototype, since the
/// nearest may be the probe itself. Distances among many features differ less, which calls for more.
template <Real Scalar>
double starting_sigma(const ItlvqState<Scalar>& state, const Samples<Scalar>& x, const ItlvqPlan& plan) {
  const Samples<Scalar> probes = probe_rows(x, 256);
  const Index block = state.representation->traits().block_rows;
  Scratch scratch;
  double total = 0;
  for (Index task = 0; task < block_count(probes.rows(), block); ++task) {
    scratch.release();
    const Panel<Scalar> distances = state.distances(probes.block(task, block), scratch);
    for (Index i = 0; i < distances.rows(); ++i) {
      const std::span<Scalar> row = padded_row(distances, i).first(to_size(state.size()));
      const Scalar farthest = std::ranges::max(row);
      *std::ranges::min_element(row) = farthest;
      total += std::max<double>(std::ranges::min(row), 1e-3 * farthest);
    }
  }
  const double sharpness = plan.recipe.sharpness * std::pow(plan.relative_width, 0.4);
  return total > 0 ? sharpness * static_cast<double>(probes.rows()) / total : 1;
}

}  // namespace protovq::detail
