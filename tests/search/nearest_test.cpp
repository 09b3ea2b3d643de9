#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include <protovq/models/codebook.hpp>
#include <protovq/search/nearest.hpp>
#include <protovq/search/partition.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/hard_data.hpp"
#include "support/rows.hpp"

namespace nearest_test {

using namespace protovq;
using kernels::Isa;
using test::contains;
using test::Hardship;

#ifdef PROTOVQ_X86_DISPATCH
constexpr std::array levels{Isa::baseline, Isa::avx2, Isa::avx512};
#else
constexpr std::array levels{Isa::baseline};
#endif

template <class Scalar>
Matrix<Scalar> column(std::initializer_list<Scalar> values) {
  return Samples<Scalar>(values.begin(), std::ssize(values), 1, 1, 1).copy();
}

// The wrong answers of the bulk, the single and the nearest-few search, on every instruction set and storage order.
template <class Scalar>
Index wrong_answers(const Matrix<Scalar>& prototypes, const Matrix<Scalar>& x, Hardship hardship, Index few = 3) {
  few = std::min(few, prototypes.rows());
  std::vector<std::vector<detail::Ranked>> ranked;
  for (Index i = 0; i < x.rows(); ++i) ranked.push_back(test::ranked_directly(prototypes, &x(i, 0), few));
  const Matrix<Scalar> transposed = Samples<Scalar>(x).transposed().copy();
  Index wrong = 0;
  for (const Isa level : levels) {
    const kernels::ScopedIsa isa(level);
    const Codebook<Scalar> book(prototypes);
    for (const Samples<Scalar>& view : {Samples<Scalar>(x), Samples<Scalar>(transposed).transposed()}) {
      const std::vector<Index> bulk = book.assign(view, 1);
      const Neighbours<Scalar> nearest = book.nearest(view, few, 1);
      for (Index i = 0; const auto& truth : ranked) {
        wrong += !test::has_rank(truth, 0, bulk[std::size_t(i)], hardship);
        wrong += book.assign_one(view.middle_rows(i, 1).matrix()) != bulk[std::size_t(i)];
        for (Index rank = 0; rank < few; ++rank) {
          wrong += !test::has_rank(truth, rank, nearest.indices(i, rank), hardship);
          const double distance = truth[std::size_t(rank)].first;
          wrong += std::abs(nearest.squared_distances(i, rank) - distance) > 1e-6 * distance + 1e-37;
        }
        ++i;
      }
    }
  }
  return wrong;
}

TEMPLATE_TEST_CASE("Every search agrees with a direct one in double", "[nearest]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  for (const auto& [features, count] : {std::pair(1, 1),
                                        {1, 40},
                                        {3, 17},
                                        {5, 3},
                                        {7, 130},
                                        {16, 2},
                                        {33, 49},
                                        {37, 4},
                                        {70, 200},
                                        {2, 1100},
                                        {8, 1030},
                                        {3, 256},
                                        {15, 129},
                                        {31, 300}}) {
    CAPTURE(hardship, features, count);
    const Matrix<TestType> prototypes = test::hard_rows<TestType>(hardship, count, features, 1);
    CHECK(wrong_answers(prototypes, test::hard_rows<TestType>(hardship, 150, features, 2), hardship) == 0);
  }
}

TEMPLATE_TEST_CASE("Samples a hair from the middle of two prototypes go to the nearer", "[nearest]", float, double) {
  const Index features = GENERATE(2, 40, 300);
  const Matrix<TestType> prototypes = test::hard_rows<TestType>(Hardship::none, 80, features, 3);
  Matrix<TestType> x(240, features);
  for (Index i = 0; i < x.rows(); ++i) {
    const double share = 0.5 + std::pow(-0.5, double(8 + i % 20));
    for (Index j = 0; j < features; ++j) {
      x(i, j) = TestType(share * prototypes(i % 80, j) + (1 - share) * prototypes((7 * i + 1) % 80, j));
    }
  }
  CHECK(wrong_answers(prototypes, x, Hardship::none) == 0);
}

// Counts the cells whose weight or residual differs from that of a fresh assignment, as the prototypes wander and jump.
template <class Scalar>
Index wrong_cells(const Matrix<Scalar>& x, Index count) {
  const Dataset<Scalar> data(x);
  Matrix<Scalar> prototypes = Samples<Scalar>(x).middle_rows(0, count).copy();
  Workers workers(1);
  Random random(5);
  detail::Partition<Scalar> cells(data, prototypes, workers);
  Index wrong = 0;
  for (const double step : {0.3, 0.01, 0.01, 1e-4, 0.0, 1.0, 0.03}) {
    for (Index k = 0; k < prototypes.rows(); ++k) {
      const Index towards = random.below(x.rows());
      const double share = random.below(100) == 0 ? 1 : step * random.uniform();
      for (Index j = 0; j < x.cols(); ++j) prototypes(k, j) += Scalar(share * (x(towards, j) - prototypes(k, j)));
    }
    cells.move_to(prototypes);
    const Codebook<Scalar> book(prototypes);
    std::vector<double> weights(detail::to_size(count));
    std::vector<double> residuals(weights.size());
    for (Index i = 0; const Index k : book.assign(x, 1)) {
      weights[std::size_t(k)] += 1;
      residuals[std::size_t(k)] += double(x(i++, 0)) - prototypes(k, 0);
    }
    const double distortion = book.distortion(x, 1);
    for (Index k = 0; k < prototypes.rows(); ++k) {
      wrong += cells.weight(k) != weights[std::size_t(k)];
      wrong += std::abs(cells.residual(k)[0] - residuals[std::size_t(k)]) > 1e-8 * std::sqrt(distortion);
    }
    wrong += std::abs(cells.distortion() - distortion) > 1e-8 * distortion;
  }
  return wrong;
}

TEMPLATE_TEST_CASE("Bounds that follow moving prototypes never hide the nearest", "[nearest]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  for (const Isa level : levels) {
    const kernels::ScopedIsa isa(level);
    for (const Index features : {2, 7, 17, 140}) {
      CAPTURE(hardship, level, features);
      CHECK(wrong_cells(test::hard_rows<TestType>(hardship, 700, features, 4), 150) == 0);
    }
  }
}

#ifdef PROTOVQ_X86_DISPATCH
TEMPLATE_TEST_CASE("No other group has a prototype within the reach of a screen's leading one", "[nearest]", float,
                   double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  const Index features = GENERATE(1, 2, 15);
  const Matrix<TestType> prototypes = test::hard_rows<TestType>(hardship, 200, features, 15);
  // Samples near the middle of two neighbours, where the grid's rounding decides, and some that lie off the grid.
  Matrix<TestType> x(1001, features);
  for (Index i = 0; i < x.rows(); ++i) {
    const Index other = test::ranked_directly(prototypes, &prototypes(i % 200, 0), 2)[1].second;
    const double share = i < 900 ? 0.5 + std::pow(-0.5, double(3 + i % 17)) : double(i - 900);
    for (Index j = 0; j < features; ++j)
      x(i, j) = TestType(std::lerp(prototypes(i % 200, j), prototypes(other, j), share));
  }
  Workers workers(1);
  const detail::PrototypeIndex<TestType> index(prototypes, workers);
  const auto& screen = index.screen();
  REQUIRE(screen);
  for (const Isa level : levels) {
    const kernels::ScopedIsa isa(level);
    std::vector<detail::Id> groups(1001 + kernels::strip_width);
    std::vector<TestType> reaches(groups.size());
    screen->find_groups(x.data(), x.rows(), groups.data(), reaches.data());
    Index settled = 0;
    Index wrong = 0;
    for (std::size_t i = 0; i < 1001; ++i) {
      const TestType* sample = &x(Index(i), 0);
      const auto nearest_in = [&](Index group) {
        return std::ranges::min(detail::distances_from(sample, prototypes, index.members(group)));
      };
      const double own = nearest_in(groups[i]);
      if (own >= reaches[i]) continue;
      ++settled;
      for (Index group = 0; group < index.groups(); ++group) wrong += group != groups[i] && nearest_in(group) <= own;
    }
    CAPTURE(hardship, features, level);
    CHECK(wrong == 0);
    CHECK((settled > 500 || hardship != Hardship::none));
  }
}

TEST_CASE("A screen that one far prototype makes useless changes no answer and hides no error", "[nearest]") {
  Matrix<float> prototypes = test::uniform_rows<float>(130, 5, 18);
  prototypes(7, 0) = 1e6F;
  Matrix<float> x = test::uniform_rows<float>(300, 5, 19);
  CHECK(wrong_answers(prototypes, x, Hardship::none) == 0);
  x(299, 4) = std::numeric_limits<float>::infinity();
  CHECK_THROWS_WITH(Codebook<float>(prototypes).assign(x), contains("row 299"));
}

TEST_CASE("A screen with more places than one key can name agrees with a direct search", "[nearest]") {
  CHECK(wrong_answers(test::uniform_rows<float>(4200, 9, 16), test::uniform_rows<float>(70, 9, 17), Hardship::none) ==
        0);
}

// Rows of 203 features that vary mostly along 9 directions.
template <class Scalar>
Matrix<Scalar> flat_rows(Hardship hardship, Index rows) {
  const Matrix<Scalar> few = test::hard_rows<Scalar>(hardship, rows, 9, 12);
  Matrix<Scalar> x = test::hard_rows<Scalar>(hardship, rows, 203, 13);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < x.cols(); ++j) x(i, j) = Scalar(0.875) * few(i, j % 9) + x(i, j) / 8;
  }
  return x;
}

TEMPLATE_TEST_CASE("Two sketches are no farther apart than their rows, on any axes", "[nearest]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  Matrix<TestType> x = flat_rows<TestType>(hardship, 100);
  x.row(1) = x.row(0) * TestType(0.999);  // on one line through the centre, where the bound is tight
  const AlignedVector<TestType> centre(208);
  for (const Isa level : levels) {
    const kernels::ScopedIsa isa(level);
    for (const Matrix<TestType>& axes :
         {Matrix<TestType>(x.topRows(15)), Matrix<TestType>(Matrix<TestType>::Zero(15, 203)),
          Matrix<TestType>(detail::principal_axes(x, 31, 0, 2).axes.template cast<TestType>())}) {
      const detail::Sketcher<TestType> sketcher(axes);
      Scratch scratch;
      const auto codes = detail::encode_rows<TestType>(x, centre.data(), 16, scratch, scratch);
      const auto coded = sketcher.sketch(codes, x.rows(), scratch, scratch);
      const Matrix<TestType> sketches = detail::decode_rows(coded, x.rows(), sketcher.features());
      const auto error = [&](Index i) { return double(coded.sizes.errors[i]) * coded.sizes.scales[i]; };
      Index too_far = 0;
      for (Index i = 0; i < x.rows(); ++i) {
        const auto between_rows = detail::distances_from(&x(i, 0), x, detail::all_ids(x.rows()));
        const auto between_sketches = detail::distances_from(&sketches(i, 0), sketches, detail::all_ids(x.rows()));
        for (std::size_t j = 0; j < between_rows.size(); ++j) {
          too_far += std::sqrt(between_sketches[j]) - error(i) - error(Index(j)) > std::sqrt(between_rows[j]);
        }
      }
      CAPTURE(hardship, level, axes.rows());
      CHECK(too_far == 0);
    }
  }
}

TEMPLATE_TEST_CASE("Sketches of moving prototypes never hide the nearest", "[nearest]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  const Matrix<TestType> x = flat_rows<TestType>(hardship, 3400);
  Workers workers(1);
  const auto plan = detail::SearchPlan::for_many_passes<TestType>(x.rows(), 300, x.cols());
  CAPTURE(hardship);
  const detail::PrototypeIndex<TestType> index(x.topRows(300), Metric::euclidean, *plan, workers, x);
  REQUIRE((index.sketcher() || hardship == Hardship::tiny));  // there, one row has all the variance
  const kernels::ScopedIsa isa(levels[std::size_t(hardship) % levels.size()]);
  CHECK(wrong_cells(x, 300) == 0);
}

TEMPLATE_TEST_CASE("A codebook with sketches agrees with a direct search", "[nearest]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  const Matrix<TestType> x = flat_rows<TestType>(hardship, 600);
  Workers workers(1);
  CAPTURE(hardship);
  REQUIRE((detail::PrototypeIndex<TestType>(x.topRows(513), workers).sketcher() || hardship == Hardship::tiny));
  CHECK(wrong_answers<TestType>(x.topRows(513), x.bottomRows(100), hardship) == 0);
}

TEMPLATE_TEST_CASE("A key between bytes brackets the true distance", "[nearest]", float, double) {
  SKIP_IF(!kernels::multiplies_bytes(), "this processor does not multiply bytes");
  const Hardship hardship = GENERATE(from_range(test::hardships));
  Matrix<TestType> x = test::hard_rows<TestType>(hardship, 48, 131, 20);
  x.row(1) = x.row(0) * TestType(0.999);
  AlignedVector<TestType> centre(144);
  std::copy_n(&x(2, 0), x.cols(), centre.data());
  Workers workers(1);
  Scratch scratch;
  const auto plain = detail::PrototypeIndex<TestType>(x.topRows(1), workers).uncertainty();
  const auto codes = detail::encode_rows<TestType>(x, centre.data(), 8, scratch, scratch);
  const std::vector<detail::Id> all = detail::all_ids(x.rows());
  Index outside = 0;
  for (Index k = 0; k < x.rows(); ++k) {
    detail::CodedStrips<TestType> strips(kernels::strip_width, x.cols(), 8);
    strips.set_strip(0, detail::encode_rows<TestType>(x.row(k), centre.data(), 8, scratch, scratch), 1);
    strips.complete();
    std::array<TestType, 64> keys{};
    std::array<TestType, 64> unused{};
    kernels::find_best_two<false>(strips.products(codes), {{0, 1, 15}, all.data(), 48, keys.data(), unused.data()});
    for (Index i = 0; const double square : detail::distances_from(&x(k, 0), x, all)) {
      const auto uncertainty = strips.uncertainty(codes, plain)(i);
      const TestType key = keys[std::size_t(i++)];
      outside += uncertainty.at_least(key) > std::sqrt(square) || uncertainty.at_most(key) < std::sqrt(square);
    }
  }
  CAPTURE(hardship);
  CHECK(outside == 0);
}

TEST_CASE("Bytes are chosen where they are fine enough, and never hide the nearest", "[nearest]") {
  SKIP_IF(!kernels::multiplies_bytes(), "this processor does not multiply bytes");
  Workers workers(1);
  const auto bits = [&](const Samples<float>& rows) {
    return detail::PrototypeIndex<float>(rows, workers).codes().bits();
  };
  CHECK(bits(test::hard_rows<float>(Hardship::far_clusters, 1030, 131, 21)) == 16);
  const Matrix<float> x = test::hard_rows<float>(Hardship::offset, 1200, 131, 21);
  REQUIRE(bits(x.topRows(1030)) == 8);
  CHECK(wrong_answers<float>(x.topRows(1030), x.bottomRows(200), Hardship::offset) == 0);
  CHECK(wrong_cells(x, 1030) == 0);
}

TEST_CASE("Rows without main axes get no sketches", "[nearest]") {
  const Matrix<float> x = test::hard_rows<float>(Hardship::none, 1000, 208, 14);
  CHECK(!detail::Sketcher<float>::for_rows(x, AlignedVector<float>(208).data(), 32));
}
#endif

TEST_CASE("Distances do not cancel far from the origin", "[nearest]") {
  const Codebook<float> book(column({20000.F, 20001.F}));
  for (const Index rows : {1, 4096}) {
    const Matrix<float> x = Matrix<float>::Constant(rows, 1, 20000.75F);
    CHECK(book.assign(x) == std::vector<Index>(std::size_t(rows), 1));
    CHECK(book.distortion(x) == 0.0625);
  }
  CHECK(book.assign_one(std::array{20000.75F}) == 1);
  CHECK(Codebook<float>(column({5001.5F})).nearest(column({5001.F}), 1).squared_distances(0, 0) == 0.25F);
}

TEST_CASE("A tie goes to the lowest index", "[nearest]") {
  CHECK(wrong_answers(column({1.F, 5.F, 1000.F}), column({3.F}), Hardship::tied) == 0);
  CHECK(Codebook<float>(column({1.F, 5.F, 1000.F})).assign(column({3.F}))[0] == 0);
}

TEST_CASE("The runner-up is found when the winner of a close call is alone in its group", "[nearest]") {
  Matrix<float> prototypes(17, 1);
  std::iota(prototypes.data(), prototypes.data() + 17, 0.F);
  Matrix<float> x(64, 1);
  for (Index i = 0; i < x.rows(); ++i) x(i, 0) = 15.5F + float(i) * 0x1p-20F;
  CHECK(wrong_answers(prototypes, x, Hardship::tied, 2) == 0);
}

TEST_CASE("Every sample maps to itself past twice the size of blocks and groups", "[nearest]") {
  std::vector<Index> expected(2 * detail::SearchPlan::largest_group + 1);
  std::iota(expected.begin(), expected.end(), 0);
  Matrix<float> x(std::ssize(expected), 1);
  std::iota(x.data(), x.data() + x.rows(), 0.F);
  const Codebook<float> book(x);
  CHECK(book.assign(x) == expected);
  CHECK(book.assign_one(std::array{8191.75F}) == 8192);
  Workers workers(1);
  for (const bool coded : {false, kernels::has_short_codes}) {  // in groups of the largest size
    std::vector<Index> found;
    detail::for_each_block<float>(
        {x, Metric::euclidean, {.coded = coded}, workers}, x, workers,
        [&](const auto& block) { found.insert(found.end(), block.labels.begin(), block.labels.end()); });
    CHECK((found == expected));
  }
}

TEST_CASE("A codebook measures, encodes and decodes", "[nearest]") {
  const std::array origin{0.0, 0.0, 10.0, 10.0};
  const Codebook<double> book(test::rows_of(origin, 2));
  const Matrix<double> x = test::rows_of(std::array{3.0, 4.0, 10.0, 11.0}, 2);
  CHECK(book.distortion(x) == 13);
  CHECK(book.distortion(x, std::vector{1, 0}) == 25);
  CHECK(book.quantization_error(x) == 3);
  const std::vector<std::uint8_t> codes = book.encode<std::uint8_t>(x);
  CHECK(codes == std::vector<std::uint8_t>{0, 1});
  CHECK(test::max_difference(book.decode(codes), book.prototypes()) == 0);
  CHECK(book.assign(Matrix<double>(0, 2)).empty());
}

TEST_CASE("All prototypes can be ranked", "[nearest]") {
  const Matrix<double> prototypes = test::uniform_rows(100, 3, 6);
  const Matrix<double> x = test::uniform_rows(1, 3, 7);
  const Neighbours<double> nearest = Codebook<double>(prototypes).nearest(x, 100);
  std::vector<Index> expected;
  for (const auto& [distance, k] : test::ranked_directly(prototypes, x.data(), 100)) expected.push_back(k);
  CHECK(std::vector(nearest.indices.data(), nearest.indices.data() + 100) == expected);
}

TEST_CASE("Distortion has the same bits on any number of threads", "[nearest]") {
  const Codebook<float> book(test::uniform_rows<float>(200, 9, 8));
  const Matrix<float> x = test::uniform_rows<float>(15'001, 9, 9);
  CHECK(book.distortion(x, 1) == book.distortion(x, 5));
}

TEST_CASE("One sample is assigned without allocating", "[nearest]") {
  const Index features = GENERATE(3, 500, 3000);
  const Codebook<double> book(test::hard_rows<double>(Hardship::duplicated, 100, features, 10));
  const Eigen::MatrixXd column_major = book.prototypes();
  Index nearest = -1;
  CHECK(test::allocations_of([&] { nearest = book.assign_one(column_major.row(99)); }).count == 0);
  CHECK(nearest == test::ranked_directly(book.prototypes(), &book.prototypes()(99, 0), 1)[0].second);
}

TEST_CASE("A codebook rejects bad input by name", "[nearest]") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const Codebook<float> book(test::uniform_rows<float>(300, 1, 11));
  CHECK_THROWS_WITH(book.assign(column({1.F, nan, 3.F})), contains("row 1"));
  CHECK_THROWS_WITH(book.assign(column({1.F, 1e19F})), contains("range") && contains("row 1"));
  CHECK_THROWS_WITH(book.assign_one(std::array{std::numeric_limits<float>::infinity()}), contains("inf"));
  CHECK_THROWS_WITH(Codebook<float>(column({0.F, 1e15F})).assign_one(std::array{1.001e15F}), contains("range"));
  const Codebook<float> at_the_limit(test::uniform_rows<float>(300, 1, 11) * 1e15F);
  CHECK_THROWS_WITH(at_the_limit.assign(column({0.F, 1.001e15F})), contains("range") && contains("row 1"));
  CHECK_THROWS_WITH(book.assign(Matrix<float>::Zero(4, 2)), contains("2 columns") && contains("have 1"));
  CHECK_THROWS_WITH(book.nearest(column({1.F}), 301), contains("301") && contains("300"));
  CHECK_THROWS_WITH(book.encode<std::uint8_t>(column({1.F})), contains("255") && contains("300"));
  CHECK_THROWS_WITH(book.decode(std::vector{0, -1}), contains("-1 in row 1"));
  CHECK_THROWS_WITH(book.distortion(Matrix<float>(0, 1)), contains("0 rows"));
  CHECK_THROWS_WITH(Codebook<float>(column({1.F, nan})), contains("prototypes") && contains("row 1"));
  CHECK_THROWS_WITH(Codebook<float>(Matrix<float>(0, 3)), contains("0 x 3"));
}

}  // namespace nearest_test
