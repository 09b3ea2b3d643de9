#pragma once

// How codebooks, maps and bottlenecks are stored. A model is rebuilt by its public constructor, which checks the parts.

#include <optional>
#include <string>
#include <vector>

#include <protovq/io/format/archive.hpp>
#include <protovq/models/bottleneck.hpp>
#include <protovq/models/codebook.hpp>
#include <protovq/models/labelled_codebook.hpp>
#include <protovq/models/map.hpp>

namespace protovq {

template <>
struct Codec<Metric> : detail::EnumCodec<Metric::cosine> {};

namespace detail {

inline Metric read_metric(Reader& in) { return in.version() >= 3 ? in.get<Metric>() : Metric::euclidean; }

}  // namespace detail

template <Real Scalar>
struct Codec<Codebook<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Codebook"); }
  static void write(Writer& out, const Codebook<Scalar>& book) { out.put(book.prototypes(), book.metric()); }

  static Codebook<Scalar> read(Reader& in) {
    const auto prototypes = in.get<Matrix<Scalar>>();
    return Codebook<Scalar>(prototypes, detail::read_metric(in));
  }
};

template <Real Scalar>
struct Codec<LabelledCodebook<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("LabelledCodebook"); }
  static void write(Writer& out, const LabelledCodebook<Scalar>& book) {
    out.put(book.prototypes(), book.prototype_labels(), book.metric());
  }

  static LabelledCodebook<Scalar> read(Reader& in) {
    const auto prototypes = in.get<Matrix<Scalar>>();
    return {prototypes, in.get<std::vector<Label>>(), detail::read_metric(in)};
  }
};

template <>
struct Codec<Cells> : detail::EnumCodec<Cells::hexagonal> {};

template <>
struct Codec<Lattice> : detail::MemberCodec<Lattice, &Lattice::rows, &Lattice::columns, &Lattice::layers,
                                            &Lattice::cells, &Lattice::wraps> {};

template <>
struct Codec<Topology::Edge> : detail::MemberCodec<Topology::Edge, &Topology::Edge::first, &Topology::Edge::second> {};

template <Real Scalar>
struct Codec<Map<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Map"); }

  static void write(Writer& out, const Map<Scalar>& map) {
    const Topology& topology = map.topology();
    out.put(map.prototypes(), map.metric(), topology.lattice());
    if (!topology.lattice()) out.put(topology.edges(), topology.coordinates());
  }

  static Map<Scalar> read(Reader& in) {
    const auto prototypes = in.get<Matrix<Scalar>>();
    const Metric metric = detail::read_metric(in);
    if (const auto lattice = in.get<std::optional<Lattice>>()) {
      // Checked first, because a few bytes can describe a lattice that takes much memory.
      if (double(lattice->rows) * double(lattice->columns) * double(lattice->layers) != double(prototypes.rows())) {
        detail::throw_damaged("its lattice does not fit its prototypes");
      }
      return {Topology(*lattice), prototypes, metric};
    }
    const auto edges = in.get<std::vector<Topology::Edge>>();
    return {Topology(prototypes.rows(), edges, in.get<Matrix<double>>()), prototypes, metric};
  }
};

template <>
struct Codec<Encoding> : detail::EnumCodec<Encoding::deterministic> {};

template <Real Scalar>
struct Codec<Bottleneck<Scalar>> {
  static std::string name() { return detail::name_with<Scalar>("Bottleneck"); }

  static void write(Writer& out, const Bottleneck<Scalar>& model) {
    out.put(model.prototypes(), model.prior(), model.beta(), model.encoding());
  }

  static Bottleneck<Scalar> read(Reader& in) {
    const auto prototypes = in.get<Matrix<Scalar>>();
    return {prototypes, in.get<std::vector<double>>(), in.get<double>(), in.get<Encoding>()};
  }
};

}  // namespace protovq
