// Our side of siamese.py.

#include <protovq/learners/siamese.hpp>

#include "harness.hpp"

int main(int argc, char** argv) {
  namespace vq = protovq;
  const bench::Job job(argc, argv);
  const auto samples = job.matrix("samples");
  const auto labels = job.labels("labels");
  const auto shape = job.matrix<vq::Index>("shape");
  const auto table = job.matrix<vq::Index>("layers");
  std::vector<vq::Layer> layers;
  for (vq::Index i = 0; i < table.rows(); ++i) {
    layers.push_back({table(i, 0), table(i, 1), table(i, 2) != 0, static_cast<vq::Activation>(table(i, 3))});
  }

  const vq::Itlvq<float, vq::Embedding<float>> learner(
      {.epochs = 1, .batch_size = 128, .sigma = 1, .pruning = vq::Pruning::none, .hold_out = false},
      vq::Embedding<float>(vq::Network<float>({shape(0), shape(1), shape(2)}, layers)));
  const vq::ItlvqPrototypes<float> start{job.matrix("prototypes"), job.matrix<double>("class_table")};
  const auto fit = [&] { return learner.fit(samples, labels, start).model; };
  const auto queries = job.matrix("queries");
  if (job.name() == "epoch") {
    job.output("predictions", job.time(fit).predict(queries));
  } else {
    const auto model = fit();
    job.output("predictions", job.time([&] { return model.predict(queries); }));
  }
}
