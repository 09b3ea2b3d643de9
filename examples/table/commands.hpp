#pragma once

// The commands, and what the user can say to each.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace table {

enum class Method { itlvq, lvq, kmeans, map };

/// A number for a class, written CLASS=NUMBER.
struct ClassValue {
  std::string name;
  double value = 0;
};

struct TrainRequest {
  std::string table_file;
  Dialect dialect;
  std::string model_file = "model.pvq";
  bool replaces = false;  ///< whether the user named the model's file, and so expects an earlier one to go
  std::string picture_file;
  std::string report_file;
  std::string label;
  std::vector<std::string> features;
  std::vector<std::string> ignored;
  std::vector<std::string> categories;
  bool balanced = false;
  std::vector<ClassValue> class_weights;
  std::optional<Method> method;
  std::ptrdiff_t prototypes = 0;  ///< 0 leaves it to the method
  std::vector<std::ptrdiff_t> grid;
  std::ptrdiff_t regions = 0;
  std::optional<double> holdout;
  bool raw = false;
  bool progress = false;
  std::uint64_t seed = 0;
  int threads = 0;
};

struct PredictRequest {
  std::string model_file;
  std::string table_file;
  Dialect dialect;
  bool probabilities = false;
  std::optional<ClassValue> threshold;
};

struct ExplainRequest {
  std::string model_file;
  std::string table_file;
  Dialect dialect;
  std::vector<std::size_t> rows;
  std::string class_name;
};

struct DescribeRequest {
  std::string model_file;
  bool csv = false;
};

void train(const TrainRequest& request);
void predict(const PredictRequest& request);
void explain(const ExplainRequest& request);
void describe(const DescribeRequest& request);

}  // namespace table
