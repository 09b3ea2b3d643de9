#pragma once

// What the system says about the cores. Nothing is remembered, since all of it may change while a process runs.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>
#include <thread>

#include <protovq/check_compiler.hpp>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace protovq {
namespace detail {

/// The first 8 kB of a file, or nothing if it cannot be read.
[[gnu::noinline]] inline std::string head_of(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return {};
  std::array<char, 8192> text{};
  const std::size_t size = std::fread(text.data(), 1, text.size(), file);
  static_cast<void>(std::fclose(file));
  return {text.data(), size};
}

/// How many cores' time the process's control groups allow it, rounded up. `root` is where /proc and /sys lie.
[[gnu::noinline]] inline int core_quota([[maybe_unused]] const std::string& root = "") {
  double cores = std::numeric_limits<int>::max();
#ifdef __linux__
  // A line is "0::/group" in version 2. In version 1, which holds the quota if there are both, it is as
  // "4:cpu,cpuacct:/group".
  const std::string groups = '\n' + head_of(root + "/proc/self/cgroup");
  const std::size_t old_line = std::min({groups.find(":cpu:"), groups.find(":cpu,"), groups.find(",cpu:")});
  const bool old = old_line != std::string::npos;
  const std::size_t first = groups.find('/', old ? old_line : groups.find("\n0::"));
  if (first == std::string::npos) return static_cast<int>(cores);
  // Every parent's quota holds too. A container may see its own group as the topmost.
  for (std::string group = groups.substr(first, groups.find('\n', first) - first);; group.resize(group.rfind('/'))) {
    const std::string folder = root + (old ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup") + group;
    const std::string limit = head_of(folder + (old ? "/cpu.cfs_quota_us" : "/cpu.max"));
    char* rest = nullptr;
    if (const double quota = std::strtod(limit.c_str(), &rest); quota > 0) {  // else "max", -1 or no file
      const double period = std::strtod(old ? head_of(folder + "/cpu.cfs_period_us").c_str() : rest, nullptr);
      if (period > 0) cores = std::min(cores, std::ceil(quota / period));
    }
    if (group.size() <= 1) break;
  }
#endif
  return static_cast<int>(cores);
}

/// How many cores the process may run on.
inline int allowed_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// Whether no seccomp filter watches this thread. One may end the process for setting an affinity, and also for asking
/// about it with prctl.
inline bool is_unfiltered() { return head_of("/proc/thread-self/status").contains("\nSeccomp:\t0"); }

/// Linux may queue a new thread behind its parent for milliseconds while other cores idle. Barring the parent's core
/// for a moment moves it at once, and leaves it free to run anywhere.
inline void move_to_another_core([[maybe_unused]] std::thread& helper) {
#if defined(__linux__) && !defined(__ANDROID__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<std::size_t>(sched_getcpu()), &others);
  pthread_setaffinity_np(helper.native_handle(), sizeof(others), &others);
  pthread_setaffinity_np(helper.native_handle(), sizeof(allowed), &allowed);
#endif
}

}  // namespace detail

/// How many cores the process may use: those that it may run on, within its container's CPU quota.
[[nodiscard]] inline int available_cores() { return std::min(detail::allowed_cores(), detail::core_quota()); }

}  // namespace protovq
