// Trains on a file of 512 MiB under a cap of 128 MiB, then on the same rows in memory, and compares. For Linux.
// Usage: memory_cap SCRATCH_FILE
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <new>
#include <vector>

#include <sys/resource.h>

#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/lloyd.hpp>

#include "large_rows.hpp"

namespace {

namespace vq = protovq;
using vq::Index;
using Data = vq::Dataset<float>;

constexpr Index rows = Index{1} << 20;
constexpr Index chunk_rows = 10'000;
constexpr Index row_bytes = large_rows::features * sizeof(float);

struct Result {
  const char* learner;
  vq::Matrix<float> prototypes;
  double objective;
  double seconds;
};

std::vector<Result> train_all(const Data& data) {
  std::vector<Result> results;
  const auto train = [&](const char* name, const auto& learner) {
    double objective = 0;
    const auto start = std::chrono::steady_clock::now();
    const auto fit = learner.fit(data, [&](const vq::Progress& progress) { objective = progress.objective; });
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    results.push_back({name, fit.model.prototypes(), objective, taken.count()});
  };
  train("Lloyd", vq::Lloyd<float>({.prototypes = 64, .max_iterations = 10}));
  train("BatchSom", vq::BatchSom<float>(vq::Topology::hexagonal(8, 8), {.epochs = 10}));
  train("Itlvq", vq::Itlvq<float>({.max_prototypes = 30, .epochs = 1}));
  return results;
}

void write_rows(const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (Index first = 0; first < rows; first += chunk_rows) {
    const vq::Matrix<float> x = large_rows::samples(first, std::min(chunk_rows, rows - first));
    file.write(reinterpret_cast<const char*>(x.data()), x.rows() * row_bytes).flush();
  }
}

bool fits_in_memory(Index count) {
  try {
    return large_rows::samples(0, count).sum() > 0;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || std::filesystem::exists(argv[1])) {
    std::puts("usage: memory_cap SCRATCH_FILE, a file that does not exist yet");
    return 2;
  }
  const std::filesystem::path path = argv[1];
  write_rows(path);

  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  const rlimit cap{rows * row_bytes / 4, before.rlim_max};
  if (setrlimit(RLIMIT_DATA, &cap) != 0 || fits_in_memory(rows / 4)) {
    std::puts("this system does not enforce the cap");
    std::filesystem::remove(path);
    return 1;
  }
  const std::vector<Result> capped = train_all(Data([&](const Data::Emit& emit) {
    std::ifstream file(path, std::ios::binary);
    vq::Matrix<float> x(chunk_rows, large_rows::features);
    for (Index first = 0; file.read(reinterpret_cast<char*>(x.data()), chunk_rows * row_bytes).gcount() > 0;) {
      const Index count = file.gcount() / row_bytes;
      emit({x.topRows(count), large_rows::labels(first, count)});
      first += count;
    }
  }));
  std::filesystem::remove(path);

  setrlimit(RLIMIT_DATA, &before);
  const vq::Matrix<float> x = large_rows::samples(0, rows);
  const std::vector<Result> in_memory = train_all(Data(x, large_rows::labels(0, rows)));

  std::puts(
      "| Learner | Largest difference in a prototype | Objective in memory | capped | Seconds in memory | capped |");
  bool same = true;
  for (std::size_t i = 0; i < capped.size(); ++i) {
    const Result& a = in_memory[i];
    const Result& b = capped[i];
    const double difference =
        a.prototypes.rows() == b.prototypes.rows() ? (a.prototypes - b.prototypes).cwiseAbs().maxCoeff() : 1;
    std::printf("| %s | %.2g | %.9g | %.9g | %.1f | %.1f |\n", a.learner, difference, a.objective, b.objective,
                a.seconds, b.seconds);
    same = same && difference < 1e-4;
  }
  return same ? 0 : 1;
}
