#pragma once

// The prototypes, class table and σ that ITLVQ starts from.

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/noise.hpp>
#include <protovq/learners/itlvq/outliers.hpp>
#include <protovq/learners/itlvq/plan.hpp>
#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/survey.hpp>

namespace protovq::detail {

/// Shares `count` prototypes among the classes: one each, the rest in proportion to the square root of their sizes.
/// Classes of about the same size get the same number.
inline std::vector<Index> class_quotas(const ClassSizes& sizes, Index count) {
  std::vector<Index> quotas(sizes.rows.size());
  const auto claim = [&](Index j) {
    const auto held = static_cast<double>(quotas[to_size(j)]);
    const double rows = sizes.rows[to_size(j)];
    if (held == 0) return std::numeric_limits<double>::max();
    return held < rows
               ? std::exp2(std::round(std::log2(rows * double(sizes.present.size()) / sizes.total_rows)) / 2) / held
               : -held;
  };
  std::vector<Ranked> claims;
  for (const Index j : sizes.present) claims.emplace_back(claim(j), j);
  std::make_heap(claims.begin(), claims.end());
  for (Index given = 0; given < count; ++given) {
    std::pop_heap(claims.begin(), claims.end());
    auto& [strength, j] = claims.back();
    ++quotas[to_size(j)];
    strength = claim(j);
    std::push_heap(claims.begin(), claims.end());
  }
  return quotas;
}

/// Moves each class's rows `share` of the way to their mean.
template <Real Scalar>
void shrink_classes(PaddedMatrix<Scalar>& rows, const std::vector<Index>& quotas, double share) {
  PaddedMatrix<Scalar> sum;
  for (Index first = 0; const Index quota : quotas) {
    sum.reset(1, rows.cols());
    for (Index k = first; k < first + quota; ++k) combine(1, rows.row(k), 1, sum.flat());
    for (Index k = first; k < first + quota; ++k) combine(share / double(quota), sum.flat(), 1 - share, rows.row(k));
    first += quota;
  }
}

/// Starts at training samples of each class, which the class table mostly gives to that class.
template <Real Scalar>
void start_at_samples(ItlvqState<Scalar>& state, const Dataset<Scalar>& data, const ClassSizes& sizes, Index count,
                      Random& random) {
  const std::vector<Index> quotas = class_quotas(sizes, count);
  state.prototypes = state.scaling.scaled(draw_rows(data, quotas, data.labels(), random.bits()));
  clamp_features(state.prototypes.panel(), state.limits);
  // Among many features every sample lies far from all others, so they start closer to the middle of their class.
  const double shrinkage = std::max(0.0, 1 - std::sqrt(64 / static_cast<double>(data.cols())));
  if (state.representation.traits().moves_prototypes) shrink_classes(state.prototypes, quotas, shrinkage);
  constexpr double doubt = 0.1;
  state.class_table.setConstant(count, std::ssize(quotas), doubt / static_cast<double>(quotas.size()));
  for (Index k = 0, j = 0; j < std::ssize(quotas); ++j) {
    for (Index i = 0; i < quotas[to_size(j)]; ++i) state.class_table(k++, j) += 1 - doubt;
  }
}

/// Prototypes around the data's mean, spread alike in all directions of the scaled space.
template <Real Scalar>
Matrix<Scalar> random_prototypes(const std::vector<FeatureStatistics>& features, const FeatureScaling<Scalar>& scaling,
                                 Index count, double spread, Random& random) {
  double variance = 0;
  for (Index j = 0; const FeatureStatistics& feature : features)
    variance += std::pow(feature.deviation * scaling.factor()[j++], 2);
  const double deviation = spread * std::sqrt(variance / static_cast<double>(features.size()));
  Matrix<Scalar> prototypes(count, std::ssize(features));
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; const FeatureStatistics& feature : features) {
      const double factor = scaling.factor()[j];
      prototypes(k, j++) = static_cast<Scalar>(feature.mean + (factor > 0 ? deviation / factor : 0) * random.normal());
    }
  }
  return prototypes;
}

/// Replaces `share` of each row by a draw from the flat Dirichlet distribution.
inline void perturb(Matrix<double>& class_table, double share, Random& random) {
  std::vector<double> draws(to_size(class_table.cols()));
  for (Index k = 0; share > 0 && k < class_table.rows(); ++k) {
    double total = 0;
    for (double& draw : draws) total += draw = random.exponential() + 1e-300;
    for (Index j = 0; const double draw : draws) {
      class_table(k, j) += share * (draw / total - class_table(k, j));
      ++j;
    }
  }
}

/// A σ that leaves s(x) soft: about 1 over the probes' mean distance to their second nearest prototype, since the
/// nearest may be the probe itself. Distances among many features differ less, which calls for more.
template <Real Scalar>
double starting_sigma(const ItlvqState<Scalar>& state, const PaddedMatrix<Scalar>& probes) {
  const Index block = state.representation.traits().block_rows;
  Scratch scratch;
  double total = 0;
  for (Index first = 0; first < probes.rows(); first += block) {
    scratch.release();
    const Index count = std::min(block, probes.rows() - first);
    const Panel<Scalar> distances = scratch.panel<Scalar>(count, state.size());
    state.representation.distances(panel_at(probes.row(first).data(), count, probes.cols()), state.prototype_panel(),
                                   distances, scratch);
    for (Index i = 0; i < count; ++i) {
      const std::span<Scalar> row = padded_row(distances, i).first(to_size(state.size()));
      const Scalar farthest = std::ranges::max(row);
      *std::ranges::min_element(row) = farthest;
      total += std::max<double>(std::ranges::min(row), 1e-3 * farthest);
    }
  }
  const double sharpness = 0.75 * std::pow(static_cast<double>(probes.cols()) / 16, 0.4);
  return total > 0 ? sharpness * static_cast<double>(probes.rows()) / total : 1;
}

/// The scaling, prototypes and class table to start from. The caller's `prototypes` and `class_table` may be empty.
template <Real Scalar>
ItlvqState<Scalar> starting_state(const Dataset<Scalar>& data, const ItlvqPlan& plan,
                                  RepresentationBase<Scalar>& representation, const Matrix<Scalar>& prototypes,
                                  const Matrix<double>& class_table, Random& random, Workers& workers) {
  const ItlvqOptions& options = plan.options;
  std::vector<FeatureStatistics> features = feature_statistics(data, workers);
  std::vector<Bulk> bulks;
  if (plan.uses_adam() && !representation.traits().takes_raw_inputs) {
    bulks = features_with_strays(data, features, plan.classes, options.seed);
  }
  for (const Bulk& bulk : bulks) features[to_size(bulk.feature)] = bulk.usual;
  const auto scaling = [&] {
    if (representation.traits().takes_raw_inputs) return FeatureScaling<Scalar>::identity(data.cols());
    return plan.uses_adam() ? standardisation<Scalar>(features) : centring<Scalar>(features);
  };
  ItlvqState<Scalar> state{representation, scaling()};
  state.limits = limits_for(bulks, state.scaling);

  const Index classes = data.labels().class_count();
  state.class_table.setConstant(options.start_prototypes, classes, 1 / static_cast<double>(classes));
  if (prototypes.size() > 0) {
    state.prototypes = state.scaling.scaled(prototypes);
  } else if (options.start == ItlvqStart::random) {
    state.prototypes = state.scaling.scaled(
        random_prototypes<Scalar>(features, state.scaling, options.start_prototypes, options.start_spread, random));
  } else {
    start_at_samples(state, data, plan.classes, options.start_prototypes, random);
  }
  if (class_table.size() > 0) {
    state.class_table = class_table;
  } else {
    perturb(state.class_table, options.start_table_noise, random);
  }
  representation.initialise(state.prototype_panel(), state.scaling, random);
  representation.prepare(state.prototype_panel(), workers);
  return state;
}

/// Measures some random rows against the prototypes, for σ, and against all rows, for the noise that it returns.
template <Real Scalar>
InputNoise<Scalar> set_sigma_and_noise(ItlvqState<Scalar>& state, const Dataset<Scalar>& data, const ItlvqPlan& plan,
                                       Random& random, Workers& workers) {
  PaddedMatrix<Scalar> probes = state.scaling.scaled(draw_sample(data, random.bits()));
  clamp_features(probes.panel(), state.limits);
  const std::optional<double>& given = plan.options.sigma;
  state.sigma.reset(1, state.size());
  std::fill_n(state.sigma.flat().data(), state.size(),
              bounded_sigma<Scalar>(given ? *given : starting_sigma(state, probes)));
  if (plan.noise == 0) return {};
  const double gap = neighbour_distance(data, state.scaling, probes, workers);
  return {state.scaling, std::move(probes), gap, random};
}

}  // namespace protovq::detail
