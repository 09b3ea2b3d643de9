#pragma once

// Makes the probabilities true: a temperature and a doubt that held-out rows choose, and then the classes' rates.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <protovq/learners/itlvq/state.hpp>
#include <protovq/learners/itlvq/weighted_rows.hpp>

namespace protovq::detail {

/// Calls `visit(distances, rows, scratch)` for blocks of those rows in memory that have weight.
template <Real Scalar>
void for_each_measured_block(const ItlvqState<Scalar>& state, const WeightedRows<Scalar>& rows,
                             Callback<const ConstPanel<Scalar>&, std::span<const Index>, Scratch&> visit) {
  const Samples<Scalar>& x = *rows.data.in_memory();
  const Index block = state.representation->traits().block_rows;
  Matrix<Scalar> gathered(block, x.cols());
  std::vector<Index> picks;
  Scratch scratch;
  for (Index row = 0; row < x.rows(); ++row) {
    if (rows.weights[to_size(row)] > 0) {
      x.middle_rows(row, 1).copy_to({&gathered(std::ssize(picks), 0), x.cols()});
      picks.push_back(row);
    }
    if (picks.empty() || (std::ssize(picks) < block && row + 1 < x.rows())) continue;
    scratch.release();
    visit(read_only(state.distances(Samples<Scalar>(gathered).middle_rows(0, std::ssize(picks)), scratch)), picks,
          scratch);
    picks.clear();
  }
}

/// Two corrections to a trained model's confidence.
struct Calibration {
  double sharpening = 1;  ///< a factor on the logits of s(x)
  double doubt = 0;       ///< the share of each p(j|w) that goes to the class rates

  /// σ and b after the sharpening. It spares the part of b that only says how common the prototype's classes are.
  template <Real Scalar>
  void sharpen(PaddedMatrix<Scalar>& sigma, PaddedMatrix<Scalar>& bias, const Matrix<double>& class_table,
               const Vector<double>& rates) const {
    for (Index k = 0; k < sigma.cols(); ++k) {
      const double commonness = std::log(class_table.row(k).dot(rates) + 1e-30);
      sigma(0, k) = bounded_sigma<Scalar>(sharpening * sigma(0, k));
      bias(0, k) = static_cast<Scalar>(sharpening * (bias(0, k) - commonness) + commonness);
    }
  }

  template <Real Scalar>
  void apply(ItlvqState<Scalar>& state, const Vector<double>& rates) const {
    sharpen(state.sigma, state.bias, state.class_table, rates);
    for (Index k = 0; k < state.size(); ++k)
      state.class_table.row(k) += doubt * (rates.transpose() - state.class_table.row(k));
  }
};

/// Sums over held-out rows, for each of a grid of calibrations.
class HeldOutSums {
 public:
  /// Adds what a state, trained on classes with the given `rates`, makes of the rows `held`.
  /// Unless `may_sharpen`, σ stays as it is.
  template <Real Scalar>
  void add(const ItlvqState<Scalar>& state, const Vector<double>& rates, const WeightedRows<Scalar>& held,
           bool may_sharpen) {
    rows_ += held.count;
    may_sharpen_ = may_sharpen;
    const PaddedMatrix<Scalar> table = padded_copy<Scalar>(state.class_table);
    std::vector<std::pair<PaddedMatrix<Scalar>, PaddedMatrix<Scalar>>> sharpened(levels, {state.sigma, state.bias});
    for (std::size_t level = 0; auto& [sigma, bias] : sharpened)
      calibration(level++, 0).sharpen(sigma, bias, state.class_table, rates);

    const auto add_block = [&](const ConstPanel<Scalar>& distances, std::span<const Index> rows, Scratch& scratch) {
      const Panel<Scalar> s = scratch.panel<Scalar>(distances.rows(), distances.cols());
      const Panel<Scalar> p = scratch.panel<Scalar>(distances.rows(), rates.size());
      for (std::size_t level = 0; level < levels; ++level) {
        represent(distances, sharpened[level].first, sharpened[level].second, s, scratch);
        multiply(s, table.panel(), p);
        for (Index i = 0; const Index row : rows) {
          for (std::size_t step = 0; step < doubts.size(); ++step)
            add_row(grid_[level][step], &p(i, 0), doubts[step], rates, held, row);
          if (level == 0) add_row(baseline_, &p(i, 0), 1, rates, held, row);
          ++i;
        }
      }
    };
    for_each_measured_block<Scalar>(state, held, add_block);
  }

  HeldOutSums& operator+=(const HeldOutSums& other) {
    rows_ += other.rows_;
    may_sharpen_ = other.may_sharpen_;
    baseline_ += other.baseline_;
    for (std::size_t level = 0; level < levels; ++level) {
      for (std::size_t step = 0; step < doubts.size(); ++step) grid_[level][step] += other.grid_[level][step];
    }
    return *this;
  }

  struct Verdict {
    Calibration calibration;
    HeldOut scores;
  };

  /// The best calibration, and the scores with it. Few rows, or rows that are all right, can ask for only a little.
  Verdict best() const {
    Verdict verdict;
    const auto rows = static_cast<double>(rows_);
    double least = std::numeric_limits<double>::max();
    for (std::size_t level = 0; level < levels; ++level) {
      for (std::size_t step = 0; step < doubts.size(); ++step) {
        const auto [loss, right] = grid_[level][step];
        const Calibration tried = calibration(level, step);
        const double cost = loss + std::pow(std::log(tried.sharpening), 2) - 0.1 * std::log(tried.doubt);
        if (cost >= least) continue;
        least = cost;
        verdict = {tried, {rows_, loss / rows, right / rows, baseline_.loss / rows, baseline_.right / rows}};
      }
    }
    return verdict;
  }

  Index rows() const { return rows_; }
  double loss() const { return best().scores.loss; }
  /// About the standard error of the difference from a similar model's loss on the same rows.
  double error() const { return 0.5 * std::sqrt((loss() + 0.02) / static_cast<double>(rows_)); }

 private:
  struct Sums {
    double loss = 0;
    double right = 0;

    void operator+=(const Sums& other) {
      loss += other.loss;
      right += other.right;
    }
  };

  static constexpr std::size_t levels = 16;
  static constexpr std::array doubts{1e-4, 2e-3, 0.02, 0.1, 0.4};

  Calibration calibration(std::size_t level, std::size_t step) const {
    return {may_sharpen_ ? std::exp2((static_cast<double>(level) - 5) / 3) : 1, doubts[step]};
  }

  template <Real Scalar>
  static void add_row(Sums& sums, const Scalar* p, double doubt, const Vector<double>& rates,
                      const WeightedRows<Scalar>& held, Index row) {
    const auto probability = [&](Index j) { return p[j] + doubt * (rates[j] - p[j]); };
    Index likeliest = 0;
    for (Index j = 1; j < rates.size(); ++j) likeliest = probability(j) > probability(likeliest) ? j : likeliest;
    held.data.labels().for_each_class(row, [&](Index j, double share) {
      const double weight = share * held.weights[to_size(row)];
      sums.loss -= weight * std::log(std::max(probability(j), 1e-12));
      sums.right += j == likeliest ? weight : 0;
    });
  }

  Index rows_ = 0;
  bool may_sharpen_ = true;
  Sums baseline_;
  std::array<std::array<Sums, doubts.size()>, levels> grid_{};
};

/// Scales each class's probability until its mean over `rows` is the class's rate. Each of `classes` keeps a prototype
/// that predicts it.
template <Real Scalar>
void match_class_rates(ItlvqState<Scalar>& state, const WeightedRows<Scalar>& rows, std::span<const Index> classes) {
  constexpr int rounds = 6;
  Matrix<double>& table = state.class_table;
  for (int round = 0;; ++round) {
    for (std::size_t i = 0; const Index k : itlvq::guardians(table, state.prior, classes)) {
      const Index j = classes[i++];
      if (itlvq::predicts(table, k, j)) continue;
      const double share = table(k, j);
      itlvq::promote(table, k, j, 0.01);
      state.bias(0, k) += static_cast<Scalar>(std::log(share / table(k, j) + 1e-6));  // it gives j as much as before
    }
    if (round == rounds) return;

    PaddedMatrix<double> mean_s(1, state.size());
    const auto add_block = [&](const ConstPanel<Scalar>& distances, std::span<const Index> picks, Scratch& scratch) {
      const Panel<Scalar> s = scratch.panel<Scalar>(distances.rows(), distances.cols());
      represent(distances, state.sigma, state.bias, s, scratch);
      for (Index i = 0; const Index row : picks)
        combine(rows.weights[to_size(row)] / double(rows.count), padded_row(s, i++), 1, mean_s.flat());
    };
    for_each_measured_block<Scalar>(state, rows, add_block);

    // p(j|x) ∝ a_j·Σ_k s_k·p(j|w_k) is the same model with other p(j|w_k) and b_k.
    Vector<double> factors = Vector<double>::Constant(table.cols(), 1e-9);
    for (Index k = 0; k < state.size(); ++k) factors += mean_s(0, k) * table.row(k).transpose();
    factors = (rows.class_rates.array() + 1e-9) / factors.array();
    for (Index k = 0; k < state.size(); ++k) {
      const double total = table.row(k).dot(factors);
      table.row(k) = table.row(k).cwiseProduct(factors.transpose()) / total;
      state.bias(0, k) += static_cast<Scalar>(std::log(total));
    }
  }
}

}  // namespace protovq::detail
