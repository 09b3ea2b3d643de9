#include "learn.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include <protovq/core/progress_bar.hpp>
#include <protovq/evaluation/regions.hpp>
#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/parts/labelling.hpp>

#include "display.hpp"

namespace table {
namespace {

std::vector<double> rows_of_each_class(const Data& data) {
  std::vector<double> counts(data.y.names().size());
  for (Index row = 0; row < data.y.labels().size(); ++row) ++counts[to_size(data.y.labels().value(row))];
  return counts;
}

std::map<Label, double> class_weights(const Data& data, const TrainRequest& request) {
  std::map<Label, double> weights;
  if (request.balanced) {
    const std::vector<double> counts = rows_of_each_class(data);
    const double even = static_cast<double>(data.table.rows()) / static_cast<double>(counts.size());
    for (Label label = 0; const double count : counts) weights[label++] = even / count;
  }
  for (const auto& [name, weight] : request.class_weights) {
    weights.try_emplace(class_named(data.y.names(), name), 1).first->second *= weight;
  }
  return weights;
}

vq::Weights row_weights(const Data& data, const std::map<Label, double>& of_class) {
  if (of_class.empty()) return {};
  std::vector<double> weights(data.row_numbers.size(), 1);
  for (Index row = 0; double& weight : weights) {
    if (const auto entry = of_class.find(data.y.labels().value(row++)); entry != of_class.end()) weight = entry->second;
  }
  return weights;
}

vq::Topology map_topology(const TrainRequest& request, Index rows) {
  if (!request.grid.empty()) return vq::Topology::hexagonal(request.grid[0], request.grid[1]);
  const double usual_units = std::min(400.0, 5 * std::sqrt(static_cast<double>(rows)));
  const double units = request.prototypes > 0 ? static_cast<double>(request.prototypes) : usual_units;
  const double side = std::floor(std::sqrt(units));
  return vq::Topology::hexagonal(std::lround(side), std::lround(units / side));
}

/// K-means and maps do not see the labels. Their prototypes then take the commonest class of their rows.
Outcome fit_without_labels(const Data& data, Method method, const TrainRequest& request, vq::Units units,
                           const vq::Observer& observer) {
  const vq::CodedTable<float> coded(data.table, units);
  const std::uint64_t seed = request.seed;
  const int threads = request.threads;
  const auto labelled = [&](const auto& learned) {
    Outcome outcome{{learned}};
    if (data.label.empty()) return outcome;
    const vq::Weights weights = row_weights(data, class_weights(data, request));
    outcome.model.prototype_class =
        vq::label_by_majority<float>(learned.inner(), coded.matrix(), data.y.labels(), weights, threads)
            .prototype_labels();
    return outcome;
  };
  if (method == Method::map) {
    const vq::BatchSom<float> som(map_topology(request, data.table.rows()), {.seed = seed, .threads = threads});
    Outcome outcome = labelled(som.fit(coded, observer).model);
    outcome.model.prototype_region = vq::find_regions(*outcome.model.map(), coded.matrix(),
                                                      {.count = request.regions, .seed = seed, .threads = threads})
                                         .of_unit;
    return outcome;
  }
  constexpr Index enough_to_choose = 4;
  if (request.prototypes == 0 && data.label.empty() && data.table.rows() >= enough_to_choose) {
    auto choice = vq::choose_clusters(coded.matrix(), {.seed = seed, .threads = threads});
    return {{Quantizer(coded.coding(), choice.model)}, {}, choice.scores, choice.shows_groups};
  }
  const Index usual = std::min(data.table.rows(), std::max(vq::LloydOptions{}.prototypes, std::ssize(data.y.names())));
  const Index count = request.prototypes > 0 ? request.prototypes : usual;
  return labelled(vq::Lloyd<float>({.prototypes = count, .restarts = 3, .seed = seed, .threads = threads})
                      .fit(coded, observer)
                      .model);
}

Outcome fit(const Data& data, Method method, const TrainRequest& request) {
  const vq::Observer observer = request.progress ? vq::ProgressBar() : vq::Observer();
  const vq::Units units = request.raw ? vq::Units::own : vq::Units::equal_spread;
  if (method == Method::itlvq) {
    const vq::Itlvq<float> itlvq({.max_prototypes = request.prototypes,
                                  .class_weights = class_weights(data, request),
                                  .seed = request.seed,
                                  .threads = request.threads});
    const Classifier model = itlvq.fit(data.table, data.y.labels(), {.observer = observer}).model;
    return {{.learned = model, .prototype_class = model.prototype_labels()}};
  }
  if (method != Method::lvq) return fit_without_labels(data, method, request, units, observer);
  const vq::Lvq1<float> lvq({.prototypes = request.prototypes, .seed = request.seed, .threads = request.threads});
  const vq::TableData rows(data.table, data.y.labels(), row_weights(data, class_weights(data, request)));
  const auto model = lvq.fit(vq::CodedTable<float>(rows, units), observer).model;
  const Quantizer quantizer(model.coding(), vq::Codebook<float>(model.inner().prototypes()));
  return {{.learned = quantizer, .prototype_class = model.prototype_labels()}};
}

/// Adds what the model's file keeps of the data.
Outcome fit_and_count(const Data& data, Method method, const TrainRequest& request) {
  Outcome outcome = fit(data, method, request);
  Model& model = outcome.model;
  model.reading = data.reading;
  std::erase_if(model.reading.fields, [&](const Field& field) { return !model.prototypes().contains(field.name()); });
  model.label = data.label;
  model.names = data.y.names();
  model.prototype_rows.resize(to_size(model.prototypes().rows()));
  model.prototype_hits.resize(model.prototype_class.size());
  for (Index row = 0; const Index k : model.assign(data.table)) {
    ++model.prototype_rows[to_size(k)];
    if (!model.label.empty() && data.y.labels().value(row++) == model.prototype_class[to_size(k)]) {
      ++model.prototype_hits[to_size(k)];
    }
  }
  return outcome;
}

/// Holds out the same share of each class, but never its last row.
vq::Split hold_out(const Data& data, double share, std::uint64_t seed) {
  std::vector<double> quota = rows_of_each_class(data);
  for (double& rows : quota) rows = std::min(rows - 1, std::round(share * rows));
  vq::Split split;
  const vq::Permutation shuffled(data.table.rows(), seed);
  for (Index i = 0; i < data.table.rows(); ++i) {
    (--quota[to_size(data.y.labels().value(shuffled[i]))] >= 0 ? split.test : split.training).push_back(shuffled[i]);
  }
  std::ranges::sort(split.training);
  return split;
}

}  // namespace

Outcome learn(Data& data, Method method, const TrainRequest& request) {
  constexpr double enough_to_score = 10'000;
  constexpr double negligible_share = 0.05;
  const double share =
      request.holdout.value_or(std::min(0.2, enough_to_score / static_cast<double>(data.table.rows())));
  if (data.label.empty() || share == 0) return fit_and_count(data, method, request);
  const vq::Split split = hold_out(data, share, request.seed);
  if (split.test.empty() || (method != Method::itlvq && std::ssize(split.training) < request.prototypes)) {
    print_note("there are too few rows to hold some out and measure accuracy");
    return fit_and_count(data, method, request);
  }

  const bool keeps_model = !request.holdout && share <= negligible_share;
  const vq::TableLabels training_labels = data.y.select(split.training);
  const Data test = data.select(split.test);
  if (keeps_model) data = std::move(data).select(split.training);
  Outcome outcome = fit_and_count(keeps_model ? data : data.select(split.training), method, request);
  Trial trial{std::ssize(split.training), vq::predictions(outcome.model, test.table, test.y), {}, {}};
  trial.scores = vq::evaluate(trial.predictions);
  trial.guessed = vq::evaluate(vq::guesses(training_labels.labels(), trial.predictions.truth));
  if (!keeps_model) outcome = fit_and_count(data, method, request);
  outcome.trial = std::move(trial);
  return outcome;
}

}  // namespace table
