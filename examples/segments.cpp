// Finds the groups in a table of numbers, categories and gaps, says what sets each apart, and draws them.
#include <print>
#include <ranges>

#include <protovq/evaluation/choose_clusters.hpp>
#include <protovq/evaluation/profiles.hpp>
#include <protovq/features/coded_table.hpp>
#include <protovq/io/svg.hpp>

#include "support/plain_table.hpp"
#include "support/program.hpp"

namespace vq = protovq;

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, "segments TABLE.csv", 1, 1);
  const vq::Table table = support::read_table(arguments[0]);

  const vq::CodedTable<float> coded(table);  // numbers of equal spread, and a flag for each level
  const auto [model, shows_groups, scores] = vq::choose_clusters(coded.matrix());
  const std::vector<vq::Index> groups = model.assign(coded.matrix());
  if (!shows_groups) std::println("The table shows no groups; this is only the best way to cut it.");

  for (const auto& [group, profile] : std::views::enumerate(vq::profiles(table, groups, model.size()))) {
    std::println("group {}: {} rows", group, profile.rows);
    for (const vq::Trait& trait : profile.traits | std::views::take(3)) {
      if (const auto& level = trait.marked) {
        std::println("  {} is '{}' in {:.0f}% (overall {:.0f}%)", trait.column, level->level, 100 * level->share,
                     100 * level->overall);
      } else {
        std::println("  {} is about {:g} (overall {:g})", trait.column, trait.quartiles.median, trait.overall.median);
      }
    }
  }
  vq::svg::GroupOptions axes;
  for (const auto& column : coded.coding().columns()) {
    axes.feature_names.append_range(std::views::repeat(column.name, column.width()));
  }
  const vq::svg::Picture rows = vq::svg::groups(coded.matrix(), groups, axes);
  support::save(vq::svg::side_by_side({rows, vq::svg::scores(scores, model.size())}), "segments.svg");
  std::println("groups={} shows_groups={:d}", model.size(), shows_groups);
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
