#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include <protovq/search/nearest.hpp>
#include <protovq/search/summed_error.hpp>

namespace protovq {

/// The nearest few prototypes of each sample: one row a sample, nearest first.
template <Real Scalar>
struct Neighbours {
  Matrix<Index> indices;
  Matrix<Scalar> squared_distances;
};

/// Prototypes that quantize samples. Every search is exact: the nearest prototype by Euclidean distance as computed in
/// double, and the lowest index on a tie. For the cosine, samples and prototypes are first scaled to length 1; a sample
/// of zeros lies at the distance 1 from all prototypes, and so goes to the first.
template <Real Scalar>
class Codebook {
 public:
  static constexpr Index most_prototypes = Index{1} << 24;

  /// Copies the prototypes, one a row.
  explicit Codebook(const Samples<Scalar>& prototypes, Metric metric = Metric::euclidean)
      : index_(indexed(prototypes, metric)) {}

  /// m x d.
  [[nodiscard]] const Matrix<Scalar>& prototypes() const { return index_.prototypes(); }
  /// The number of prototypes.
  [[nodiscard]] Index size() const { return index_.size(); }
  [[nodiscard]] Index features() const { return index_.features(); }
  [[nodiscard]] Metric metric() const { return index_.metric(); }

  /// The index of each row's nearest prototype.
  [[nodiscard]] std::vector<Index> assign(const Input<Scalar>& x, int threads = 0) const {
    return encode<Index>(x, threads);
  }

  /// The index of one sample's nearest prototype. Allocates nothing while the temporaries fit a StackScratch.
  [[nodiscard]] PROTOVQ_INLINE Index assign_one(const Sample<Scalar>& x) const {
    return detail::nearest_one<Scalar>(index_, x);
  }

  /// Each row's `count` nearest prototypes.
  [[nodiscard]] Neighbours<Scalar> nearest(const Input<Scalar>& x, Index count, int threads = 0) const {
    detail::require(count >= 1 && count <= size(), "count is ", count, " but must be from 1 to the ", size(),
                    " prototypes");
    Workers workers(threads);
    Neighbours<Scalar> result{Matrix<Index>(x.rows(), count), Matrix<Scalar>(x.rows(), count)};
    const auto store = [&](Index row, std::span<const detail::Ranked> found) {
      for (Index rank = 0; const auto& [distance, prototype] : found) {
        result.indices(row, rank) = prototype;
        result.squared_distances(row, rank++) = static_cast<Scalar>(distance);
      }
    };
    detail::for_each_nearest_few(prototypes(), x, count, workers, store, metric());
    return result;
  }

  /// `assign` in an integer type of the caller's choice, which must hold every index.
  template <std::integral Code = std::uint32_t>
  [[nodiscard]] std::vector<Code> encode(const Input<Scalar>& x, int threads = 0) const {
    constexpr auto largest_code = std::numeric_limits<Code>::max();
    detail::require(std::cmp_less_equal(size() - 1, largest_code), "the code type ends at ", +largest_code,
                    " but there are ", size(), " prototypes");
    Workers workers(threads);
    std::vector<Code> codes = detail::result_vector<Code>(detail::to_size(x.rows()));
    detail::for_each_block(index_, x, workers, [&](const detail::SearchedBlock<Scalar>& block) {
      for (Code* code = codes.data() + block.first; const detail::Id label : block.labels) {
        *code++ = static_cast<Code>(label);
      }
    });
    return codes;
  }

  /// The prototype of each code, as rows.
  template <std::ranges::sized_range Codes>
    requires std::integral<std::ranges::range_value_t<Codes>>
  [[nodiscard]] Matrix<Scalar> decode(const Codes& codes) const {
    Matrix<Scalar> result(std::ranges::ssize(codes), features());
    for (Index row = 0; const auto code : codes) {
      detail::require(std::cmp_greater_equal(+code, 0) && std::cmp_less(+code, size()), "codes has ", +code, " in row ",
                      row, " but there are ", size(), " prototypes");
      result.row(row++) = prototypes().row(static_cast<Index>(code));
    }
    return result;
  }

  /// The mean squared distance to the nearest prototype.
  [[nodiscard]] double distortion(const Input<Scalar>& x, int threads = 0) const {
    return distortion(x, Weights(), threads);
  }

  /// The weighted mean.
  [[nodiscard]] double distortion(const Input<Scalar>& x, const Weights& weights, int threads = 0) const {
    return mean_error(x, weights, threads, [](double squared_distance) { return squared_distance; });
  }

  /// The mean distance to the nearest prototype, not squared.
  [[nodiscard]] double quantization_error(const Input<Scalar>& x, int threads = 0) const {
    return mean_error(x, Weights(), threads, [](double squared_distance) { return std::sqrt(squared_distance); });
  }

 protected:
  const detail::PrototypeIndex<Scalar>& index() const { return index_; }

 private:
  static detail::PrototypeIndex<Scalar> indexed(const Samples<Scalar>& prototypes, Metric metric) {
    detail::require(prototypes.rows() >= 1 && prototypes.rows() <= most_prototypes && prototypes.cols() >= 1,
                    "prototypes is ", prototypes.rows(), " x ", prototypes.cols(), " but needs from 1 to ",
                    most_prototypes, " rows and at least 1 column");
    detail::check_values(prototypes, "prototypes");
    Matrix<Scalar> own(prototypes.rows(), prototypes.cols());
    Input<Scalar>(prototypes).under(metric).copy_rows(0, own.rows(), own.data());
    for (Index k = 0; k < own.rows(); ++k) {
      detail::require(!detail::lacks_direction(metric, &own(k, 0), own.cols()), "prototypes has only zeros in row ", k,
                      ", but the cosine needs a direction");
    }
    Workers serial(1);
    const auto plan = detail::SearchPlan::for_one_pass<Scalar>(own.rows(), own.cols());
    return {std::move(own), metric, plan, serial};
  }

  template <class Error>
  double mean_error(const Input<Scalar>& x, const Weights& weights, int threads, Error error) const {
    const double total_weight = weights.checked_sum(x.rows());
    detail::require(total_weight > 0, "X has ", x.rows(), " rows of total weight 0, which have no mean error");
    Workers workers(threads);
    const auto weighted = [&](double weight, detail::Id /*nearest*/, double distance) {
      return weight * error(distance);
    };
    return detail::summed_error(index_, x, weights, workers, weighted) / total_weight;
  }

  detail::PrototypeIndex<Scalar> index_;
};

}  // namespace protovq
