#pragma once

// The prototypes, class table and σ that ITLVQ starts from.

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/options.hpp>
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
  std::vector<std::pair<double, Index>> claims;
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

/// Starts at training samples of each class, which the class table mostly gives to that class.
template <Real Scalar>
void start_at_samples(ItlvqState<Scalar>& state, const Dataset<Scalar>& data, const ClassSizes& sizes, Index count,
                      Random& random) {
  const std::vector<Index> quotas = class_quotas(sizes, count);
  const auto classes_of = [&](Index row, const auto& visit) { data.labels().for_each_class(row, visit); };
  state.prototypes = state.scaling.scaled(data.fetch(draw_rows(data, quotas, random.bits(), classes_of)));
  const double doubt = 0.1;
  state.class_table.setConstant(count, std::ssize(quotas), doubt / static_cast<double>(quotas.size()));
  for (Index k = 0, j = 0; j < std::ssize(quotas); ++j) {
    for (Index i = 0; i < quotas[to_size(j)]; ++i) state.class_table(k++, j) += 1 - doubt;
  }
}

/// Starts at the given prototypes, in the caller's units, with no class.
template <Real Scalar>
void start_at(ItlvqState<Scalar>& state, const Samples<Scalar>& prototypes, Index classes) {
  state.prototypes = state.scaling.scaled(prototypes);
  state.class_table.setConstant(prototypes.rows(), classes, 1 / static_cast<double>(classes));
}

template <Real Scalar>
Matrix<Scalar> random_prototypes(const std::vector<FeatureStatistics>& features, Index count, double spread,
                                 Random& random) {
  Matrix<Scalar> prototypes(count, std::ssize(features));
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; const FeatureStatistics& feature : features) {
      prototypes(k, j++) = static_cast<Scalar>(feature.mean + spread * feature.deviation * random.normal());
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

/// A σ that leaves s(x) soft: a few over the probes' mean distance to their second nearest prototype.
/// The nearest may be the probe itself.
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
  return total > 0 ? std::clamp(4 * static_cast<double>(probes.rows()) / total, 1e-30, 1e30) : 1;
}

}  // namespace protovq::detail
