// Our side of recipes.py and awkward.py: the default classifier, with other recipes if they are given.
#include <cstring>

#include <protovq/learners/itlvq.hpp>

#include "harness.hpp"

int main(int argc, char** argv) {
  namespace vq = protovq;
  const bench::Job job(argc, argv);
  vq::ItlvqOptions options{.max_prototypes = job.number<vq::Index>("budget"),
                           .seed = job.number<std::uint64_t>("seed"),
                           .threads = job.number("threads"),
                           .hold_out = job.name() != "one_run"};
  const auto constants = job.matrix<double>("recipes");  // a row for each recipe; a single number for the default ones
  for (vq::Index i = 0; constants.size() > 1 && i < constants.rows(); ++i) {
    if (sizeof(double) * std::size_t(constants.cols()) != sizeof(vq::ItlvqRecipe)) return 2;
    std::memcpy(static_cast<void*>(&options.recipes.emplace_back()), &constants(i, 0), sizeof(vq::ItlvqRecipe));
  }

  const auto x = job.matrix<float>("samples");
  const auto y = job.labels("labels");
  const auto [model, report] = job.time([&] { return vq::Itlvq<float>(options).fit(x, y); });
  job.output("probabilities", model.predict_proba(job.matrix<float>("queries"), options.threads));
  job.output("prototypes", static_cast<double>(model.size()));
  job.output("relevances", model.relevances());
  job.output("held_out", report.held_out.value_or(vq::HeldOut()).loss);
  job.output("recipe", Eigen::Map<const Eigen::VectorXd>(&report.settings.recipes[0].size,
                                                         sizeof(vq::ItlvqRecipe) / sizeof(double)));
}
