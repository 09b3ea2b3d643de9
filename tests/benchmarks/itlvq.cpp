// Our side of itlvq.py, itlvq_sweep.py and accuracy.py.
#include <protovq/learners/itlvq.hpp>
#include <protovq/representations/tangent.hpp>

#include "harness.hpp"

namespace itlvq_benchmark {

namespace vq = protovq;

vq::ItlvqOptions options_of(const bench::Job& job, vq::Index features) {
  const auto seed = job.number<std::uint64_t>("seed");
  if (job.name() == "paper") return vq::ItlvqOptions::paper_on_mnist(seed);
  const auto budget = job.number<vq::Index>("budget");
  if (job.name() != "epochs") return {.max_prototypes = budget, .seed = seed};
  // The steps that the PyTorch side takes: straight curves, and a diagonal metric for wide data.
  const vq::ItlvqRecipe plain{.evenness = 0, .mixing_rank = features > 100 ? 0 : double(features), .bend_rate = 0};
  return {.start_prototypes = budget,
          .epochs = job.number<vq::Index>("epochs"),
          .pruning = vq::Pruning::none,
          .seed = seed,
          .hold_out = false,
          .recipes = {plain}};
}

template <class Scalar, class Function, class Layout>
void run(const bench::Job& job) {
  const Layout x = job.matrix<Scalar>("samples");
  const Layout queries = job.matrix<Scalar>("queries");
  const auto y = job.labels("labels");
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::time_point> ends;
  const auto fit = [&] {
    const auto note_end = [&](const vq::Progress&) { ends.push_back(Clock::now()); };
    return vq::Itlvq<Scalar, Function>(options_of(job, x.cols())).fit(x, y, {.observer = note_end}).model;
  };
  const bool times_prediction = job.name().starts_with("predict");
  const auto model = times_prediction ? fit() : job.time(fit);

  if (job.name() == "epochs") {  // the steps alone, as on PyTorch's side
    const auto iterations = static_cast<double>(ends.size());
    job.output("seconds",
               std::chrono::duration<double>(ends.back() - ends.front()).count() * iterations / (iterations - 1));
  }

  const auto predict = [&] {
    if (job.name() != "predict_one") return model.predict(queries, job.name() == "predict_serial" ? 1 : 0);
    std::vector<vq::Label> labels(static_cast<std::size_t>(queries.rows()));
    for (vq::Index i = 0; vq::Label& label : labels) label = model.predict_one(queries.row(i++));
    return labels;
  };
  job.output("predicted", times_prediction ? job.time(predict) : predict());
  job.output("confidence", model.predict_proba(queries).rowwise().maxCoeff());
  job.output("prototypes", static_cast<double>(model.prototypes().rows()));
}

}  // namespace itlvq_benchmark

int main(int argc, char** argv) {
  using itlvq_benchmark::run;
  const bench::Job job(argc, argv);
  switch (job.number("model")) {  // the list MODELS in itlvq.py
    case 0:
      run<float, protovq::LearnedMetric<float>, bench::Matrix<float>>(job);
      break;
    case 1:
      run<float, protovq::Gaussian<float>, bench::Matrix<float>>(job);
      break;
    case 2:
      run<float, protovq::Tangent<float>, bench::Matrix<float>>(job);
      break;
    case 3:
      run<float, protovq::LearnedMetric<float>, Eigen::MatrixXf>(job);
      break;
    default:
      run<double, protovq::LearnedMetric<double>, bench::Matrix<double>>(job);
  }
}
