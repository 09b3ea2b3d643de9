// Measures of discrete distributions, in nats. 0·log 0 counts as 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <protovq/core/data/samples.hpp>

namespace protovq {
namespace detail {

inline double minus_x_log_x(double x) { return x > 0 ? -x * std::log(x) : 0; }

/// The sum of one row of finite counts or probabilities.
template <Real Scalar>
double row_mass(const Samples<Scalar>& table, Index row, const char* name) {
  double mass = 0;
  for (Index j = 0; j < table.cols(); ++j) {
    require(table(row, j) >= 0, name, " has ", table(row, j), " in row ", row, " but cannot be negative");
    mass += table(row, j);
  }
  return mass;
}

/// The sum of each row of a table of counts or probabilities.
template <Real Scalar>
std::vector<double> row_masses(const Samples<Scalar>& table, const char* name) {
  check_values(table, name);
  std::vector<double> masses(to_size(table.rows()));
  for (Index i = 0; i < table.rows(); ++i) masses[to_size(i)] = row_mass(table, i, name);
  return masses;
}

inline double total_mass(const std::vector<double>& masses, const char* name) {
  double total = 0;
  for (const double mass : masses) total += mass;
  require(total >= 1e-30, name, " sums to ", total, " but must sum to a number in the range from 1e-30 up");
  return total;
}

}  // namespace detail

/// KL(p ‖ q) of two vectors of counts or probabilities; infinite if q is zero where p is not.
inline double kl_divergence(const Sample<double>& p, const Sample<double>& q) {
  detail::require(p.cols() == q.cols(), "p has ", p.cols(), " values but q has ", q.cols());
  const double p_total = detail::total_mass(detail::row_masses(p, "p"), "p");
  const double q_total = detail::total_mass(detail::row_masses(q, "q"), "q");
  double divergence = 0;
  for (Index j = 0; j < p.cols(); ++j) {
    const double share = p(0, j) / p_total;
    if (share > 0) divergence += share * (std::log(share) - std::log(q(0, j) / q_total));
  }
  return std::max(divergence, 0.0);
}

/// I(X;Y) of a joint table of counts or probabilities.
inline double mutual_information(const Samples<double>& joint) {
  const std::vector<double> rows = detail::row_masses(joint, "joint");
  const double total = detail::total_mass(rows, "joint");
  double information = 0;  // H(X) + H(Y) - H(X, Y)
  for (const double mass : rows) information += detail::minus_x_log_x(mass / total);
  for (const double mass : detail::row_masses(joint.transposed(), "joint"))
    information += detail::minus_x_log_x(mass / total);
  for (Index i = 0; i < joint.rows(); ++i) {
    for (Index j = 0; j < joint.cols(); ++j) information -= detail::minus_x_log_x(joint(i, j) / total);
  }
  return std::max(information, 0.0);
}

}  // namespace protovq
