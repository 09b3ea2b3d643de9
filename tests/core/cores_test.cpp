// Threads under the limits that containers and sandboxes set.
#ifdef __linux__

#include <array>
#include <atomic>
#include <limits>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <protovq/core/parallel/workers.hpp>

#include "support/catch.hpp"
#include "support/process.hpp"

namespace cores_test {

namespace vq = protovq;
using vq::Index;

/// Whether a job that is worth four threads gets done.
bool shares_work() {
  std::atomic<Index> sum = 0;
  vq::Workers(4).for_each(100, /*task_cost=*/1e9, [&](Index task, int /*worker*/) { sum += task; });
  return sum == 4950;
}

TEST_CASE("a control group's quota limits the cores") {
  const test::Folder root("cores_test");
  const auto quota = [&] { return vq::detail::core_quota(root.path); };
  constexpr int none = std::numeric_limits<int>::max();
  CHECK(quota() == none);

  root.write("proc/self/cgroup", "0::/pod/box\n");
  root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
  CHECK(quota() == none);
  root.write("sys/fs/cgroup/pod/box/cpu.max", "250000 100000\n");
  CHECK(quota() == 3);
  root.write("sys/fs/cgroup/pod/cpu.max", "100000 50000\n");
  CHECK(quota() == 2);
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/cpu.max", "10000 100000\n");
  CHECK(quota() == 1);

  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/box\n0::/\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(quota() == none);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  CHECK(quota() == 2);
}

TEST_CASE("the calling thread does the work if no other can start") {
  const auto forbid_threads = [] {
    const rlimit no_more{0, 0};
    return test::become_ordinary_user() && setrlimit(RLIMIT_NPROC, &no_more) == 0;
  };
  SKIP_IF(!test::holds_in_child([&] { return forbid_threads() && fork() < 0; }), "RLIMIT_NPROC has no effect");
  CHECK(test::holds_in_child([&] { return forbid_threads() && shares_work(); }));
}

TEST_CASE("threads start in a sandbox that ends any process that sets its affinity or calls prctl") {
  const auto enter_sandbox = [] {
    std::array<sock_filter, 5> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),  // the call's number
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 1, 0),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{5, rules.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
  };
  SKIP_IF(!test::holds_in_child(enter_sandbox), "seccomp is not available");
  CHECK(test::holds_in_child([&] { return enter_sandbox() && shares_work(); }));
}

}  // namespace cores_test

#endif
