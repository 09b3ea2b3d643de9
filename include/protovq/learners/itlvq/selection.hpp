#pragma once

// A whole fit. Trials on folds of the survey choose a recipe, rounds of pruning choose a size, and the same held-out
// rows calibrate it. The last run, the only one that the observer sees, then takes all rows.

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/itlvq/run.hpp>
#include <protovq/learners/itlvq/start.hpp>

namespace protovq::detail {

template <Real Scalar>
class ItlvqFit {
  using Run = ItlvqRun<Scalar>;
  using Rows = WeightedRows<Scalar>;

 public:
  ItlvqFit(const Dataset<Scalar>& data, const ItlvqOptions& options, const GivenStart<Scalar>& given)
      : options_(options),
        given_(given),
        traits_(given.representation->traits()),
        workers_(options.threads),
        all_(data, options.class_weights),
        recipes_(options.recipes.empty() ? default_recipes() : options.recipes) {
    check_options_against(all_, options);
    const bool adam = options.optimiser == Optimiser::adam;
    holds_out_ = options.hold_out && adam && options.pruning != Pruning::by_mass;
    const bool starts_by_itself = given.prototypes.size() > 0 || options.start == ItlvqStart::random;
    if (adam || !starts_by_itself || !options.sigma) {
      const Index rows = holds_out_ || traits_.is_regularised ? survey_room(data.cols()) : 1024;
      survey_.emplace(all_, std::max(rows, 2 * options.start_prototypes), mix(options.seed, 0));
      surveyed_.emplace(survey_->data(), options.class_weights);
    }
    if (!adam) features_ = feature_statistics(data, workers_);
    if (holds_out_) cut_folds();
    if (!holds_out_ || !traits_.is_regularised) recipes_.resize(1);
    settings_.resize(recipes_.size());
    workers_.for_each(std::ssize(recipes_), 300.0 * double(all_.count * (data.cols() + 20)),
                      [&](Index recipe, int /*worker*/) { set_up(to_size(recipe)); });
  }

  /// The rows that it keeps in memory, if any.
  const std::optional<Survey<Scalar>>& survey() const { return survey_; }

  std::pair<ItlvqState<Scalar>, ItlvqReport> run(const Observer& observer) {
    ItlvqReport report;
    const bool small = holds_out_ && survey_->is_whole();
    const std::size_t recipe = small || recipes_.size() > 1 ? race() : 0;
    SizePath path = small ? grown_path(recipe) : SizePath();

    // Large data can spare a few rows for good, and measures the path on the last run itself.
    if (holds_out_ && !small) spare_rows();
    const Rows& rows = small ? *surveyed_ : spared_ ? spared_->rest : all_;
    Run last = start(recipe, rows, spared_ ? &spared_->fold : nullptr, 0, options_.seed, workers_);
    const Index planned = last.iterations_until(small        ? path[chosen(path, recipe)].first
                                                : holds_out_ ? 0
                                                             : last.plan().size);
    bool stopped = false;
    const StateWatcher<Scalar> watch = [&](const ItlvqState<Scalar>& state) {
      const Progress progress{std::ssize(state.history), planned, state.history.back().objective, state.size()};
      stopped = !all_.data.ranks().observe(observer, progress) && progress.iteration < planned;
      return !stopped;
    };
    last.train(workers_, watch, wants_whole_path());
    if (spared_ && !stopped) {
      last.score();
      std::vector<Run> probe{last};
      path = descend(probe);
    }

    if (!path.empty()) {
      const auto& [size, sums] = path[chosen(path, recipe)];
      while (!stopped && last.can_shrink() && last.state.size() > size) last.shrink(workers_, watch);
      if (!stopped) {
        sums.best().calibration.apply(last.state, rows.class_rates);
        report.held_out = sums.best().scores;
      }
    }
    if (holds_out_) match_class_rates(last.state, *surveyed_, all_.classes);

    report.stop_reason = stopped ? StopReason::stopped : StopReason::limit_reached;
    describe(report, last, path);
    return {std::move(last.state), std::move(report)};
  }

 private:
  // What all runs of one recipe share.
  struct Setting {
    std::optional<FeatureSpace<Scalar>> space;
    InputNoise<Scalar> noise;
    bool bends = false;
  };
  // Held-out rows of the survey, and the rows to train on.
  struct Split {
    Rows fold;
    Rows rest;
  };

  static constexpr Index folds = 4;

  Rows surveyed_rows(Index fold, Index of, bool held) const {
    return {survey_->data(), options_.class_weights,
            [&](Index row) { return survey_->holds_out(row, fold, of) == held; }};
  }

  // As many folds as it takes to hold out enough rows.
  void cut_folds() {
    const double enough = recipes_[0].held_out_rows;
    for (Index fold = 0, held = 0; fold < (survey_->is_whole() ? folds : 1) && double(held) < enough; ++fold) {
      Split split{surveyed_rows(fold, folds, true), surveyed_rows(fold, folds, false)};
      held += split.fold.count;
      if (split.fold.count > 0) splits_.push_back(std::move(split));
    }
    holds_out_ = !splits_.empty();
  }

  // At most a twentieth of the rows.
  void spare_rows() {
    const Index parts = std::max(folds, block_count(20 * surveyed_->count, all_.count));
    const std::vector<bool> held = survey_->held_out_of_whole(parts);
    spared_.emplace(surveyed_rows(0, parts, true),
                    Rows(all_.data, options_.class_weights, [&](Index row) { return !held[to_size(row)]; }));
    unspared_.emplace(surveyed_rows(0, parts, false));
  }

  void set_up(std::size_t recipe) {
    Setting& setting = settings_[recipe];
    Random random(mix(options_.seed, 1));
    const bool adam = options_.optimiser == Optimiser::adam;
    if (given_.model) {
      setting.space = given_.model->space;
    } else if (!adam || traits_.takes_raw_inputs) {
      setting.space = unscaled_space<Scalar>(traits_.takes_raw_inputs ? std::vector<FeatureStatistics>() : features_,
                                             all_.data.cols());
    } else {
      setting.bends = recipes_[recipe].bend_rate > 0 && given_.representation->differentiates_samples();
      setting.space = surveyed_space(*survey_, recipes_[recipe], setting.bends, random);
    }
    if (adam && traits_.is_regularised) setting.noise = {*setting.space, survey_->x(), recipes_[recipe], random};
  }

  bool on_survey(const Rows& rows) const { return survey_ && &rows.data == &survey_->data(); }

  // See `plan_mini_batches` for `trial`.
  ItlvqPlan plan_for(std::size_t recipe, const Rows& rows, double trial) const {
    return make_plan(rows, survey_ ? survey_->distinct_share() : 1, on_survey(rows) ? *surveyed_ : all_, options_,
                     recipes_[recipe], *given_.representation, trial);
  }

  Run start(std::size_t recipe, const Rows& rows, const Rows* held, double trial, std::uint64_t seed,
            Workers& workers) const {
    const Setting& setting = settings_[recipe];
    const ItlvqPlan plan = plan_for(recipe, rows, trial);
    Random random(seed);
    if (given_.model) return {rows, held, setting.noise, plan, *given_.model, random.bits()};

    ItlvqState<Scalar> state{given_.representation, *setting.space};
    if (setting.bends) state.bends.reset(state.space.curves.segments(), state.space.curves.features());
    if (!features_.empty() && options_.start == ItlvqStart::random && given_.prototypes.size() == 0) {
      state.prototypes = state.space.points(
          random_points<Scalar>(features_, plan.options.start_prototypes, options_.start_spread, random));
    }
    const Rows* known = on_survey(rows) ? &rows : unspared_ ? &*unspared_ : surveyed_ ? &*surveyed_ : nullptr;
    complete_start(state, given_, plan, rows.class_rows.size(), known, random, workers);
    return {rows, held, setting.noise, plan, std::move(state), random.bits()};
  }

  double trial_cost() const {
    const ItlvqPlan plan = plan_for(0, *surveyed_, 1);
    return double(plan.steps * plan.options.batch_size) * double((plan.size + 30) * (all_.data.cols() + 30));
  }

  // A caller who sets both ends of the pruning wants to see what lies between.
  bool wants_whole_path() const { return options_.start_prototypes > 0 && options_.max_prototypes > 0; }

  // A recipe's main run without one fold, on one thread. Large data has no time for runs of the full length.
  Run trial(std::size_t recipe, std::size_t fold) const {
    Workers alone(1);
    Run run =
        start(recipe, splits_[fold].rest, &splits_[fold].fold,
              recipes_[recipe].trial_steps * (survey_->is_whole() ? 1 : 0.4), mix(options_.seed, 2 + fold), alone);
    run.train(alone, {}, wants_whole_path());
    run.score();
    return run;
  }

  // Tries the recipes side by side, fold by fold, and drops those that fall behind. Leaves the winner's trials.
  std::size_t race() {
    std::vector<std::vector<std::optional<Run>>> runs(recipes_.size());
    std::vector<HeldOutSums> totals(recipes_.size());
    std::vector<Ranked> leaders;
    for (std::size_t recipe = 0; recipe < recipes_.size(); ++recipe) {
      runs[recipe].resize(splits_.size());
      leaders.emplace_back(0, recipe);
    }
    for (std::size_t fold = 0; fold < splits_.size();) {
      // With one recipe left, its remaining folds run side by side.
      const std::size_t together = leaders.size() == 1 ? splits_.size() - fold : 1;
      workers_.for_each(Index(leaders.size() * together), trial_cost(), [&](Index task, int /*worker*/) {
        const std::size_t recipe = to_size(leaders[to_size(task) / together].second);
        const std::size_t own = fold + to_size(task) % together;
        runs[recipe][own].emplace(trial(recipe, own));
      });
      for (auto& [loss, recipe] : leaders) {
        loss = (totals[to_size(recipe)] += runs[to_size(recipe)][fold]->path.back().second).loss();
        // Short runs on few rows favour the simpler recipes more than all rows will.
        if (recipe > 0 && !survey_->is_whole()) loss *= 1 + recipes_[to_size(recipe)].handicap;
      }
      std::sort(leaders.begin(), leaders.end());
      const double error = 2 * totals[to_size(leaders[0].second)].error();
      while (leaders.back().first > leaders[0].first + error) leaders.pop_back();
      // Many rows also tell the order of close recipes, and cost the most time.
      if (totals[to_size(leaders[0].second)].rows() >= 400 && leaders.size() > 3) leaders.resize(3);
      fold += together;
    }
    const std::size_t winner = to_size(leaders[0].second);
    for (std::optional<Run>& trial : runs[winner]) trials_.push_back(std::move(*trial));
    return winner;
  }

  // Prunes the runs round by round until they are clearly worse, and returns their summed path.
  SizePath descend(std::vector<Run>& runs) {
    const auto summed = [&](std::size_t point) {
      HeldOutSums sums;
      for (const Run& run : runs) sums += run.path[point].second;
      return sums;
    };
    double least = summed(runs[0].path.size() - 1).loss();
    for (double loss = least; runs[0].can_shrink() && loss < 1.15 * least + 0.01;) {
      const auto shrink = [&](Index run, Workers& workers) {
        runs[to_size(run)].shrink(workers);
        runs[to_size(run)].score();
      };
      if (runs.size() == 1) {
        shrink(0, workers_);
      } else {
        workers_.for_each(std::ssize(runs), trial_cost(), [&](Index run, int /*worker*/) {
          Workers alone(1);
          shrink(run, alone);
        });
      }
      loss = summed(runs[0].path.size() - 1).loss();
      least = std::min(least, loss);
    }
    SizePath path;
    for (const auto& [size, sums] : runs[0].path) path.emplace_back(size, summed(path.size()));
    largest_ = runs[0].plan().size;
    return path;
  }

  // The path of the winner's trials. While it is best at its largest size, the recipe tries a larger one.
  SizePath grown_path(std::size_t recipe) {
    SizePath path = descend(trials_);
    while (options_.start_prototypes == 0 && chosen(path, recipe) == 0 && path.size() > 1 &&
           path[1].second.loss() > path[0].second.loss() + path[0].second.error()) {
      const ItlvqRecipe smaller = recipes_[recipe];
      recipes_[recipe].size *= 2.5;
      const Index size = plan_for(recipe, *surveyed_, 1).size;
      std::vector<std::optional<Run>> runs(size > path[0].first ? splits_.size() : 0);
      workers_.for_each(std::ssize(runs), trial_cost(),
                        [&](Index fold, int /*worker*/) { runs[to_size(fold)].emplace(trial(recipe, to_size(fold))); });
      HeldOutSums larger;
      for (const std::optional<Run>& run : runs) larger += run->path.back().second;
      if (runs.empty() || larger.loss() > path[0].second.loss() - larger.error()) {
        recipes_[recipe] = smaller;
        break;
      }
      trials_.clear();
      for (std::optional<Run>& run : runs) trials_.push_back(std::move(*run));
      path = descend(trials_);
    }
    return path;
  }

  // The smallest size that is about as good as the best.
  std::size_t chosen(const SizePath& path, std::size_t recipe) const {
    std::size_t point = 0;
    double least = std::numeric_limits<double>::max() / 2;
    for (std::size_t i = 0; i < path.size(); ++i) {
      if (path[i].first > largest_) continue;
      least = std::min(least, path[i].second.loss());
      if (path[i].second.loss() <= least + recipes_[recipe].tolerance * (least + 0.4)) point = i;
    }
    return point;
  }

  static void describe(ItlvqReport& report, const Run& last, const SizePath& path) {
    report.history = last.state.history;
    report.iterations = std::ssize(report.history);
    report.survivors = last.state.numbers;
    report.settings = last.plan().options;
    for (const auto& [size, sums] : path) report.path.push_back({size, sums.loss()});
    if (!path.empty()) return;
    for (const ItlvqIteration& iteration : report.history) {
      const Index size = iteration.prototypes + std::ssize(iteration.pruned);
      if (!report.path.empty() && report.path.back().prototypes == size) report.path.pop_back();
      report.path.push_back({size, iteration.objective});
    }
  }

  const ItlvqOptions& options_;
  const GivenStart<Scalar>& given_;
  RepresentationTraits traits_;
  Workers workers_;
  Rows all_;
  std::vector<ItlvqRecipe> recipes_;
  bool holds_out_ = false;
  std::vector<FeatureStatistics> features_;  // for the plain gradient
  std::optional<Survey<Scalar>> survey_;
  std::optional<Rows> surveyed_;
  std::vector<Split> splits_;
  std::optional<Split> spared_;   // a fold of the survey, and the rest of all rows
  std::optional<Rows> unspared_;  // the rest of the survey
  std::vector<Setting> settings_;
  std::vector<Run> trials_;
  Index largest_ = 0;  // the size after the main run; the path may begin above it
};

}  // namespace protovq::detail
