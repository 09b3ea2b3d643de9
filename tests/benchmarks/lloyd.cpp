// Our side of lloyd.py and the suites that share its name.

#include <protovq/learners/lloyd.hpp>

#include "harness.hpp"

namespace {

namespace vq = protovq;

// The peers run in a process that has long been alive. For small data, a new process's first call is mostly loading.
template <class Scalar, class Work>
auto time_warm(const bench::Job& job, const vq::Samples<Scalar>& x, const Work& work) {
  if (x.rows() <= 2000) work();
  return job.time(work);
}

template <class Scalar>
void fit(const bench::Job& job, const vq::Samples<Scalar>& x) {
  const vq::Codebook<Scalar> start(job.matrix<Scalar>("start"));
  const vq::Lloyd<Scalar> lloyd(
      {.max_iterations = job.number("iterations"), .tolerance = 0, .threads = job.number("threads")});
  const auto chunks = [&](const typename vq::Dataset<Scalar>::Emit& emit) {
    const vq::Index chunk = 1'000'000 / x.cols();
    for (vq::Index first = 0; first < x.rows(); first += chunk)
      emit({x.middle_rows(first, std::min(chunk, x.rows() - first))});
  };
  const auto result = time_warm(job, x, [&] {
    return job.name() == "fit" ? lloyd.fit(x, start) : lloyd.fit(vq::Dataset<Scalar>(chunks), start);
  });
  job.output("prototypes", result.model.prototypes());
}

// Stacks the prototypes of several seeds.
template <class Scalar>
void from_seeds(const bench::Job& job, const vq::Samples<Scalar>& x) {
  const vq::Index k = job.number("k");
  const vq::Index seeds = job.number("seeds");
  vq::Matrix<Scalar> stack(seeds * k, x.cols());
  job.time([&] {
    for (vq::Index i = 0; i < seeds; ++i) {
      const auto seed = static_cast<std::uint64_t>(i);
      stack.middleRows(i * k, k) = job.name() == "seeding"
                                       ? vq::kmeans_plus_plus(vq::Dataset<Scalar>(x), k, seed)
                                       : vq::Lloyd<Scalar>({.prototypes = k, .seed = seed}).fit(x).model.prototypes();
    }
    return 0;
  });
  job.output("prototypes", stack);
}

template <class Scalar>
void with_effort(const bench::Job& job, const vq::Samples<Scalar>& x) {
  const vq::Lloyd<Scalar> lloyd({.prototypes = job.number("k"), .effort = vq::Effort{job.number("effort")}});
  job.output("prototypes", job.time([&] { return lloyd.fit(x); }).model.prototypes());
}

template <class Scalar>
void assign(const bench::Job& job, const vq::Samples<Scalar>& x) {
  const vq::Codebook<Scalar> book(job.matrix<Scalar>("prototypes"));
  const int threads = job.number("threads");
  const auto rows = x.matrix();
  job.output("labels", time_warm(job, x, [&] {
               if (job.name() == "assign") return book.assign(x, threads);
               std::vector<vq::Index> labels;
               labels.reserve(static_cast<std::size_t>(x.rows()));
               for (vq::Index i = 0; i < x.rows(); ++i) labels.push_back(book.assign_one(rows.row(i)));
               return labels;
             }));
}

template <class Scalar>
void run(const bench::Job& job) {
  const bool by_columns = job.number("by_columns") != 0;
  auto values = job.matrix<Scalar>("samples");
  if (by_columns) values.transposeInPlace();
  const vq::Samples<Scalar> x = by_columns ? vq::Samples<Scalar>(values).transposed() : vq::Samples<Scalar>(values);
  if (job.name() == "fit" || job.name() == "fit_chunks") return fit(job, x);
  if (job.name() == "defaults" || job.name() == "seeding") return from_seeds(job, x);
  if (job.name() == "effort") return with_effort(job, x);
  assign(job, x);
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  job.number("double") != 0 ? run<double>(job) : run<float>(job);
}
