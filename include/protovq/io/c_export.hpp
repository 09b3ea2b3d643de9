#pragma once

// A model as one C99 header: constant tables and a predict function, with no heap and nothing but the standard library.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <protovq/io/c_code.hpp>
#include <protovq/io/c_source.hpp>
#include <protovq/io/output.hpp>
#include <protovq/models/itlvq_classifier.hpp>
#include <protovq/models/labelled_codebook.hpp>
#include <protovq/representations/gaussian.hpp>
#include <protovq/representations/learned_metric.hpp>
#include <protovq/representations/tangent.hpp>

namespace protovq {

struct CExportOptions {
  std::string name = "model";                 ///< begins every name in the header
  int bits = 0;                               ///< 16 or 8 stores the large tables as integers; 0 keeps them exact
  std::vector<std::string> class_names = {};  ///< none, or one for each of `classes()`
};

namespace detail {

template <Real Scalar>
CSource<Scalar> open_c_header(const Matrix<Scalar>& prototypes, const CExportOptions& options) {
  require(options.bits == 0 || options.bits == 8 || options.bits == 16, "bits is ", options.bits,
          " but must be 0, 8 or 16");
  CSource<Scalar> c(options.name);
  c.code(c_code::opening);
  c.code(join("#define @_DIGITS ", sizeof(Scalar) == 4 ? "FLT" : "DBL", "_MANT_DIG\n"));
  c.code(c_code::are_finite);
  c.code(join("#define @_FEATURES ", prototypes.cols(), "\n#define @_PROTOTYPES ", prototypes.rows(), '\n'));
  return c;
}

template <Real Scalar>
void add_classes(CSource<Scalar>& c, const std::vector<Label>& classes, const std::vector<std::string>& names) {
  require(names.empty() || names.size() == classes.size(), "there are ", names.size(), " class_names but ",
          classes.size(), " classes");
  Label invalid = -1;
  while (std::ranges::binary_search(classes, invalid)) --invalid;
  const bool narrow = std::in_range<std::int32_t>(classes.front()) && std::in_range<std::int32_t>(classes.back());
  c.code(join("#define @_CLASSES ", classes.size(), "\n#define @_INVALID (", invalid, ")\n\ntypedef ",
              narrow ? "int32_t" : "int64_t", " @_label;\n"));
  c.array("@_label @_classes", std::ssize(classes), [&](Index j) { return classes[to_size(j)]; });
  if (names.empty()) return;
  c.array("char *const @_class_names", std::ssize(names), [&](Index j) { return names[to_size(j)]; });
  c.code(c_code::class_name);
}

/// Defines `@_prototype`, in the space where distances are measured.
template <Real Scalar>
void add_points(CSource<Scalar>& c, const Samples<Scalar>& points, int bits) {
  c.code(join("\n#define @_WIDTH ", points.cols(), '\n'));
  c.matrix("prototype", points, bits);
}

template <Real Scalar>
void add_assign(CSource<Scalar>& c, const Codebook<Scalar>& book, int bits) {
  add_points<Scalar>(c, book.prototypes(), bits);
  c.code(c_code::euclidean_distance);
  c.code(c_code::assign);
}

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

/// A C header that defines `<name>_assign`. A map is exported as its codebook.
template <Real Scalar>
std::string to_c(const Codebook<Scalar>& book, const CExportOptions& options = {}) {
  detail::require(options.class_names.empty(), "there are ", options.class_names.size(),
                  " class_names but a codebook has no classes");
  auto c = detail::open_c_header(book.prototypes(), options);
  detail::add_assign(c, book, options.bits);
  return c.text() + "\n#endif\n";
}

/// A C header that defines `<name>_assign` and `<name>_predict`.
template <Real Scalar>
std::string to_c(const LabelledCodebook<Scalar>& book, const CExportOptions& options = {}) {
  auto c = detail::open_c_header(book.prototypes(), options);
  detail::add_classes(c, book.classes(), options.class_names);
  detail::add_assign<Scalar>(c, book, options.bits);
  const Labels labels(book.prototype_labels());
  c.array(labels.class_count() <= 256 ? "uint8_t @_prototype_class" : "uint32_t @_prototype_class", book.size(),
          [&](Index k) { return std::int64_t{labels[k]}; });
  c.code(detail::c_code::predict_by_nearest);
  return c.text() + "\n#endif\n";
}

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

/// A model that `to_c` takes.
template <class Model>
concept CExportable = requires(const Model& model) { protovq::to_c(model); };

/// Replaces the file at `path` with `to_c(model, options)`, atomically.
template <CExportable Model>
void export_c(const Model& model, const std::filesystem::path& path, const CExportOptions& options = {}) {
  detail::replace_file(path, protovq::to_c(model, options));
}

}  // namespace protovq
