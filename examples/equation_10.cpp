// The paper's recursion, chained by hand from its public lines, beside the trainer's preset from the same start.
#include <print>
#include <vector>

#include <protovq/learners/itlvq.hpp>

#include "support/moons.hpp"

namespace vq = protovq;
namespace itlvq = protovq::itlvq;
using Eigen::MatrixXd;

int main() {
  const auto moons = support::two_moons(1000, 0.05, 0);
  const MatrixXd x = moons.X.cast<double>();
  const Eigen::ArrayXd second = Eigen::VectorXi::Map(moons.y.data(), x.rows()).cast<double>();
  const MatrixXd y = (MatrixXd(x.rows(), 2) << 1 - second, second).finished();  // p(j|x)
  const Eigen::VectorXd p_x = Eigen::VectorXd::Constant(x.rows(), 1.0 / double(x.rows()));
  const vq::ItlvqOptions::Paper paper;
  const vq::Gaussian<double> gaussian;

  const vq::ItlvqPrototypes<double> start{x(Eigen::seqN(0, 20, 49), Eigen::seqN(0, 2)), MatrixXd::Constant(20, 2, 0.5)};
  MatrixXd w = start.prototypes;
  MatrixXd table = start.class_table;  // p(j|w)
  for (vq::Index iteration = 0; iteration < paper.iterations; ++iteration) {
    const double beta = paper.beta.at(iteration, paper.iterations);
    const MatrixXd log_s = itlvq::log_representation(gaussian.distances(x, w), paper.sigma);
    const MatrixXd q = itlvq::assignment(log_s, y, table, beta);  // line 1
    const MatrixXd joint = itlvq::joint(q, y, p_x);
    const Eigen::VectorXd prior = itlvq::prior(joint);  // line 2
    table = itlvq::class_table(joint);                  // line 3
    w = itlvq::moved_prototypes(gaussian, x, w, itlvq::slopes(log_s, q, p_x, paper.sigma, beta),
                                paper.epsilon);  // line 4
    const std::vector<vq::Index> kept = itlvq::survivors(prior, table, paper.theta);
    const auto rows = Eigen::VectorX<vq::Index>::Map(kept.data(), std::ssize(kept));
    w = w(rows, Eigen::seqN(0, 2)).eval();
    table = table(rows, Eigen::seqN(0, 2)).eval();
  }

  const auto model =
      vq::Itlvq<double, vq::Gaussian<double>>(vq::ItlvqOptions::paper(paper)).fit(x, moons.y, start).model;
  const bool agrees = model.size() == w.rows() && model.prototypes().isApprox(w, 1e-9);
  std::println("prototypes={} agrees_with_the_trainer={}", w.rows(), agrees);
  return agrees ? 0 : 1;
}
