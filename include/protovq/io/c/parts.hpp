#pragma once

// What the exported headers of all models share.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/io/c/code.hpp>
#include <protovq/io/c/source.hpp>

namespace protovq {

struct CExportOptions {
  std::string name = "model";                 ///< begins every name in the header
  int bits = 0;                               ///< 16 or 8 stores the large tables as integers; 0 keeps them exact
  std::vector<std::string> class_names = {};  ///< none, or one for each of `classes()`
};

namespace detail {

/// Opens the include guard, and defines `@_are_finite`.
template <Real Scalar>
void add_opening(CSource<Scalar>& c) {
  c.code(c_code::opening);
  c.code(join("#define @_DIGITS ", sizeof(Scalar) == 4 ? "FLT" : "DBL", "_MANT_DIG\n"));
  c.code(c_code::are_finite);
}

template <Real Scalar>
CSource<Scalar> open_c_header(const Matrix<Scalar>& prototypes, const CExportOptions& options) {
  require(options.bits == 0 || options.bits == 8 || options.bits == 16, "bits is ", options.bits,
          " but must be 0, 8 or 16");
  CSource<Scalar> c(options.name);
  add_opening(c);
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

}  // namespace detail
}  // namespace protovq
