#include <protovq/evaluation/explanations.hpp>
#include <protovq/evaluation/profiles.hpp>
#include <protovq/evaluation/validation.hpp>
#include <protovq/learners/itlvq.hpp>

#include "support/catch.hpp"
#include "support/loans.hpp"

namespace explanations_test {

namespace vq = protovq;
using test::contains;
using test::near;
using vq::Index;

TEST_CASE("explanations name the columns that decide") {
  const vq::Table table = test::loans(600, 1);
  const auto model = vq::Itlvq<float>{}.fit(table.without("status"), table["status"]).model;
  const vq::Table rows{{"income", {3500, 1000, vq::missing}},
                       {"age", {25, 60, 33}},
                       {"home", {"boat", "rent", "rent"}},
                       {"branch", {"branch 1", "branch 2", "new"}}};
  for (Index row = 0; const char* cause : {"home", "income", "income"}) {
    const vq::RowExplanation why = vq::explain(model, rows, row);
    CHECK(model.class_name(why.label) == "bad");
    CHECK(why.probability == near(model.predict_proba(rows)(row, 0), 1e-5));
    CHECK((why.columns.front().column == cause && why.columns.front().amount > 0.4));
    double by_columns = why.baseline;
    double by_prototypes = 0;
    for (const auto& column : why.columns) by_columns += column.amount;
    for (const auto& prototype : why.prototypes) by_prototypes += prototype.amount;
    CHECK(by_columns == near(why.probability, 1e-5));
    CHECK(by_prototypes == near(why.probability, 1e-5));
    CHECK(vq::explain(model, rows, row++, 1).columns.front().amount == near(-why.columns.front().amount, 1e-5));
  }
  CHECK_THROWS_WITH(vq::explain(model, rows, 0, 7), contains("no class 7"));

  const std::vector<vq::ColumnAmount> relevances = vq::column_relevances(model, table);
  CHECK((relevances[0].column == "income" && relevances[1].column == "home"));
  CHECK(relevances[0].amount + relevances[1].amount > 0.85);

  const vq::Matrix<double> effect = vq::column_effect(model, table, {"income", {1500, 4000}});
  CHECK((effect(0, 0) > 0.8 && effect(1, 0) < 0.3));

  // The curve is steeper at the limit of 2200 than among the high incomes.
  const vq::Matrix<double> curve = vq::column_curve(model, "income");
  const auto slope_at = [&](double income) {
    const Index after = (curve.col(0).array() < income).count();
    return (curve(after, 1) - curve(after - 1, 1)) / (curve(after, 0) - curve(after - 1, 0));
  };
  CHECK((slope_at(2200) > slope_at(4000) && slope_at(4000) > 0));
  CHECK_THROWS_WITH(vq::column_curve(model, "home"), contains("is a category"));
}

TEST_CASE("cross-validation takes a table and text labels") {
  const vq::Table table = test::loans(400, 1);
  CHECK(vq::cross_validate(vq::Itlvq<float>{}, table.without("status"), table["status"], {.folds = 2}).scores.auc >
        0.95);
}

TEST_CASE("a profile tells what a group's rows are like") {
  const vq::Table table{{"size", {1, 2, 3, 7, 8, 9, 8, 8}},
                        {"home", {"a", "b", "a", "b", "a", "b", "b", "c"}},
                        {"debt", {5, 5, 5, vq::missing, vq::missing, vq::missing, vq::missing, 5}}};
  const std::vector<int> groups{0, 0, 0, 2, 2, 2, 2, 2};
  const std::vector<vq::Profile> all = vq::profiles(table, groups, 3, std::vector{4, 4, 6, 6, 6, 6, 6, 6});
  CHECK((all[0].rows == 3 && all[0].share == 0.375 && all[0].class_rates == std::vector{2.0 / 3, 1.0 / 3}));
  CHECK((all[1].rows == 0 && !all[1].typical_row && all[1].traits.empty()));
  CHECK(all[2].typical_row == 6);

  const vq::Trait& size = all[0].traits[0];
  CHECK((size.column == "size" && !size.marked && size.quartiles.median == 2 && size.overall.median == 8));
  CHECK((size.elsewhere.lower == 8 && all[2].traits[1].elsewhere.upper == 3));
  CHECK(size.effect == near((1.5 - 5.5) / 8 * std::sqrt(12.0)));
  const vq::Trait& home = all[0].traits[1];
  CHECK((home.marked.value().level == "a" && home.marked->overall == 0.375 && home.commonest.share == 2.0 / 3));
  const vq::Trait& debt = all[2].traits[0];
  CHECK((debt.column == "debt" && debt.marked.value().level.empty() && debt.marked->share == 0.8));
  const vq::Trait flag = vq::profiles(vq::Table{{"flag", {1, 0, 1, 0, 0, 0, 0, 0}}}, groups, 3)[2].traits[0];
  CHECK((flag.marked.value().level == "0" && flag.marked->share == 1 && flag.marked->overall == 0.75));
  CHECK(flag.effect == near(2 * (std::asin(1.0) - std::asin(std::sqrt(1.0 / 3)))));
  CHECK_THROWS_WITH(vq::profiles(table, groups, 2), contains("2 in row 3"));
}

}  // namespace explanations_test
