#pragma once

// Data-parallel training over MPI. This is the only header that needs it, and protovq.hpp leaves it out.

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>

#include <mpi.h>

#include <protovq/core/data/dataset.hpp>
#include <protovq/core/errors.hpp>
#include <protovq/core/parallel/ranks.hpp>

namespace protovq {
namespace detail {

/// A call returns an error only if the communicator's error handler lets it.
inline void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error("protovq: MPI failed: " + std::string(text.data(), to_size(length)));
}

inline void all_reduce(MPI_Comm communicator, std::span<double> values) {
  while (!values.empty()) {
    const std::size_t count = std::min<std::size_t>(values.size(), std::numeric_limits<int>::max());
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(count), MPI_DOUBLE, MPI_SUM, communicator));
    values = values.subspan(count);
  }
}

}  // namespace detail

/// The ranks of `communicator`, to give to a `Dataset`. The communicator must outlive that data set. Only the thread
/// that calls `fit` calls MPI, so MPI_THREAD_FUNNELED is enough.
[[nodiscard]] inline Ranks mpi_ranks(MPI_Comm communicator) {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  detail::require(initialised != 0 && finalised == 0, "mpi_ranks must be called between MPI_Init and MPI_Finalize");
  detail::require(communicator != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  detail::check_mpi(MPI_Comm_test_inter(communicator, &joins_two_groups));
  detail::require(joins_two_groups == 0, "the communicator is an intercommunicator; merge its groups first");

  int rank = 0;
  int count = 0;
  detail::check_mpi(MPI_Comm_rank(communicator, &rank));
  detail::check_mpi(MPI_Comm_size(communicator, &count));
  return {rank, count, [communicator](std::span<double> values) { detail::all_reduce(communicator, values); }};
}

}  // namespace protovq
