// The model's file.
#include "model.hpp"

#include <algorithm>
#include <stdexcept>

#include <protovq/io/save_load.hpp>

namespace table {
namespace {

/// Before format version 3 every column was a number, and the learners saw (value - centre) / scale.
struct ScaledColumn {
  std::string name;
  double centre = 0;
  double scale = 1;
};

bool parts_fit(const Model& model) {
  const Index size = model.prototypes().rows();
  const auto is_named = [&](Label label) { return label >= 0 && label < std::ssize(model.names); };
  const auto is_for_each = [&](const auto& values, bool needed) { return std::ssize(values) == (needed ? size : 0); };
  return std::ranges::equal(model.reading.fields, model.coding().columns(), {}, &Field::name,
                            &vq::ColumnCoding<float>::name) &&
         is_for_each(model.prototype_rows, true) && is_for_each(model.prototype_class, !model.label.empty()) &&
         is_for_each(model.prototype_hits, !model.prototype_hits.empty()) &&
         is_for_each(model.prototype_region, !model.prototype_region.empty()) &&
         std::ranges::all_of(model.prototype_class, is_named) && std::ranges::all_of(model.classes(), is_named);
}

}  // namespace
}  // namespace table

namespace protovq {

template <>
struct Codec<table::ScaledColumn> : detail::MemberCodec<table::ScaledColumn, &table::ScaledColumn::name,
                                                        &table::ScaledColumn::centre, &table::ScaledColumn::scale> {};

template <>
struct Codec<table::Kind> : detail::EnumCodec<table::Kind::hour> {};

template <>
struct Codec<table::DateOrder> : detail::EnumCodec<table::DateOrder::month_first> {};

template <>
struct Codec<table::Field> : detail::MemberCodec<table::Field, &table::Field::source, &table::Field::kind,
                                                 &table::Field::unit, &table::Field::order> {};

template <>
struct Codec<table::Reading> : detail::MemberCodec<table::Reading, &table::Reading::fields, &table::Reading::decimal,
                                                   &table::Reading::separator> {};

template <>
struct Codec<table::Model> {
  static std::string name() { return "TableModel"; }

  static void write(Writer& out, const table::Model& model) {
    std::visit([&](const auto& learned) { out.put(model.learned.index(), learned); }, model.learned);
    out.put(model.reading, model.label, model.names, model.prototype_class, model.prototype_rows, model.prototype_hits,
            model.prototype_region);
  }

  static table::Model read(Reader& in) {
    const auto method = in.get<std::size_t>();
    if (method > 2) throw std::invalid_argument("its method is unknown");
    table::Model model = method == 0   ? read_learned<ItlvqClassifier<float>>(in)
                         : method == 1 ? read_learned<Codebook<float>>(in)
                                       : read_learned<Map<float>>(in);
    in.fill(model.label, model.names, model.prototype_class, model.prototype_rows);
    if (in.version() >= 3) in.fill(model.prototype_hits, model.prototype_region);
    if (!table::parts_fit(model)) throw std::invalid_argument("its names do not fit its prototypes");
    return model;
  }

  template <class Inner>
  static table::Model read_learned(Reader& in) {
    if (in.version() >= 3) return {in.get<TableModel<Inner>>(), in.get<table::Reading>()};
    auto inner = in.get<Inner>();
    table::Reading reading;
    std::vector<ColumnCoding<float>> columns;
    for (const auto& [column, centre, scale] : in.get<std::vector<table::ScaledColumn>>()) {
      const double reach = 1e9 * scale;
      reading.fields.push_back({column});
      columns.push_back({column, NumberCoding{centre, centre - reach, centre + reach, centre, 1 / scale}});
    }
    return {TableModel<Inner>(TableCoding<float>(std::move(columns)), std::move(inner)), std::move(reading)};
  }
};

}  // namespace protovq

void table::save_model(const Model& model, const std::filesystem::path& file) { vq::save(model, file); }

table::Model table::load_model(const std::filesystem::path& file) { return vq::load<Model>(file); }
