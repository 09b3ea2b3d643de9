#pragma once

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <utility>

#include <protovq/core/report.hpp>

namespace protovq {

/// An observer that redraws one line of a terminal, at most ten times a second, and ends the line when the run ends.
class ProgressBar {
 public:
  explicit ProgressBar(std::ostream& out = std::cerr) : out_(&out) {}
  ProgressBar(const ProgressBar& other) : out_(other.out_) {}
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { end_line(); }

  void operator()(const Progress& progress) {
    using namespace std::chrono_literals;
    constexpr Index width = 30;
    const Index filled = std::min(width, width * progress.iteration / std::max<Index>(1, progress.iterations));
    const std::size_t covered = line_.size();
    line_ =
        detail::join('[', std::string(detail::to_size(filled), '#'), std::string(detail::to_size(width - filled), '.'),
                     "] ", progress.iteration, '/', progress.iterations, "  objective ", progress.objective, "  ",
                     progress.prototypes, " prototypes");
    line_.resize(std::max(line_.size(), covered), ' ');
    const auto now = std::chrono::steady_clock::now();
    if (progress.iteration >= progress.iterations) {
      end_line();
    } else if (now >= next_drawing_) {
      *out_ << '\r' << line_ << std::flush;
      next_drawing_ = now + 100ms;
    }
  }

 private:
  void end_line() {
    if (!line_.empty()) *out_ << '\r' << std::exchange(line_, {}) << '\n' << std::flush;
  }

  std::ostream* out_;
  std::string line_;
  std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace protovq
