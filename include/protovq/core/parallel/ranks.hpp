#pragma once

// The processes that train one model together. Everything between them is built on one operation, the sum.

#include <algorithm>
#include <exception>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <protovq/core/callback.hpp>
#include <protovq/core/errors.hpp>
#include <protovq/core/report.hpp>

namespace protovq {

/// This process's place among those that share a data set; by default it is alone.
/// All ranks must make the same calls in the same order.
class Ranks {
 public:
  /// Replaces each value by its sum over the ranks, with the same bits on all.
  using AllReduce = std::function<void(std::span<double>)>;

  Ranks() = default;
  Ranks(int rank, int count, AllReduce all_reduce) : rank_(rank), count_(count), all_reduce_(std::move(all_reduce)) {
    detail::require_within("rank", rank, 0, count - 1);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int count() const { return count_; }

  /// Replaces each value by its sum over the ranks.
  [[gnu::noinline]] void sum(std::span<double> values) const {
    if (count_ > 1) all_reduce_(values);
  }

  [[nodiscard]] double sum(double value) const {
    sum(std::span(&value, 1));
    return value;
  }

  /// Every rank's value, in the order of the ranks.
  [[gnu::noinline]] std::vector<double> gather(double value) const {
    std::vector<double> values(detail::to_size(count_));
    values[detail::to_size(rank_)] = value;
    sum(values);
    return values;
  }

  /// Every rank's values, one rank after another.
  [[nodiscard]] std::vector<double> concatenate(std::span<const double> own) const {
    std::size_t before = 0;
    std::size_t total = 0;
    for (int other = 0; const double size : gather(static_cast<double>(own.size()))) {
      if (other++ == rank_) before = total;
      total += static_cast<std::size_t>(size);
    }
    std::vector<double> values(total);
    std::ranges::copy(own, values.data() + before);
    sum(values);
    return values;
  }

  /// Runs `work`, which must not call on the other ranks. If it throws on one rank it throws on all, so none hangs.
  [[gnu::noinline]] void together(Callback<> work) const {
    if (count_ == 1) return work();
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    share_failure(failure);
  }

  /// Shows each rank's observer the progress; returns whether all want to go on.
  [[nodiscard]] bool observe(const Observer& observer, const Progress& progress) const {
    bool go_on = true;
    together([&] { go_on = observer(progress); });
    return sum(go_on ? 0.0 : 1.0) == 0;
  }

 private:
  void share_failure(const std::exception_ptr& failure) const {
    if (sum(failure ? 1.0 : 0.0) == 0) return;
    std::string text;
    bool bad_input = false;
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      text = detail::join("on rank ", rank_, ": ", error.what(), '\n');
      bad_input = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    } catch (...) {
      text = detail::join("on rank ", rank_, ": an exception of unknown type\n");
    }
    std::string message;
    for (const double code : concatenate(std::vector<double>(text.begin(), text.end())))
      message += static_cast<char>(code);
    message.resize(message.find('\n'));
    bad_input = sum(bad_input ? 1.0 : 0.0) > 0;
    if (failure) std::rethrow_exception(failure);
    if (bad_input) throw std::invalid_argument(message);
    throw std::runtime_error(message);
  }

  int rank_ = 0;
  int count_ = 1;
  AllReduce all_reduce_;
};

}  // namespace protovq
