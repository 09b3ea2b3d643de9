#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <protovq/features/scaling.hpp>
#include <protovq/representations/representation.hpp>

namespace protovq::detail {

/// σ within the range in which its products with distances are numbers.
template <Real Scalar>
Scalar bounded_sigma(double sigma) {
  constexpr double limit = sizeof(Scalar) == 4 ? 1e32 : 1e290;
  return static_cast<Scalar>(std::clamp(sigma, 1 / limit, limit));
}

/// What ITLVQ learns, in scaled units.
template <Real Scalar>
struct ItlvqState {
  RepresentationBase<Scalar>& representation;
  FeatureScaling<Scalar> scaling;
  Vector<Scalar> limits = {};
  PaddedMatrix<Scalar> prototypes = {};
  Matrix<double> class_table = {};
  Vector<double> prior = {};
  PaddedMatrix<Scalar> sigma = {};  ///< one row

  Index size() const { return prototypes.rows(); }
  ConstPanel<Scalar> prototype_panel() const { return prototypes.panel(); }

  /// Keeps the listed prototypes; `kept` ascends.
  void keep(std::span<const Index> kept) {
    prototypes.keep_rows(kept);
    sigma.keep_columns(kept);
    const Index rows_each = representation.traits().rows_per_prototype;
    if (rows_each > 0) representation.parameters().keep_rows(kept, rows_each);
    Matrix<double> table(size(), class_table.cols());
    Vector<double> mass(size());
    double total = 0;
    for (Index to = 0; const Index from : kept) {
      std::copy_n(&class_table(from, 0), table.cols(), &table(to, 0));
      total += mass[to++] = prior[from];
    }
    for (double& share : mass) share = total > 0 ? share / total : 1 / static_cast<double>(size());
    class_table.swap(table);
    prior.swap(mass);
  }
};

}  // namespace protovq::detail
