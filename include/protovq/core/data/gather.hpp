#pragma once

// Copies scattered rows, which in column-major data is a matter of waiting for memory.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/parallel/workers.hpp>

namespace protovq::detail {

using RowAndPlace = std::pair<Index, Index>;

/// Copies each wanted row, in rising order, to its place in `to`. Row 0 of `x` has the number `first`.
template <Real Scalar>
void gather_rows(const Samples<Scalar>& x, Index first, std::span<const RowAndPlace> wanted, kernels::Rows<Scalar> to,
                 Workers& workers) {
  constexpr std::size_t lead = 16;  // rows between asking for a line and reading it
  const Index line = kernels::padded<Scalar>(1);
  const Index stride = x.strided().column_stride;
  // Column-major data is swept a few lines of the result at a time, which keeps the columns in use within the cache.
  const Index sweep = x.has_contiguous_rows() ? x.cols() : 4 * line;
  const double cost = 50.0 * static_cast<double>(sweep * std::ssize(wanted));
  workers.for_each(block_count(x.cols(), sweep), cost, [&](Index task, int /*worker*/) {
    const Index left = task * sweep;
    const Index width = std::min(sweep, x.cols() - left);
    Index asked = -line;  // the last row whose lines were asked for
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (const std::size_t ahead = i + lead; stride > 1 && ahead < wanted.size()) {
        const auto [row, place] = wanted[ahead];
        if (row - asked >= line / 2) {
          asked = row;
          for (Index j = 0; j < width; ++j) kernels::prefetch(&x(row - first, left + j));
        }
        for (Index j = 0; j < width; j += line) kernels::prefetch(to[place] + left + j);
      }
      const Scalar* from = &x(wanted[i].first - first, left);
      Scalar* into = to[wanted[i].second] + left;
      for (Index j = 0; j < width; ++j) into[j] = from[j * stride];
    }
  });
}

}  // namespace protovq::detail
