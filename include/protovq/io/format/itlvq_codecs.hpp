#pragma once

// How ITLVQ's classifier and its representations are stored.

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <protovq/io/format/archive.hpp>
#include <protovq/models/itlvq_classifier.hpp>
#include <protovq/representations/gaussian.hpp>
#include <protovq/representations/learned_metric.hpp>
#include <protovq/representations/tangent.hpp>

namespace protovq {

/// Stored as a plain matrix, since the padding is no part of the format.
template <Real Scalar>
struct Codec<PaddedMatrix<Scalar>> {
  static void write(Writer& out, const PaddedMatrix<Scalar>& matrix) { out.put(Matrix<Scalar>(matrix.panel())); }
  static PaddedMatrix<Scalar> read(Reader& in) { return PaddedMatrix<Scalar>(in.get<Matrix<Scalar>>()); }
};

template <Real Scalar>
struct Codec<FeatureScaling<Scalar>> {
  static void write(Writer& out, const FeatureScaling<Scalar>& scaling) {
    out.put(Vector<Scalar>(scaling.centre()), Vector<Scalar>(scaling.factor()));
  }

  static FeatureScaling<Scalar> read(Reader& in) {
    const auto centre = in.get<Vector<Scalar>>();
    return {centre, in.get<Vector<Scalar>>()};
  }
};

template <Real Scalar>
struct Codec<FeatureSpace<Scalar>> {
  static void write(Writer& out, const FeatureSpace<Scalar>& space) {
    const auto& [curves, whitening] = space;
    for (const ConstPanel<Scalar>& part : {curves.centre(), curves.knots(), curves.slopes(), whitening.axes()})
      out.put(Samples<Scalar>(part).copy());
    out.put(whitening.factors());
  }
  static FeatureSpace<Scalar> read(Reader& in) {
    std::array<Matrix<Scalar>, 4> parts;
    for (Matrix<Scalar>& part : parts) in.fill(part);
    const auto& [centre, knots, slopes, axes] = parts;
    return {{centre, knots, slopes}, {axes, in.get<Vector<Scalar>>()}};
  }
};

template <Real Scalar>
struct Codec<Gaussian<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Gaussian"); }
  static void write(Writer& /*out*/, const Gaussian<Scalar>& /*gaussian*/) {}
  static Gaussian<Scalar> read(Reader& /*in*/) { return {}; }
};

template <>
struct Codec<MetricShape> : detail::EnumCodec<MetricShape::matrix> {};

template <Real Scalar>
struct Codec<LearnedMetric<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("LearnedMetric"); }

  static void write(Writer& out, const LearnedMetric<Scalar>& metric) {
    out.put(metric.shape(), metric.rank(), metric.parameters(), metric.gates());
  }

  static LearnedMetric<Scalar> read(Reader& in) {
    const auto shape = in.get<MetricShape>();
    LearnedMetric<Scalar> metric(shape, in.get<Index>());
    in.fill(metric.parameters());
    if (in.version() >= 3) {
      in.fill(metric.gates());
    } else if (shape == MetricShape::diagonal) {  // the parameters were the gates
      std::swap(metric.parameters(), metric.gates());
    } else if (!metric.parameters().empty()) {
      metric.gates() = padded_copy<Scalar>(Matrix<Scalar>::Ones(1, metric.parameters().cols()));
    }
    return metric;
  }
};

template <Real Scalar>
struct Codec<Tangent<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Tangent"); }
  static void write(Writer& out, const Tangent<Scalar>& tangent) { out.put(tangent.rank(), tangent.parameters()); }

  static Tangent<Scalar> read(Reader& in) {
    Tangent<Scalar> tangent(in.get<Index>());
    in.fill(tangent.parameters());
    return tangent;
  }
};

template <Real Scalar, Representation<Scalar> Function>
  requires Storable<Function>
struct Codec<ItlvqClassifier<Scalar, Function>> {
  using Model = ItlvqClassifier<Scalar, Function>;

  static std::string name() { return detail::name_with<Scalar, Function>("ItlvqClassifier"); }

  static void write(Writer& out, const Model& model) {
    out.put(model.prototypes(), model.classes(), model.class_table(), model.prior(), model.sigma(), model.space(),
            model.representation(), model.bias(), model.relevances());
  }

  static Model read(Reader& in) {
    // Before version 3 the curves were straight: a scaling here, and since version 2 its limits at the end.
    std::optional<FeatureScaling<Scalar>> scaling;
    const auto read_space = [&]() -> FeatureSpace<Scalar> {
      if (in.version() >= 3) return in.get<FeatureSpace<Scalar>>();
      return {FeatureCurves<Scalar>(scaling.emplace(in.get<FeatureScaling<Scalar>>()))};
    };
    typename Model::Parts parts{.prototypes = in.get<Matrix<Scalar>>(),
                                .classes = in.get<std::vector<Label>>(),
                                .class_table = in.get<Matrix<Scalar>>(),
                                .prior = in.get<Vector<Scalar>>(),
                                .sigma = in.get<Vector<Scalar>>(),
                                .space = read_space(),
                                .representation = in.get<Function>()};
    if (in.version() == 2) parts.space.curves = FeatureCurves<Scalar>(*scaling, in.get<Vector<Scalar>>());
    if (in.version() >= 3) in.fill(parts.bias, parts.relevances);
    // Checked first, because the model makes room for the prototypes' codes.
    if constexpr (requires { parts.representation.encoder().inputs(); }) {
      if (parts.representation.encoder().inputs() != parts.prototypes.cols()) {
        detail::throw_damaged("its encoder does not fit its prototypes");
      }
    }
    return Model(std::move(parts));
  }
};

}  // namespace protovq
