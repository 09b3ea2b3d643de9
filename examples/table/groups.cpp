#include "groups.hpp"

#include <algorithm>
#include <map>

namespace table {

Groups::Groups(const Model& model, const Data& training) : data(training.sample(100'000)) {
  vq::Table used;
  for (const Field& field : model.reading.fields) used.add(data.table[field.name()]);
  data.table = used;
  of_row = model.assign(data.table);
  Index count = model.prototypes().rows();
  noun = model.label.empty() ? "cluster" : "prototype";
  if (model.map() != nullptr) {
    for (Index& group : of_row) group = model.prototype_region[to_size(group)];
    count = std::ranges::max(model.prototype_region) + 1;
    noun = "region";
  }
  profiles = vq::profiles(data.table, of_row, count, data.y);
}

std::vector<Index> Groups::by_size() const {
  std::vector<Index> order;
  for (Index group = 0; group < std::ssize(profiles); ++group) {
    if (profiles[to_size(group)].rows > 0) order.push_back(group);
  }
  std::ranges::stable_sort(order, {}, [&](Index group) { return -profiles[to_size(group)].rows; });
  return order;
}

std::vector<std::string> Groups::telling_columns() const {
  std::map<std::string, double> variances;  // between the groups
  for (const vq::Profile& profile : profiles) {
    for (const vq::Trait& trait : profile.traits)
      variances[trait.column] += profile.share * trait.effect * trait.effect;
  }
  std::vector<std::string> names;
  for (const vq::Column& column : data.table.columns()) names.push_back(column.name());
  std::ranges::stable_sort(names, {}, [&](const std::string& column) { return -variances[column]; });
  return names;
}

}  // namespace table
