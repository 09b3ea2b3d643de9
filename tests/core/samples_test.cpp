#include <vector>

#include <protovq/core/data/samples.hpp>

#include "support/catch.hpp"

namespace samples_test {

using namespace protovq;
using Eigen::fix;
using Eigen::seq;
using Eigen::seqN;

// Each value is 100 times its row plus its column.
template <class Table>
Table numbered() {
  return Table::NullaryExpr(6, 8, [](Index i, Index j) { return float(100 * i + j); });
}

// Whether `x` has the given rows and columns of `numbered`.
bool holds(const Samples<float>& x, const std::vector<Index>& rows, const std::vector<Index>& columns) {
  return test::max_difference(x.copy(), numbered<Matrix<float>>()(rows, columns).eval()) == 0;
}

void check_indexed_views(auto& x) {
  const auto all = seqN(0, 6);
  CHECK(holds(x(3, seq(0, 7, 2)), {3}, {0, 2, 4, 6}));
  CHECK(holds(x(3, seq(0, 7, fix<2>)), {3}, {0, 2, 4, 6}));
  CHECK(holds(x(seq(1, 5, 2), 4), {1, 3, 5}, {4}));
  CHECK(holds(x(all, seq(0, 7, 2)), {0, 1, 2, 3, 4, 5}, {0, 2, 4, 6}));
  CHECK(holds(x(seq(5, 0, -2), seq(1, 7, fix<3>)), {5, 3, 1}, {1, 4, 7}));
  CHECK(holds(x(std::vector{4, 0}, seq(2, 3)), {4, 0}, {2, 3}));
  CHECK(holds(x.transpose()(seq(0, 7, 2), 3).transpose(), {3}, {0, 2, 4, 6}));
  CHECK(holds(x(3, seq(0, 7, 2)).array(), {3}, {0, 2, 4, 6}));
  CHECK(holds(Sample<float>(x(3, seq(0, 7, 2))), {3}, {0, 2, 4, 6}));
  CHECK(holds(Sample<float>(x(seq(1, 5, 2), 4)).transposed(), {1, 3, 5}, {4}));
}

TEMPLATE_TEST_CASE("An indexed view gives the samples that it names", "[samples]", Eigen::MatrixXf, Matrix<float>) {
  auto x = numbered<TestType>();
  check_indexed_views(x);
  check_indexed_views(std::as_const(x));
}

TEST_CASE("Blocks, transposes, maps and references are viewed in place", "[samples]") {
  const auto x = numbered<Eigen::MatrixXf>();
  CHECK(&Samples<float>(x.block(1, 2, 3, 3))(2, 1) == &x(3, 3));
  CHECK(&Samples<float>(x.transpose().array())(2, 1) == &x(1, 2));
  CHECK(&Samples<float>(x.reshaped(3, 16))(1, 1) == &x(4, 0));
  CHECK(&Samples<float>(Eigen::Ref<const Eigen::MatrixXf>(x.topRows(2)))(1, 5) == &x(1, 5));
  CHECK(&Samples<float>(Eigen::Map<const Matrix<float>>(x.data(), 8, 6))(2, 1) == &x(1, 2));
  CHECK(&Sample<float>(x.col(2).tail(3))(0, 1) == &x(4, 2));
}

}  // namespace samples_test
