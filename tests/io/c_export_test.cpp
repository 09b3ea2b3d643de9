// The options of the C export. deploy/c_export_test.c compiles and runs the headers.
#include <protovq/io/c_export.hpp>

#include "deploy/specimens.hpp"
#include "support/catch.hpp"

namespace c_export_test {

namespace vq = protovq;

TEST_CASE("the C export refuses options that would give no valid header") {
  const vq::LabelledCodebook<float> book = specimens::labelled<float>();
  for (const char* name : {"", "2d", "my model", "x*/", "_reserved"}) {
    CHECK_THROWS_WITH(vq::to_c(book, {.name = name}), test::contains("C identifier"));
  }
  CHECK_THROWS_WITH(vq::to_c(book, {.bits = 12}), test::contains("bits is 12"));
  CHECK_THROWS_WITH(vq::to_c(book, {.class_names = {"a"}}), test::contains("1 class_names but 4 classes"));
  CHECK_THROWS_WITH(vq::to_c(specimens::lattice_map<float>(), {.class_names = {"a"}}), test::contains("no classes"));
}

TEST_CASE("C literals are exact and hold text as text") {
  using vq::detail::c_literal;
  CHECK(c_literal(3.F) == "3.0f");
  CHECK(c_literal(20000.75F) == "20000.75f");
  CHECK(c_literal(-1e-30F) == "-1e-30f");
  CHECK(c_literal(0.1 + 0.2) == "0.30000000000000004");
  CHECK(c_literal(std::string("a */\"")) == R"("a \052\057\042")");
}

}  // namespace c_export_test
