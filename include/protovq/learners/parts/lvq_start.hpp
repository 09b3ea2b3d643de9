#pragma once

// The first prototypes of LVQ: k-means within each class, then a vote on their labels.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/parts/labelling.hpp>

namespace protovq::detail {

/// How many prototypes each class gets: one, then in proportion to its weight, but no more than it has rows.
/// `wanted = 0` takes half the square root of rows times classes.
inline std::vector<Index> prototypes_by_class(const RowGroups& classes, Index class_count, const Weights& weights,
                                              Index wanted) {
  std::vector<Index> counts(to_size(class_count));
  std::vector<double> class_weights(counts.size());
  std::priority_queue<std::pair<double, Index>> claims;
  const auto give = [&](Index c) {
    const Index count = ++counts[to_size(c)];
    if (count < std::ssize(classes[c])) claims.emplace(class_weights[to_size(c)] / (double(count) + 0.5), -c);
  };
  Index rows = 0;
  Index given = 0;
  for (Index c = 0; c < class_count; ++c) {
    if (classes[c].empty()) continue;
    for (const Index row : classes[c]) class_weights[to_size(c)] += weights[row];
    rows += std::ssize(classes[c]);
    give(c);
    ++given;
  }
  if (wanted == 0) wanted = std::max(given, static_cast<Index>(std::sqrt(static_cast<double>(rows * given)) / 2));
  require(wanted >= given && wanted <= rows, "prototypes is ", wanted, " but must be from the ", given,
          " classes to the ", rows, " rows of X that have weight");
  for (; given < wanted; ++given) {
    const Index c = -claims.top().second;
    claims.pop();
    give(c);
  }
  return counts;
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
  std::vector<Scalar> values;
  std::vector<Label> labels;
  for (Index c = -1; const Index count : prototypes_by_class(classes, y.class_count(), data.weights(), wanted)) {
    const std::span<const std::int32_t> members = classes[++c];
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
    const Matrix<Scalar> means = lloyd.fit(x, {.weights = weights}).model.prototypes();
    values.insert(values.end(), means.data(), means.data() + means.size());
    labels.insert(labels.end(), to_size(count), y.classes()[to_size(c)]);
  }
  return put_to_vote(Samples<Scalar>(values.data(), std::ssize(labels), data.cols(), data.cols(), 1), labels, data,
                     threads);
}

}  // namespace protovq::detail
