#pragma once

// A trained model together with what ties it to the file: how its cells are written, and the names of the classes.

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include <protovq/models/itlvq_classifier.hpp>
#include <protovq/models/map.hpp>
#include <protovq/models/table_model.hpp>

#include "columns.hpp"

namespace table {

using Classifier = vq::TableModel<vq::ItlvqClassifier<float>>;
using Quantizer = vq::TableModel<vq::Codebook<float>>;
using MapModel = vq::TableModel<vq::Map<float>>;
using Learned = std::variant<Classifier, Quantizer, MapModel>;

/// Any of the methods' models, with the calls that the library's evaluation needs.
struct Model {
  Learned learned;
  Reading reading = {};                      ///< with a field for each column of the coding
  std::string label = {};                    ///< the name of the label column, if there was one
  std::vector<std::string> names = {};       ///< of the classes; a label is an index into these
  std::vector<Label> prototype_class = {};   ///< with a label column, for each prototype
  std::vector<Index> prototype_rows = {};    ///< how many training rows each prototype stands for
  std::vector<Index> prototype_hits = {};    ///< how many of those have its class; 0.4.0 did not save this
  std::vector<Index> prototype_region = {};  ///< of a map; nor this

  const Classifier* classifier() const { return std::get_if<Classifier>(&learned); }
  const vq::Map<float>* map() const {
    return std::holds_alternative<MapModel>(learned) ? &std::get<MapModel>(learned).inner() : nullptr;
  }

  const vq::TableCoding<float>& coding() const {
    return std::visit([](const auto& model) -> const vq::TableCoding<float>& { return model.coding(); }, learned);
  }

  const vq::Table& prototypes() const {
    return std::visit([](const auto& model) -> const vq::Table& { return model.prototypes(); }, learned);
  }

  /// The prototype that stands for each row.
  std::vector<Index> assign(const vq::Table& table) const {
    return std::visit([&](const auto& model) { return model.assign(table); }, learned);
  }

  /// The class of each row, for a model with a label column.
  std::vector<Label> predict(const vq::Table& table) const {
    if (classifier() != nullptr) return classifier()->predict(table);
    std::vector<Label> result;
    for (const Index k : assign(table)) result.push_back(prototype_class[to_size(k)]);
    return result;
  }

  /// Empty for all methods but ITLVQ, as is `classes()`.
  vq::Matrix<float> predict_proba(const vq::Table& table) const {
    return classifier() != nullptr ? classifier()->predict_proba(table) : vq::Matrix<float>();
  }

  std::vector<Label> classes() const {
    return classifier() != nullptr ? classifier()->classes() : std::vector<Label>();
  }
  const std::vector<std::string>& class_names() const { return names; }
};

void save_model(const Model& model, const std::filesystem::path& file);

Model load_model(const std::filesystem::path& file);

}  // namespace table
