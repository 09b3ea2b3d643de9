#pragma once

// The short way through an index with a screen: each sample is measured against its leading group alone. A sample that
// is settled so lies near a prototype, which spares it the check of its values.

#include <algorithm>
#include <array>
#include <span>

#include <protovq/core/block_search.hpp>

namespace protovq::detail {

/// Labels the rows of `x`, which follow each other without gaps, and returns those whose label is not certain.
template <Real Scalar>
std::span<const Id> label_by_screen(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<Id> labels,
                                    Scratch& scratch) {
  const Index room = x.rows() + kernels::strip_width;
  Id* groups = scratch.take<Id>(room).data();
  Scalar* reaches = scratch.take<Scalar>(room).data();
  index.screen()->find_groups(x.strided().data, x.rows(), groups, reaches);

  const kernels::Rows<Id> lists{scratch.take<Id>(kernels::strip_width * room).data(), room};
  std::array<Id*, kernels::strip_width> ends;
  for (Index group = 0; Id * &end : ends) end = lists[group++];
  for (Id row = 0; row < x.rows(); ++row) *ends[to_size(groups[row])]++ = row;

  Scalar* best = scratch.take<Scalar>(room).data();
  Scalar* second = scratch.take<Scalar>(room).data();
  Id* const doubtful = scratch.take<Id>(room).data();
  const Uncertainty<Scalar> uncertainty = index.uncertainty();
  std::size_t doubts = 0;
  for (Index group = 0; group < index.groups(); ++group) {
    const std::span<const Id> rows(lists[group], ends[to_size(group)]);
    kernels::find_best_two<false>(index.metric(x),
                                  {index.places_of(group), rows.data(), std::ssize(rows), best, second});
    for (std::size_t i = 0; const Id row : rows) {
      labels[to_size(row)] = index.prototype_of(group, best[i]);
      doubtful[doubts] = row;
      doubts +=
          index.proves_valid(best[i]) && uncertainty.tells_apart(best[i], std::min(second[i], reaches[row])) ? 0 : 1;
      ++i;
    }
  }
  return {doubtful, doubts};
}

/// Checks the rows and finds their nearest prototypes. `first_row` is the number by which an error names x's row 0.
template <Real Scalar>
std::span<const Id> search_screened(const PrototypeIndex<Scalar>& index, Samples<Scalar> x, Index first_row,
                                    Scratch& scratch) {
  const auto room_for = [&](Index rows) { return scratch.take<Scalar>(rows * index.features()).data(); };
  if (!x.has_contiguous_rows() || x.strided().row_stride != x.cols()) {
    Scalar* copy = room_for(x.rows());
    x.copy_to({copy, x.cols()});
    x = {copy, x.rows(), x.cols(), x.cols(), 1};
  }
  const std::span<Id> labels = scratch.take<Id>(x.rows());
  const std::span<const Id> doubtful = label_by_screen(index, x, labels, scratch);
  if (doubtful.empty()) return labels;

  Scalar* values = room_for(std::ssize(doubtful));
  for (Scalar* to = values; const Id row : doubtful) to = std::copy_n(&x(row, 0), x.cols(), to);
  const Samples<Scalar> rest(values, std::ssize(doubtful), x.cols(), x.cols(), 1);
  if (!has_valid_values(rest)) check_values(x, "X", first_row);
  BlockSearch<Scalar> search;
  search.start(index, rest, scratch, scratch);
  for (std::size_t i = 0; const Id row : doubtful) labels[to_size(row)] = search.labels()[i++];
  return labels;
}

}  // namespace protovq::detail
