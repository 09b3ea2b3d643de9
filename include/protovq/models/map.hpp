#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <protovq/models/codebook.hpp>
#include <protovq/models/topology.hpp>

namespace protovq {

/// A codebook with one prototype for each unit of a topology. Results for all units come in the order of the units.
template <Real Scalar>
class Map : public Codebook<Scalar> {
 public:
  /// Copies the prototypes, one a row.
  Map(Topology topology, const Samples<Scalar>& prototypes, Metric metric = Metric::euclidean)
      : Codebook<Scalar>(prototypes, metric), topology_(std::move(topology)) {
    detail::require(this->size() == topology_.size(), "there are ", this->size(), " prototypes but the topology has ",
                    topology_.size(), " units");
  }

  [[nodiscard]] const Topology& topology() const { return topology_; }

  /// How many rows each unit wins.
  [[nodiscard]] std::vector<Index> hits(const Input<Scalar>& x, int threads = 0) const {
    std::vector<Index> counts(detail::to_size(this->size()));
    Workers workers(threads);
    std::mutex mutex;
    detail::for_each_block(this->index(), x, workers, [&](const detail::SearchedBlock<Scalar>& block) {
      const std::lock_guard lock(mutex);
      for (const detail::Id unit : block.labels) ++counts[detail::to_size(unit)];
    });
    return counts;
  }

  /// Each unit's mean distance to the prototypes of its neighbours; 0 for a unit that has none.
  [[nodiscard]] std::vector<double> u_matrix() const {
    const Matrix<Scalar>& w = this->prototypes();
    std::vector<double> means(detail::to_size(this->size()));
    for (auto [unit, mean] : std::views::enumerate(means)) {
      const std::span<const Index> neighbours = topology_.neighbours(unit);
      for (const Index other : neighbours) {
        mean += (w.row(unit).template cast<double>() - w.row(other).template cast<double>()).norm();
      }
      mean /= std::max(1.0, static_cast<double>(neighbours.size()));
    }
    return means;
  }

  /// One feature's value at each unit.
  [[nodiscard]] std::vector<double> component_plane(Index feature) const {
    detail::require(feature >= 0 && feature < this->features(), "feature is ", feature, " but the map has ",
                    this->features(), " features");
    const auto values = this->prototypes().col(feature);
    return {values.begin(), values.end()};
  }

  /// The share of rows whose two nearest units are not neighbours; 0 for a map of one unit.
  [[nodiscard]] double topographic_error(const Input<Scalar>& x, int threads = 0) const {
    detail::require(x.rows() > 0, "X has 0 rows, which have no mean error");
    Workers workers(threads);
    std::atomic<Index> apart = 0;
    const auto count_apart = [&](Index /*row*/, std::span<const detail::Ranked> units) {
      if (units.size() == 2 && !topology_.adjacent(units[0].second, units[1].second)) ++apart;
    };
    detail::for_each_nearest_few(this->prototypes(), x, std::min<Index>(2, this->size()), workers, count_apart,
                                 this->metric());
    return static_cast<double>(apart) / static_cast<double>(x.rows());
  }

 private:
  Topology topology_;
};

}  // namespace protovq
