#include <cmath>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <protovq/io/svg.hpp>

#include "support/catch.hpp"
#include "support/rows.hpp"

namespace svg_test {

namespace vq = protovq;
namespace svg = protovq::svg;
using test::contains;

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

vq::Matrix<double> diagonal(double low, double high) {
  vq::Matrix<double> xy(2, 2);
  xy << low, low, high, high;
  return xy;
}

TEST_CASE("users' text stays text in every place of a picture") {
  const std::string label = "<b>&\"";
  svg::Plot plot({.title = label, .x_label = label, .y_label = label, .class_names = {label}});
  plot.points(diagonal(0, 1), std::vector{3, 3}).line(diagonal(0, 1), {.name = label});
  const std::string document = svg::side_by_side({plot.picture(),
                                                  svg::cells(vq::Topology::chain(1), std::vector{1},
                                                             {.title = label, .value_label = label, .labels = {label}}),
                                                  svg::images(vq::Matrix<double>::Zero(1, 4), {.captions = {label}})})
                                   .str();
  CHECK(occurrences(document, ">&lt;b&gt;&amp;&quot;</text>") == 9);
  CHECK(occurrences(document, "<b>") == 0);
}

TEST_CASE("bytes that XML cannot hold are replaced, and UTF-8 is kept") {
  using vq::detail::xml_text;
  const std::string valid = "Ni\xc3\xb1o \xe2\x82\xac \xf0\x9f\x8d\x8e";
  CHECK(xml_text(valid) == valid);
  CHECK(xml_text(std::string_view("a\0\x1b", 3)) == "a&#xfffd;&#xfffd;");
  CHECK(xml_text("Ni\xf1<") == "Ni&#xfffd;&lt;");
  for (const char* invalid :
       {"\xc0\xbc", "\xe0\x80\xbc", "\xed\xa0\x80", "\xef\xbf\xbf", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    CHECK(occurrences(xml_text(invalid), "&#xfffd;") == std::ssize(std::string_view(invalid)));
  }
}

TEST_CASE("lengths are written with at most two decimals") {
  using vq::detail::pixels;
  CHECK(pixels(12) + ' ' + pixels(-0.5) + ' ' + pixels(1.049) + ' ' + pixels(-0.001) == "12 -0.5 1.05 0");
}

TEST_CASE("ticks are round and distinct at any scale and offset") {
  const auto labels = [](double low, double high) {
    std::string text;
    for (const auto& tick : vq::detail::ticks(vq::detail::divisible({low, high}), 5)) text += tick.label + ' ';
    return text;
  };
  CHECK(labels(0, 1) == "0 0.2 0.4 0.6 0.8 1 ");
  CHECK(labels(0.1, 0.4) == "0.1 0.2 0.3 0.4 ");
  CHECK(labels(20000, 20000.02) == "20000 20000.005 20000.01 20000.015 20000.02 ");
  CHECK(labels(0, 3e-30) == "0 1e-30 2e-30 3e-30 ");
  CHECK(labels(10, 10) == "9 9.5 10 10.5 11 ");
}

TEST_CASE("a plot puts x to the right and y upwards, and tints each class's region") {
  svg::Plot plot({.x_range = {0, 1}, .y_range = {0, 1}, .width = 100, .height = 50});
  plot.line(diagonal(0.2, 1)).regions([](double x, double y) { return x > 0.3 && y > 0.9 ? 7 : -4; });
  const std::string document = plot.picture().str();
  CHECK_THAT(document, contains("M20 40L100 0"));
  CHECK(occurrences(document, "h70v1") == 5);
  CHECK(occurrences(document, "h100v1") == 45);
  plot.boundary([](double x, double /*y*/) { return x > 0.4125 ? 1 : 0; });
  CHECK(occurrences(plot.picture().str(), "L41.2") == 49);
}

TEST_CASE("cells have the shape of their lattice") {
  const std::vector<double> values{0, 1, 2, std::numeric_limits<double>::quiet_NaN()};
  const auto document = [&](const vq::Topology& topology) {
    return svg::cells(topology, values, {.cell_width = 10}).str();
  };
  CHECK(occurrences(document(vq::Topology::grid(2, 2)), "h10v10") == 4);
  CHECK(occurrences(document(vq::Topology::grid_3d(1, 2, 2)), "h10v10") == 4);
  CHECK(occurrences(document(vq::Topology(4, {{0, 1}})), "a4 4") == 8);
  // The first hexagon of row 1 has its top at the lower right corner of the first of row 0.
  CHECK_THAT(
      document(vq::Topology::hexagonal(2, 2)),
      contains("M37 12L42 14.89L42 20.66L37 23.55L32 20.66L32 14.89z") && contains("M42 20.66L") && !contains("nan"));
}

TEST_CASE("a map's pictures show its own measures") {
  const vq::Map<double> map(vq::Topology::chain(2), diagonal(0, 1));
  CHECK_THAT(svg::u_matrix(map).str(), contains(">1.4</text>"));
  CHECK_THAT(svg::hits(map, diagonal(0.9, 1)).str(), contains(">2</text>") && !contains(">0.5</text>"));
  CHECK_THAT(svg::component_planes(map, {"left", "right"}).str(), contains(">left<") && contains(">right<"));
}

TEST_CASE("one stray value does not take over a colour scale, and the bar says how far it lies") {
  Eigen::VectorXd values = Eigen::VectorXd::LinSpaced(30, 0, 1);
  values[4] = 99999;
  CHECK_THAT(svg::cells(vq::Topology::grid(5, 6), values).str(), contains(">0.8<") && contains(">to 99999<"));
  CHECK_THAT(svg::u_matrix(vq::Map<double>(vq::Topology::grid(5, 6), values)).str(), contains(">0.12<"));
}

TEST_CASE("labels that would overprint become dots with a legend") {
  const std::vector<std::string> labels{"a long name", "another name", "a long name", ""};
  const auto document = [&](double cell_width) {
    return svg::cells(vq::Topology::chain(4), std::vector{1, 2, 3, 4}, {.labels = labels, .cell_width = cell_width})
        .str();
  };
  CHECK(occurrences(document(100), ">a long name<") == 2);
  CHECK(occurrences(document(20), ">a long name<") == 1);
  CHECK(occurrences(document(20), "a5 5") == 2 * 3);
}

TEST_CASE("regions have borders, numbers and a legend") {
  const std::vector<vq::Index> regions{0, 0, 1};
  const std::string document =
      svg::categories(vq::Topology::ring(3), regions, {"region 7", "<i> 8"}, {.cell_width = 20, .regions = regions})
          .str();
  CHECK(occurrences(document, R"(d="M72 12L72 32")") == 2);  // the line and its rim; none round the back of the ring
  CHECK_THAT(document, contains(">7<") && contains(">region 7<") && contains(">&lt;i&gt; 8<"));
  CHECK_THROWS_WITH(svg::categories(vq::Topology::ring(3), regions, {"one"}), contains("1 names"));
}

TEST_CASE("a picture of groups names its axes and groups, and keeps its scale beside a stray cell") {
  vq::Matrix<double> x = test::uniform_rows(200, 3, 1);
  std::vector<int> groups(200, 4);
  std::fill_n(groups.begin(), 50, 9);
  x.col(1).head(50).array() += 5;
  x(70, 1) = 1e9;
  CHECK_THAT(svg::groups(x, groups, {.feature_names = {"a", "income", "c"}}).str(),
             contains(">income<") && contains(">9 (50 rows)<") && contains(">4 (150 rows)<") && contains(">5<"));
  CHECK_THAT(svg::scores({{.clusters = 2, .silhouette = 0.1}, {.clusters = 3, .silhouette = 0.5}}, 3).str(),
             contains(">chosen: 3<"));
}

TEST_CASE("pictures reject what they cannot draw") {
  svg::Plot plot;
  CHECK_THROWS_WITH(plot.points(vq::Matrix<double>::Zero(2, 3)), contains("3 columns"));
  CHECK_THROWS_WITH(plot.line(diagonal(0, std::numeric_limits<double>::infinity())), contains("row 1"));
  CHECK_THROWS_WITH(plot.points(diagonal(0, 1), std::vector{1}), contains("1 labels") && contains("2 rows"));
  CHECK_THROWS_WITH(svg::cells(vq::Topology::chain(3), std::vector{1}), contains("1 values") && contains("3 units"));
  CHECK_THROWS_WITH(svg::images(vq::Matrix<double>::Zero(1, 5)), contains("5 values"));
  CHECK_THROWS_AS(plot.save("no such folder/plot.svg"), std::filesystem::filesystem_error);
}

}  // namespace svg_test
