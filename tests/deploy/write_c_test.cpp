// Exports every specimen to C, in the folder given, and writes a C program that compares each with the library.
#include <filesystem>
#include <string>
#include <vector>

#include <protovq/io/c_export.hpp>

#include "specimens.hpp"
#include "table_c_checks.hpp"

namespace {

namespace vq = protovq;
using vq::Index;
using vq::detail::join;

constexpr Index samples = 200;

/// Names that would end a comment or a string, or form a trigraph or an escape.
const std::vector<std::string> class_names{"<b>&\"*/", "=1+1 ?\?/\n\\",
                                           "@$ Gr\xc3\xb6\xc3\x9f"
                                           "e\0017",
                                           "%s"};

template <class Scalar, class Model>
std::string checks_of(const Model& model, const vq::CExportOptions& options) {
  // Samples among the prototypes, and a few so far out that a naive softmax would give 0/0.
  vq::Matrix<Scalar> x = test::uniform_rows<Scalar>(samples, specimens::features, 5);
  x.topRows(5) *= 20;
  const int misses = options.bits == 8 ? 4 : 0;
  const double tolerance = options.bits == 8 ? 0.03 : options.bits == 16 ? 1e-3 : sizeof(Scalar) == 4 ? 2e-4 : 1e-12;

  vq::detail::CSource<Scalar> c(options.name);
  c.code("#include \"@.h\"\n#include \"@.h\"\n");
  c.array("$ @_x", x.size(), [&](Index i) { return x.data()[i]; });
  std::string body = "  const $ bad[2][@_FEATURES] = {{0, ($)NAN}, {0, 0, -($)INFINITY}};\n";
  const auto compare = [&](const std::string& function, const auto& expected, const std::string& invalid) {
    c.array("int64_t @_expected_" + function, samples, [&](Index i) { return std::int64_t{expected[std::size_t(i)]}; });
    body +=
        join("  CHECK_ROWS(@_", function, "(@_x + i * @_FEATURES) == @_expected_", function, "[i], ", misses, ");\n",
             "  CHECK(@_", function, "(bad[0]) == ", invalid, " && @_", function, "(bad[1]) == ", invalid, ");\n");
  };
  if constexpr (requires { model.encode(x); }) compare("assign", model.assign(x), "-1");
  if constexpr (requires { model.classes(); }) {
    compare("predict", model.predict(x), "@_INVALID");
    body += "  CHECK(*@_class_name(@_INVALID) == 0);\n";
    for (std::size_t j = 0; j < options.class_names.size(); ++j) {
      body += join("  CHECK(strcmp(@_class_name(@_classes[", j, "]), class_names[", j, "]) == 0);\n");
    }
  }
  if constexpr (requires { model.predict_proba(x); }) {
    const vq::Matrix<Scalar> p = model.predict_proba(x);
    c.array("$ @_p", p.size(), [&](Index i) { return p.data()[i]; });
    body += join(
        "  $ p[@_CLASSES];\n  for (int j = 0; j < @_CLASSES; ++j) {\n",
        "    CHECK_ROWS(@_predict_proba(@_x + i * @_FEATURES, p) && fabs((double)(p[j] - @_p[i * @_CLASSES + j])) < ",
        tolerance, ", ", misses, ");\n  }\n");
  }
  c.code("\nstatic void check_@(void) {\n" + body + "}\n");
  return c.text();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::string checks;
  std::string calls;
  const auto add = [&]<class Scalar>(Scalar /*type*/, int bits) {
    const auto add_model = [&](const std::string& name, const auto& model) {
      vq::CExportOptions options{.name = join(name, '_', vq::Codec<Scalar>::name(), bits), .bits = bits};
      if constexpr (requires { model.classes(); }) {
        options.class_names.assign(class_names.begin(), class_names.begin() + std::ssize(model.classes()));
      }
      vq::export_c(model, folder / (options.name + ".h"), options);
      checks += checks_of<Scalar>(model, options);
      calls += "  check_" + options.name + "();\n";
      if (bits != 0) return;
      checks += table_c::checks_of<Scalar>(model, "table_" + options.name, folder, samples);
      calls += "  check_table_" + options.name + "();\n";
    };
    specimens::for_each_exportable<Scalar>(add_model);
    // The saved cosine specimen is symmetric, and rounding would decide its ties.
    add_model("cosine_codebook", vq::Codebook<Scalar>(specimens::prototypes<Scalar>(), vq::Metric::cosine));
  };
  for (const int bits : {0, 16, 8}) add(float{}, bits);
  add(double{}, 0);
  vq::detail::replace_file(folder / "checks.h", join("#define SAMPLES ", samples, '\n', checks,
                                                     "\nstatic void check_all(void) {\n", calls, "}\n"));
}
