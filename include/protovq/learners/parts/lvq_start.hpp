#pragma once

// The first prototypes of LVQ: k-means within each class, then a vote on their labels.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/parts/class_quotas.hpp>
#include <protovq/learners/parts/labelling.hpp>

namespace protovq::detail {

/// How many prototypes each class gets. `wanted = 0` takes half the square root of rows times classes.
inline std::vector<Index> prototypes_by_class(const RowGroups& classes, Index wanted) {
  const Vector<double> sizes = classes.sizes();
  const auto rows = static_cast<Index>(sizes.sum());
  const Index present = (sizes.array() > 0).count();
  if (wanted == 0) wanted = std::max(present, static_cast<Index>(std::sqrt(static_cast<double>(rows * present)) / 2));
  require(wanted >= present && wanted <= rows, "prototypes is ", wanted, " but must be from the ", present,
          " classes to the ", rows, " rows of X that have weight");
  return class_quotas(sizes, wanted);
}

/// Where classes overlap, a class's means also lie where another is the likelier, and LVQ is slow to push them out.
/// Those take the label of their cell's majority, except that each class keeps one. `own` is sorted by class.
template <Real Scalar>
LabelledCodebook<Scalar> put_to_vote(const Samples<Scalar>& means, const std::vector<Label>& own,
                                     const Dataset<Scalar>& data, int threads) {
  std::vector<Label> labels =
      label_by_majority(Codebook<Scalar>(means), *data.in_memory(), data.labels(), data.weights(), threads)
          .prototype_labels();
  bool confirmed = false;
  for (std::size_t k = 0; k < own.size(); ++k) {
    confirmed = confirmed || labels[k] == own[k];
    const bool last_of_class = k + 1 == own.size() || own[k + 1] != own[k];
    if (last_of_class && !std::exchange(confirmed, false)) labels[k] = own[k];
  }
  return {means, labels};
}

template <Real Scalar>
LabelledCodebook<Scalar> lvq_start(const Dataset<Scalar>& data, Index wanted, std::uint64_t seed, int threads) {
  const Labels& y = data.labels();
  const RowGroups classes(data.rows(), data.weights(), y.class_count(), [&](Index row) { return y[row]; });
  const std::vector<Index> counts = prototypes_by_class(classes, wanted);
  Matrix<Scalar> means(std::reduce(counts.begin(), counts.end()), data.cols());
  std::vector<Label> labels;
  for (const auto [c, count] : std::views::enumerate(counts)) {
    const std::span<const std::int32_t> members = classes[c];
    if (count == 0) continue;
    const std::uint64_t key = mix(seed, static_cast<std::uint64_t>(c));
    const Permutation shuffle(std::ssize(members), key);
    std::vector<Index> rows(std::min(members.size(), to_size(1000 + 40 * count)));  // enough for a start
    std::vector<double> weights;
    for (Index i = 0; Index& row : rows) {
      row = members[to_size(shuffle[i++])];
      weights.push_back(data.weights()[row]);
    }
    Matrix<Scalar> x = data.fetch(rows);
    if (check_values<Scalar>(x) < smallest_range<Scalar>) x.setZero();  // it is zero on the scale of the other classes
    const Lloyd<Scalar> lloyd({.prototypes = count, .max_iterations = 10, .seed = key, .threads = threads});
    means.middleRows(std::ssize(labels), count) = lloyd.fit(x, {.weights = weights}).model.prototypes();
    labels.insert(labels.end(), to_size(count), y.classes()[to_size(c)]);
  }
  return put_to_vote<Scalar>(means, labels, data, threads);
}

}  // namespace protovq::detail
