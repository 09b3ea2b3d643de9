#pragma once

// The three commands, and what the user can say to each.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace table {

enum class Method { itlvq, lvq, kmeans, map };

struct TrainRequest {
  std::string table_file;
  Dialect dialect;
  std::string model_file = "model.pvq";
  bool replaces = false;  ///< whether the user named the model's file, and so expects an earlier one to go
  std::string picture_file;
  std::string label;
  std::vector<std::string> features;
  std::vector<std::string> ignored;
  std::optional<Method> method;
  std::ptrdiff_t prototypes = 0;  ///< 0 leaves it to the method
  std::vector<std::ptrdiff_t> grid;
  double holdout = 0.2;
  bool raw = false;
  bool progress = false;
  std::uint64_t seed = 0;
  int threads = 0;
};

struct PredictRequest {
  std::string model_file;
  std::string table_file;
  Dialect dialect;
};

struct DescribeRequest {
  std::string model_file;
  bool csv = false;
};

void train(const TrainRequest& request);
void predict(const PredictRequest& request);
void describe(const DescribeRequest& request);

}  // namespace table
