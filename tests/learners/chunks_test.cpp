// Training from a source of chunks gives what training in memory gives.
#include <stdexcept>
#include <tuple>

#include "deploy/same_training.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

namespace chunks_test {

namespace vq = protovq;
using same_training::Blobs;
using same_training::Data;
using vq::Index;

TEST_CASE("chunks train to the same result as rows in memory") {
  const Blobs blobs;
  const bool weighted = GENERATE(false, true);
  for (const auto& run : same_training::runs()) {
    INFO(run.name << (weighted ? ", weighted" : ""));
    CHECK(run.alike(run.fit(blobs.in_chunks(0, Blobs::rows, weighted), {}),
                    run.fit(blobs.in_memory(0, Blobs::rows, weighted), {})));
  }
}

TEST_CASE("a bad value in a chunk is named by its row in the whole data") {
  Blobs blobs;
  blobs.x(700, 2) = std::numeric_limits<double>::infinity();
  CHECK_THROWS_WITH(blobs.in_chunks(0, Blobs::rows, false), test::contains("row 700, column 2"));
}

TEST_CASE("a source that changes or fails between passes ends training with an error") {
  const Blobs blobs;
  Index rows = 0;
  const auto source = [&](const Data::Emit& emit) {
    if (rows == 0) throw std::runtime_error("the disk is gone");
    emit(blobs.part(0, rows, false));
  };
  for (const auto& run : same_training::runs()) {
    INFO(run.name);
    rows = 800;
    const Data data(source);
    for (const Index later : {799, 801}) {
      rows = later;
      CHECK_THROWS_WITH(run.fit(data, {}), test::contains("first gave 800"));
    }
    rows = 0;
    CHECK_THROWS_WITH(run.fit(data, {}), "the disk is gone");
  }
}

TEST_CASE("a source whose labels show that its rows changed places is an error") {
  const Blobs blobs;
  Index first = 0;
  const Data data([&](const Data::Emit& emit) { emit(blobs.part(first, first + 800, false)); });
  first = 1;
  CHECK_THROWS_WITH(vq::Itlvq<double>().fit(data), test::contains("row 299") && test::contains("keep their order"));
}

TEST_CASE("no learner gathers the chunks into one matrix") {
  constexpr Index chunks = 48;
  const vq::Matrix<double> chunk = test::uniform_rows(1024, 128, 1);  // 1 MiB
  std::vector<int> y(1024);
  for (std::size_t i = 0; i < y.size(); i += 2) y[i] = 1;
  const Data data([&](const Data::Emit& emit) {
    for (Index i = 0; i < chunks; ++i) emit({chunk, y});
  });
  const test::Allocations used = test::allocations_of([&] {
    std::ignore = vq::Lloyd<double>({.prototypes = 3, .max_iterations = 1}).fit(data);
    std::ignore = vq::BatchSom<double>(vq::Topology::ring(3), {.epochs = 1}).fit(data);
    std::ignore =
        vq::Itlvq<double>({.max_prototypes = 2, .epochs = 1}, vq::LearnedMetric<double>::diagonal()).fit(data);
  });
  CHECK(used.largest < (chunks << 20) / 2);
}

}  // namespace chunks_test
