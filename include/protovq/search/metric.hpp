#pragma once

#include <protovq/core/types.hpp>
#include <protovq/kernels/search/row_conversions.hpp>

namespace protovq {

/// What "nearest" means.
enum class Metric {
  euclidean,
  cosine  ///< the Euclidean distance between rows that were scaled to length 1, whose square is 2 - 2·cos
};

namespace detail {

/// Scales each of `count` rows without gaps to length 1. A row of zeros stays as it is.
template <Real Scalar>
void scale_to_unit_length(Scalar* rows, Index count, Index features) {
  kernels::dispatch<kernels::ScaleToUnitLength>(kernels::Rows<Scalar>{rows, features}, count, features);
}

/// Whether the metric finds all prototypes equally near to this sample, because it has no direction.
template <Real Scalar>
[[nodiscard]] bool lacks_direction(Metric metric, const Scalar* sample, Index features) {
  return metric == Metric::cosine && (Eigen::Map<const Vector<Scalar>>(sample, features).array() == 0).all();
}

/// Makes a learner's prototypes fit the metric. For the cosine they get length 1, and zeros become the first axis.
template <Real Scalar>
void conform_to(Metric metric, Matrix<Scalar>& prototypes) {
  if (metric == Metric::euclidean) return;
  scale_to_unit_length(prototypes.data(), prototypes.rows(), prototypes.cols());
  for (auto prototype : prototypes.rowwise()) {
    if (lacks_direction(metric, prototype.data(), prototype.size())) prototype[0] = 1;
  }
}

}  // namespace detail
}  // namespace protovq
