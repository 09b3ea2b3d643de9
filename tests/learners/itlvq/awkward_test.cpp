// The default classifier on tables that break simpler recipes. tests/benchmarks/awkward.py has them beside the peers,
// over several seeds; each bound here is about 3 points, or 0.1 in log loss, behind the best peer.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include <protovq/evaluation/scores.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/models/metric_views.hpp>

#include "support/catch.hpp"
#include "support/normal.hpp"

namespace awkward_test {

using namespace protovq;
using test::near;
using Row = Eigen::Map<Eigen::ArrayXf>;

/// Gets a row of standard normal values, may change it, and returns its class.
using Rule = std::function<int(Row x, Index row, Random& random)>;

struct Data {
  Matrix<float> x;
  std::vector<int> y;
};

Data draw(Index rows, Index features, const Rule& rule, std::uint64_t seed) {
  Random random(seed);
  Data data{test::normal_matrix<float>(rows, features, random), {}};
  for (Index i = 0; i < rows; ++i) data.y.push_back(rule({&data.x(i, 0), features}, i, random));
  return data;
}

struct Kind {
  std::string name;
  Index rows;
  Index features;
  double accuracy;
  double loss;
  Rule rule;
  std::function<void(Data&)> spoil_training = [](Data&) {};
};

int linear(Row x, Index /*row*/, Random& random) {
  return x.sum() / std::sqrt(double(x.size())) + 0.7 * random.normal() > 0 ? 1 : 0;
}

int product(Row x, Index /*row*/, Random& /*random*/) { return x[0] * x[1] > 0 ? 1 : 0; }

Rule shifted(Index every, float shift) {
  return [=](Row x, Index row, Random&) {
    if (row % every == 0) x.head(100) += shift;
    return row % every == 0 ? 1 : 0;
  };
}

Rule along_one_feature(const std::vector<float>& centres, float deviation) {
  return [=](Row x, Index row, Random&) {
    x[0] = deviation * x[0] + centres[std::size_t(row) % centres.size()];
    return int(row % std::ssize(centres));
  };
}

Rule board(int side) {
  return [=](Row x, Index, Random& random) {
    for (float& value : x) value = float(side * random.uniform());
    return (int(x[0]) + int(x[1])) % 2;
  };
}

std::vector<Kind> kinds() {
  Random centres_random(5);
  const Matrix<float> centres = 1.35F * test::normal_matrix<float>(100, 16, centres_random);
  return {
      {"a rare class in wide data", 600, 300, 0.97, 0.1, shifted(10, 0.6F)},
      {"more features than rows", 120, 600, 0.97, 0.1, shifted(2, 0.8F)},
      {"exponential features", 1000, 5, 0.77, 0.5,
       [](Row x, Index row, Random& random) {
         const int label = linear(x, row, random);
         x = (2 * x).exp();
         return label;
       }},
      {"-999 in 12% of the cells", 1000, 5, 0.72, 0.6,
       [](Row x, Index row, Random& random) {
         const int label = linear(x, row, random);
         for (float& value : x) value = random.uniform() < 0.12 ? -999 : value;
         return label;
       }},
      {"24 rows and one -999", 24, 3, 0.94, 0.2, along_one_feature({0, 5, 10}, 1),
       [](Data& data) { data.x(0, 0) = -999; }},
      {"one far class", 600, 3, 0.97, 0.1, along_one_feature({0, 1, 2, 3, 1000}, 0.15F)},
      {"a shared drift", 1500, 6, 0.95, 0.15,
       [](Row x, Index row, Random& random) {
         x = 0.3F * x + float(100 * random.normal());
         x[row % 3] += 1;
         return int(row % 3);
       }},
      {"a 12 x 12 board", 4000, 2, 0.88, 0.35, board(12)},
      {"an 8 x 8 board", 4000, 2, 0.94, 0.2, board(8)},
      {"spirals of six turns", 2000, 2, 0.94, 0.2,
       [](Row x, Index row, Random& random) {
         const double angle = 12 * std::numbers::pi * std::sqrt(random.uniform());
         const double radius = row % 2 == 0 ? angle / 2.5 : -angle / 2.5;
         x.head<2>() =
             0.2F * x.head<2>() + Eigen::Array2f(float(radius * std::cos(angle)), float(radius * std::sin(angle)));
         return int(row % 2);
       }},
      {"moons with flipped labels", 1000, 2, 0.93, 0.42,
       [](Row x, Index row, Random& random) {
         const double angle = std::numbers::pi * random.uniform();
         const Eigen::Array2f arc(float(std::cos(angle)), float(std::sin(angle)));
         x.head<2>() = 0.15F * x.head<2>() + (row % 2 == 0 ? arc : Eigen::Array2f(1, 0.5F) - arc);
         return int(row % 2);
       },
       [](Data& data) {
         for (std::size_t i = 0; i < data.y.size(); ++i) data.y[i] ^= i % 8 < 2 ? 1 : 0;
       }},
      {"a product among 20", 2000, 20, 0.97, 0.1, product},
      {"a product among 101", 2000, 101, 0.97, 0.1, product},
      {"a ball among 100", 2000, 100, 0.91, 0.25,
       [](Row x, Index, Random&) { return x.head(5).square().sum() < 4.35F ? 1 : 0; }},
      {"repeated rows", 200, 20, 0.73, 0.54, linear,
       [](Data& data) {
         data.x = Matrix<float>(data.x.replicate(20, 1));
         for (std::size_t i = 200; i < 4000; ++i) data.y.push_back(data.y[i - 200]);
       }},
      {"many classes of four rows", 400, 16, 0.83, 0.6,
       [=](Row x, Index row, Random&) {
         x += centres.row(row % 100).transpose().array();
         return int(row % 100);
       }},
  };
}

TEST_CASE("the default classifier is right on awkward tables") {
  const Kind kind = GENERATE(from_range(kinds()));
  INFO(kind.name);
  Data train = draw(kind.rows, kind.features, kind.rule, 1);
  kind.spoil_training(train);
  const Data fresh = draw(2000, kind.features, kind.rule, 2);
  const auto model = Itlvq<float>().fit(train.x, train.y).model;
  const Matrix<float> p = model.predict_proba(fresh.x);
  CHECK(accuracy(fresh.y, model.predict(fresh.x)) > kind.accuracy);
  CHECK(log_loss(fresh.y, p, model.classes()) < kind.loss);
  CHECK(p.col(1).mean() == near(double(std::ranges::count(fresh.y, 1)) / 2000, 0.04));
  CHECK((model.prototypes().colwise().minCoeff().array() >= train.x.colwise().minCoeff().array()).all());
  CHECK((model.prototypes().colwise().maxCoeff().array() <= train.x.colwise().maxCoeff().array()).all());
}

TEST_CASE("features that do not matter get no relevance, and a code in them has no effect") {
  const Rule rule = [](Row x, Index, Random& random) {
    x.tail(3).setZero();
    x[2 + random.below(3)] = 1;
    return x[0] + 0.3 * random.normal() > 0 ? 1 : 0;
  };
  const Data train = draw(1000, 5, rule, 1);
  const auto model = Itlvq<float>().fit(train.x, train.y).model;
  CHECK(feature_relevances(model).tail(3).sum() < 0.1);
  Matrix<float> coded = train.x;
  coded.col(1).setConstant(-999);
  CHECK(accuracy(train.y, model.predict(coded)) == near(accuracy(train.y, model.predict(train.x)), 0.02));
}

TEST_CASE("a rare class keeps its rate, and the report sets the model beside guessing") {
  const Data train =
      draw(3000, 6, [](Row x, Index, Random& random) { return x[0] + 2 * random.normal() > 3.6 ? 1 : 0; }, 1);
  const double rate = double(std::ranges::count(train.y, 1)) / 3000;
  const auto [model, report] = Itlvq<float>().fit(train.x, train.y);
  CHECK(model.predict_proba(train.x).col(1).mean() == near(rate, 0.002));
  CHECK(model.size() <= 6);
  REQUIRE(report.held_out);
  CHECK(report.held_out->baseline_accuracy == near(1 - rate, 0.002));
  CHECK(report.held_out->baseline_loss == near(-rate * std::log(rate) - (1 - rate) * std::log(1 - rate), 0.005));
  CHECK(report.held_out->loss < report.held_out->baseline_loss);
}

TEST_CASE("two far blobs take two prototypes, also where the rows outgrow the survey") {
  const Data train = draw(GENERATE(500, 20'000), 16, along_one_feature({0, 30}, 1), 1);
  const auto [model, report] = Itlvq<float>({.epochs = 10}).fit(train.x, train.y);
  CHECK(model.size() == 2);
  CHECK(report.held_out.value().accuracy == near(1));
}

}  // namespace awkward_test
