#pragma once

// The lines of the paper's equation 10, on ordinary Eigen matrices. examples/equation_10.cpp chains them.
// Samples i are rows, and so are the prototypes k of a class table. y(i, j) = p(j|xᵢ), and p_x[i] = p(xᵢ).

#include <limits>
#include <vector>

#include <protovq/core/types.hpp>
#include <protovq/learners/itlvq/pruning.hpp>

namespace protovq::itlvq {

/// The type of a result that is computed from T.
template <DenseExpression T>
using MatrixOf = Matrix<typename T::Scalar>;
template <DenseExpression T>
using VectorOf = Vector<typename T::Scalar>;

/// The assignment treats p(j|w) as at least this. With a true zero, q would not approach s as β grows, and the steps
/// of equation 9 would outgrow their ε.
inline constexpr double least_class_share = 1e-12;

/// log Σ_k exp(a(i, k)) for each row i.
template <DenseExpression A>
[[nodiscard]] VectorOf<A> log_sum_exp(const A& a) {
  const VectorOf<A> peak = a.rowwise().maxCoeff();
  return peak.array() + (a.colwise() - peak).array().exp().rowwise().sum().log();
}

/// The representation of the paper's section 4, in logarithms: s_k(x) = exp(-σ·d(x, w_k)) / Σ_t exp(-σ·d(x, w_t)).
template <DenseExpression D>
[[nodiscard]] MatrixOf<D> log_representation(const D& distances, typename D::Scalar sigma) {
  const MatrixOf<D> logits = -sigma * distances;
  return logits.colwise() - log_sum_exp(logits);
}

/// log p(j|w_k) / β, with a row for each class: how much a sample's class favours each prototype.
template <DenseExpression P>
[[nodiscard]] MatrixOf<P> class_evidence(const P& class_table, typename P::Scalar beta) {
  return class_table.transpose().array().max(typename P::Scalar(least_class_share)).log() / beta;
}

/// Line 1, the assignment of equation 6: q_k ∝ s_k(x)·p(y|w_k)^(1/β).
template <DenseExpression S, DenseExpression Y, DenseExpression P>
[[nodiscard]] MatrixOf<S> assignment(const S& log_s, const Y& y, const P& class_table, typename S::Scalar beta) {
  const MatrixOf<S> logits = log_s + y * class_evidence(class_table, beta);
  return (logits.colwise() - log_sum_exp(logits)).array().exp();
}

/// Each sample's objective with the assignment put back in: F = -β·log Σ_k s_k(x)·p(y|w_k)^(1/β).
template <DenseExpression S, DenseExpression Y, DenseExpression P>
[[nodiscard]] VectorOf<S> objective(const S& log_s, const Y& y, const P& class_table, typename S::Scalar beta) {
  return -beta * log_sum_exp(MatrixOf<S>(log_s + y * class_evidence(class_table, beta)));
}

/// p(w_k, j) = Σ_x p(x)·p(j|x)·q_k, of which the next two lines are a marginal and a conditional.
template <DenseExpression Q, DenseExpression Y, DenseExpression W>
[[nodiscard]] MatrixOf<Q> joint(const Q& q, const Y& y, const W& p_x) {
  return q.transpose() * p_x.asDiagonal() * y;
}

/// Line 2: p(w_k) = Σ_j p(w_k, j). The joint may have any scale.
template <DenseExpression J>
[[nodiscard]] VectorOf<J> prior(const J& joint) {
  const VectorOf<J> mass = joint.rowwise().sum();
  return mass / mass.sum();
}

/// Line 3: p(j|w_k) = p(w_k, j) / p(w_k). A prototype without mass gets equal shares.
template <DenseExpression J>
[[nodiscard]] MatrixOf<J> class_table(const J& joint) {
  MatrixOf<J> table = joint.array() + std::numeric_limits<typename J::Scalar>::min();
  const VectorOf<J> mass = table.rowwise().sum();
  table.array().colwise() /= mass.array();
  return table;
}

/// Equation 8, for any representation: ∂F/∂d(x, w_k) = β·p(x)·σ·(q_k - s_k(x)).
template <DenseExpression S, DenseExpression Q, DenseExpression W>
[[nodiscard]] MatrixOf<S> slopes(const S& log_s, const Q& q, const W& p_x, typename S::Scalar sigma,
                                 typename S::Scalar beta) {
  return beta * sigma * (p_x.asDiagonal() * (q - log_s.array().exp().matrix()));
}

/// Line 4, equation 9: w_k - ε·∂F/∂w_k, where the representation turns the slopes into the gradient.
template <class Function, DenseExpression X, DenseExpression W, DenseExpression G>
  requires requires(const Function& f, const X& x, const W& w, const G& slopes) { f.prototype_gradient(x, w, slopes); }
[[nodiscard]] MatrixOf<W> moved_prototypes(const Function& representation, const X& x, const W& w, const G& slopes,
                                           typename W::Scalar epsilon) {
  return w - epsilon * representation.prototype_gradient(x, w, slopes);
}

/// Pruning: the prototypes with p(w_k) ≥ θ/m, and for each class the one that `guardians` names.
template <DenseExpression W, DenseExpression P>
[[nodiscard]] std::vector<Index> survivors(const W& prior, const P& class_table, double theta) {
  const Vector<double> mass = prior.template cast<double>();
  const Index m = mass.size();
  const std::vector<Index> spared =
      guardians(class_table.template cast<double>(), mass, detail::all_but(class_table.cols(), {}));
  return detail::all_but(m, cheapest(mass, theta / static_cast<double>(m), 0, m, spared));
}

/// By how much F/β would rise without each prototype: Σ_x p(x)·log((1 - s_k) / (1 - q_k)). The default prunes by it.
template <DenseExpression S, DenseExpression Q, DenseExpression W>
[[nodiscard]] VectorOf<S> worth(const S& log_s, const Q& q, const W& p_x) {
  constexpr auto least = std::numeric_limits<typename S::Scalar>::epsilon();  // a share may be 1 to rounding
  return ((1 - log_s.array().exp()).max(least) / (1 - q.array()).max(least)).log().matrix().transpose() * p_x;
}

}  // namespace protovq::itlvq
