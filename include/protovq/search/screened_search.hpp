#pragma once

// The short way through an index with a screen: each sample is measured against its leading group alone. A sample that
// is settled so lies near a prototype, which spares it the check of its values.

#include <algorithm>
#include <array>
#include <span>

#include <protovq/search/block_search.hpp>

namespace protovq::detail {

/// Labels the rows whose leading group holds their nearest prototype for certain, and returns the others. The index has
/// a screen, and the rows follow each other without gaps.
template <Real Scalar>
std::span<const Id> label_by_screen(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<Id> labels,
                                    Scratch& scratch) {
  const Index room = x.rows() + kernels::strip_width;
  Id* groups = scratch.take<Id>(room).data();
  Scalar* reaches = scratch.take<Scalar>(room).data();
  index.screen()->find_groups(x.strided().data, x.rows(), groups, reaches);

  const kernels::Rows<Id> lists{scratch.take<Id>(kernels::strip_width * room).data(), room};
  std::array<Id*, kernels::strip_width> ends;
  for (Index group = 0; Id*& end : ends) end = lists[group++];
  for (Id row = 0; row < x.rows(); ++row) *ends[to_size(groups[row])]++ = row;

  Scalar* best = scratch.take<Scalar>(room).data();
  Scalar* second = scratch.take<Scalar>(room).data();
  Id* const doubtful = scratch.take<Id>(room).data();
  const Uncertainty<Scalar> uncertainty = index.uncertainty();
  std::size_t doubts = 0;
  for (Index group = 0; group < index.groups(); ++group) {
    const std::span<const Id> rows(lists[group], ends[to_size(group)]);
    kernels::find_best_two<false>(index.differences(x),
                                  {index.places_of(group), rows.data(), std::ssize(rows), best, second});
    for (std::size_t i = 0; const Id row : rows) {
      if (!index.proves_valid(best[i]) || !uncertainty.tells_apart(best[i], reaches[row])) {
        doubtful[doubts++] = row;
      } else if (uncertainty.tells_apart(best[i], second[i])) {
        labels[to_size(row)] = index.prototype_of(group, best[i]);
      } else {
        const Ranked nearest =
            nearest_in_double(index, index.places_of(group), &x(row, 0), uncertainty.at_most(best[i]));
        labels[to_size(row)] = static_cast<Id>(nearest.second);
      }
      ++i;
    }
  }
  return {doubtful, doubts};
}

/// Checks the rows and finds their nearest prototypes. `first_row` is the number by which an error names x's row 0.
template <Real Scalar>
std::span<const Id> search_screened(const PrototypeIndex<Scalar>& index, Samples<Scalar> x, Index first_row,
                                    Scratch& scratch) {
  if (!x.has_contiguous_rows() || x.strided().row_stride != x.cols()) x = packed_copy(x, scratch);
  const auto search_fully = [&](const Samples<Scalar>& rows) {
    if (!has_valid_values(rows)) check_values(x, "X", first_row);
    BlockSearch<Scalar> search;
    search.start(index, rows, scratch, scratch);
    return search.labels();
  };
  const std::span<Id> labels = scratch.take<Id>(x.rows());
  // One far prototype can make the grid too coarse for all others, which a few rows show.
  constexpr Index probes = 16;
  if (x.rows() > 16 * probes &&
      std::ssize(label_by_screen(index, x.middle_rows(0, probes), labels, scratch)) > probes / 2)
    return search_fully(x);

  const std::span<const Id> doubtful = label_by_screen(index, x, labels, scratch);
  if (doubtful.empty()) return labels;
  Scalar* values = scratch.take<Scalar>(std::ssize(doubtful) * x.cols()).data();
  for (Scalar* to = values; const Id row : doubtful) to = std::copy_n(&x(row, 0), x.cols(), to);
  const std::span<const Id> found = search_fully({values, std::ssize(doubtful), x.cols(), x.cols(), 1});
  for (std::size_t i = 0; const Id row : doubtful) labels[to_size(row)] = found[i++];
  return labels;
}

}  // namespace protovq::detail
