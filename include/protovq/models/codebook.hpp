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
/// double, and the lowest index on a tie.
template <Real Scalar>
class Codebook {
 public:
  static constexpr Index most_prototypes = Index{1} << 24;

  /// Copies the prototypes, one a row.
  explicit Codebook(const Samples<Scalar>& prototypes) : index_(indexed(prototypes)) {}

  /// m x d.
  const Matrix<Scalar>& prototypes() const { return index_.prototypes(); }
  /// The number of prototypes.
  Index size() const { return index_.size(); }
  Index features() const { return index_.features(); }

  /// The index of each row's nearest prototype.
  std::vector<Index> assign(const Samples<Scalar>& x, int threads = 0) const { return encode<Index>(x, threads); }

  /// The index of one sample's nearest prototype. Allocates nothing while the temporaries fit a StackScratch.
  PROTOVQ_INLINE Index assign_one(const Sample<Scalar>& x) const { return detail::nearest_one<Scalar>(index_, x); }

  /// Each row's `count` nearest prototypes.
  Neighbours<Scalar> nearest(const Samples<Scalar>& x, Index count, int threads = 0) const {
    detail::require(count >= 1 && count <= size(), "count is ", count, " but must be from 1 to the ", size(),
                    " prototypes");
    Workers workers(threads);
    Neighbours<Scalar> result{Matrix<Index>(x.rows(), count), Matrix<Scalar>(x.rows(), count)};
    detail::for_each_nearest_few(prototypes(), x, count, workers,
                                 [&](Index row, std::span<const detail::Ranked> found) {
                                   for (Index rank = 0; const auto& [distance, prototype] : found) {
                                     result.indices(row, rank) = prototype;
                                     result.squared_distances(row, rank++) = static_cast<Scalar>(distance);
                                   }
                                 });
    return result;
  }

  /// `assign` in an integer type of the caller's choice, which must hold every index.
  template <std::integral Code = std::uint32_t>
  std::vector<Code> encode(const Samples<Scalar>& x, int threads = 0) const {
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
  Matrix<Scalar> decode(const Codes& codes) const {
    Matrix<Scalar> result(std::ranges::ssize(codes), features());
    for (Index row = 0; const auto code : codes) {
      detail::require(std::cmp_greater_equal(+code, 0) && std::cmp_less(+code, size()), "codes has ", +code, " in row ",
                      row, " but there are ", size(), " prototypes");
      std::copy_n(&prototypes()(static_cast<Index>(code), 0), features(), &result(row++, 0));
    }
    return result;
  }

  /// The mean squared distance to the nearest prototype.
  double distortion(const Samples<Scalar>& x, int threads = 0) const { return distortion(x, Weights(), threads); }

  /// The weighted mean.
  double distortion(const Samples<Scalar>& x, const Weights& weights, int threads = 0) const {
    return mean_error(x, weights, threads, [](double squared_distance) { return squared_distance; });
  }

  /// The mean distance to the nearest prototype, not squared.
  double quantization_error(const Samples<Scalar>& x, int threads = 0) const {
    return mean_error(x, Weights(), threads, [](double squared_distance) { return std::sqrt(squared_distance); });
  }

 protected:
  const detail::PrototypeIndex<Scalar>& index() const { return index_; }

 private:
  static detail::PrototypeIndex<Scalar> indexed(const Samples<Scalar>& prototypes) {
    detail::require(prototypes.rows() >= 1 && prototypes.rows() <= most_prototypes && prototypes.cols() >= 1,
                    "prototypes is ", prototypes.rows(), " x ", prototypes.cols(), " but needs from 1 to ",
                    most_prototypes, " rows and at least 1 column");
    detail::check_values(prototypes, "prototypes");
    Workers serial(1);
    return {prototypes, serial};
  }

  template <class Error>
  double mean_error(const Samples<Scalar>& x, const Weights& weights, int threads, Error error) const {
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
