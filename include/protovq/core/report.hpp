#pragma once

// What every learner takes besides its data, and what it gives back.

#include <functional>
#include <type_traits>
#include <utility>

#include <protovq/core/data/weights.hpp>
#include <protovq/core/types.hpp>

namespace protovq {

/// Why training ended.
enum class StopReason { converged, limit_reached, stopped };

/// The part of a report that all learners share.
struct Report {
  StopReason stop_reason = StopReason::limit_reached;
  Index iterations = 0;  ///< the iterations, epochs or steps that ran
};

/// The result of `fit`.
template <std::copyable Model, std::derived_from<Report> LearnerReport>
struct Fit {
  Model model;
  LearnerReport report;
};

/// How far a run has come.
struct Progress {
  Index iteration = 0;   ///< the iterations, epochs or steps that are done
  Index iterations = 0;  ///< the most that will run
  double objective = 0;  ///< the learner's latest measure of error
  Index prototypes = 0;
};

/// A callable that is shown the progress, on the thread that called `fit`. It returns nothing, or false to stop the
/// run, which still gives a usable model.
class Observer {
 public:
  Observer() = default;

  template <std::invocable<const Progress&> Watch>
    requires(!std::same_as<Watch, Observer>)
  Observer(Watch watch) {
    if constexpr (std::is_void_v<std::invoke_result_t<Watch&, const Progress&>>) {
      watch_ = [inner = std::move(watch)](const Progress& progress) mutable { return inner(progress), true; };
    } else {
      watch_ = std::move(watch);
    }
  }

  /// Whether anybody is watching.
  [[nodiscard]] bool given() const { return static_cast<bool>(watch_); }

  /// Shows the progress; returns whether to go on.
  bool operator()(const Progress& progress) const { return !watch_ || watch_(progress); }

 private:
  std::function<bool(const Progress&)> watch_;
};

/// The optional last argument of `fit`, as in `fit(X, y, {.weights = w, .observer = ProgressBar()})`.
struct FitArguments {
  Weights weights = {};
  Observer observer = {};
};

}  // namespace protovq
