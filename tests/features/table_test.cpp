#include <barrier>
#include <numeric>
#include <sstream>
#include <thread>

#include <protovq/evaluation/validation.hpp>
#include <protovq/io/save_load.hpp>
#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/kohonen.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/som.hpp>

#include "support/catch.hpp"
#include "support/loans.hpp"

namespace table_test {

namespace vq = protovq;
using test::contains;
using test::max_difference;
using test::near;
using vq::Index;
using Texts = std::vector<std::string>;

std::vector<Index> rows_between(Index first, Index end) {
  std::vector<Index> rows(static_cast<std::size_t>(end - first));
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

/// "zone" has many levels, of which the even ones are "yes"; "noise" has as many; each "id" occurs once.
vq::Table zones(int rows, Index levels, std::uint64_t seed) {
  vq::Random random(seed);
  std::vector<Index> zone;
  std::vector<Index> noise;
  Texts answer;
  for (int row = 0; row < rows; ++row) {
    zone.push_back(random.below(levels));
    noise.push_back(random.below(levels));
    answer.emplace_back(zone.back() % 2 == 0 ? "yes" : "no");
  }
  return {vq::Column::category("zone", zone),
          vq::Column::category("noise", noise),
          vq::Column::category("id", rows_between(0, rows)),
          {"answer", answer}};
}

TEST_CASE("a table holds numbers, levels and gaps under names") {
  vq::Table table{{"age", {31, vq::missing, 45}}, {"home", {"rent", "", "owner"}}};
  table.add("children", Eigen::Vector3i(0, 2, 1)).add("town", Texts{"a", "b", "a"});
  CHECK((table.rows() == 3 && table.cols() == 4));
  CHECK((table["age"].is_missing(1) && table["home"].is_missing(1) && !table["town"].is_missing(1)));
  const vq::Table picked = table.select(std::vector<Index>{2, 0}).without("town");
  CHECK((picked["age"].number(0) == 45 && picked["home"].level(1) == "rent" && !picked.contains("town")));
  CHECK(vq::Table(Eigen::Matrix2f::Identity(), {"a", "b"})["b"].number(1) == 1);

  CHECK_THROWS_WITH(table.add({"age", {1, 2, 3}}), contains("already has a column \"age\""));
  CHECK_THROWS_WITH(table.add({"x", {1, 2}}), contains("2 rows") && contains("has 3"));
  CHECK_THROWS_WITH(table["salary"], contains("no column \"salary\""));
  CHECK_THROWS_WITH(table.select(std::vector<Index>{3}), contains("no row 3"));
  CHECK_THROWS_WITH(vq::Column("x", {1.0, HUGE_VAL}), contains("row 1"));
  CHECK_THROWS_WITH(vq::TableLabels(table["home"]), contains("gap in row 1"));
  CHECK(vq::TableLabels(Texts{"b", "10", "9", "a", "b"}).names() == Texts{"9", "10", "a", "b"});
}

TEST_CASE("ITLVQ learns from gaps and levels, and answers in the table's terms") {
  const vq::Table table = test::loans(600, 1);
  const vq::Table fresh = test::loans(400, 2);
  const auto [model, report] = vq::Itlvq<float>{}.fit(table.without("status"), table["status"]);
  CHECK(report.iterations > 0);
  CHECK(model.class_names() == Texts{"bad", "good"});
  CHECK(vq::evaluate(model, fresh, fresh["status"]).accuracy > 0.95);
  for (Index k = 0; k < model.size(); ++k) {
    const double age = model.prototypes()["age"].number(k);
    CHECK((age >= 20 && age <= 69 && model.prototypes()["branch"].level(k).starts_with("branch")));
  }

  const vq::Table odd{{"branch", {"new", "branch 1", ""}},
                      {"home", {"owner", "boat", "owner"}},
                      {"age", {"", "", ""}},
                      {"income", {4000, 4000, vq::missing}}};
  CHECK(model.predict_names(odd) == Texts{"good", "bad", "bad"});
  CHECK_THROWS_WITH(model.predict(odd.without("home")), contains("no column \"home\""));
  CHECK_THROWS_WITH(model.predict(odd.without("age").add({"age", {"a", "b", "c"}})), contains("\"age\" holds text"));

  std::stringstream file;
  vq::save(model, file);
  const auto again = vq::load<decltype(model)>(file);
  CHECK(max_difference(again.predict_proba(fresh), model.predict_proba(fresh)) == 0);
  CHECK(again.class_names() == model.class_names());
}

TEST_CASE("a large table is predicted block by block as if coded whole") {
  const vq::Table table = test::loans(20'000, 3).without("status");
  const auto model = vq::Lloyd<float>({.prototypes = 4}).fit(table.select(rows_between(0, 100))).model;
  const vq::Matrix<float> x = model.coding().encode(table);
  CHECK(model.assign(table) == model.inner().assign(x));
  CHECK(model.distortion(table) == near(model.inner().distortion(x)));
}

TEST_CASE("every learner fits a table") {
  const vq::Table table{{"size", {1, 1.1, 0.9, 1, 50, 51, 49, vq::missing}},
                        {"kind", {"a", "a", "a", "a", "b", "b", "b", "b"}}};
  const auto check = [&](const auto& model) {
    const std::vector<Index> groups = model.assign(table);
    CHECK((groups[0] == groups[3] && groups[4] == groups[7] && groups[0] != groups[4]));
    CHECK(model.prototypes()["kind"].level(groups[4]) == "b");
  };
  check(vq::Lloyd<float>({.prototypes = 2}).fit(table).model);
  check(vq::Kohonen<float>({.prototypes = 2, .steps = 200}).fit(table).model);
  check(vq::Som<float>(vq::Topology::grid(1, 2), {.steps = 200}).fit(table).model);
  check(vq::BatchSom<float>(vq::Topology::grid(1, 2)).fit(table).model);
  const std::vector<vq::Label> y{-4, -4, -4, -4, 7, 7, 7, 7};
  CHECK(vq::Lvq1<float>({.prototypes = 2, .steps = 200}).fit(table, y).model.predict(table) == y);
}

TEST_CASE("many levels give a narrow coding that learns from them") {
  const vq::Table table = zones(3000, 300, 1);
  const vq::Table fresh = zones(500, 300, 2);
  const auto model =
      vq::Itlvq<float>({.max_prototypes = 4, .epochs = 10}).fit(table.without("answer"), table["answer"]).model;
  CHECK(model.coding().width() == 1);
  CHECK(vq::evaluate(model, fresh, fresh["answer"]).accuracy > 0.98);
  CHECK_THROWS_WITH(vq::CodedTable<float>(vq::Table{table["id"]}), contains("no column to learn from"));
}

TEST_CASE("a training row's own label does not reach its scores") {
  // Each level has two rows. Where they disagree, a row's score is that of the other, or of neither.
  std::vector<int> level;
  std::vector<int> y;
  for (int row = 0; row < 800; ++row) {
    level.push_back(row / 2);
    y.push_back(row < 40 ? row % 2 : row / 2 % 2);
  }
  const vq::CodedTable<float> coded(vq::TableData(vq::Table{vq::Column::category("level", level)}, y));
  const auto signed_scores = coded.matrix().col(0).array() * Eigen::ArrayXf::NullaryExpr(800, [&](Index row) {
                               return y[static_cast<std::size_t>(row)] == 1 ? 1.F : -1.F;
                             });
  CHECK(signed_scores.head(40).maxCoeff() <= 0);
  CHECK(signed_scores.head(40).mean() < -0.5);
  CHECK(signed_scores.tail(760).mean() > 0.5);
}

TEST_CASE("strays, time stamps and tiny units do not erase a column") {
  const auto [offset, unit, stray] = GENERATE(std::tuple(0.0, 1.0, 9999.0), std::tuple(1.0, 1.0, 4006381333931.0),
                                              std::tuple(1.7e12, 1.0, 0.0), std::tuple(0.0, 1e-30, 1e60));
  vq::Random random(1);
  std::vector<double> x;
  std::vector<vq::Label> y;
  for (int row = 0; row < 150; ++row) {
    y.push_back(row % 3);
    x.push_back(offset + unit * (row % 3 + 0.05 * random.normal()));
  }
  x.back() = stray;
  const vq::Table table{{"x", x}};
  const std::vector<Index> groups = vq::Lloyd<float>({.prototypes = 4}).fit(table).model.assign(table);
  for (std::size_t row = 0; row + 2 < x.size(); ++row) CHECK(groups[row] != groups[row + 1]);
  CHECK(vq::accuracy(y, vq::Itlvq<float>{}.fit(table, y).model.predict(table)) > 0.98);
}

TEST_CASE("a category weighs about as much as a number, and rows without weight nothing") {
  const vq::Table table = test::loans(500, 1);
  const vq::CodedTable<float> coded(table);
  for (const auto& column : coded.coding().columns()) {
    const auto x = coded.matrix().middleCols(column.first, column.width());
    const double variance = (x.rowwise() - x.colwise().mean()).squaredNorm() / 500;
    CHECK((variance > 0.45 && variance < 1.15));
  }
  std::vector<double> weights(500, 0);
  std::fill_n(weights.begin(), 200, 1);
  CHECK(max_difference(vq::CodedTable<float>(vq::TableData(table, {}, weights)).coding().encode(table),
                       vq::CodedTable<float>(table.select(rows_between(0, 200))).coding().encode(table)) == 0);
}

TEST_CASE("chunks and ranks agree on the coding of the whole table") {
  vq::Table table = test::loans(9500, 1);
  table.add(zones(9500, 40, 1)["zone"]);
  const vq::Column answers = zones(9500, 40, 1)["answer"];
  const vq::CodedTable<float> whole(vq::TableData(table, answers));
  // A part numbers its levels by first appearance, as a reader of a file would.
  const auto part = [&](Index first, Index end) {
    const std::vector<Index> rows = rows_between(first, end);
    Texts zone;
    for (const Index row : rows) zone.emplace_back(table["zone"].level(row));
    return vq::TableChunk{table.select(rows).without("zone").add("zone", zone), answers.select(rows)};
  };
  const std::vector<Index> all = rows_between(0, table.rows());
  const auto chunks = [&](const vq::TableData::Emit& emit) {
    for (const auto& [first, end] : {std::pair(0, 1), {1, 4000}, {4000, 9500}}) emit(part(first, end));
  };
  CHECK(max_difference(vq::CodedTable<float>(vq::TableData(chunks)).dataset().fetch(all), whole.matrix()) == 0);
  const vq::CodedTable<float> frugal(vq::TableData(table, answers), vq::Units::equal_spread, 1000);
  CHECK((frugal.dataset().in_memory() == nullptr && max_difference(frugal.dataset().fetch(all), whole.matrix()) == 0));
  const vq::CodedTable<float> cut(vq::detail::in_chunks(vq::TableChunk{table, answers}, 777));
  CHECK(max_difference(cut.dataset().fetch(all), whole.matrix()) == 0);
  CHECK_THROWS_WITH(vq::Kohonen<float>().fit(vq::TableData(chunks)), contains("whole table in memory"));

  const std::vector<vq::TableChunk> shares{{}, part(0, 1), part(1, 9500)};
  std::vector<std::span<double>> offers(shares.size());
  std::vector<vq::Matrix<float>> results(shares.size());
  std::barrier meeting(std::ssize(shares));
  const auto run_rank = [&](std::size_t rank) {
    const auto all_reduce = [&](std::span<double> values) {
      offers[rank] = values;
      meeting.arrive_and_wait();
      std::vector<double> sums(values.size());
      for (const std::span<double> offer : offers) std::ranges::transform(sums, offer, sums.begin(), std::plus());
      meeting.arrive_and_wait();
      std::ranges::copy(sums, values.begin());
    };
    const vq::Ranks ranks(static_cast<int>(rank), 3, all_reduce);
    const vq::CodedTable<float> coded(vq::TableData(shares[rank].table, shares[rank].labels, {}, ranks));
    results[rank] = coded.dataset().fetch(all);
  };
  std::vector<std::thread> threads;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) threads.emplace_back(run_rank, rank);
  for (std::thread& thread : threads) thread.join();
  for (const vq::Matrix<float>& result : results) CHECK(max_difference(result, whole.matrix()) == 0);
}

}  // namespace table_test
