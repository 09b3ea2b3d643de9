// The helpers that other tests rely on.
#include <vector>

#include "../../examples/support/csv.hpp"
#include "../../examples/support/moons.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace support_test {

TEST_CASE("the allocation counter sees the heap, and only the heap") {
  static std::vector<char> kept;  // static, or the compiler may leave the allocation out
  const test::Allocations some = test::allocations_of([&] { kept.resize(5000); });
  const test::Allocations none = test::allocations_of([&] { kept[0] = 1; });
  CHECK(some.count == 1);
  CHECK(some.largest == 5000);
  CHECK(none.count == 0);
#ifdef __GLIBC__
  static Eigen::VectorXd vector;
  CHECK(test::allocations_of([&] { vector.resize(1000); }).bytes >= 8000);
#endif
}

TEST_CASE("the comparison helpers tell near from far") {
  CHECK(1000.0005 == test::near(1000));
  CHECK_FALSE(1000.002 == test::near(1000));
  CHECK(1e-7F == test::near(0));
  CHECK(test::max_difference(Eigen::Vector2f(1, 2), Eigen::Vector2d(1, 4)) == 2);
  CHECK(test::max_difference(Eigen::Vector2f(1, 2), Eigen::Vector3f(1, 2, 3)) > 1e300);
}

TEST_CASE("noiseless moons lie on two half circles") {
  const auto [X, y] = support::two_moons<double>(101, 0, 1);
  for (Eigen::Index i = 0; i < X.rows(); ++i) {
    const bool lower = y[static_cast<std::size_t>(i)] == 1;
    CHECK(std::hypot(X(i, 0) - (lower ? 1 : 0), X(i, 1) - (lower ? 0.5 : 0)) == test::near(1));
  }
  CHECK(X.col(0).minCoeff() == test::near(-1));
  CHECK(X.col(0).maxCoeff() == test::near(2));
}

TEST_CASE("quoted fields keep their commas and quotes") {
  CHECK(support::split_fields("\"a,\"\"b\"\"\",1,\r") == std::vector<std::string>{"a,\"b\"", "1", ""});
}

TEST_CASE("Letter loads in its usual split") {
  SKIP_WITHOUT_DATA();
  const auto [train, held_out] = support::load_letter(test::data_dir() / "letter.csv");
  CHECK(train.X.rows() == 16'000);
  CHECK(held_out.X.cols() == 16);
  CHECK(train.y[0] == 'T' - 'A');
}

}  // namespace support_test
