#pragma once

// The lines of the paper's equation 10, as pieces that can be called one by one.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include <protovq/core/linalg/dense.hpp>
#include <protovq/kernels/itlvq/slopes.hpp>

namespace protovq::itlvq {

/// log p(j|w_k) / β, with a row for each class: how much a sample's class favours each prototype in the assignment.
template <Real Scalar>
PaddedMatrix<Scalar> class_evidence(const Matrix<double>& class_table, double beta) {
  // With a true zero, q would not approach s as β grows, and the steps of equation 9 would outgrow their ε.
  constexpr double smallest = 1e-12;
  PaddedMatrix<Scalar> evidence(class_table.cols(), class_table.rows());
  for (Index k = 0; k < class_table.rows(); ++k) {
    for (Index j = 0; j < class_table.cols(); ++j) {
      evidence(j, k) = static_cast<Scalar>(std::log(std::max(class_table(k, j), smallest)) / beta);
    }
  }
  return evidence;
}

/// Both distributions over the prototypes, with a row for each sample.
template <Real Scalar>
struct Assignment {
  Panel<Scalar> s;              ///< the representation s(x)
  Panel<Scalar> q;              ///< the optimal assignment p*(w|x)
  std::span<Scalar> objective;  ///< F = -β·log Σ_k s_k·p(y|w_k)^(1/β)
};

/// Line 1, equation 6: q_k ∝ p(y|w_k)^(1/β)·s_k(x), in logarithms. Sample i takes row `classes[i]` of the evidence.
/// `sigma` is a padded row with a value for each prototype.
template <Real Scalar>
Assignment<Scalar> assign(const ConstPanel<Scalar>& distances, std::span<const Scalar> sigma, double beta,
                          const ConstPanel<Scalar>& evidence, std::span<const std::int32_t> classes, Scratch& scratch) {
  const Index rows = distances.rows();
  const Assignment<Scalar> result{scratch.panel<Scalar>(rows, distances.cols()),
                                  scratch.panel<Scalar>(rows, distances.cols()), scratch.take<Scalar>(rows)};
  const std::span<Scalar> log_sums = scratch.take<Scalar>(rows);
  softmax(distances, -1, result.s, {.column_scales = sigma, .log_sums = log_sums});
  softmax(distances, -1, result.q, {sigma, detail::input_rows(evidence), classes, result.objective});
  for (std::size_t i = 0; i < log_sums.size(); ++i) {
    result.objective[i] = static_cast<Scalar>(beta) * (log_sums[i] - result.objective[i]);
  }
  return result;
}

/// Line 2: p(w_k) = Σ_x p(x)·q_k, from joint(j, k) = Σ_x p(x)·p(j|x)·q_k in any scale.
inline Vector<double> prior(const PaddedMatrix<double>& joint) {
  Vector<double> mass = Vector<double>::Zero(joint.cols());
  double total = 0;
  for (Index j = 0; j < joint.rows(); ++j) {
    for (Index k = 0; k < joint.cols(); ++k) {
      mass[k] += joint(j, k);
      total += joint(j, k);
    }
  }
  for (double& share : mass) share = total > 0 ? share / total : 1 / static_cast<double>(joint.cols());
  return mass;
}

/// Line 3: p(j|w_k) = joint(j, k) / p(w_k). Where the sums come from a few mini-batches, the old row counts as
/// `inertia` further weight, and `floor` lets a zero recover. A prototype that was assigned nothing keeps its row.
inline void update_class_table(const PaddedMatrix<double>& joint, Matrix<double>& class_table, double inertia = 0,
                               double floor = 0) {
  for (Index k = 0; k < joint.cols(); ++k) {
    double mass = inertia;
    for (Index j = 0; j < joint.rows(); ++j) mass += joint(j, k);
    for (Index j = 0; mass > 1e-290 && j < joint.rows(); ++j) {
      const double share = (joint(j, k) + inertia * class_table(k, j)) / mass;
      class_table(k, j) = (1 - floor) * share + floor / static_cast<double>(joint.rows());
    }
  }
}

/// Equation 8 for any representation: replaces the distances by the slopes weight·∂(F/β)/∂distance = weight·σ·(q - s).
/// `compactness` adds the slope of compactness·Σ_k q_k·σ_k·distance, which draws prototypes to their samples.
/// The padded row `sigma_gradient` gets the weighted sum of ∂(F/β)/∂log σ_k.
template <Real Scalar>
void replace_by_slopes(const Panel<Scalar>& distances, const Assignment<Scalar>& assignment,
                       std::span<const Scalar> sigma, std::span<const Scalar> weights, double compactness,
                       std::span<Scalar> sigma_gradient) {
  kernels::dispatch<kernels::Slopes>(kernels::SlopesOperands<Scalar>{
      detail::input_rows(assignment.s), detail::input_rows(assignment.q), weights.data(), sigma.data(),
      static_cast<Scalar>(compactness), detail::output_rows(distances), sigma_gradient.data(), distances.rows(),
      distances.cols()});
}

/// By how much F/β would rise without each prototype: the weighted sum of log((1 - s_k) / (1 - q_k)), as a padded row.
template <Real Scalar>
std::span<Scalar> worth(const Assignment<Scalar>& assignment, std::span<const Scalar> weights, Scratch& scratch) {
  const std::span<Scalar> sums = scratch.take<Scalar>(assignment.s.outerStride());
  kernels::dispatch<kernels::Worth>(detail::input_rows(assignment.s), detail::input_rows(assignment.q), weights.data(),
                                    sums.data(), assignment.s.rows(), assignment.s.cols());
  return sums;
}

/// Line 4, equation 9: w += -ε·β·(the mean gradient of F/β).
template <Real Scalar>
void descend(PaddedMatrix<Scalar>& values, const PaddedMatrix<Scalar>& gradient, double epsilon, double beta) {
  combine(-epsilon * beta, gradient.flat(), 1, values.flat());
}

}  // namespace protovq::itlvq
