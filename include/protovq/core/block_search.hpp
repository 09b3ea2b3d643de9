#pragma once

// The exact search for a block of samples. Each sample has an upper bound on the distance to its prototype and, for
// each group, a lower bound on the distances to all others. The kernel visits only the groups that the bounds leave
// open, and where its answer is too close to call, distances in double decide. When the prototypes move, the triangle
// inequality carries the bounds over, as in Yinyang k-means.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <protovq/core/prototype_index.hpp>
#include <protovq/kernels/bounds.hpp>

namespace protovq::detail {

/// Upper bounds on how far the prototypes have moved.
template <Real Scalar>
struct Drift {
  std::vector<Scalar> of_prototype;
  std::vector<Scalar> of_group;
  std::vector<Id> group_of;
};

/// Calls `visit(squared distance in double, prototype)` for each member of the group.
template <Real Scalar, class Visit>
void for_each_distance(const PrototypeIndex<Scalar>& index, Index group, const Scalar* sample, const Visit& visit) {
  std::array<double, 64> distances;
  for (std::span<const Id> rest = index.members(group); !rest.empty();) {
    const std::span<const Id> batch = rest.first(std::min(rest.size(), distances.size()));
    exact_distances<Scalar>({sample, 0}, index.prototypes(), batch, distances.data());
    for (std::size_t i = 0; i < batch.size(); ++i) visit(distances[i], batch[i]);
    rest = rest.subspan(batch.size());
  }
}

/// The rows of `x`, each in one piece: in place or in the scratch.
template <Real Scalar>
kernels::Rows<const Scalar> contiguous_rows(const Samples<Scalar>& x, Scratch& scratch) {
  if (x.has_contiguous_rows()) return {x.strided().data, x.strided().row_stride};
  Scalar* copy = scratch.take<Scalar>(x.rows() * x.cols()).data();
  x.copy_to({copy, x.cols()});
  return {copy, x.cols()};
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

template <Real Scalar>
class BlockSearch {
 public:
  /// How many rows a block should have: enough to fill the kernel's tiles, few enough for the cache and the workers.
  static Index rows_for(const PrototypeIndex<Scalar>& index, Index rows, const Workers& workers) {
    const Index row_bytes = index.features() * (index.coded() ? 2 : Index{sizeof(Scalar)});
    const Index for_cache = std::clamp<Index>((1 << 20) / row_bytes, 256, 2048);
    return padded(std::min(for_cache, block_count(rows, 2 * Index{workers.count()})));
  }

  /// The nearest prototype of each row.
  std::span<const Id> labels() const { return labels_; }

  /// No prototype of the group but the row's own is nearer than this.
  Scalar lower_bound(Index group, Index row) const { return lower_[to_size(group * stride() + row)]; }

  /// Searches new rows.
  void start(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, Scratch& scratch) {
    labels_.resize(to_size(x.rows()));
    upper_.assign(to_size(padded(x.rows())), 0);
    lower_.assign(to_size(index.groups() * stride()), kernels::no_distance<Scalar>);
    if (index.coded()) codes_.encode(x, index.centre());
    const std::span<Id> open = scratch.take<Id>(x.rows());
    std::iota(open.begin(), open.end(), 0);
    search(index, x, open, false, scratch);
  }

  /// Searches the same rows again after the prototypes have moved.
  void follow(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, const Drift<Scalar>& drift,
              Scratch& scratch) {
    constexpr Scalar round_up = 1 + 2 * std::numeric_limits<Scalar>::epsilon();
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      upper_[i] = (upper_[i] + drift.of_prototype[to_size(labels_[i])]) * round_up;
    }
    Scalar* smallest = scratch.take<Scalar>(stride()).data();
    kernels::dispatch<kernels::LowerBounds>(lower(), drift.of_group.data(), index.groups(), smallest);
    const std::span<const Id> open = open_rows(smallest, scratch.take<Id>(stride()));
    // A sample that may have to move is measured against its own prototype too.
    for (const Id row : open) lower()[drift.group_of[to_size(labels_[to_size(row)])]][row] = 0;
    search(index, x, open, index.groups() > 1, scratch);
  }

 private:
  static Index padded(Index rows) { return block_count(rows, kernels::bounds_padding) * kernels::bounds_padding; }

  Index stride() const { return std::ssize(upper_); }
  kernels::Rows<Scalar> lower() { return {lower_.data(), stride()}; }

  std::span<const Id> open_rows(const Scalar* lower_bounds, std::span<Id> room) const {
    return room.first(
        to_size(kernels::dispatch<kernels::OpenRows>(lower_bounds, upper_.data(), stride(), room.data())));
  }

  void search(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, std::span<const Id> open, bool skip_groups,
              Scratch& scratch) {
    const Uncertainty<Scalar> plain = index.uncertainty();
    if constexpr (kernels::has_short_codes) {
      if (index.coded()) {
        const Scalar rho = CodedRows<Scalar>::relative_error(x.cols());
        const auto uncertainty = [plain, rho, sizes = codes_.sizes()](Id row) {
          return PrototypeIndex<Scalar>::widened(plain, rho, sizes.scales[row], sizes.squared_norms[row]);
        };
        return search(index, x, index.metric(codes_), uncertainty, open, skip_groups, scratch);
      }
    }
    search(index, x, index.metric(x), [plain](Id /*row*/) { return plain; }, open, skip_groups, scratch);
  }

  template <class Metric, class UncertaintyOf>
  void search(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, const Metric& metric,
              const UncertaintyOf uncertainty, std::span<const Id> open, bool skip_groups, Scratch& scratch) {
    Leaders<Scalar>* leaders = scratch.take<Leaders<Scalar>>(stride()).data();
    Scalar* best = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    Scalar* second = scratch.take<Scalar>(stride() + kernels::strip_width).data();
    const std::span<Id> room = scratch.take<Id>(stride());
    for (const Id row : open) leaders[row] = Leaders<Scalar>::none();

    for (Id group = 0; group < index.groups(); ++group) {
      Scalar* bounds = lower()[group];
      const std::span<const Id> rows = skip_groups ? open_rows(bounds, room) : open;
      kernels::dispatch<kernels::BestTwo<false>>(metric, index.operands(group, rows, best, second));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        bounds[rows[i]] = uncertainty(rows[i]).at_least(best[i]);
        leaders[rows[i]].admit(group, best[i], second[i]);
      }
    }

    for (const Id row : open) {
      const Leaders<Scalar> found = leaders[row];
      const Scalar upper = upper_[to_size(row)] = uncertainty(row).at_most(found.best);
      const Scalar runner_up = uncertainty(row).at_least(found.second);
      if (upper < runner_up) {
        labels_[to_size(row)] = index.prototype_of(found.group, found.best);
        lower()[found.group][row] = runner_up;
      } else {
        decide_close_call(index, x, row, scratch);
      }
    }
  }

  // The bounds stay valid for whichever prototype wins, as none of the open groups' leaves a member out.
  [[gnu::noinline]] void decide_close_call(const PrototypeIndex<Scalar>& index, const Samples<Scalar>& x, Id row,
                                           Scratch& scratch) {
    const Scalar* sample = contiguous_rows(x.middle_rows(row, 1), scratch).data;
    Ranked nearest{std::numeric_limits<double>::max(), 0};
    for (Index group = 0; group < index.groups(); ++group) {
      if (lower_bound(group, row) > upper_[to_size(row)]) continue;
      for_each_distance(index, group, sample,
                        [&](double distance, Id id) { nearest = std::min(nearest, {distance, id}); });
    }
    labels_[to_size(row)] = static_cast<Id>(nearest.second);
  }

  std::vector<Id> labels_;
  AlignedVector<Scalar> upper_;
  AlignedVector<Scalar> lower_;
  CodedRows<Scalar> codes_;
};

}  // namespace protovq::detail
