// Our side of cluster_scores.py.

#include <protovq/evaluation/cluster_scores.hpp>

#include "harness.hpp"

namespace vq = protovq;

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  const auto x = job.matrix("samples");
  const auto groups = job.labels("groups");
  job.output("score", job.time([&] {
    if (job.name() == "silhouette") return vq::silhouette(x, groups, {.most_rows = x.rows()}).mean;
    return job.name() == "Davies-Bouldin" ? vq::davies_bouldin(x, groups) : vq::calinski_harabasz(x, groups);
  }));
  return 0;
}
