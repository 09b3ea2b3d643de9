// Run with any number of ranks. A failed check is printed and fails the run; a hang ends in ctest's timeout.
#include <cstdlib>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>

#include <protovq/mpi.hpp>

#include "same_training.hpp"

namespace {

namespace vq = protovq;
using same_training::Blobs;
using same_training::Data;
using same_training::Outcome;
using vq::Index;

class Checks {
 public:
  explicit Checks(MPI_Comm communicator) : communicator_(communicator), ranks_(vq::mpi_ranks(communicator)) {}

  int run() {
    results_match_one_process();
    one_observer_stops_all();
    bad_input_throws_everywhere();
    different_settings_throw_everywhere();
    failures_in_training_throw_everywhere();
    return failures_;
  }

 private:
  bool is_last() const { return ranks_.rank() == ranks_.count() - 1; }

  void check(bool passed, const std::string& what) {
    if (passed) return;
    std::cerr << "rank " << ranks_.rank() << " of " << ranks_.count() << " failed: " << what << '\n';
    ++failures_;
  }

  template <class Error, class Action>
  void check_throws(const std::string& text, const Action& action) {
    try {
      action();
      check(false, "no error about " + text);
    } catch (const Error& error) {
      check(std::string(error.what()).contains(text), text + " is not in: " + error.what());
    }
  }

  /// Where a rank's rows begin. The shares are uneven, and with `idle_first` rank 0 has none unless it is alone.
  Index start_of(int rank, bool idle_first) const {
    const Index idle = idle_first && ranks_.count() > 1 ? 1 : 0;
    const Index place = std::max<Index>(0, rank - idle);
    return Blobs::rows * place * place / ((ranks_.count() - idle) * (ranks_.count() - idle));
  }
  Index first(bool idle_first = false) const { return start_of(ranks_.rank(), idle_first); }
  Index end(bool idle_first = false) const { return start_of(ranks_.rank() + 1, idle_first); }

  bool same_bits_everywhere(const Outcome& outcome) const {
    std::vector<double> first_ranks = outcome.values;
    int size = static_cast<int>(first_ranks.size());
    MPI_Bcast(&size, 1, MPI_INT, 0, communicator_);
    first_ranks.resize(static_cast<std::size_t>(size));
    MPI_Bcast(first_ranks.data(), size, MPI_DOUBLE, 0, communicator_);
    return first_ranks == outcome.values;
  }

  void results_match_one_process() {
    for (const auto& run : same_training::runs()) {
      const auto compare = [&](const Data& shared, bool weighted, const std::string& layout) {
        const Outcome outcome = run.fit(shared, {});
        check(run.alike(outcome, run.fit(blobs_.in_memory(0, Blobs::rows, weighted), {})), run.name + ", " + layout);
        check(same_bits_everywhere(outcome), run.name + ", " + layout + ": the ranks differ");
      };
      compare(blobs_.in_memory(first(), end(), false, ranks_), false, "uneven shares");
      compare(first(true) == end(true) ? Data(vq::Matrix<double>(), {}, {}, ranks_)
                                       : blobs_.in_memory(first(true), end(true), true, ranks_),
              true, "a rank with an empty matrix");
      compare(
          is_last() ? blobs_.in_chunks(first(), end(), true, ranks_) : blobs_.in_memory(first(), end(), true, ranks_),
          true, "chunks on one rank");
    }
  }

  void one_observer_stops_all() {
    const vq::Observer impatient = [](const vq::Progress& progress) { return progress.iteration < 2; };
    for (const auto& run : same_training::runs()) {
      const Outcome outcome =
          run.fit(blobs_.in_memory(first(), end(), false, ranks_), is_last() ? impatient : vq::Observer());
      check(outcome.stop_reason == vq::StopReason::stopped &&
                run.alike(outcome, run.fit(blobs_.in_memory(0, Blobs::rows, false), impatient)),
            run.name + ", stopped by one rank");
    }
  }

  void bad_input_throws_everywhere() {
    using Error = std::invalid_argument;
    Blobs broken;
    broken.x(Blobs::rows - 1, 2) = std::numeric_limits<double>::quiet_NaN();
    check_throws<Error>("column 2", [&] { broken.in_memory(first(), end(), false, ranks_); });
    check_throws<Error>("column 2", [&] { broken.in_chunks(first(), end(), false, ranks_); });

    const vq::Matrix<double> x = blobs_.x.topRows(10);
    const std::vector<int> y(10, 1);
    check_throws<Error>("9 labels", [&] { Data(x, std::span(y).first(is_last() ? 9 : 10), {}, ranks_); });
    check_throws<Error>("weights has -1", [&] { Data(x, y, std::vector(10, is_last() ? -1 : 1), ranks_); });
    const Eigen::MatrixXd soft = Eigen::MatrixXd::Constant(10, 2, is_last() ? 0.6 : 0.5);
    check_throws<Error>("sums to 1.2", [&] { Data(x, vq::Labels::soft(soft), {}, ranks_); });
    const std::vector<std::uint64_t> huge(10, is_last() ? std::numeric_limits<std::uint64_t>::max() : 1);
    check_throws<Error>("64-bit", [&] { Data(x, huge, {}, ranks_); });
    check_throws<Error>("must be a vector", [&] { Data(x, y, soft.leftCols(is_last() ? 2 : 1), ranks_); });
    check_throws<Error>("0 rows", [&] { Data(x.topRows(0), {}, {}, ranks_); });
    check_throws<Error>("labels",
                        [&] { return vq::Itlvq<double>().fit(Data(x, is_last() ? vq::Labels() : y, {}, ranks_)); });
    if (ranks_.count() == 1) return;
    check_throws<Error>("columns", [&] { Data(x.leftCols(is_last() ? 3 : 4), y, {}, ranks_); });
  }

  void different_settings_throw_everywhere() {
    if (ranks_.count() == 1) return;
    const Data data = blobs_.in_memory(first(), end(), false, ranks_);
    const auto refused = [&](const auto& learner, const auto&... start) {
      check_throws<std::invalid_argument>("other options or another start",
                                          [&] { return learner.fit(data, start...); });
    };
    const Index size = is_last() ? 0 : 4;
    refused(vq::Lloyd<double>({.prototypes = size}));
    refused(vq::Lloyd<double>(), vq::Codebook<double>(blobs_.x.middleRows(size, 3)));
    refused(vq::BatchSom<double>(vq::Topology::chain(size + 2)));
    refused(vq::Itlvq<double>({.epochs = size - 1}));
    check_throws<std::invalid_argument>("threads is -1",
                                        [&] { return vq::Lloyd<double>({.threads = is_last() ? -1 : 1}).fit(data); });
  }

  void failures_in_training_throw_everywhere() {
    const vq::Observer faulty = [](const vq::Progress& /*progress*/) { throw std::runtime_error("a faulty observer"); };
    for (const auto& run : same_training::runs()) {
      check_throws<std::runtime_error>("a faulty observer", [&] {
        run.fit(blobs_.in_memory(first(), end(), false, ranks_), is_last() ? faulty : vq::Observer());
      });
      int passes = 0;
      int good_passes = -1;
      const auto source = [&](const Data::Emit& emit) {
        if (passes++ == good_passes && is_last()) throw std::runtime_error("the disk is gone");
        emit(blobs_.part(first(), end(), false));
      };
      run.fit(Data(source, ranks_), {});
      for (const int good : {1, passes / 2, passes - 1}) {
        passes = 0;
        good_passes = good;
        check_throws<std::runtime_error>("the disk is gone", [&] { run.fit(Data(source, ranks_), {}); });
      }
    }
  }

  MPI_Comm communicator_;
  vq::Ranks ranks_;
  Blobs blobs_;
  int failures_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // The ranks in reverse order, which shows that nothing falls back on MPI_COMM_WORLD.
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -vq::mpi_ranks(MPI_COMM_WORLD).rank(), &reversed);
  const int failures = Checks(reversed).run();
  MPI_Comm_free(&reversed);
  MPI_Finalize();
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
