#pragma once

// The functions of an exported C header. `@` stands for the header's prefix and `$` for the scalar type.

#include <string_view>

namespace protovq::detail::c_code {

inline constexpr std::string_view opening = R"(/* A model exported by protovq. Do not edit. */
#ifndef @_PROTOVQ_H
#define @_PROTOVQ_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

)";

/// Needs `@_DIGITS`, the scalar type's binary digits: on some small targets a double has 32 bits.
inline constexpr std::string_view are_finite = R"(
/* Unlike isfinite, this also works under -ffast-math. */
static inline int @_are_finite(const $ *values, long count) {
#if @_DIGITS == 24
  uint32_t bits, exponent = 0x7f800000UL;
#else
  uint64_t bits, exponent = 0x7ff0000000000000ULL;
#endif
  for (long j = 0; j < count; ++j) {
    memcpy(&bits, values + j, sizeof bits);
    if ((bits & exponent) == exponent) return 0;
  }
  return 1;
}

)";

inline constexpr std::string_view euclidean_distance = R"(
static inline $ @_distance(const $ *z, long k) {
  $ sum = 0;
  for (long j = 0; j < @_WIDTH; ++j) {
    const $ difference = z[j] - @_prototype(k, j);
    sum += difference * difference;
  }
  return sum;
}
)";

inline constexpr std::string_view tangent_distance = R"(
/* The squared distance to the subspace through prototype k. */
static inline $ @_distance(const $ *z, long k) {
  $ sum = 0;
  for (long j = 0; j < @_WIDTH; ++j) {
    const $ difference = z[j] - @_prototype(k, j);
    sum += difference * difference;
  }
  for (long r = k * @_RANK; r < (k + 1) * @_RANK; ++r) {
    $ along = 0;
    for (long j = 0; j < @_WIDTH; ++j) along += @_basis(r, j) * (z[j] - @_prototype(k, j));
    sum -= along * along;
  }
  return sum;
}
)";

inline constexpr std::string_view assign = R"(
/* The index of the nearest prototype, the lowest on a tie; -1 if x is not finite. */
static inline long @_assign(const $ x[@_FEATURES]) {
  long nearest = 0;
  $ least = 0;
  if (!@_are_finite(x, @_FEATURES)) return -1;
  for (long k = 0; k < @_PROTOTYPES; ++k) {
    const $ distance = @_distance(x, k);
    if (k == 0 || distance < least) {
      least = distance;
      nearest = k;
    }
  }
  return @_are_finite(&least, 1) ? nearest : -1;
}
)";

inline constexpr std::string_view predict_by_nearest = R"(
/* The label of the nearest prototype; @_INVALID if x is not finite. */
static inline @_label @_predict(const $ x[@_FEATURES]) {
  const long k = @_assign(x);
  return k < 0 ? @_INVALID : @_classes[@_prototype_class[k]];
}
)";

inline constexpr std::string_view scaled = R"(
static inline $ @_scaled(const $ *x, long j) { return (x[j] - @_centre[j]) * @_factor[j]; }
)";

inline constexpr std::string_view scaled_and_clamped = R"(
/* A limit of 0 stands for none. */
static inline $ @_scaled(const $ *x, long j) {
  const $ value = (x[j] - @_centre[j]) * @_factor[j];
  const $ limit = @_limit[j];
  if (limit <= 0) return value;
  return value < -limit ? -limit : value > limit ? limit : value;
}
)";

inline constexpr std::string_view transform_by_scaling = R"(
static inline void @_transform(const $ *x, $ *z) {
  for (long j = 0; j < @_FEATURES; ++j) z[j] = @_scaled(x, j);
}
)";

inline constexpr std::string_view transform_by_metric = R"(
static inline void @_transform(const $ *x, $ *z) {
  for (long r = 0; r < @_WIDTH; ++r) {
    z[r] = 0;
    for (long j = 0; j < @_FEATURES; ++j) z[r] += @_omega(r, j) * @_scaled(x, j);
  }
}
)";

inline constexpr std::string_view predict_by_mixture = R"(
/* Sets p[j] to the probability of @_classes[j]. Returns 0 if x is not finite, else 1. */
static inline int @_predict_proba(const $ x[@_FEATURES], $ p[@_CLASSES]) {
  $ z[@_WIDTH];
  $ least = 0;
  $ total = 0;
  if (!@_are_finite(x, @_FEATURES)) return 0;
  @_transform(x, z);
  for (long j = 0; j < @_CLASSES; ++j) p[j] = 0;
  /* The softmax in one pass: the sums are kept relative to the nearest prototype so far. */
  for (long k = 0; k < @_PROTOTYPES; ++k) {
    const $ distance = @_sigma[k] * @_distance(z, k);
    if (!@_are_finite(&distance, 1)) return 0;
    if (k == 0) least = distance;
    if (distance < least) {
      const $ shrink = @_weight(least - distance);
      for (long j = 0; j < @_CLASSES; ++j) p[j] *= shrink;
      least = distance;
    }
    const $ weight = @_weight(distance - least);
    for (long j = 0; weight > 0 && j < @_CLASSES; ++j) p[j] += weight * @_class_share(k, j);
  }
  for (long j = 0; j < @_CLASSES; ++j) total += p[j];
  for (long j = 0; j < @_CLASSES; ++j) p[j] = total > 0 ? p[j] / total : ($)1 / ($)@_CLASSES;
  return 1;
}

/* The likeliest label; @_INVALID if x is not finite. */
static inline @_label @_predict(const $ x[@_FEATURES]) {
  $ p[@_CLASSES];
  long best = 0;
  if (!@_predict_proba(x, p)) return @_INVALID;
  for (long j = 1; j < @_CLASSES; ++j) best = p[j] > p[best] ? j : best;
  return @_classes[best];
}
)";

inline constexpr std::string_view class_name = R"(
/* The name of a label; "" for any other value. */
static inline const char *@_class_name(@_label label) {
  for (long j = 0; j < @_CLASSES; ++j) {
    if (@_classes[j] == label) return @_class_names[j];
  }
  return "";
}
)";

}  // namespace protovq::detail::c_code
