// The checks of write_c_test for a table's model.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <protovq/io/c_export.hpp>

namespace table_c {

namespace vq = protovq;
using vq::Index;
using vq::detail::join;

/// A coding of width 5, with names and levels that C could take for code.
template <class Scalar>
vq::TableCoding<Scalar> coding() {
  const vq::Matrix<Scalar> codes{{0.5, 0}, {0, 1}, {1, 0}, {0.25, 0.75}, {-1, 0.5}};
  return vq::TableCoding<Scalar>({{"time */", vq::NumberCoding{1.7e12, 1.7e12 - 4, 1.7e12 + 4, 1.7e12, 0.25, true}},
                                  {"@$\"", vq::CategoryCoding<Scalar>{{"", "*/ @$", "b", "\xc3\xb6"}, codes, 2}},
                                  {"size", vq::NumberCoding{0.25, -1, 1, 0, 1, false}}});
}

/// Exports `inner` with that coding, and gives the C function `check_<name>` that compares it with the library on rows
/// with gaps, strays and unknown levels.
template <class Scalar, class Inner>
std::string checks_of(const Inner& inner, const std::string& name, const std::filesystem::path& folder, Index rows) {
  const std::vector<std::string> levels{"", "*/ @$", "b", "\xc3\xb6", "a", "zz", "\xff"};
  std::vector<double> time;
  std::vector<double> size;
  std::vector<std::string> level;
  for (Index i = 0; i < rows; ++i) {
    time.push_back(i % 5 == 0 ? vq::missing : 1.7e12 + static_cast<double>(i % 13 - 6));
    size.push_back(i % 11 == 0 ? vq::missing : static_cast<double>(i % 17 - 8) / 7);
    level.push_back(levels[static_cast<std::size_t>(i) % levels.size()]);
  }
  const vq::Table table{{"size", size}, {"@$\"", level}, {"time */", time}};
  const vq::TableModel<Inner> model(coding<Scalar>(), inner);
  vq::export_c(model, folder / (name + ".h"), {.name = name});

  const auto number = [](double value) { return std::isnan(value) ? "(double)NAN" : vq::detail::c_literal(value); };
  std::string cells;
  for (std::size_t i = 0; i < level.size(); ++i) {
    const std::string text = level[i].empty() && i % 2 == 0 ? "NULL" : vq::detail::c_literal(level[i]);
    cells += join("{{", number(time[i]), ", NULL}, {0, ", text, "}, {", number(size[i]), ", NULL}},\n");
  }
  vq::detail::CSource<Scalar> c(name);
  c.code("#include \"@.h\"\nstatic const @_cell @_rows[][@_COLUMNS] = {\n" + cells + "};\n");
  std::string body = "  CHECK(strcmp(@_column_names[0], \"time */\") == 0);\n";
  const auto compare = [&](const std::string& function, const auto& expected) {
    c.array("int64_t @_expected_" + function, rows, [&](Index i) { return std::int64_t{expected[std::size_t(i)]}; });
    body += join("  CHECK_ROWS(@_", function, "(@_rows[i]) == @_expected_", function, "[i], 0);\n");
  };
  if constexpr (vq::LabellingModel<Inner>) compare("predict", model.predict(table));
  if constexpr (vq::MixtureModel<Inner>) {
    const vq::Matrix<Scalar> p = model.predict_proba(table);
    c.array("$ @_p", rows, [&](Index i) { return p(i, 0); });
    body += "  $ p[@_CLASSES];\n";
    body += "  CHECK_ROWS(@_predict_proba(@_rows[i], p) && fabs((double)(p[0] - @_p[i])) < 2e-4, 0);\n";
  } else {
    compare("assign", model.assign(table));
  }
  c.code("\nstatic void check_@(void) {\n" + body + "}\n");
  return c.text();
}

}  // namespace table_c
