#pragma once

// Ranks that were given different settings would make different collective calls and hang, so they compare first.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <vector>

#include <protovq/core/parallel/ranks.hpp>
#include <protovq/core/parallel/workers.hpp>
#include <protovq/core/random.hpp>
#include <protovq/core/schedule.hpp>
#include <protovq/kernels/simd/isa.hpp>

namespace protovq::detail {

/// Mixes a number, a choice, a schedule or a matrix into `key`, or an optional, pair or range of those.
template <class T>
std::uint64_t fingerprint(std::uint64_t key, const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return mix(key, std::bit_cast<std::uint64_t>(double{value}));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return mix(key, static_cast<std::uint64_t>(value));
  } else if constexpr (std::same_as<T, Schedule>) {
    return fingerprint(fingerprint(fingerprint(key, value.first), value.last), value.shape);
  } else if constexpr (DenseExpression<T>) {
    key = fingerprint(key, value.rows());
    for (Index i = 0; i < value.size(); ++i) key = fingerprint(key, value(i / value.cols(), i % value.cols()));
    return key;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? fingerprint(mix(key, 1), *value) : mix(key, 0);
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& item : value) key = fingerprint(key, item);
    return mix(key, 0);
  } else {
    return fingerprint(fingerprint(key, value.first), value.second);
  }
}

/// Throws on all ranks unless they have the same settings and instruction set, and each a valid `threads`.
/// After it, a check of the settings fails on all ranks or on none.
template <class... Settings>
void require_agreement(const Ranks& ranks, int threads, const Settings&... settings) {
  if (ranks.count() == 1) return;
  ranks.together([&] { require_within("threads", threads, 0, Workers::most_threads); });
  const auto first_to_differ = [&](double own) {
    const std::vector<double> all = ranks.gather(own);
    return std::ranges::find_if(all, [&](double value) { return value != all[0]; }) - all.begin();
  };
  std::uint64_t key = 0;
  ((key = fingerprint(key, settings)), ...);
  const auto other = first_to_differ(unit_interval(key));
  require(other == ranks.count(), "rank ", other, " has other options or another start than rank 0");
  const auto unlike = first_to_differ(static_cast<double>(kernels::active_isa().load()));
  require(unlike == ranks.count(), "rank ", unlike,
          " has another instruction set than rank 0, so their models would drift apart; ",
          "set PROTOVQ_ISA to avx2 or baseline on all");
}

}  // namespace protovq::detail
