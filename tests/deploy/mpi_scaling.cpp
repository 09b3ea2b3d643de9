// Times each learner on rank 0 alone and then on all ranks, with one thread a rank, and counts the bytes reduced.
#include <chrono>
#include <cstdio>
#include <thread>
#include <tuple>

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/mpi.hpp>

#include "large_rows.hpp"

namespace {

namespace vq = protovq;
using vq::Index;

constexpr Index rows = 1'000'000;

/// A barrier that leaves the processor to the ranks that still work.
void wait_for_all() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

struct Timing {
  double seconds = 0;
  double objective = 0;
  std::size_t bytes = 0;  // in the last iteration
};

template <class Learner>
Timing timed(const Learner& learner, MPI_Comm communicator) {
  const vq::Ranks plain = vq::mpi_ranks(communicator);
  std::size_t bytes = 0;
  const vq::Ranks counted(plain.rank(), plain.count(), [&](std::span<double> values) {
    bytes += values.size_bytes();
    plain.sum(values);
  });
  const Index first = rows * plain.rank() / plain.count();
  const Index count = rows * (plain.rank() + 1) / plain.count() - first;
  const vq::Matrix<float> x = large_rows::samples(first, count);
  const std::vector<int> y = large_rows::labels(first, count);

  Timing timing;
  MPI_Barrier(communicator);
  const double start = MPI_Wtime();
  std::ignore = learner.fit(vq::Dataset<float>(x, y, {}, counted), [&](const vq::Progress& progress) {
    timing.bytes = std::exchange(bytes, 0);
    timing.objective = progress.objective;
  });
  timing.seconds = MPI_Wtime() - start;
  return timing;
}

template <class Learner>
void compare(const char* name, const Learner& learner) {
  const bool leads = vq::mpi_ranks(MPI_COMM_WORLD).rank() == 0;
  const Timing alone = leads ? timed(learner, MPI_COMM_SELF) : Timing();
  wait_for_all();
  const Timing shared = timed(learner, MPI_COMM_WORLD);
  if (!leads) return;
  std::printf("| %s | %.2f | %.2f | %.2f | %.7g | %.7g | %zu |\n", name, alone.seconds, shared.seconds,
              alone.seconds / shared.seconds, alone.objective, shared.objective, shared.bytes);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (vq::mpi_ranks(MPI_COMM_WORLD).rank() == 0) {
    std::puts(
        "| Job | Seconds, 1 rank | all ranks | Speed-up | Objective, 1 rank | all ranks | Bytes, last iteration |");
  }
  compare("Lloyd", vq::Lloyd<float>({.prototypes = 256, .max_iterations = 10, .tolerance = 0, .threads = 1}));
  compare("BatchSom", vq::BatchSom<float>(vq::Topology::hexagonal(16, 16), {.epochs = 10, .threads = 1}));
  compare("Itlvq", vq::Itlvq<float>({.max_prototypes = 100, .epochs = 2, .threads = 1}));
  compare("Itlvq, batches of 8,192",
          vq::Itlvq<float>({.max_prototypes = 100, .epochs = 2, .batch_size = 8192, .threads = 1}));
  MPI_Finalize();
}
