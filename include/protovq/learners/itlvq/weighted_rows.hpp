#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include <protovq/core/data/dataset.hpp>

namespace protovq::detail {

/// Some rows of a data set, with the weights p(x) that ITLVQ gives them. All other rows have the weight 0.
template <Real Scalar>
struct WeightedRows {
  /// Takes the own rows for which `chosen` holds, if it is given. A row's weight is multiplied by its class's.
  WeightedRows(const Dataset<Scalar>& source, const std::map<Label, double>& class_weights,
               const std::function<bool(Index)>& chosen = {})
      : data(source), class_rows(Vector<double>::Zero(source.labels().class_count())), class_rates(class_rows) {
    const Labels& labels = data.labels();
    std::vector<double> factors;
    for (const Label label : labels.classes())
      factors.push_back(class_weights.contains(label) ? class_weights.at(label) : 1);
    const auto weight_of = [&](Index row) {
      double factor = 0;
      if (!chosen || chosen(row))
        labels.for_each_class(row, [&](Index j, double share) { factor += share * factors[to_size(j)]; });
      return factor * data.weights()[row];
    };

    std::array<double, 2> totals{};
    for (Index row = 0; row < data.own_rows(); ++row) {
      const double weight = weight_of(row);
      totals = {totals[0] + weight, totals[1] + (weight > 0 ? 1 : 0)};
    }
    data.sum(totals);
    count = std::llround(totals[1]);
    if (count == 0) return;

    weights.reserve(to_size(data.own_rows()));
    for (Index row = 0; row < data.own_rows(); ++row) {
      const double weight = weight_of(row) / totals[0];
      weights.push_back(static_cast<Scalar>(weight > 0 ? std::max(weight * totals[1], 1e-20) : 0));
      labels.for_each_class(row, [&](Index j, double share) {
        class_rows[j] += weight > 0 ? share : 0;
        class_rates[j] += share * weight;
      });
    }
    data.sum({class_rows.data(), factors.size()});
    data.sum({class_rates.data(), factors.size()});
    for (Index j = 0; j < class_rows.size(); ++j) {
      if (class_rows[j] > 0) classes.push_back(j);
      if (class_rates[j] > 0) entropy -= class_rates[j] * std::log(class_rates[j]);
    }
  }

  const Dataset<Scalar>& data;
  std::vector<Scalar> weights;  ///< of the own rows; the positive ones have the mean 1 over all ranks
  Index count = 0;              ///< how many are positive
  Vector<double> class_rows;    ///< the same for each class; a soft label counts in parts
  Vector<double> class_rates;   ///< each class's share of the weight
  std::vector<Index> classes;   ///< those that have any rows
  double entropy = 0;           ///< of the rates
};

}  // namespace protovq::detail
