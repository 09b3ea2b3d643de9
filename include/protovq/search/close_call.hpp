#pragma once

// What the search for a block and that for one sample share: the leading two, and the decision between them.

#include <algorithm>
#include <limits>

#include <protovq/search/index/prototype_index.hpp>

namespace protovq::detail {

/// The nearest prototype in some places by distances in double, if it lies within `upper`.
template <Real Scalar>
[[gnu::noinline]] Ranked nearest_in_double(const PrototypeIndex<Scalar>& index,
                                           const kernels::PlaceRange<Scalar>& places, const Scalar* sample,
                                           Scalar upper) {
  // Such a sample always comes here, since only the rounding of the prototypes tells their distances apart.
  if (lacks_direction(index.metric(), sample, index.features())) return {1, 0};
  Ranked nearest{std::numeric_limits<double>::max(), 0};
  index.for_each_within(places, sample, upper, [&](const Id& id) {
    double distance = 0;
    exact_distances<Scalar>({sample, 0}, index.prototypes(), {&id, 1}, &distance);
    nearest = std::min(nearest, {distance, id});
  });
  return nearest;
}

/// The same among the groups whose lower bounds do not exceed `upper`.
template <Real Scalar>
Id decide_close_call(const PrototypeIndex<Scalar>& index, const Scalar* sample, kernels::Rows<const Scalar> lower,
                     Scalar upper) {
  if (index.fits_one_visit())
    return static_cast<Id>(nearest_in_double(index, index.all_places(), sample, upper).second);
  Ranked nearest{std::numeric_limits<double>::max(), 0};
  for (Index group = 0; group < index.groups(); ++group) {
    if (*lower[group] <= upper)
      nearest = std::min(nearest, nearest_in_double(index, index.places_of(group), sample, upper));
  }
  return static_cast<Id>(nearest.second);
}

/// A copy of `x` in the scratch, with no gaps between its rows.
template <Real Scalar>
Samples<Scalar> packed_copy(const Samples<Scalar>& x, Scratch& scratch) {
  Scalar* copy = scratch.take<Scalar>(x.rows() * x.cols()).data();
  x.copy_to({copy, x.cols()});
  return {copy, x.rows(), x.cols(), x.cols(), 1};
}

/// The rows of `x`, each in one piece: in place or in the scratch.
template <Real Scalar>
kernels::Rows<const Scalar> contiguous_rows(const Samples<Scalar>& x, Scratch& scratch) {
  const kernels::Strided<Scalar> rows = (x.has_contiguous_rows() ? x : packed_copy(x, scratch)).strided();
  return {rows.data, rows.row_stride};
}

/// The two smallest keys of one sample over the groups that were visited.
template <Real Scalar>
struct Leaders {
  Scalar best;
  Scalar second;
  Id group;

  static Leaders none() { return {kernels::no_distance<Scalar>, kernels::no_distance<Scalar>, 0}; }

  void admit(Id from_group, Scalar its_best, Scalar its_second) {
    group += (from_group - group) * Id{its_best < best};  // a branch here could not be predicted
    second = std::min(std::min(second, its_second), std::max(best, its_best));
    best = std::min(best, its_best);
  }
};

}  // namespace protovq::detail
