#pragma once

// A whole fit: the choices on held-out rows, and then the last run, which is the only one that the observer sees.

#include <optional>
#include <utility>

#include <protovq/learners/itlvq/relevance.hpp>
#include <protovq/learners/itlvq/selection.hpp>

namespace protovq::detail {

template <Real Scalar>
struct ItlvqOutcome {
  ItlvqState<Scalar> state;
  ItlvqReport report;
  Vector<Scalar> relevances = {};
};

/// The report of a run, with the path of its own objective unless held-out rows have given one.
template <Real Scalar>
ItlvqReport report_of(const ItlvqRun<Scalar>& run, const SizePath& held_out_path) {
  ItlvqReport report;
  report.history = run.state.history;
  report.iterations = std::ssize(report.history);
  report.survivors = run.state.numbers;
  report.settings = run.plan().options;
  for (const auto& [size, sums] : held_out_path) report.path.push_back({size, sums.loss()});
  if (!held_out_path.empty()) return report;
  for (const ItlvqIteration& iteration : report.history) {
    const Index size = iteration.prototypes + std::ssize(iteration.pruned);
    if (!report.path.empty() && report.path.back().prototypes == size) report.path.pop_back();
    report.path.push_back({size, iteration.objective});
  }
  return report;
}

template <Real Scalar>
ItlvqOutcome<Scalar> fit_itlvq(const Dataset<Scalar>& data, const ItlvqOptions& options,
                               const GivenStart<Scalar>& given, const Observer& observer) {
  Workers workers(options.threads);
  ItlvqSetup<Scalar> setup(data, options, given, workers);
  Selection<Scalar> selection(setup, workers);
  const bool holds_out = !setup.folds().empty();

  // Small data chooses its size in the trials. Large data does so on the last run itself, with rows that it spares.
  auto [recipe, trials] = selection.race();
  SizeChoice choice;
  std::optional<Split<Scalar>> spared;
  if (setup.is_small()) {
    choice = selection.grow_and_descend(std::move(trials), recipe);
  } else if (holds_out) {
    spared.emplace(setup.spare_rows());
  }
  trials.clear();

  const WeightedRows<Scalar>& rows = setup.is_small() ? *setup.surveyed() : spared ? spared->rest : setup.all();
  ItlvqRun<Scalar> last = setup.start(recipe, rows, spared ? &spared->held : nullptr, 0, options.seed, workers);
  const Index planned = last.iterations_until(setup.is_small() ? choice.size() : spared ? 0 : last.plan().size);
  bool stopped = false;
  const StateWatcher<Scalar> watch = [&](const ItlvqState<Scalar>& state) {
    const Progress progress{std::ssize(state.history), planned, state.history.back().objective, state.size()};
    stopped = !data.ranks().observe(observer, progress) && progress.iteration < planned;
    return !stopped;
  };
  last.train(workers, watch);
  if (spared && !stopped) {
    last.score();
    trials.emplace_back(last);
    choice = selection.descend(trials);
  }
  while (holds_out && !stopped && last.state.size() > choice.size()) last.shrink(workers, watch);

  ItlvqReport report = report_of(last, choice.path);
  if (stopped) report.stop_reason = StopReason::stopped;
  if (holds_out && !stopped) {
    const auto [calibration, scores] = choice.sums().best();
    calibration.apply(last.state, rows.class_rates);
    report.held_out = scores;
  }
  if (holds_out || (given.model && setup.surveyed()))
    match_class_rates(last.state, *setup.surveyed(), setup.all().classes);

  ItlvqOutcome<Scalar> outcome{std::move(last.state), std::move(report)};
  if (setup.surveyed() && !outcome.state.representation->gates().empty())
    outcome.relevances = shuffling_costs(outcome.state, *setup.surveyed()->data.in_memory(), workers);
  return outcome;
}

}  // namespace protovq::detail
