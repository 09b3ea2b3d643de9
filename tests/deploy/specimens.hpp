// A small object of each kind that can be saved. They are built from parts, not trained, so that they have the same
// bits on every platform. The files in fixtures/ hold them: add specimens, but do not change one.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <protovq/io/save_load.hpp>

#include "../support/rows.hpp"

namespace specimens {

namespace vq = protovq;
using vq::Index;
using vq::Schedule;

inline constexpr Index size = 6;
inline constexpr Index features = 5;

template <class Scalar>
vq::Matrix<Scalar> prototypes() {
  return test::uniform_rows<Scalar>(size, features, 1);
}

/// Rows of length 1, exactly.
template <class Scalar>
vq::Matrix<Scalar> unit_prototypes() {
  vq::Matrix<Scalar> rows = vq::Matrix<Scalar>::Constant(size, features, 0.5);
  for (Index k = 0; k < size; ++k) rows(k, k % features) = 0;
  rows(features, 1) = -0.5;
  return rows;
}

template <class Scalar>
vq::LabelledCodebook<Scalar> labelled() {
  constexpr vq::Label lowest = std::numeric_limits<vq::Label>::min();
  return {prototypes<Scalar>(), std::vector<vq::Label>{7, -1, lowest, 7, 5'000'000'000, -1}};
}

template <class Scalar>
vq::Map<Scalar> lattice_map() {
  return {vq::Topology::torus(2, 3, vq::Cells::hexagonal), prototypes<Scalar>()};
}

template <class Scalar, class Function>
vq::ItlvqClassifier<Scalar, Function> classifier(Function function, const vq::Vector<Scalar>& limits = {}) {
  constexpr std::array<Scalar, 3> shares{0.625, 0.25, 0.125};
  vq::Matrix<Scalar> table(size, 3);
  for (Index i = 0; i < table.size(); ++i) table.data()[i] = shares[std::size_t(i / 3 + i % 3) % 3];
  vq::Vector<Scalar> prior(size);
  prior << 0.25, 0.125, 0.125, 0.0625, 0.1875, 0.25;
  vq::Vector<Scalar> centre(features);
  centre << 0.5, 0.25, 0, 1, -1;
  vq::Vector<Scalar> factor(features);
  factor << 2, 1, 4, 0.5, 3;
  return vq::ItlvqClassifier<Scalar, Function>({prototypes<Scalar>(),
                                                {-4, 7, 2'000'000'000},
                                                table,
                                                prior,
                                                prior.array() + 1,
                                                {vq::FeatureCurves<Scalar>({centre, factor}, limits)},
                                                std::move(function)});
}

template <class Scalar>
vq::LearnedMetric<Scalar> metric(vq::LearnedMetric<Scalar> shaped, Index rows) {
  const vq::PaddedMatrix<Scalar> values(test::uniform_rows<Scalar>(rows, features, 2));
  const bool diagonal = shaped.shape() == vq::MetricShape::diagonal;
  shaped.gates() = diagonal ? values : vq::PaddedMatrix<Scalar>(vq::Matrix<Scalar>::Ones(1, features));
  if (!diagonal) shaped.parameters() = values;
  return shaped;
}

/// A classifier with all that format version 3 added: curves, whitening, gates before a mixing, biases and relevances.
template <class Scalar>
vq::ItlvqClassifier<Scalar> bent_classifier() {
  vq::LearnedMetric<Scalar> function = metric(vq::LearnedMetric<Scalar>(), 4);
  function.gates() = vq::PaddedMatrix<Scalar>(test::uniform_rows<Scalar>(1, features, 5));
  const vq::ItlvqClassifier<Scalar> plain = classifier<Scalar>(function);
  vq::Matrix<Scalar> knots(4, features);
  knots << 0, 0, 0, -1, 0, 0.25, 1, 0.5, 0.125, 0, 0.5, 1, 0.75, 0.5, 0, 1, 1, 0.75, 2, 0;
  vq::Matrix<Scalar> slopes(3, features);
  slopes << 4, 2, 1, 0.5, 0, 1, 2, 8, 3, 0, 2, 2, 8, 1, 0;
  vq::Matrix<Scalar> axis(1, features);
  axis << 0.5, -0.5, 0.5, 0.5, 0;
  return vq::ItlvqClassifier<Scalar>({plain.prototypes(),
                                      plain.classes(),
                                      plain.class_table(),
                                      plain.prior(),
                                      plain.sigma(),
                                      {{knots.row(1), knots, slopes}, {axis, vq::Vector<Scalar>::Constant(1, 0.25)}},
                                      function,
                                      -2 * plain.prior(),
                                      plain.prior().head(features)});
}

/// Each subspace is spanned by two rows of a Hadamard matrix.
template <class Scalar>
vq::Tangent<Scalar> tangent(Index rank) {
  vq::Tangent<Scalar> result(rank);
  result.parameters().reset(size * rank, features);
  for (Index row = 0; row < size * rank; ++row) {
    for (Index j = 0; j < 4; ++j) {
      const Index signs = row & j;
      result.parameters()(row, (j + row / rank) % features) = signs == 1 || signs == 2 ? Scalar{-0.5} : Scalar{0.5};
    }
  }
  return result;
}

template <class Scalar>
vq::Network<Scalar> network(const vq::ImageShape& shape, const std::vector<vq::Layer>& layers, Index parameters) {
  const vq::Matrix<Scalar> values = test::uniform_rows<Scalar>(1, parameters, 4).array() - Scalar{0.5};
  const vq::Vector<Scalar> half = vq::Vector<Scalar>::Constant(shape.channels, 0.5);
  return {shape, layers, std::span(values.data(), std::size_t(parameters)), {half, 4 * half}};
}

template <class Scalar>
vq::Bottleneck<Scalar> bottleneck() {
  vq::Matrix<Scalar> rows(2, features);
  rows << 0.5, 0.25, 0.125, 0.125, 0, 0.0625, 0.0625, 0.125, 0.25, 0.5;
  return {rows, {0.375, 0.625}, 2.5, vq::Encoding::deterministic};
}

/// Calls `visit(name, model)` for the models that can be exported to C.
template <class Scalar, class Visit>
void for_each_exportable(const Visit& visit) {
  using Metric = vq::LearnedMetric<Scalar>;
  visit("codebook", vq::Codebook<Scalar>(prototypes<Scalar>()));
  visit("lattice_map", lattice_map<Scalar>());
  visit("labelled_codebook", labelled<Scalar>());
  visit("itlvq_gaussian", classifier<Scalar>(vq::Gaussian<Scalar>()));
  visit("itlvq_diagonal", classifier<Scalar>(metric(Metric::diagonal(), 1)));
  visit("itlvq_matrix", classifier<Scalar>(metric(Metric::of_rank(3), 3)));
  visit("itlvq_tangent", classifier<Scalar>(tangent<Scalar>(2)));
  visit("itlvq_tangent_rank_0", classifier<Scalar>(tangent<Scalar>(0)));
  vq::Vector<Scalar> limits(features);  // since format version 2
  limits << 0.5, 0, 2, 0.25, 0;
  visit("itlvq_diagonal_limits", classifier<Scalar>(metric(Metric::diagonal(), 1), limits));
  visit("itlvq_matrix_limits", classifier<Scalar>(metric(Metric::of_rank(3), 3), limits));
  visit("itlvq_curves", bent_classifier<Scalar>());  // since format version 3
}

// No option has its default value, so a test can see one that is not saved.
inline constexpr vq::KohonenOptions kohonen_options{size, 1000, Schedule::inverse(0.5, 0.25), true, ~std::uint64_t{0},
                                                    3};
inline constexpr vq::SomOptions som_options{1000,
                                            Schedule::geometric(0.5, 0.125),
                                            Schedule::linear(2, 0.5),
                                            vq::Neighbourhood::bubble,
                                            vq::UnitDistance::euclidean,
                                            vq::MapStart::random_samples,
                                            5,
                                            3};
inline constexpr vq::Lvq1Options lvq_options{size, 1000, Schedule::linear(0.25, 0), vq::LvqRule::olvq1, 0.5, 0.25,
                                             5,    3};

template <class Scalar, class Visit>
void for_each_stream(const Visit& visit) {
  const vq::Codebook<Scalar> book(prototypes<Scalar>());
  visit("kohonen_stream", vq::Stream(vq::Kohonen<Scalar>(kohonen_options), book, {21, {1, 2, 3, 4, 5, 6}}));
  const vq::Map<Scalar> map = lattice_map<Scalar>();
  visit("som_stream", vq::Stream(vq::Som<Scalar>(map.topology(), som_options), map, {21, {}}));
  const vq::StreamState state{21, {2, -1, -1, -1, -1, -1, 2, 2, 2, 2, 2, 0.25, 0.125, 0.25, 0.0625, 0.25, 0.125}};
  visit("lvq_stream", vq::Stream(vq::Lvq1<Scalar>(lvq_options), labelled<Scalar>(), state));
}

/// Calls `visit(name, object)` for every specimen.
template <class Scalar, class Visit>
void for_each(const Visit& visit) {
  for_each_exportable<Scalar>(visit);
  const std::vector<vq::Topology::Edge> edges{{0, 1}, {1, 2}, {0, 2}, {4, 5}};
  visit("graph_map", vq::Map<Scalar>({size, edges, test::uniform_rows(size, 2, 3)}, prototypes<Scalar>()));
  visit("bare_graph_map", vq::Map<Scalar>({size, edges}, prototypes<Scalar>()));
  visit("cosine_codebook",
        vq::Codebook<Scalar>(unit_prototypes<Scalar>(), vq::Metric::cosine));  // since format version 3
  visit("bottleneck", bottleneck<Scalar>());
  const vq::Network<Scalar> encoder = network<Scalar>({1, features}, {{2, 1, false, vq::Activation::tanh}, {3}}, 37);
  visit("itlvq_embedding", classifier<Scalar>(vq::Embedding<Scalar>(encoder)));
  visit("network", network<Scalar>({4, 3, 2}, {{3, 2, true, vq::Activation::relu}, {2}}, 35));
  for_each_stream<Scalar>(visit);
}

/// The name of a specimen's file.
template <class Scalar>
std::string file_name(const std::string& name) {
  return name + '_' + vq::Codec<Scalar>::name() + ".pvq";
}

}  // namespace specimens
