// Our side of maps.py and map_defaults.py.

#include <numbers>
#include <string>

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/som.hpp>

#include "harness.hpp"

namespace vq = protovq;

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  const auto x = job.matrix("samples");
  const auto seed = job.number<std::uint64_t>("seed");
  const auto fit = [&](const auto& learner, const auto&... more) {
    job.output("prototypes", job.time([&] { return learner.fit(x, more...); }).model.prototypes());
  };

  if (job.name() == "lvq1") {
    fit(vq::Lvq1<float>({.steps = job.number("steps"), .learning_rate = vq::Schedule::linear(0.03, 0), .seed = seed}),
        job.labels("labels"), vq::LabelledCodebook<float>(job.matrix("start"), job.labels("start_labels")));
    return 0;
  }

  const int side = job.number("side");
  const bool online = job.name().starts_with("online");
  if (job.name().ends_with("defaults")) {
    const vq::Topology grid = vq::Topology::grid(side, side);
    online ? fit(vq::Som<float>(grid, {.seed = seed})) : fit(vq::BatchSom<float>(grid, {.seed = seed}));
    return 0;
  }

  const vq::Codebook<float> start(job.matrix("start"));
  const int length = job.number("length");
  const bool bubble = job.name().ends_with("bubble");
  const auto shape = bubble ? vq::Neighbourhood::bubble : vq::Neighbourhood::gaussian;
  vq::Schedule radius = bubble ? vq::Schedule::linear(job.number("radius"), 0)
                               : vq::Schedule::linear(std::numbers::sqrt2 * job.number("width"), std::numbers::sqrt2);
  if (online) {
    const auto rate = bubble ? vq::Schedule::linear(0.05, 0.01) : vq::Schedule::linear(0.1, 0);
    fit(vq::Som<float>(vq::Topology::hexagonal(side, side),
                       {length, rate, radius, shape, vq::UnitDistance::euclidean, {}, seed}),
        start);
  } else {
    // R's last epoch stops one step short of the last radius, and its bubble on a square grid is a square.
    if (bubble) radius.last = radius.first / length;
    const vq::Topology grid = vq::Topology::grid(side, side, vq::Cells::square_with_diagonals);
    fit(vq::BatchSom<float>(grid,
                            {length, radius, shape, bubble ? vq::UnitDistance::graph : vq::UnitDistance::euclidean}),
        start);
  }
  return 0;
}
