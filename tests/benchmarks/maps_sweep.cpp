// Our side of maps_sweep.py.

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/kohonen.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/som.hpp>

#include "harness.hpp"

namespace vq = protovq;

template <class Scalar, int Order>
void run(const bench::Job& job) {
  const Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Order> x = job.matrix<Scalar>("samples");
  const vq::LabelledCodebook<Scalar> start(job.matrix<Scalar>("start"), job.labels("start_labels"));
  const int side = job.number("side");
  const int epochs = job.number("epochs");
  const auto radius = vq::Schedule::linear(job.number<double>("first_radius"), 0);
  constexpr auto bubble = vq::Neighbourhood::bubble;
  const vq::Som<Scalar> som(vq::Topology::hexagonal(side, side),
                            {epochs * x.rows(), vq::Schedule::linear(0.05, 0.01), radius, bubble});
  if (job.name() == "lvq1") {
    const auto y = job.labels("labels");
    job.time([&] { return vq::Lvq1<Scalar>({.steps = epochs * x.rows()}).fit(x, y, start); });
  } else if (job.name() == "kohonen") {
    job.time([&] { return vq::Kohonen<Scalar>({.steps = epochs * x.rows()}).fit(x, start); });
  } else if (job.name() == "online") {
    job.time([&] { return som.fit(x, start); });
  } else if (job.name() == "one by one") {
    job.time([&] {
      vq::Stream stream = som.stream(start);
      while (stream.step() < stream.steps()) stream.learn_one(x.row(stream.step() % x.rows()));
      return stream.model();
    });
  } else {
    job.time(
        [&] { return vq::BatchSom<Scalar>(vq::Topology::grid(side, side), {epochs, radius, bubble}).fit(x, start); });
  }
}

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  if (job.number("double_by_columns") != 0) {
    run<double, Eigen::ColMajor>(job);
  } else {
    run<float, Eigen::RowMajor>(job);
  }
  return 0;
}
