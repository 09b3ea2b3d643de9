#pragma once

// The threads of one call. They start only once the call has done enough work to pay for them, and end with it.

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include <protovq/core/callback.hpp>
#include <protovq/core/errors.hpp>
#include <protovq/core/parallel/cores.hpp>
#include <protovq/core/types.hpp>

namespace protovq {

/// Runs numbered tasks on the calling thread and on helper threads. A result does not depend on the thread count as
/// long as the tasks' boundaries do not, and sums are merged with `for_each_in_order`.
class Workers {
 public:
  using Task = Callback<Index, int>;

  static constexpr int most_threads = 1024;

  /// `threads = 0` takes the cores that the process may use.
  explicit Workers(int threads) {
    detail::require_within("threads", threads, 0, most_threads);
    count_ = most_running_ = threads == 0 ? detail::allowed_cores() : threads;
    obeys_quota_ = threads == 0;
  }

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    closing_ = true;
    wake();
    for (std::thread& helper : helpers_) helper.join();
  }

  /// Workers are numbered from 0, the calling thread, to `count() - 1`.
  [[nodiscard]] int count() const { return count_; }

  /// Calls `run(task, worker)` for every task, and rethrows the exception of the first task that threw one.
  /// `task_cost` is a rough count of vectorised multiply-adds; about 50 take a nanosecond.
  [[gnu::noinline]] void for_each(Index tasks, double task_cost, Task run) {
    if (worth_sharing(tasks, task_cost)) return share(tasks, run);
    for (Index task = 0; task < tasks; ++task) run(task, 0);
  }

  /// The same, and after each task `merge(task, worker)` on its worker, one at a time and in the order of the tasks.
  void for_each_in_order(Index tasks, double task_cost, Task run, Task merge) {
    std::atomic<Index> turn = 0;
    for_each(tasks, task_cost, [&](Index task, int worker) {
      run(task, worker);
      await([&] { return turn == task || failed_task_ != none; });
      if (turn != task) return;
      merge(task, worker);
      ++turn;
      wake();
    });
  }

 private:
  static constexpr Index none = std::numeric_limits<Index>::max();
  static constexpr double cost_of_starting = 1.6e7;
  static constexpr double cost_of_waking = 2e5;

  bool worth_sharing(Index tasks, double task_cost) {
    const double cost = static_cast<double>(tasks) * task_cost;
    const auto wanted = static_cast<Index>(std::min({cost / cost_of_waking, double(tasks), double(count_)}));
    if (wanted < 2) return false;
    cost_so_far_ += cost;
    while (running() < std::min<Index>(wanted, most_running_) && cost_so_far_ > cost_of_starting * running()) {
      start_helper();
    }
    return !helpers_.empty();
  }

  int running() const { return static_cast<int>(helpers_.size()) + 1; }

  // The system is asked only here, since reading its files takes longer than a small job.
  [[gnu::noinline]] void start_helper() {
    if (helpers_.empty()) {
      if (obeys_quota_) most_running_ = std::min(most_running_, detail::core_quota());
      if (most_running_ == 1) return;
      may_move_helpers_ = detail::is_unfiltered();
    }
    try {
      helpers_.emplace_back([this, worker = running()] {
        while (!closing_) {
          work(worker);
          await([this] { return closing_ || claimed_ < posted_; });
        }
      });
      if (may_move_helpers_) detail::move_to_another_core(helpers_.back());
    } catch (const std::system_error&) {  // the threads that there are do the work
      most_running_ = running();
    }
  }

  // The three counters only grow, so a helper that wakes late cannot claim a task of a finished job.
  void share(Index tasks, const Task& job) {
    job_ = &job;
    first_ = posted_;
    posted_ += tasks;
    wake();
    work(0);
    await([this] { return finished_ == posted_; });
    if (failed_task_.exchange(none) != none) std::rethrow_exception(failure_);
  }

  void work(int worker) {
    for (Index ticket = claimed_; ticket < posted_; ticket = claimed_) {
      if (!claimed_.compare_exchange_weak(ticket, ticket + 1)) continue;
      const Index task = ticket - first_;
      try {
        if (task < failed_task_) (*job_)(task, worker);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (task < failed_task_) {
          failure_ = std::current_exception();
          failed_task_ = task;
        }
      }
      ++finished_;
      wake();
    }
  }

  // Polls first: a mini-batch takes less time than waking a sleeping thread.
  template <class Ready>
  void await(const Ready& ready) {
    for (int poll = 0; poll < 20'000; ++poll) {
      if (ready()) return;
      if (poll % 64 == 63) std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, ready);
    --sleepers_;
  }

  void wake() {
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  int count_ = 1;
  int most_running_ = 1;
  bool obeys_quota_ = false;
  bool may_move_helpers_ = false;
  double cost_so_far_ = 0;
  std::vector<std::thread> helpers_;

  const Task* job_ = nullptr;
  Index first_ = 0;
  std::atomic<Index> posted_ = 0;
  std::atomic<Index> claimed_ = 0;
  std::atomic<Index> finished_ = 0;
  std::atomic<Index> failed_task_ = none;
  std::exception_ptr failure_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> closing_ = false;
};

/// One value for each worker, on cache lines of its own.
template <std::default_initializable T>
class PerWorker {
 public:
  explicit PerWorker(const Workers& workers) : slots_(detail::to_size(workers.count())) {}
  T& operator[](int worker) { return slots_[detail::to_size(worker)].value; }

 private:
  struct alignas(128) Slot {
    T value{};
  };
  std::vector<Slot> slots_;
};

}  // namespace protovq
