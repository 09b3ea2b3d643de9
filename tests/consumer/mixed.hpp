// Two source files that include every header, one built for AVX2 and one not, both with -ffast-math. Models cross
// between them in both directions.
#pragma once

#include <array>
#include <memory>

#include <protovq/protovq.hpp>

namespace mixed {

namespace vq = protovq;

struct Models {
  vq::Map<float> map;
  vq::ItlvqClassifier<float, vq::Gaussian<float>> classifier;
};

// Each source file has its own copy of these two.
namespace {

inline std::unique_ptr<Models> make() {
  const vq::Matrix<float> corners = vq::Matrix<float>::Identity(3, 3);
  const vq::Map<float> map(vq::Topology::chain(3), corners);
  return std::make_unique<Models>(Models{
      map, decltype(Models::classifier)({.prototypes = corners,
                                         .classes = {4, 5, 6},
                                         .class_table = corners,
                                         .prior = vq::Vector<float>::Constant(3, 1.0F / 3),
                                         .sigma = vq::Vector<float>::Ones(3),
                                         .space = {vq::FeatureCurves<float>(vq::FeatureScaling<float>::identity(3))},
                                         .representation = {}})});
}

inline bool use_and_destroy(std::unique_ptr<Models> models) {
  const std::array<float, 3> x{0, 0, 1};
  const bool right = models->map.assign_one(x) == 2 && models->classifier.predict_one(x) == 6;
  *models = *make();
  return right;
}

}  // namespace

std::unique_ptr<Models> make_with_avx2();
bool use_and_destroy_with_avx2(std::unique_ptr<Models> models);

}  // namespace mixed
