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

inline constexpr std::string_view curve = R"(
/* Feature j's rising curve, which is flat outside its knots. */
static inline $ @_curve($ x, long j) {
  $ sum = 0;
  for (long b = 0; b < @_SEGMENTS; ++b) {
    const $ low = @_knot(b, j), high = @_knot(b + 1, j), centre = @_centre[j];
    sum += @_slope(b, j) * ((x < low ? low : x > high ? high : x) - (centre < low ? low : centre > high ? high : centre));
  }
  return sum;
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
    const $ distance = @_sigma[k] * @_distance(z, k) - @_bias[k];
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

/// Defines the matrix `name`, and returns the statements that set `to` to its product with `from`.
template <Real Scalar>
std::string add_product_with(CSource<Scalar>& c, const std::string& name, const Samples<Scalar>& matrix, int bits,
                             const char* from, const char* to, const char* start = "0") {
  c.matrix(name, matrix, bits);
  return join("  for (long r = 0; r < ", matrix.rows(), "; ++r) {\n    $ sum = ", start, ";\n    for (long j = 0; j < ",
              matrix.cols(), "; ++j) sum += @_", name, "(r, j) * ", from, "[j];\n    ", to, "[r] = sum;\n  }\n");
}

/// The same for h += (h·inᵀ)·out.
template <Real Scalar>
std::string add_low_rank_map(CSource<Scalar>& c, const std::string& name, const Samples<Scalar>& in,
                             const Samples<Scalar>& out, int bits) {
  if (in.rows() == 0) return "";
  const std::string first = add_product_with(c, name + "_in", in, bits, "h", name.c_str());
  return join("  $ ", name, '[', in.rows(), "];\n", first,
              add_product_with(c, name + "_out", out.transposed(), bits, name.c_str(), "h", "h[r]"));
}

/// Defines `@_transform` and `@_distance`.
template <Real Scalar, class Function>
void add_representation(CSource<Scalar>& c, const ItlvqClassifier<Scalar, Function>& model, int bits) {
  const auto& [curves, whitening] = model.space();
  c.code(join("\n#define @_SEGMENTS ", curves.segments(), '\n'));
  c.array("$ @_centre", model.features(), [&](Index j) { return curves.centre()(0, j); });
  c.matrix("knot", curves.knots(), 0);
  c.matrix("slope", curves.slopes(), 0);
  c.code(c_code::curve);

  const Function& function = model.representation();
  const PaddedMatrix<Scalar>& parameters = function.parameters();
  bool is_matrix = false;
  if constexpr (requires { function.shape(); }) is_matrix = function.shape() == MetricShape::matrix;
  std::string body = is_matrix ? "  $ h[@_FEATURES];\n" : "  $ *const h = z;\n";
  body += "  for (long j = 0; j < @_FEATURES; ++j) h[j] = @_curve(x[j], j);\n";
  const Matrix<Scalar> shrinks = (whitening.factors().array() - 1).matrix().asDiagonal() * whitening.axes();
  body += add_low_rank_map<Scalar>(c, "drift", whitening.axes(), shrinks, 0);
  if constexpr (std::same_as<Function, LearnedMetric<Scalar>>) {
    const int metric_bits = bits == 0 ? 0 : 16;  // its errors move every sample
    c.array("$ @_gate", model.features(), [&](Index j) { return function.gates()(0, j); });
    body += "  for (long j = 0; j < @_FEATURES; ++j) h[j] *= @_gate[j];\n";
    body += is_matrix ? add_product_with<Scalar>(c, "omega", function.v(), metric_bits, "h", "z")
                      : add_low_rank_map<Scalar>(c, "mixing", function.v(), function.u(), metric_bits);
    Scratch scratch;
    add_points<Scalar>(c, function.mapped(model.points(), scratch), bits);
  } else {
    add_points<Scalar>(c, model.points(), bits);
  }
  c.code("\nstatic inline void @_transform(const $ *x, $ *z) {\n" + body + "}\n");
  if (!std::same_as<Function, Tangent<Scalar>> || parameters.empty()) return c.code(c_code::euclidean_distance);
  c.code(join("\n#define @_RANK ", parameters.rows() / model.size(), '\n'));
  c.matrix("basis", parameters.panel(), bits);
  c.code(c_code::tangent_distance);
}

}  // namespace detail

/// A C header that defines `<name>_predict` and `<name>_predict_proba`.
template <Real Scalar, Representation<Scalar> Function>
  requires std::same_as<Function, Gaussian<Scalar>> || std::same_as<Function, LearnedMetric<Scalar>> ||
           std::same_as<Function, Tangent<Scalar>>
[[nodiscard]] std::string to_c(const ItlvqClassifier<Scalar, Function>& model, const CExportOptions& options = {}) {
  constexpr bool single = sizeof(Scalar) == 4;
  auto c = detail::open_c_header(model.prototypes(), options);
  detail::add_classes(c, model.classes(), options.class_names);
  detail::add_representation(c, model, options.bits);
  c.matrix("class_share", model.class_table(), options.bits);
  c.array("$ @_sigma", model.sigma().size(), [&](Index k) { return model.sigma()[k]; });
  c.array("$ @_bias", model.size(), [&](Index k) { return model.bias()[k]; });
  c.code(detail::join("\n/* exp(-excess), or 0 where that is lost in rounding. */\n",
                      "static inline $ @_weight($ excess) { return excess < ", single ? "20 ? expf" : "40 ? exp",
                      "(-excess) : 0; }\n"));
  c.code(detail::c_code::predict_by_mixture);
  return c.text() + "\n#endif\n";
}

}  // namespace protovq
