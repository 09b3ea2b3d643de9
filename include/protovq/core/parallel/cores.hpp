#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#endif

namespace protovq {

/// How many cores the process may use.
inline int available_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

namespace detail {

/// Linux may queue a new thread behind its parent for milliseconds while other cores idle. Barring the parent's core
/// for a moment moves it at once, and leaves it free to run anywhere.
inline void move_to_another_core([[maybe_unused]] std::thread& helper) {
#if defined(__linux__) && !defined(__ANDROID__)
  if (prctl(PR_GET_SECCOMP) > 0) return;  // a sandbox may end the process for this, instead of refusing
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<std::size_t>(sched_getcpu()), &others);
  pthread_setaffinity_np(helper.native_handle(), sizeof(others), &others);
  pthread_setaffinity_np(helper.native_handle(), sizeof(allowed), &allowed);
#endif
}

}  // namespace detail
}  // namespace protovq
