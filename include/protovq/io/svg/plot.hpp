#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

#include <protovq/core/data/labels.hpp>
#include <protovq/core/data/samples.hpp>
#include <protovq/io/svg/class_grid.hpp>
#include <protovq/io/svg/frame.hpp>
#include <protovq/models/topology.hpp>

namespace protovq::svg {

/// How a series of points or a line looks.
struct Series {
  std::string name = {};  ///< Its entry in the legend, if any.
  Colour colour = palette(0);
  double size = 2;  ///< A point's radius or a line's width, in pixels.
};

/// A scatter or line plot of two-column data. Each method copies its data and draws over the earlier ones, except that
/// regions lie below all.
class Plot {
 public:
  explicit Plot(PlotOptions options = {}) : options_(std::move(options)) {
    detail::require_within("width", options_.width, 20, 4000);
    detail::require_within("height", options_.height, 20, 4000);
  }

  /// One dot for each row.
  Plot& points(const Samples<double>& xy, const Series& series = {.colour = grey}) {
    return add({.points = read(xy), .name = series.name, .style = {.fill = series.colour}, .radius = series.size});
  }

  /// One dot for each row, in the colour of its class.
  Plot& points(const Samples<double>& xy, const Labels& y, double radius = 2) {
    return add({.points = read(xy), .labels = y, .style = {.fill = grey, .opacity = 0.75}, .radius = radius});
  }

  /// Larger, outlined dots: white, or in the colours of their classes.
  Plot& prototypes(const Samples<double>& xy, const Labels& y = {}, double radius = 5.5) {
    const Style style{.fill = white, .stroke = black, .stroke_width = std::min(radius / 3, 1.8)};
    return add({.points = read(xy), .labels = y, .name = "prototypes", .style = style, .radius = radius});
  }

  /// A disc at each row, with the first number in its name or else the first letter.
  Plot& badges(const Samples<double>& xy, std::vector<std::string> names) {
    detail::require(std::ssize(names) == xy.rows(), "there are ", names.size(), " names but xy has ", xy.rows(),
                    " rows");
    return add({.points = read(xy), .badges = std::move(names)});
  }

  /// A line through the rows.
  Plot& line(const Samples<double>& xy, const Series& series = {}) {
    Layer layer{.points = read(xy), .name = series.name, .style = stroke_of(series)};
    for (Index i = 1; i < xy.rows(); ++i) layer.edges.emplace_back(i - 1, i);
    return add(std::move(layer));
  }

  /// A map as a net: a dot for each unit at its row of `xy`, and a line between neighbours.
  Plot& net(const Topology& topology, const Samples<double>& xy, const Series& series = {.size = 1}) {
    detail::require(xy.rows() == topology.size(), "there are ", xy.rows(), " points but ", topology.size(), " units");
    Layer layer{.points = read(xy), .name = series.name, .style = stroke_of(series)};
    for (const auto& [from, to] : topology.edges()) layer.edges.emplace_back(from, to);
    return add(std::move(layer)).points(xy, {.colour = series.colour, .size = 2 * series.size});
  }

  /// Tints each pixel in the colour of its class.
  Plot& regions(Classifier classifier) {
    regions_ = std::move(classifier);
    return *this;
  }

  /// The same for a model with two features.
  template <std::copyable Model>
    requires requires(const Model& model) { model.predict_one(model.prototypes().row(0)); }
  Plot& regions(const Model& model) {
    using Scalar = typename std::remove_cvref_t<decltype(model.prototypes())>::Scalar;
    return regions([model](double x, double y) {
      return model.predict_one(std::array{static_cast<Scalar>(x), static_cast<Scalar>(y)});
    });
  }

  /// The line between the classes.
  Plot& boundary(Classifier classifier, const Series& series = {.colour = ink, .size = 1.5}) {
    return add({.name = series.name, .style = stroke_of(series), .boundary = std::move(classifier)});
  }

  [[nodiscard]] Picture picture() const {
    const PlotOptions view = with_ranges();
    const detail::ClassGrid grid = regions_ ? detail::ClassGrid(regions_, view) : detail::ClassGrid();
    std::vector<Label> classes = grid.classes();
    for (const Layer& layer : layers_) {
      for (const Label label : layer.labels.classes()) detail::insert_class(classes, label);
    }

    std::vector<detail::LegendEntry> legend;
    const bool by_number = view.class_names.empty() && std::ssize(classes) <= detail::most_legend_entries;
    for (std::size_t j = 0; j < classes.size() && (by_number || j < view.class_names.size()); ++j) {
      const std::string name = by_number ? std::to_string(classes[j]) : view.class_names[j];
      legend.push_back({name, {.fill = palette(static_cast<Index>(j))}});
    }
    Picture area(view.width, view.height);
    for (const Label label : grid.classes()) {
      area.draw(grid.region(label), {.fill = blend(colour_of(label, classes), white, 0.82), .crisp = true});
    }
    for (const Layer& layer : layers_) {
      if (!layer.name.empty()) legend.push_back({layer.name, layer.style});
      if (layer.boundary) area.draw(detail::ClassGrid(layer.boundary, view).boundary(), layer.style);
      draw(area, layer, view, classes);
    }
    return detail::framed(area, view, legend);
  }

  /// Writes `picture()` to a file.
  void save(const std::filesystem::path& path) const { picture().save(path); }

 private:
  struct Layer {
    std::vector<Point> points = {};
    Labels labels = {};
    std::string name = {};
    Style style = {};
    double radius = 0;  // of a dot at each point
    std::vector<Topology::Edge> edges = {};
    Classifier boundary = {};
    std::vector<std::string> badges = {};
  };

  static std::vector<Point> read(const Samples<double>& xy) {
    detail::require(xy.cols() == 2, "xy has ", xy.cols(), " columns but a plot needs 2");
    detail::check_values(xy, "xy");
    std::vector<Point> points(detail::to_size(xy.rows()));
    for (Index i = 0; i < xy.rows(); ++i) points[detail::to_size(i)] = {xy(i, 0), xy(i, 1)};
    return points;
  }

  static Style stroke_of(const Series& series) { return {.stroke = series.colour, .stroke_width = series.size}; }

  static Colour colour_of(Label label, const std::vector<Label>& classes) {
    return palette(std::lower_bound(classes.begin(), classes.end(), label) - classes.begin());
  }

  Plot& add(Layer layer) {
    detail::require(!layer.labels.given() || layer.labels.size() == std::ssize(layer.points), "y has ",
                    layer.labels.size(), " labels but xy has ", layer.points.size(), " rows");
    layers_.push_back(std::move(layer));
    return *this;
  }

  PlotOptions with_ranges() const {
    Range x;
    Range y;
    for (const Layer& layer : layers_) {
      for (const Point& point : layer.points) {
        x.include(point.x);
        y.include(point.y);
      }
    }
    const auto choose = [](Range given, Range data) {
      return given.empty() ? detail::divisible(data).scaled(1.1) : detail::divisible(given);
    };
    PlotOptions view = options_;
    view.x_range = choose(view.x_range, x);
    view.y_range = choose(view.y_range, y);
    if (view.equal_scale) {
      const double stretch = (view.x_range.length() / view.width) / (view.y_range.length() / view.height);
      view.x_range = view.x_range.scaled(std::max(1.0, 1 / stretch));
      view.y_range = view.y_range.scaled(std::max(1.0, stretch));
    }
    return view;
  }

  static void draw(Picture& area, const Layer& layer, const PlotOptions& view, const std::vector<Label>& classes) {
    const auto pixel = [&](Index row) {
      const Point& point = layer.points[detail::to_size(row)];
      return Point{view.width * view.x_range.fraction_of(point.x),
                   view.height * (1 - view.y_range.fraction_of(point.y))};
    };
    Path lines;
    for (const auto& [from, to] : layer.edges) lines.segment(pixel(from), pixel(to));
    area.draw(lines, layer.style);
    std::vector<Point> places;
    while (places.size() < layer.badges.size()) places.push_back(pixel(std::ssize(places)));
    detail::draw_badges(area, places, layer.badges);
    if (layer.radius <= 0) return;

    // Dots of one colour share a path, but only within a batch: no class may hide under all of another.
    const Index batch = layer.style.stroke ? 1 : 256;
    const Index rows = std::ssize(layer.points);
    std::vector<Path> dots(std::max<std::size_t>(1, layer.labels.classes().size()));
    for (Index row = 0; row < rows; ++row) {
      dots[layer.labels.given() ? detail::to_size(layer.labels[row]) : 0].circle(pixel(row), layer.radius);
      if ((row + 1) % batch != 0 && row + 1 != rows) continue;
      for (std::size_t j = 0; j < dots.size(); ++j) {
        if (dots[j].data().empty()) continue;
        Style style = layer.style;
        if (layer.labels.given()) style.fill = colour_of(layer.labels.classes()[j], classes);
        area.draw(std::exchange(dots[j], {}), style);
      }
    }
  }

  PlotOptions options_;
  std::vector<Layer> layers_;
  Classifier regions_;
};

}  // namespace protovq::svg
