// Runs of the three learners that take a Dataset, for comparing chunks and ranks with training in memory.
#pragma once

#include <functional>
#include <ranges>
#include <string>
#include <vector>

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/lloyd.hpp>

namespace same_training {

namespace vq = protovq;
using vq::Index;
using Data = vq::Dataset<double>;

/// Overlapping blobs, sorted by class so that most runs of rows lack some class.
struct Blobs {
  static constexpr Index rows = 900;

  vq::Matrix<double> x{rows, 4};
  std::vector<vq::Label> y;
  std::vector<double> weights;

  Blobs() {
    const std::vector<vq::Label> classes{-5'000'000'001, -4, 7, 2'000'000'000};
    vq::Random random(1);
    for (Index i = 0; i < rows; ++i) {
      const Index blob = i < 880 ? i / 300 : 3;
      for (Index j = 0; j < x.cols(); ++j) x(i, j) = random.normal() + (j == blob ? 3 : 0);
      y.push_back(classes[std::size_t(blob)]);
      weights.push_back(double(i % 4));
    }
    x(501, 3) = 40;  // a stray, to the maps
  }

  vq::Chunk<double> part(Index first, Index end, bool weighted) const {
    return {x.middleRows(first, end - first), std::span(y.data() + first, y.data() + end),
            weighted ? vq::Weights(std::span(weights.data() + first, weights.data() + end)) : vq::Weights()};
  }

  /// The rows from `first` to `end`, in memory.
  Data in_memory(Index first, Index end, bool weighted, const vq::Ranks& ranks = {}) const {
    const vq::Chunk<double> all = part(first, end, weighted);
    return Data(all.samples, all.labels, all.weights, ranks);
  }

  /// The same rows in chunks of uneven sizes, the first of them empty. Each is a copy that dies after its turn.
  Data in_chunks(Index first, Index end, bool weighted, const vq::Ranks& ranks = {}) const {
    const auto source = [=, this](const Data::Emit& emit) {
      for (Index at = first, size = 0; at < end; at += size, size = 3 * size + 1) {
        const vq::Chunk<double> chunk = part(at, std::min(end, at + size), weighted);
        emit({chunk.samples.copy(), chunk.labels, chunk.weights});
      }
    };
    return Data(source, ranks);
  }
};

/// All numbers of a result, and how long it took to get there.
struct Outcome {
  std::vector<double> values;
  Index iterations = 0;
  vq::StopReason stop_reason = {};
  double accuracy = 0;  ///< of a classifier, on the blobs

  template <class Model, class Report>
  Outcome(const vq::Fit<Model, Report>& fit) : iterations(fit.report.iterations), stop_reason(fit.report.stop_reason) {
    const auto add = [&](const auto& matrix) {
      values.insert(values.end(), matrix.data(), matrix.data() + matrix.size());
    };
    add(fit.model.prototypes());
    if constexpr (requires { fit.report.distortion; }) {
      values.push_back(fit.report.distortion);
    } else {
      add(fit.model.class_table());
      values.insert(values.end(), fit.model.sigma().begin(), fit.model.sigma().end());
      values.insert(values.end(), fit.model.classes().begin(), fit.model.classes().end());
      const Blobs blobs;
      for (const auto [predicted, label] : std::views::zip(fit.model.predict(blobs.x), blobs.y)) {
        accuracy += predicted == label ? 1.0 / Blobs::rows : 0;
      }
    }
  }

  bool matches(const Outcome& other, double tolerance = 1e-7) const {
    return iterations == other.iterations && stop_reason == other.stop_reason &&
           std::ranges::equal(values, other.values, [&](double a, double b) { return std::abs(a - b) <= tolerance; });
  }
};

struct Run {
  std::string name;
  std::function<Outcome(const Data&, const vq::Observer&)> fit;
  bool exact = true;  ///< else rounding may decide what is pruned, and the models need only be equally good

  bool alike(const Outcome& a, const Outcome& b) const {
    return exact ? a.matches(b) : a.accuracy > 0.85 && std::abs(a.accuracy - b.accuracy) < 0.02;
  }

  Run equally_good() const { return {name, fit, false}; }
};

template <class Learner, class... Start>
Run run_of(const std::string& name, const Learner& learner, const Start&... start) {
  return {name, [=](const Data& data, const vq::Observer& observer) { return learner.fit(data, start..., observer); }};
}

inline std::vector<Run> runs() {
  using Lloyd = vq::Lloyd<double>;
  using BatchSom = vq::BatchSom<double>;
  using Itlvq = vq::Itlvq<double>;
  vq::Matrix<double> far_away(5, 4);
  for (Index i = 0; i < far_away.size(); ++i) far_away.data()[i] = double(100 + i);
  return {
      run_of("Lloyd, seeded by k-means++", Lloyd({.prototypes = 12, .restarts = 1})),
      run_of("Lloyd, seeded at random", Lloyd({.prototypes = 40, .start = vq::LloydStart::random_samples})),
      run_of("Lloyd with empty cells", Lloyd(), vq::Codebook<double>(far_away)),
      run_of("a batch map from principal components", BatchSom(vq::Topology::hexagonal(4, 5), {.epochs = 8})),
      run_of("a batch map from samples", BatchSom(vq::Topology::ring(9), {.epochs = 8})),
      run_of("a batch map by the cosine",
             BatchSom(vq::Topology::grid(2, 3), {.epochs = 4, .metric = vq::Metric::cosine})),
      run_of("ITLVQ with mini-batches", Itlvq({.max_prototypes = 8, .epochs = 10})).equally_good(),
      run_of("ITLVQ as in the paper", Itlvq(vq::ItlvqOptions::paper({.iterations = 15, .sigma = 0.5}))),
  };
}

}  // namespace same_training
