#include "oracles/lloyd.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <optional>
#include <thread>
#include <vector>

#include <protovq/learners/lloyd.hpp>

#include "support/catch.hpp"
#include "support/hard_data.hpp"
#include "support/rows.hpp"

namespace lloyd_test {

using namespace protovq;
using test::column_of;
using test::contains;
using test::Hardship;
using test::max_difference;
using test::near;

constexpr std::array seedings{LloydStart::merged_kmeans_plus_plus, LloydStart::kmeans_plus_plus,
                              LloydStart::random_samples};

template <class Scalar>
std::vector<Scalar> sorted_values(const Matrix<Scalar>& matrix) {
  std::vector<Scalar> values(matrix.data(), matrix.data() + matrix.size());
  std::sort(values.begin(), values.end());
  return values;
}

TEMPLATE_TEST_CASE("Lloyd matches scikit-learn from the same start", "[lloyd]", float, double) {
  namespace expected = oracles::lloyd;
  Matrix<TestType> x(2000, 4);
  for (std::int64_t i = 0; i < x.size(); ++i) x.data()[i] = TestType(double(i * i * i % 10007) / 10007);
  std::vector<double> weights(2000);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = double(1 + i % 3);
  const Codebook<TestType> start(Samples<TestType>(x).middle_rows(0, 20));
  const double tolerance = sizeof(TestType) == 4 ? 1e-6 : 1e-13;
  const auto check = [&](Index limit, const Weights& given, int iterations, double distortion,
                         std::span<const double> prototypes) {
    const auto [model, report] = Lloyd<TestType>({.max_iterations = limit, .tolerance = 0}).fit(x, start, {given});
    CHECK(max_difference(model.prototypes(), test::rows_of(prototypes, 4)) < tolerance);
    CHECK(report.distortion == near(distortion, tolerance));
    CHECK(report.iterations == iterations);
    CHECK(report.stop_reason == (iterations < limit ? StopReason::converged : StopReason::limit_reached));
  };
  check(5, {}, expected::early_iterations, expected::early_distortion, expected::early_prototypes);
  check(300, {}, expected::converged_iterations, expected::converged_distortion, expected::converged_prototypes);
  check(300, weights, expected::weighted_iterations, expected::weighted_distortion, expected::weighted_prototypes);
}

TEST_CASE("Lloyd reports the distortion of the model that it returns", "[lloyd]") {
  const auto [model, report] =
      Lloyd<double>({.max_iterations = 1}).fit(column_of({0, 2, 3, 10}), Codebook<double>(column_of({0, 3})));
  CHECK(max_difference(model.prototypes(), column_of({0, 5})) == 0);
  CHECK(report.distortion == 33.0 / 4);
}

TEST_CASE("Lloyd ends when there are fewer different samples than prototypes", "[lloyd]") {
  const LloydStart seeding = GENERATE(from_range(seedings));
  const double scale = GENERATE(1.0, 0.05);  // sums of the latter round
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Matrix<double> x = column_of({2 * scale, 2 * scale, 2 * scale, 9 * scale, 9 * scale});
    const LloydReport report = Lloyd<double>({.prototypes = 3, .start = seeding, .seed = seed}).fit(x).report;
    CHECK((report.distortion == 0 && report.prototypes_in_use == 2 && report.stop_reason == StopReason::converged));
  }
}

TEST_CASE("Lloyd ignores samples without weight", "[lloyd]") {
  const LloydStart seeding = GENERATE(from_range(seedings));
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Lloyd<double> lloyd({.prototypes = 2, .start = seeding, .seed = seed});
    const auto fit = lloyd.fit(column_of({0, 4, 900}), {.weights = std::vector{1, 1, 0}});
    CHECK(sorted_values(fit.model.prototypes()) == std::vector{0.0, 4.0});
  }
}

TEST_CASE("Lloyd seeds the prototypes of empty cells anew", "[lloyd]") {
  const auto [model, report] =
      Lloyd<double>().fit(column_of({0, 1, 10, 11, 20, 21}), Codebook<double>(column_of({5, 5, 1e9})));
  CHECK(sorted_values(model.prototypes()) == std::vector{0.5, 10.5, 20.5});
  CHECK(report.prototypes_in_use == 3);
}

TEMPLATE_TEST_CASE("Lloyd descends to the means of its cells on hard data", "[lloyd]", float, double) {
  const Hardship hardship = GENERATE(from_range(test::hardships));
  const Index features = GENERATE(1, 5, 40);
  CAPTURE(hardship, features);
  const Matrix<TestType> x = test::hard_rows<TestType>(hardship, 900, features, 1);
  std::vector<double> history;
  const Lloyd<TestType> lloyd({.prototypes = 70, .tolerance = 0, .start = LloydStart::random_samples});
  const auto [model, report] =
      lloyd.fit(x, {.observer = [&](const Progress& now) { history.push_back(now.objective); }});
  CHECK(report.stop_reason == StopReason::converged);
  CHECK(std::ranges::adjacent_find(history, [](double a, double b) { return b > a * (1 + 1e-9); }) == history.end());
  CHECK(std::abs(report.distortion - model.distortion(x)) <= 1e-12 * report.distortion);

  std::vector<double> residuals(70);
  std::vector<double> magnitudes(70);
  for (Index i = 0; const Index k : model.assign(x)) {
    residuals[std::size_t(k)] += double(x(i, 0)) - model.prototypes()(k, 0);
    magnitudes[std::size_t(k)] += std::abs(x(i++, 0));
  }
  const double tolerance = sizeof(TestType) == 4 ? 1e-6 : 1e-9;
  CHECK(std::ranges::equal(residuals, magnitudes, [&](double residual, double magnitude) {
    return std::abs(residual) <= tolerance * magnitude + 1e-12 * std::sqrt(history.front());
  }));
}

TEST_CASE("Lloyd gives the same bits for any threads and storage order", "[lloyd]") {
  Matrix<float> sines(100'003, 1);
  for (Index i = 0; i < sines.rows(); ++i) sines(i, 0) = float(std::sin(double(i)));
  const Matrix<float> wide = test::uniform_rows<float>(5000, 150, 2);
  const Matrix<float> flat = wide.leftCols(8).replicate(1, 26);  // gets sketches
  const Matrix<float> narrow = wide.leftCols(3);                 // gets no codes
  for (const auto& [x, prototypes] : {std::pair(sines, 7), {wide, 60}, {wide, 2}, {flat, 200}, {narrow, 1100}}) {
    const auto fit = [k = prototypes](const Samples<float>& rows, int threads) {
      return Lloyd<float>({.prototypes = k, .max_iterations = 8, .threads = threads}).fit(rows);
    };
    const auto serial = fit(x, 1);
    const Matrix<float> transposed = Samples<float>(x).transposed().copy();
    for (const auto& other : {fit(x, 2), fit(Samples<float>(transposed).transposed(), 5)}) {
      CHECK(max_difference(other.model.prototypes(), serial.model.prototypes()) == 0);
      CHECK(other.report.distortion == serial.report.distortion);
    }
  }
}

TEST_CASE("Lloyd stops at the same iteration at any scale", "[lloyd]") {
  const Matrix<double> x = test::uniform_rows(3000, 2, 3);
  const Lloyd<double> lloyd({.prototypes = 30, .tolerance = 1e-3});
  const Index iterations = lloyd.fit(x).report.iterations;
  CHECK(lloyd.fit(x * 0x1p-200).report.iterations == iterations);
  CHECK(lloyd.fit(x * 0x1p200).report.iterations == iterations);
  CHECK(Lloyd<double>({.prototypes = 30}).fit(x).report.iterations > iterations);
}

TEST_CASE("Lloyd keeps the best restart and obeys its observer", "[lloyd]") {
  const Matrix<double> x = test::uniform_rows(500, 2, 4);
  std::vector<double> ends;  // each run's last distortion
  const auto record = [&](const Progress& now) {
    if (now.iteration == 1) ends.emplace_back();
    ends.back() = now.objective;
  };
  const Lloyd<double> lloyd({.prototypes = 25, .restarts = 5});
  const double best = lloyd.fit(x, {.observer = record}).report.distortion;
  CHECK(ends.size() == 6);
  CHECK(best == near(std::ranges::min(ends), 1e-12));
  CHECK(best < std::ranges::max(ends));

  const auto [model, report] = lloyd.fit(x, {.observer = [](const Progress& now) { return now.iteration < 2; }});
  CHECK((report.stop_reason == StopReason::stopped && report.iterations == 2));
  CHECK(report.distortion == near(model.distortion(x), 1e-12));
}

TEST_CASE("Lloyd trains on odd shapes", "[lloyd]") {
  CHECK(Lloyd<float>({.prototypes = 2}).fit(Matrix<float>::Constant(50, 40, 3)).report.distortion == 0);
  CHECK(Lloyd<float>({.prototypes = 3}).fit(test::uniform_rows<float>(3, 1000, 5)).report.distortion == 0);
  CHECK(Lloyd<double>({.prototypes = 1}).fit(column_of({1, 2, 6})).model.prototypes()(0, 0) == 3);
  const Lloyd<float> large({.prototypes = 1024, .max_iterations = 1, .start = LloydStart::random_samples});
  CHECK(large.fit(test::uniform_rows<float>(70'000, 32, 6)).report.prototypes_in_use == 1024);
}

TEST_CASE("k-means++ finds rare clusters among many more rows than its pool", "[lloyd]") {
  Matrix<double> x = test::uniform_rows(50'000, 1, 7);
  const std::vector rare{1e4, 1e8, 1e12, 1e16, 1e20};
  for (Index row = 0; const double value : rare) x(row += 9000, 0) = value;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const std::vector<double> seeds = sorted_values(kmeans_plus_plus(Dataset<double>(x), 6, seed));
    CHECK(std::vector(seeds.begin() + 1, seeds.end()) == rare);
  }
}

TEST_CASE("Merging joins the cells that cost least, not those that lie nearest", "[lloyd]") {
  const Matrix<double> means = column_of({0, 1, 10, 14, 500});
  const std::vector<double> weights{100, 100, 1, 3, 0};
  CHECK(sorted_values(detail::merged_means(means, weights, 3)) == std::vector{0.0, 1.0, 13.0});
  CHECK(sorted_values(detail::merged_means(means, weights, 2)) == std::vector{0.5, 13.0});
}

TEST_CASE("The default seeding ends lower than k-means++ alone", "[lloyd]") {
  const Matrix<double> x = test::uniform_rows(2000, 3, 9);
  double gain = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    gain +=
        Lloyd<double>({.prototypes = 60, .start = LloydStart::kmeans_plus_plus, .seed = seed}).fit(x).report.distortion;
    gain -= Lloyd<double>({.prototypes = 60, .seed = seed}).fit(x).report.distortion;
  }
  CHECK(gain > 0);
}

TEST_CASE("Random samples are different rows drawn by weight", "[lloyd]") {
  const Matrix<double> x = column_of({0, 1, 2});
  const Dataset<double> data(x, {}, std::vector{1, 3, 0});
  double ones = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) ones += random_samples(data, 1, seed)(0, 0);
  CHECK(ones / 2000 == near(0.75, 0.03));
  CHECK(sorted_values(random_samples(Dataset<double>(x), 3, 0)) == std::vector{0.0, 1.0, 2.0});
}

// Fits with a thread for each part of the rows; the last part comes in chunks.
std::vector<Matrix<double>> fit_over_ranks(const Lloyd<double>& lloyd, const Samples<double>& x,
                                           const std::vector<Index>& bounds) {
  const int count = int(bounds.size()) - 1;
  std::barrier meeting(count);
  std::vector<std::span<double>> parts(bounds.size() - 1);
  std::vector<Matrix<double>> results(parts.size());
  const auto work = [&](std::size_t rank) {
    const Ranks ranks(int(rank), count, [&](std::span<double> values) {
      parts[rank] = values;
      meeting.arrive_and_wait();
      std::vector<double> sums(values.size());
      for (const std::span<double> part : parts) std::ranges::transform(part, sums, sums.begin(), std::plus());
      meeting.arrive_and_wait();
      std::ranges::copy(sums, values.begin());
    });
    const Samples<double> own = x.middle_rows(bounds[rank], bounds[rank + 1] - bounds[rank]);
    const auto chunks = [&](const Dataset<double>::Emit& emit) {
      for (Index i = 0; i < own.rows(); i += 777) emit({own.middle_rows(i, std::min<Index>(777, own.rows() - i))});
    };
    const auto data = rank + 1 < parts.size() ? Dataset<double>(own, {}, {}, ranks) : Dataset<double>(chunks, ranks);
    results[rank] = lloyd.fit(data).model.prototypes();
  };
  std::vector<std::thread> threads;
  for (std::size_t rank = 0; rank < parts.size(); ++rank) threads.emplace_back(work, rank);
  for (std::thread& thread : threads) thread.join();
  return results;
}

TEST_CASE("Lloyd from chunks and over ranks matches Lloyd in memory", "[lloyd]") {
  const LloydStart seeding = GENERATE(from_range(seedings));
  Matrix<double> x = test::uniform_rows(9000, 3, 8);
  for (Index i = 0; i < x.size(); i += 9) std::fill_n(x.data() + i, 3, 0.5);  // equal seeds need repair
  const Lloyd<double> lloyd({.prototypes = 20, .tolerance = 1e-3, .start = seeding, .threads = 1});
  const Matrix<double> expected = lloyd.fit(x).model.prototypes();
  CHECK(max_difference(fit_over_ranks(lloyd, x, {0, 9000})[0], expected) < 1e-12);
  const std::vector<Matrix<double>> results = fit_over_ranks(lloyd, x, {0, 0, 5000, 9000});
  CHECK(max_difference(results[0], expected) < 1e-12);
  CHECK(max_difference(results[0], results[1]) + max_difference(results[0], results[2]) == 0);
}

constexpr std::array efforts{Effort::quick, Effort::moderate, Effort::full};

TEST_CASE("Every effort and metric works from chunks and over ranks", "[lloyd]") {
  const Effort effort = GENERATE(from_range(efforts));
  const Metric metric = GENERATE(Metric::euclidean, Metric::cosine);
  Matrix<double> x = test::hard_rows<double>(Hardship::none, 5000, 3, 8);
  x.row(4500).setZero();
  const Lloyd<double> lloyd({.prototypes = 9, .tolerance = 1e-3, .effort = effort, .metric = metric, .threads = 1});
  const std::vector<Matrix<double>> results = fit_over_ranks(lloyd, x, {0, 0, 3000, 5000});
  CHECK(max_difference(results[0], lloyd.fit(x).model.prototypes()) < 1e-12);
  CHECK(max_difference(results[0], results[2]) == 0);
}

TEST_CASE("Regions are the same from chunks and over ranks", "[lloyd]") {
  const Effort effort = GENERATE(Effort::quick, Effort::full);
  const Matrix<double> x = test::uniform_rows(600, 480, 14);
  const Lloyd<double> lloyd({.prototypes = 260, .effort = effort, .threads = 1});
  CHECK(max_difference(fit_over_ranks(lloyd, x, {0, 0, 250, 600})[0], lloyd.fit(x).model.prototypes()) < 1e-12);
}

TEST_CASE("Less effort leaves no cell empty and reports the true distortion", "[lloyd]") {
  const Hardship hardship = GENERATE(Hardship::none, Hardship::heavy_tailed, Hardship::offset, Hardship::huge);
  const Matrix<float> x = test::hard_rows<float>(hardship, 700, 480, 10);  // several regions
  CAPTURE(hardship);
  for (const Effort effort : {Effort::quick, Effort::moderate}) {
    const auto [model, report] = Lloyd<float>({.prototypes = 260, .effort = effort, .threads = 1}).fit(x);
    CHECK(report.prototypes_in_use == 260);
    CHECK(report.distortion == near(model.distortion(x), 1e-12));
    const Lloyd<float> shared({.prototypes = 260, .effort = effort, .threads = 3});
    CHECK(max_difference(shared.fit(x).model.prototypes(), model.prototypes()) == 0);
  }
}

TEST_CASE("From one start, more effort makes more iterations and ends lower", "[lloyd]") {
  const Matrix<double> x = test::uniform_rows(3000, 4, 11);
  const Codebook<double> start(x.topRows(40));
  LloydReport before{{.iterations = -1}, /*distortion=*/1e9};
  for (const Effort effort : efforts) {
    const LloydReport report = Lloyd<double>({.effort = effort}).fit(x, start).report;
    CHECK((report.iterations > before.iterations && report.distortion < before.distortion));
    before = report;
  }
}

TEST_CASE("Seeds that are chosen by regions find clusters of unequal sizes", "[lloyd]") {
  constexpr Index clusters = 300;
  const Matrix<float> centres = test::uniform_rows<float>(clusters, 480, 12);
  Matrix<float> x = test::uniform_rows<float>(3000, 480, 13) / 10;
  for (Index i = 0; i < x.rows(); ++i) x.row(i) += centres.row(i < 900 ? i % clusters : i * i % 41);
  const double within_clusters = 480 / 1200.0;
  CHECK(Lloyd<float>({.prototypes = clusters}).fit(x).report.distortion < within_clusters);
}

TEST_CASE("Lloyd rejects bad input by name", "[lloyd]") {
  const Matrix<double> x = column_of({1, 2, 3});
  CHECK_THROWS_WITH(Lloyd<double>({.prototypes = 4}).fit(x), contains("prototypes is 4") && contains("3 rows"));
  CHECK_THROWS_WITH(Lloyd<double>({.prototypes = 0}).fit(x), contains("prototypes is 0") && contains("3 rows"));
  CHECK_THROWS_WITH(Lloyd<double>().fit(Matrix<double>(0, 1)), contains("0 rows"));
  CHECK_THROWS_WITH(Lloyd<double>().fit(x, Codebook<double>(Matrix<double>::Zero(2, 5))),
                    contains("1 columns") && contains("5"));
  CHECK_THROWS_WITH(Lloyd<double>({2}).fit(x, {.weights = std::vector{1, -2, 1}}), contains("-2 in row 1"));
  CHECK_THROWS_WITH(Lloyd<double>({2}).fit(column_of({1, std::nan(""), 3})), contains("row 1"));
  CHECK_THROWS_WITH(Lloyd<double>({2, -1}).fit(x), contains("max_iterations is -1"));
  CHECK_THROWS_WITH(Lloyd<double>({2, 5, -0.5}).fit(x), contains("tolerance is -0.5"));
}

}  // namespace lloyd_test
