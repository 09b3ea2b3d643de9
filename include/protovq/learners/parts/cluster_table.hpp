#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <protovq/core/linalg/information.hpp>
#include <protovq/core/ranked.hpp>
#include <protovq/models/bottleneck.hpp>

namespace protovq::detail {

/// The table p(k, y) that an encoder gives.
class ClusterTable {
 public:
  ClusterTable(Index clusters, Index columns) : columns_(columns), values_(to_size(clusters * columns)) {}

  Index size() const { return std::ssize(values_) / columns_; }
  double* operator[](Index cluster) { return values_.data() + cluster * columns_; }
  Samples<double> view() const { return {values_.data(), size(), columns_, columns_, 1}; }

  /// Lines 2 and 3 of equation 2, for the clusters that are not empty.
  template <Real Scalar>
  Bottleneck<Scalar> model(double beta, Encoding encoding) {
    drop_empty();
    std::vector<double> prior = row_masses(view(), "p(k, y)");
    const double total = total_mass(prior, "p(k, y)");
    Matrix<Scalar> conditionals(size(), columns_);
    for (Index k = 0; double& mass : prior) {
      for (Index j = 0; j < columns_; ++j) conditionals(k, j) = static_cast<Scalar>((*this)[k][j] / mass);
      mass /= total;
      ++k;
    }
    return {conditionals, std::move(prior), beta, encoding};
  }

  /// Joins pairs of clusters where that costs nothing (soft) or lowers the objective (deterministic), which the
  /// recursion never does, since it moves one x at a time.
  void merge(double beta, Encoding encoding) {
    drop_empty();
    std::vector<Spread> spreads(to_size(size()));
    for (Index k = 0; k < size(); ++k) spreads[to_size(k)] = spread_of(k, k);
    std::vector<Ranked> pairs;  // the loss, and the two clusters as one number
    for (Index a = 0; a < size(); ++a) {
      for (Index b = 0; b < a; ++b) {
        const Spread both = spread_of(a, b);
        const double lost = both.of_y - spreads[to_size(a)].of_y - spreads[to_size(b)].of_y;
        const double saved = spreads[to_size(a)].of_k + spreads[to_size(b)].of_k - both.of_k;
        const double loss = beta * lost - (encoding == Encoding::deterministic ? saved : negligible * both.mass);
        if (loss < 0) pairs.emplace_back(loss, a * size() + b);
      }
    }
    // The objective is a sum over clusters, so the gains of separate pairs add up.
    std::sort(pairs.begin(), pairs.end());
    std::vector<char> used(to_size(size()));
    for (const auto& [loss, pair] : pairs) {
      const Index a = pair / size();
      const Index b = pair % size();
      if (used[to_size(a)] != 0 || used[to_size(b)] != 0) continue;
      used[to_size(a)] = used[to_size(b)] = 1;
      for (Index j = 0; j < columns_; ++j) (*this)[b][j] += std::exchange((*this)[a][j], 0);
    }
    drop_empty();
  }

 private:
  void drop_empty() {
    Index kept = 0;
    for (Index k = 0; k < size(); ++k) {
      if (*std::max_element((*this)[k], (*this)[k + 1]) < 1e-30) continue;
      if (kept < k) std::copy_n((*this)[k], columns_, (*this)[kept]);
      ++kept;
    }
    values_.resize(to_size(kept * columns_));
  }

  static constexpr double negligible = 1e-5;  // nats

  struct Spread {
    double mass = 0;
    double of_k = 0;  // its term of H(K)
    double of_y = 0;  // its term of H(Y|K)
  };

  // Of the union of two clusters, which may be the same.
  Spread spread_of(Index a, Index b) {
    Spread spread;
    for (Index j = 0; j < columns_; ++j) {
      const double p = (*this)[a][j] + (a == b ? 0 : (*this)[b][j]);
      spread.mass += p;
      spread.of_y += minus_x_log_x(p);
    }
    spread.of_k = minus_x_log_x(spread.mass);
    spread.of_y -= spread.of_k;
    return spread;
  }

  Index columns_;
  std::vector<double> values_;
};

}  // namespace protovq::detail
