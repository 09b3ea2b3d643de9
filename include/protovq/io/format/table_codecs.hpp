#pragma once

// How a table's coding and the model around it are stored.

#include <string>
#include <utility>
#include <vector>

#include <protovq/io/format/archive.hpp>
#include <protovq/models/table_model.hpp>

namespace protovq {

template <Real Scalar>
struct Codec<ColumnCoding<Scalar>> {
  static void write(Writer& out, const ColumnCoding<Scalar>& column) {
    out.put(column.name, column.category() != nullptr);
    if (const NumberCoding* number = column.number()) {
      out.put(number->typical, number->low, number->high, number->centre, number->factor, number->flags_gaps);
    } else {
      out.put(column.category()->levels, column.category()->codes, column.category()->typical);
    }
  }

  static ColumnCoding<Scalar> read(Reader& in) {
    auto name = in.get<std::string>();
    if (in.get<bool>()) {
      CategoryCoding<Scalar> category;
      in.fill(category.levels, category.codes, category.typical);
      return {std::move(name), std::move(category)};
    }
    NumberCoding number;
    in.fill(number.typical, number.low, number.high, number.centre, number.factor, number.flags_gaps);
    return {std::move(name), number};
  }
};

template <Real Scalar>
struct Codec<TableCoding<Scalar>> {
  static void write(Writer& out, const TableCoding<Scalar>& coding) { out.put(coding.columns()); }
  static TableCoding<Scalar> read(Reader& in) {
    return TableCoding<Scalar>(in.get<std::vector<ColumnCoding<Scalar>>>());
  }
};

template <Storable Inner>
struct Codec<TableModel<Inner>> {
  using Model = TableModel<Inner>;

  static std::string name() { return detail::name_with<Inner>("TableModel"); }
  static void write(Writer& out, const Model& model) { out.put(model.coding(), model.inner(), model.class_names()); }

  static Model read(Reader& in) {
    return {in.get<TableCoding<typename Model::Scalar>>(), in.get<Inner>(), in.get<std::vector<std::string>>()};
  }
};

}  // namespace protovq
