// Our side of lloyd.py.

#include <protovq/learners/lloyd.hpp>

#include "harness.hpp"

int main(int argc, char** argv) {
  namespace vq = protovq;
  const bench::Job job(argc, argv);
  const auto samples = job.matrix("samples");
  const vq::Codebook<float> start(job.matrix("start"));
  const vq::Lloyd<float> lloyd({.max_iterations = job.number("iterations"), .tolerance = 0});
  job.output("prototypes", job.time([&] { return lloyd.fit(samples, start); }).model.prototypes());
}
