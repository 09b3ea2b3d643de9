#include "learn.hpp"

#include <algorithm>
#include <cmath>

#include <protovq/core/progress_bar.hpp>
#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/parts/labelling.hpp>

namespace table {
namespace {

/// Centring in double lets float hold columns such as time stamps. Without `equal_spread` all share one scale.
std::vector<Feature> measure_features(const Data& data, bool equal_spread) {
  const Eigen::Map<const vq::Matrix<double>> values(data.values.data(), data.rows(), std::ssize(data.feature_names));
  std::vector<Feature> features;
  for (Index j = 0; j < values.cols(); ++j) {
    const double first = values(0, j);  // taken off first, so that a constant column has no spread at all
    const double centre = first + (values.col(j).array() - first).mean();
    const double spread = std::sqrt((values.col(j).array() - centre).square().mean());
    features.push_back({data.feature_names[to_size(j)], centre, spread});
  }
  const double widest = std::ranges::max(features, {}, &Feature::scale).scale;
  for (Feature& feature : features) {
    if (!equal_spread || feature.scale == 0) feature.scale = widest > 0 ? widest : 1;
  }
  return features;
}

vq::Topology map_topology(const TrainRequest& request, Index rows) {
  if (!request.grid.empty()) return vq::Topology::hexagonal(request.grid[0], request.grid[1]);
  const double usual_units = std::min(400.0, 5 * std::sqrt(static_cast<double>(rows)));
  const double units = request.prototypes > 0 ? static_cast<double>(request.prototypes) : usual_units;
  const double side = std::floor(std::sqrt(units));
  return vq::Topology::hexagonal(std::lround(side), std::lround(units / side));
}

Model fit(const vq::Matrix<float>& x, const Data& data, Method method, const TrainRequest& request) {
  const vq::FitArguments watched{.observer = request.progress ? vq::ProgressBar() : vq::Observer()};
  const Index count = request.prototypes;
  const std::uint64_t seed = request.seed;
  const int threads = request.threads;

  if (method == Method::itlvq) {
    const vq::Itlvq<float> itlvq({.max_prototypes = count, .seed = seed, .threads = threads});
    const Classifier model = itlvq.fit(x, data.y, watched).model;
    return {.learned = model, .prototype_class = model.prototype_labels()};
  }
  if (method == Method::lvq) {
    const vq::Lvq1<float> lvq({.prototypes = count, .seed = seed, .threads = threads});
    const vq::LabelledCodebook<float> model = lvq.fit(x, data.y, watched).model;
    return {.learned = vq::Codebook<float>(model.prototypes()), .prototype_class = model.prototype_labels()};
  }
  const auto labelled = [&](const auto& quantizer) {
    Model model{quantizer};
    if (!data.y.empty()) model.prototype_class = vq::label_by_majority<float>(quantizer, x, data.y).prototype_labels();
    return model;
  };
  if (method == Method::map) {
    const vq::BatchSom<float> som(map_topology(request, x.rows()), {.seed = seed, .threads = threads});
    return labelled(som.fit(x, watched).model);
  }
  const Index usual_count = std::min(x.rows(), std::max(vq::LloydOptions{}.prototypes, std::ssize(data.classes)));
  const vq::Lloyd<float> lloyd(
      {.prototypes = count > 0 ? count : usual_count, .restarts = 3, .seed = seed, .threads = threads});
  return labelled(lloyd.fit(x, watched).model);
}

}  // namespace

Model learn(const Data& data, Method method, const TrainRequest& request) {
  // ITLVQ finds a scaling by itself.
  const std::vector<Feature> features = measure_features(data, method != Method::itlvq && !request.raw);
  const vq::Matrix<float> x = scaled(data.values, features);
  Model model = fit(x, data, method, request);
  model.features = features;
  model.label = data.label;
  model.classes = data.classes;
  model.prototype_rows.resize(to_size(model.prototypes().rows()));
  for (const Index k : model.assign(x)) ++model.prototype_rows[to_size(k)];
  return model;
}

}  // namespace table
