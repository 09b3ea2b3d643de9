#include "pictures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "text.hpp"

namespace table {
namespace {

/// The features in which the prototypes differ most, measured by the spread of the rows.
std::vector<Index> telling_features(const Model& model, const Data& data, std::size_t count) {
  const vq::Matrix<float> x = scaled(data.values, model.features);
  std::vector<double> share;
  for (Index j = 0; j < x.cols(); ++j) {
    const double spread = x.col(j).norm();
    share.push_back(spread > 0 ? model.prototypes().col(j).norm() / spread : 0);
  }
  std::vector<Index> order(share.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index j) { return std::pair(-share[to_size(j)], j); });
  order.resize(std::min(count, order.size()));
  std::ranges::sort(order);
  return order;
}

vq::svg::Picture map_picture(const Model& model, const Data& data) {
  constexpr std::size_t most_planes = 22;
  const vq::Map<float>& map = *model.map();
  vq::svg::MapOptions hits{.title = "Rows"};
  if (!model.label.empty()) {
    hits.title += " and " + model.label;
    for (const Label index : model.prototype_class)
      hits.labels.push_back(first_letters(model.classes[to_size(index)], 3));
  }
  std::vector<vq::svg::Picture> panels{vq::svg::u_matrix(map),
                                       vq::svg::cells(map.topology(), model.prototype_rows, hits)};
  for (const Index j : telling_features(model, data, most_planes)) {
    const Feature& feature = model.features[to_size(j)];
    std::vector<double> plane = map.component_plane(j);
    for (double& value : plane) value = feature.unscaled(value);
    panels.push_back(vq::svg::cells(map.topology(), plane, {.title = feature.name}));
  }
  return vq::svg::side_by_side(panels, std::lround(std::ceil(std::sqrt(static_cast<double>(panels.size())))));
}

vq::svg::Picture scatter_picture(const Model& model, const Data& data) {
  constexpr Index most_points = 5000;
  const std::vector<Index> shown = telling_features(model, data, 2);
  const Feature& across = model.features[to_size(shown[0])];
  const Feature& up = model.features[to_size(shown[1])];
  const bool labelled = !model.label.empty();
  const std::vector<Index> clusters = model.assign(scaled(data.values, model.features));

  const vq::Permutation shuffled(data.rows(), 0);
  vq::Matrix<double> points(std::min(most_points, data.rows()), 2);
  std::vector<Label> point_groups;
  for (Index i = 0; i < points.rows(); ++i) {
    const Index row = shuffled[i];
    const double* values = &data.values[to_size(row) * model.features.size()];
    points.row(i) << values[shown[0]], values[shown[1]];
    point_groups.push_back(labelled ? data.y[to_size(row)] : clusters[to_size(row)]);
  }
  vq::Matrix<double> prototypes(model.prototypes().rows(), 2);
  std::vector<Label> prototype_groups;
  for (Index k = 0; k < prototypes.rows(); ++k) {
    prototypes.row(k) << across.unscaled(model.prototypes()(k, shown[0])), up.unscaled(model.prototypes()(k, shown[1]));
    prototype_groups.push_back(labelled ? model.prototype_class[to_size(k)] : k);
  }

  vq::svg::Plot plot(
      {.x_label = across.name, .y_label = up.name, .class_names = model.classes, .width = 560, .height = 420});
  if (model.features.size() == 2) {
    plot.regions([&](double x, double y) {
      const std::array point{across.scaled(x), up.scaled(y)};
      return labelled ? model.predict(vq::Sample<float>(point))[0] : model.assign(vq::Sample<float>(point))[0];
    });
  }
  return plot.points(points, point_groups).prototypes(prototypes, prototype_groups).picture();
}

}  // namespace

vq::svg::Picture picture_of(const Model& model, const Data& data) {
  return model.map() != nullptr ? map_picture(model, data) : scatter_picture(model, data);
}

}  // namespace table
