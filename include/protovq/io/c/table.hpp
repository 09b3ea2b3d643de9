#pragma once

// A table's model as C: the header of its inner model, and before its functions the coding of a row.

#include <string>
#include <string_view>

#include <protovq/io/c/codebook.hpp>
#include <protovq/io/c/itlvq.hpp>
#include <protovq/models/table_model.hpp>

namespace protovq::detail::c_code {

/// Here `$` is double, which the cells come in, and `@_scalar` is the model's type.
inline constexpr std::string_view table_cells = R"(
/* One cell of a row. A column of numbers reads `number`, with NAN for a gap. A category reads `level`, in UTF-8, with
   NULL or "" for a gap. */
typedef struct {
  double number;
  const char *level;
} @_cell;

static inline void @_code_number(double value, const double *rule, int flags_gaps, @_scalar *x) {
  const int is_gap = !@_are_finite(&value, 1);
  if (is_gap) value = rule[0];
  value = value < rule[1] ? rule[1] : value > rule[2] ? rule[2] : value;
  x[0] = (@_scalar)((value - rule[3]) * rule[4]);
  if (flags_gaps) x[1] = (@_scalar)is_gap;
}

static inline void @_code_level(const char *level, const char *const *levels, long count, const @_scalar *codes,
                                long width, @_scalar *x) {
  long row = count;
  for (long low = 0, high = count; low < high && row == count;) {
    const long middle = low + (high - low) / 2;
    const int order = strcmp(level ? level : "", levels[middle]);
    if (order == 0) row = middle;
    if (order < 0) high = middle;
    if (order > 0) low = middle + 1;
  }
  for (long j = 0; j < width; ++j) x[j] = codes[row * width + j];
}
)";

inline constexpr std::string_view table_assign = R"(
/* The index of the nearest prototype. */
static inline long @_assign(const @_cell row[@_COLUMNS]) {
  @_scalar x[@_coded_FEATURES];
  @_code(row, x);
  return @_coded_assign(x);
}
)";

inline constexpr std::string_view table_predict = R"(
#define @_CLASSES @_coded_CLASSES
#define @_classes @_coded_classes
typedef @_coded_label @_label;

/* The row's label. */
static inline @_label @_predict(const @_cell row[@_COLUMNS]) {
  @_scalar x[@_coded_FEATURES];
  @_code(row, x);
  return @_coded_predict(x);
}

/* The name of a label; "" for any other value. */
static inline const char *@_class_name(@_label label) { return @_coded_class_name(label); }
)";

inline constexpr std::string_view table_predict_proba = R"(
/* Sets p[j] to the probability of @_classes[j], and returns 1. */
static inline int @_predict_proba(const @_cell row[@_COLUMNS], @_scalar p[@_CLASSES]) {
  @_scalar x[@_coded_FEATURES];
  @_code(row, x);
  return @_coded_predict_proba(x, p);
}
)";

}  // namespace protovq::detail::c_code

namespace protovq {
namespace detail {

/// Defines `@_cell`, `@_column_names` and `@_code`.
template <Real Scalar>
void add_coding(CSource<double>& c, const TableCoding<Scalar>& coding) {
  const std::vector<ColumnCoding<Scalar>>& columns = coding.columns();
  c.code(join("#define @_COLUMNS ", columns.size(), "\n\ntypedef ", sizeof(Scalar) == 4 ? "float" : "double",
              " @_scalar;\n"));
  c.array("char *const @_column_names", std::ssize(columns), [&](Index j) { return columns[to_size(j)].name; });
  c.code(c_code::table_cells);
  std::string calls;
  for (Index j = 0; const ColumnCoding<Scalar>& column : columns) {
    if (const NumberCoding* number = column.number()) {
      const std::array rule{number->typical, number->low, number->high, number->centre, number->factor};
      c.array(join("double @_rule_", j), std::ssize(rule), [&](Index i) { return rule[to_size(i)]; });
      calls += join("  @_code_number(row[", j, "].number, @_rule_", j, ", ", number->flags_gaps);
    } else {
      const CategoryCoding<Scalar>& category = *column.category();
      const Index count = std::ssize(category.levels);
      c.array(join("char *const @_levels_", j), count, [&](Index i) { return category.levels[to_size(i)]; });
      c.array(join("@_scalar @_codes_", j), category.codes.size(), [&](Index i) { return category.codes.data()[i]; });
      calls +=
          join("  @_code_level(row[", j, "].level, @_levels_", j, ", ", count, ", @_codes_", j, ", ", column.width());
    }
    calls += join(", x + ", column.first, ");\n");
    ++j;
  }
  c.code("\n/* Codes a row, whose cells are in the order of @_column_names. */\n");
  c.code("static inline void @_code(const @_cell row[@_COLUMNS], @_scalar x[@_coded_FEATURES]) {\n" + calls + "}\n");
}

}  // namespace detail

/// A C header with the functions of the inner model, which here take a row of `<name>_cell`.
template <class Inner>
  requires requires(const Inner& inner) { to_c(inner); }
std::string to_c(const TableModel<Inner>& model, const CExportOptions& options = {}) {
  detail::CSource<double> c(options.name);
  CExportOptions coded = options;
  coded.name += "_coded";
  if constexpr (LabellingModel<Inner>) {
    if (coded.class_names.empty()) {
      for (const Label label : model.classes()) coded.class_names.push_back(model.class_name(label));
    }
  }
  detail::add_opening(c);
  detail::add_coding(c, model.coding());
  if constexpr (LabellingModel<Inner>) c.code(detail::c_code::table_predict);
  c.code(MixtureModel<Inner> ? detail::c_code::table_predict_proba : detail::c_code::table_assign);
  return to_c(model.inner(), coded) + '\n' + c.text() + "\n#endif\n";
}

}  // namespace protovq
