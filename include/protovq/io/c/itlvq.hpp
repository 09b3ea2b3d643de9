#pragma once

// ITLVQ's classifier as C.

#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include <protovq/io/c/parts.hpp>
#include <protovq/models/itlvq_classifier.hpp>
#include <protovq/representations/gaussian.hpp>
#include <protovq/representations/learned_metric.hpp>
#include <protovq/representations/tangent.hpp>

namespace protovq::detail::c_code {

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

}  // namespace protovq::detail::c_code

namespace protovq {
namespace detail {

/// Defines `@_scaled`: the model's scaling, with each feature then multiplied by its `stretch`.
template <Real Scalar, class Function>
void add_scaling(CSource<Scalar>& c, const ItlvqClassifier<Scalar, Function>& model, const Vector<Scalar>& stretch) {
  c.array("$ @_centre", model.features(), [&](Index j) { return model.scaling().centre()[j]; });
  c.array("$ @_factor", model.features(), [&](Index j) { return model.scaling().factor()[j] * stretch[j]; });
  if (model.limits().size() == 0) return c.code(c_code::scaled);
  c.array("$ @_limit", model.features(), [&](Index j) { return model.limits()[j] * std::abs(stretch[j]); });
  c.code(c_code::scaled_and_clamped);
}

/// Defines `@_transform` and `@_distance`.
template <Real Scalar, class Function>
void add_representation(CSource<Scalar>& c, const ItlvqClassifier<Scalar, Function>& model, int bits) {
  const Function& function = model.representation();
  const PaddedMatrix<Scalar>& parameters = function.parameters();
  const PaddedMatrix<Scalar> scaled = model.scaling().scaled(model.prototypes());
  Vector<Scalar> stretch = Vector<Scalar>::Ones(model.features());

  if constexpr (std::same_as<Function, LearnedMetric<Scalar>>) {
    const bool diagonal = function.shape() == MetricShape::diagonal;
    for (Index j = 0; diagonal && j < stretch.size(); ++j) stretch[j] = parameters(0, j);
    add_scaling(c, model, stretch);
    const ConstPanel<Scalar> omega = parameters.panel();
    add_points<Scalar>(c,
                       diagonal ? Samples<Scalar>(scaled.panel() * omega.row(0).asDiagonal())
                                : Samples<Scalar>(scaled.panel().lazyProduct(omega.transpose())),
                       bits);
    if (!diagonal) c.matrix("omega", omega, bits == 0 ? 0 : 16);  // its errors move every sample
    c.code(diagonal ? c_code::transform_by_scaling : c_code::transform_by_metric);
  } else {
    add_scaling(c, model, stretch);
    add_points<Scalar>(c, scaled.panel(), bits);
    c.code(c_code::transform_by_scaling);
  }

  if (!std::same_as<Function, Tangent<Scalar>> || parameters.empty()) return c.code(c_code::euclidean_distance);
  c.code(join("\n#define @_RANK ", parameters.rows() / scaled.rows(), '\n'));
  c.matrix("basis", parameters.panel(), bits);
  c.code(c_code::tangent_distance);
}

}  // namespace detail

/// A C header that defines `<name>_predict` and `<name>_predict_proba`.
template <Real Scalar, Representation<Scalar> Function>
  requires std::same_as<Function, Gaussian<Scalar>> || std::same_as<Function, LearnedMetric<Scalar>> ||
           std::same_as<Function, Tangent<Scalar>>
std::string to_c(const ItlvqClassifier<Scalar, Function>& model, const CExportOptions& options = {}) {
  constexpr bool single = sizeof(Scalar) == 4;
  auto c = detail::open_c_header(model.prototypes(), options);
  detail::add_classes(c, model.classes(), options.class_names);
  detail::add_representation(c, model, options.bits);
  c.matrix("class_share", model.class_table(), options.bits);
  c.array("$ @_sigma", model.sigma().size(), [&](Index k) { return model.sigma()[k]; });
  c.code(detail::join("\n/* exp(-excess), or 0 where that is lost in rounding. */\n",
                      "static inline $ @_weight($ excess) { return excess < ", single ? "20 ? expf" : "40 ? exp",
                      "(-excess) : 0; }\n"));
  c.code(detail::c_code::predict_by_mixture);
  return c.text() + "\n#endif\n";
}

}  // namespace protovq
