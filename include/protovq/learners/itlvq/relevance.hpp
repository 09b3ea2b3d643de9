#pragma once

#include <algorithm>
#include <cmath>

#include <protovq/learners/itlvq/noise.hpp>
#include <protovq/learners/itlvq/state.hpp>

namespace protovq::detail {

/// Each feature's share of the harm that shuffling it among the rows `x` does: the mean of KL(p(j|x) ‖ p(j|shuffled
/// x)). Where the probabilities are true, that is the rise in log loss.
template <Real Scalar>
Vector<Scalar> shuffling_costs(const ItlvqState<Scalar>& state, const Samples<Scalar>& x, Workers& workers) {
  const auto features = static_cast<double>(x.cols());
  const double row_cost = features * double(state.size() + 100) + double(state.class_table.size());
  const Matrix<Scalar> rows = probe_rows(x, std::clamp<Index>(std::lround(4e9 / features / row_cost), 16, 512)).copy();
  const PaddedMatrix<Scalar> table = padded_copy<Scalar>(state.class_table);
  const auto probabilities = [&](const Matrix<Scalar>& samples, Scratch& scratch) {
    const Panel<Scalar> s = state.distances(samples, scratch);
    const Panel<Scalar> p = scratch.panel<Scalar>(s.rows(), table.cols());
    represent(read_only(s), state.sigma, state.bias, s, scratch);
    multiply(s, table.panel(), p);
    return p;
  };

  Scratch kept;
  const Panel<Scalar> before = probabilities(rows, kept);
  const Permutation shuffle(rows.rows(), 0);
  Vector<Scalar> costs = Vector<Scalar>::Zero(x.cols());
  PerWorker<Scratch> scratches(workers);
  workers.for_each(x.cols(), double(rows.rows()) * row_cost, [&](Index feature, int worker) {
    if (state.representation->gates()(0, feature) == 0 && state.space.whitening.factors().size() == 0) return;
    Matrix<Scalar> shuffled = rows;
    for (Index i = 0; i < rows.rows(); ++i) shuffled(i, feature) = rows(shuffle[i], feature);
    scratches[worker].release();
    const Panel<Scalar> after = probabilities(shuffled, scratches[worker]);
    double sum = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < table.cols(); ++j)
        sum += before(i, j) * std::log((before(i, j) + 1e-12) / (after(i, j) + 1e-12));
    }
    costs[feature] = static_cast<Scalar>(std::max(sum, 0.0));
  });
  // A model that nothing harms has no feature that matters more than another.
  return costs.sum() > 0 ? costs /= costs.sum() : costs.setConstant(static_cast<Scalar>(1 / features));
}

}  // namespace protovq::detail
