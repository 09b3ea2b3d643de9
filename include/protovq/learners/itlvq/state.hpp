#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <protovq/features/space.hpp>
#include <protovq/learners/itlvq/equations.hpp>
#include <protovq/learners/itlvq/options.hpp>
#include <protovq/representations/representation.hpp>

namespace protovq::detail {

/// σ within the range in which its products with distances are numbers.
template <Real Scalar>
Scalar bounded_sigma(double sigma) {
  constexpr double limit = sizeof(Scalar) == 4 ? 1e32 : 1e290;
  return static_cast<Scalar>(std::clamp(sigma, 1 / limit, limit));
}

/// What ITLVQ learns, and how it got there.
template <Real Scalar>
struct ItlvqState {
  AnyTrainable<Scalar> representation;
  FeatureSpace<Scalar> space;
  PaddedMatrix<Scalar> prototypes = {};  ///< points of that space
  Matrix<double> class_table = {};
  Vector<double> prior = {};
  PaddedMatrix<Scalar> sigma = {};  ///< one row
  PaddedMatrix<Scalar> bias = {};   ///< one row
  PaddedMatrix<Scalar> bends = {};  ///< the logarithms by which the curves' slopes have changed
  std::vector<ItlvqIteration> history = {};
  std::vector<Index> numbers = {};  ///< of the prototypes, at the start of training

  Index size() const { return prototypes.rows(); }
  ConstPanel<Scalar> prototype_panel() const { return prototypes.panel(); }
  void prepare(Workers& workers) { representation->prepare(prototype_panel(), workers); }

  /// The distances from some rows, in the caller's units, to the prototypes.
  Panel<Scalar> distances(const Samples<Scalar>& x, Scratch& scratch) const {
    const Panel<Scalar> result = scratch.panel<Scalar>(x.rows(), size());
    representation->measure(read_only(space.points(x, scratch)), prototype_panel(), result, scratch);
    return result;
  }

  /// Keeps the listed prototypes; `kept` ascends.
  void keep(std::span<const Index> kept) {
    prototypes.keep_rows(kept);
    sigma.keep_columns(kept);
    bias.keep_columns(kept);
    const Index rows_each = representation->traits().rows_per_prototype;
    if (rows_each > 0) representation->parameters().keep_rows(kept, rows_each);
    for (Index to = 0; const Index from : kept) {
      class_table.row(to) = class_table.row(from);
      prior[to] = prior[from];
      numbers[to_size(to++)] = numbers[to_size(from)];
    }
    class_table = Samples<double>(class_table).middle_rows(0, size()).copy();
    prior = Vector<double>(prior.head(size()));
    prior /= prior.sum();
    numbers.resize(kept.size());
  }
};

}  // namespace protovq::detail
