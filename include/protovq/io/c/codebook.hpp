#pragma once

// Codebooks, with and without labels, as C.

#include <string>
#include <string_view>

#include <protovq/io/c/parts.hpp>
#include <protovq/models/labelled_codebook.hpp>

namespace protovq::detail::c_code {

inline constexpr std::string_view euclidean_assign = R"(
/* The index of the nearest prototype, the lowest on a tie; -1 if x is not finite. */
static inline long @_assign(const $ x[@_FEATURES]) { return @_nearest(x); }
)";

inline constexpr std::string_view cosine_assign = R"(
/* The index of the prototype with the largest cosine; 0 if x is all zeros, and -1 if it is not finite. */
static inline long @_assign(const $ x[@_FEATURES]) {
  $ unit[@_FEATURES];
  double length = 0;
  if (!@_are_finite(x, @_FEATURES)) return -1;
  for (long j = 0; j < @_FEATURES; ++j) length = hypot(length, (double)x[j]);
  if (length <= 0) return 0;
  for (long j = 0; j < @_FEATURES; ++j) unit[j] = ($)((double)x[j] / length);
  return @_nearest(unit);
}
)";

inline constexpr std::string_view nearest = R"(
static inline long @_nearest(const $ x[@_FEATURES]) {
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

}  // namespace protovq::detail::c_code

namespace protovq {
namespace detail {

template <Real Scalar>
void add_assign(CSource<Scalar>& c, const Codebook<Scalar>& book, int bits) {
  add_points<Scalar>(c, book.prototypes(), bits);
  c.code(c_code::euclidean_distance);
  c.code(c_code::nearest);
  c.code(book.metric() == Metric::cosine ? c_code::cosine_assign : c_code::euclidean_assign);
}

}  // namespace detail

/// A C header that defines `<name>_assign`. A map is exported as its codebook.
template <Real Scalar>
[[nodiscard]] std::string to_c(const Codebook<Scalar>& book, const CExportOptions& options = {}) {
  detail::require(options.class_names.empty(), "there are ", options.class_names.size(),
                  " class_names but a codebook has no classes");
  auto c = detail::open_c_header(book.prototypes(), options);
  detail::add_assign(c, book, options.bits);
  return c.text() + "\n#endif\n";
}

/// A C header that defines `<name>_assign` and `<name>_predict`.
template <Real Scalar>
[[nodiscard]] std::string to_c(const LabelledCodebook<Scalar>& book, const CExportOptions& options = {}) {
  auto c = detail::open_c_header(book.prototypes(), options);
  detail::add_classes(c, book.classes(), options.class_names);
  detail::add_assign<Scalar>(c, book, options.bits);
  const Labels labels(book.prototype_labels());
  c.array(labels.class_count() <= 256 ? "uint8_t @_prototype_class" : "uint32_t @_prototype_class", book.size(),
          [&](Index k) { return std::int64_t{labels[k]}; });
  c.code(detail::c_code::predict_by_nearest);
  return c.text() + "\n#endif\n";
}

}  // namespace protovq
