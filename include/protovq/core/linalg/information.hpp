// Measures of discrete distributions, in nats. 0·log 0 counts as 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include <protovq/core/data/samples.hpp>

namespace protovq {
namespace detail {

inline constexpr auto minus_x_log_x = [](double x) { return x > 0 ? -x * std::log(x) : 0; };

/// H = -Σ p·log p
template <DenseExpression T>
double entropy_of(const T& p) {
  return p.unaryExpr(minus_x_log_x).sum();
}

/// Rejects a table that is not one of counts or probabilities.
template <Real Scalar>
void check_counts(const Samples<Scalar>& table, const char* name) {
  check_values(table, name);
  if (table.rows() == 0 || table.cols() == 0) return;
  Index row = 0;
  Index column = 0;
  const Scalar least = table.matrix().minCoeff(&row, &column);
  require(least >= 0, name, " has ", least, " in row ", row, " but cannot be negative");
}

/// The same, and returns its sum.
template <Real Scalar>
double checked_total(const Samples<Scalar>& table, const char* name) {
  check_counts(table, name);
  const double total = table.matrix().template cast<double>().sum();
  require(total >= 1e-30, name, " sums to ", total, " but must sum to a number in the range from 1e-30 up");
  return total;
}

}  // namespace detail

/// KL(p ‖ q) = Σ p·log(p/q) of two vectors of counts or probabilities; infinite if q is zero where p is not.
template <std::same_as<double> Scalar = double>
[[nodiscard]] double kl_divergence(const std::type_identity_t<Sample<Scalar>>& p,
                                   const std::type_identity_t<Sample<Scalar>>& q) {
  detail::require(p.cols() == q.cols(), "p has ", p.cols(), " values but q has ", q.cols());
  const Matrix<Scalar> from = p.matrix() / detail::checked_total(p, "p");
  const Matrix<Scalar> to = q.matrix() / detail::checked_total(q, "q");
  const auto term = [](double a, double b) { return a > 0 ? a * (std::log(a) - std::log(b)) : 0; };
  return std::max(from.binaryExpr(to, term).sum(), 0.0);
}

/// I(X;Y) = H(X) + H(Y) - H(X, Y) of a joint table of counts or probabilities.
template <std::same_as<double> Scalar = double>
[[nodiscard]] double mutual_information(const std::type_identity_t<Samples<Scalar>>& joint) {
  using detail::entropy_of;
  const Matrix<Scalar> p = joint.matrix() / detail::checked_total(joint, "joint");
  return std::max(entropy_of(p.rowwise().template lpNorm<1>()) + entropy_of(p.colwise().sum()) - entropy_of(p), 0.0);
}

}  // namespace protovq
