#pragma once

// A trained model together with what ties it to the table: column names, units and class names.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <protovq/io/save_load.hpp>

namespace table {

namespace vq = protovq;
using vq::Index;
using vq::Label;
using vq::detail::to_size;

/// A column of the table. The learners see (value - centre) / scale.
struct Feature {
  std::string name;
  double centre = 0;
  double scale = 1;

  float scaled(double value) const { return static_cast<float>((value - centre) / scale); }
  double unscaled(double value) const { return centre + scale * value; }
};

/// `values` holds the features row after row, in the table's units.
inline vq::Matrix<float> scaled(const std::vector<double>& values, const std::vector<Feature>& features) {
  vq::Matrix<float> x(std::ssize(values) / std::ssize(features), std::ssize(features));
  for (std::size_t i = 0; i < values.size(); ++i) x.data()[i] = features[i % features.size()].scaled(values[i]);
  return x;
}

/// Visits a few thousand rows at a time, which keeps a result for every row and prototype small.
template <std::invocable<vq::Samples<float>> Visit>
void for_each_part(const vq::Samples<float>& x, const Visit& visit) {
  constexpr Index step = 4096;
  for (Index first = 0; first < x.rows(); first += step) visit(x.middle_rows(first, std::min(step, x.rows() - first)));
}

using Classifier = vq::ItlvqClassifier<float>;
using Learned = std::variant<Classifier, vq::Codebook<float>, vq::Map<float>>;

struct Model {
  Learned learned;
  std::vector<Feature> features = {};
  std::string label = {};                   ///< the name of the label column, if there was one
  std::vector<std::string> classes = {};    ///< a class is an index into these
  std::vector<Label> prototype_class = {};  ///< with a label column, for each prototype
  std::vector<Index> prototype_rows = {};   ///< how many training rows each prototype stands for

  const Classifier* classifier() const { return std::get_if<Classifier>(&learned); }
  const vq::Map<float>* map() const { return std::get_if<vq::Map<float>>(&learned); }

  const vq::Matrix<float>& prototypes() const {
    return std::visit([](const auto& model) -> const vq::Matrix<float>& { return model.prototypes(); }, learned);
  }

  /// The prototype that stands for each row.
  std::vector<Index> assign(const vq::Samples<float>& x) const {
    if (map() != nullptr) return map()->assign(x);
    if (classifier() == nullptr) return std::get<vq::Codebook<float>>(learned).assign(x);
    std::vector<Index> result;
    for_each_part(x, [&](const vq::Samples<float>& part) {
      const vq::Matrix<float> shares = classifier()->represent(part);
      for (Index i = 0; i < shares.rows(); ++i) shares.row(i).maxCoeff(&result.emplace_back());
    });
    return result;
  }

  /// The class of each row, for a model with a label column.
  std::vector<Label> predict(const vq::Samples<float>& x) const {
    if (classifier() != nullptr) return classifier()->predict(x);
    std::vector<Label> result;
    for (const Index k : assign(x)) result.push_back(prototype_class[to_size(k)]);
    return result;
  }

  bool parts_fit() const {
    const auto is_named = [&](Label index) { return index >= 0 && index < std::ssize(classes); };
    return std::ssize(features) == prototypes().cols() && std::ssize(prototype_rows) == prototypes().rows() &&
           std::ssize(prototype_class) == (label.empty() ? 0 : prototypes().rows()) &&
           std::ranges::all_of(prototype_class, is_named) &&
           (classifier() == nullptr || std::ranges::all_of(classifier()->classes(), is_named));
  }
};

}  // namespace table

template <>
struct protovq::Codec<table::Feature> {
  static void write(Writer& out, const table::Feature& feature) {
    out.put(feature.name, feature.centre, feature.scale);
  }

  static table::Feature read(Reader& in) { return {in.get<std::string>(), in.get<double>(), in.get<double>()}; }
};

template <>
struct protovq::Codec<table::Model> {
  static std::string name() { return "TableModel"; }

  static void write(Writer& out, const table::Model& model) {
    std::visit([&](const auto& learned) { out.put(model.learned.index(), learned); }, model.learned);
    out.put(model.features, model.label, model.classes, model.prototype_class, model.prototype_rows);
  }

  static table::Model read(Reader& in) {
    table::Model model{read_learned(in)};
    in.fill(model.features, model.label, model.classes, model.prototype_class, model.prototype_rows);
    if (!model.parts_fit()) throw std::invalid_argument("its names do not fit its prototypes");
    return model;
  }

  static table::Learned read_learned(Reader& in) {
    switch (in.get<std::size_t>()) {
      case 0:
        return in.get<table::Classifier>();
      case 1:
        return in.get<Codebook<float>>();
      case 2:
        return in.get<Map<float>>();
      default:
        throw std::invalid_argument("its method is unknown");
    }
  }
};
