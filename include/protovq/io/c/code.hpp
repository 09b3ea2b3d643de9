#pragma once

// The functions of an exported C header. `@` stands for the header's prefix and `$` for the scalar type.

#include <string_view>

#include <protovq/check_compiler.hpp>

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
