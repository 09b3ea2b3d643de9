#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <protovq/learners/itlvq/run.hpp>
#include <protovq/learners/itlvq/start.hpp>

namespace protovq::detail {

/// Some rows to train on, and rows of the survey that are held out of them.
template <Real Scalar>
struct Split {
  WeightedRows<Scalar> rest;
  WeightedRows<Scalar> held;
};

/// What the runs of one fit share: the rows, their survey and its folds, and each recipe's space and noise.
template <Real Scalar>
class ItlvqSetup {
  using Rows = WeightedRows<Scalar>;

 public:
  ItlvqSetup(const Dataset<Scalar>& data, const ItlvqOptions& options, const GivenStart<Scalar>& given,
             Workers& workers)
      : recipes(options.recipes.empty() ? default_recipes() : options.recipes),
        options_(options),
        given_(given),
        traits_(given.representation->traits()),
        all_(data, options.class_weights) {
    check_options_against(all_, options);
    check_traits(traits_);
    // Recipes for scarce rows would win on a sample, and lose on all of them.
    const auto is_outgrown = [&](const ItlvqRecipe& recipe) {
      return recipe.most_rows > 0 && double(all_.count) > recipe.most_rows;
    };
    recipes.erase(std::remove_if(recipes.begin() + 1, recipes.end(), is_outgrown), recipes.end());
    // A model has seen the rows that would be held out, so it keeps its size.
    if (given.model) recipes[0].size = 1e6;
    const bool holds_out = options.hold_out && !given.model && uses_adam() && options.pruning != Pruning::by_mass;
    const bool starts_by_itself = given.prototypes.size() > 0 || options.start == ItlvqStart::random;
    if (uses_adam() || !starts_by_itself || !options.sigma) {
      const Index rows = holds_out || traits_.is_regularised ? survey_room(data.cols()) : 1024;
      survey_.emplace(all_, std::max(rows, 2 * options.start_prototypes), mix(options.seed, 0));
      surveyed_.emplace(survey_->data(), options.class_weights);
    }
    if (given.model && survey_) check_coverage(given.model->space.curves);
    if (!uses_adam()) features_ = feature_statistics(data, workers);
    if (holds_out) cut_folds();
    if (folds_.empty() || !traits_.is_regularised) recipes.resize(1);
    shared_.resize(recipes.size());
    workers.for_each(std::ssize(recipes), 256.0 * double((surveyed_ ? surveyed_->count : 0) * data.cols()),
                     [&](Index recipe, int /*worker*/) { prepare_recipe(to_size(recipe)); });
  }

  const ItlvqOptions& options() const { return options_; }
  const Rows& all() const { return all_; }
  /// The rows in memory. Only the paper's recursion has none.
  const std::optional<Rows>& surveyed() const { return surveyed_; }
  /// Splits of the survey; none unless the fit holds rows out.
  const std::vector<Split<Scalar>>& folds() const { return folds_; }
  /// Whether the folds are splits of all rows, and not of a sample.
  bool is_small() const { return !folds_.empty() && survey_->is_whole(); }

  /// Large data can spare a few rows for good, at most a twentieth.
  Split<Scalar> spare_rows() {
    const Index parts = std::max(most_folds, block_count(20 * surveyed_->count, all_.count));
    const std::vector<bool> held = survey_->held_out_of_whole(parts);
    unspared_.emplace(part_of_survey(0, parts, false));
    return {{all_.data, options_.class_weights, [&](Index row) { return !held[to_size(row)]; }},
            part_of_survey(0, parts, true)};
  }

  /// See `plan_mini_batches` for `trial`.
  ItlvqPlan plan(std::size_t recipe, const Rows& rows, double trial) const {
    return make_plan(rows, survey_ ? survey_->distinct_share() : 1, is_surveyed(rows) ? *surveyed_ : all_, options_,
                     recipes[recipe], *given_.representation, trial);
  }

  /// A run that is ready to train on `rows`, and to be scored on `held` unless that is null.
  ItlvqRun<Scalar> start(std::size_t recipe, const Rows& rows, const Rows* held, double trial, std::uint64_t seed,
                         Workers& workers) const {
    const ItlvqPlan planned = plan(recipe, rows, trial);
    Random random(seed);
    ItlvqState<Scalar> state =
        given_.model ? *given_.model : new_state(shared_[recipe], planned, rows, random, workers);
    if (options_.sigma) std::fill_n(state.sigma.flat().data(), state.size(), bounded_sigma<Scalar>(*options_.sigma));
    return {rows, held, shared_[recipe].noise, planned, std::move(state), random.bits()};
  }

  /// A selection may change their sizes.
  std::vector<ItlvqRecipe> recipes;

 private:
  struct Shared {
    std::optional<FeatureSpace<Scalar>> space;
    InputNoise<Scalar> noise;
    bool bends = false;
  };

  static constexpr Index most_folds = 4;

  bool uses_adam() const { return options_.optimiser == Optimiser::adam; }
  bool is_surveyed(const Rows& rows) const { return survey_ && &rows.data == &survey_->data(); }

  Rows part_of_survey(Index fold, Index folds, bool held) const {
    return {survey_->data(), options_.class_weights,
            [&](Index row) { return survey_->holds_out(row, fold, folds) == held; }};
  }

  // A model's curves are flat beyond their knots, so it cannot learn from rows that lie mostly there.
  void check_coverage(const FeatureCurves<Scalar>& curves) const {
    for (Index j = 0; const Quantiles& feature : survey_->quantiles()) {
      const double low = curves.knots()(0, j);
      const double high = curves.knots()(curves.segments(), j);
      require(!curves.uses(j) || (feature.centre() >= low && feature.centre() <= high), "column ", j,
              " of X has the median ", feature.centre(), " but the model to start from knows only ", low, " to ", high,
              "; train a new one");
      ++j;
    }
  }

  void cut_folds() {
    double held = 0;
    for (Index fold = 0; fold < (survey_->is_whole() ? most_folds : 1) && held < recipes[0].held_out_rows; ++fold) {
      Split<Scalar> split{part_of_survey(fold, most_folds, false), part_of_survey(fold, most_folds, true)};
      held += static_cast<double>(split.held.count);
      if (split.held.count > 0) folds_.push_back(std::move(split));
    }
  }

  void prepare_recipe(std::size_t recipe) {
    auto& [space, noise, bends] = shared_[recipe];
    Random random(mix(options_.seed, 1));
    if (given_.model) {
      space = given_.model->space;
    } else if (traits_.takes_raw_inputs) {
      space = unscaled_space<Scalar>({}, all_.data.cols());
    } else if (!uses_adam()) {
      space = unscaled_space<Scalar>(features_, all_.data.cols());
    } else {
      bends = recipes[recipe].bend_rate > 0 && given_.representation->differentiates_samples();
      space = surveyed_space(*survey_, recipes[recipe], bends, random);
    }
    if (uses_adam() && traits_.is_regularised) noise = {*space, survey_->x(), recipes[recipe], random};
  }

  ItlvqState<Scalar> new_state(const Shared& shared, const ItlvqPlan& planned, const Rows& rows, Random& random,
                               Workers& workers) const {
    ItlvqState<Scalar> state{given_.representation, *shared.space};
    if (shared.bends) state.bends.reset(state.space.curves.segments(), state.space.curves.features());
    const Rows* in_memory = is_surveyed(rows) ? &rows : unspared_ ? &*unspared_ : surveyed_ ? &*surveyed_ : nullptr;
    const Index count = planned.options.start_prototypes;
    const Index classes = rows.class_rows.size();
    state.class_table.setConstant(count, classes, 1 / static_cast<double>(classes));
    if (given_.prototypes.size() > 0) {
      state.prototypes = state.space.points(given_.prototypes);
    } else if (options_.start == ItlvqStart::class_samples) {
      start_at_samples(state, *in_memory, count, random);
    } else if (uses_adam()) {
      const std::vector<FeatureStatistics> features = point_statistics(state.space, survey_->x());
      state.prototypes = padded_copy<Scalar>(random_points<Scalar>(features, count, options_.start_spread, random));
    } else {
      state.prototypes = state.space.points(random_points<Scalar>(features_, count, options_.start_spread, random));
    }
    if (given_.class_table.size() > 0) {
      state.class_table = given_.class_table;
    } else {
      perturb(state.class_table, options_.start_table_noise, random);
    }

    state.representation->initialise(
        {state.prototype_panel(), state.space.curves, std::lround(planned.recipe.mixing_rank), random});
    const Index rows_each = state.representation->traits().rows_per_prototype;
    require(rows_each <= 0 || state.representation->parameters().rows() == rows_each * count, "the representation has ",
            state.representation->parameters().rows(), " rows of parameters but needs ", rows_each, " for each of ",
            count, " prototypes");
    state.prepare(workers);
    state.bias.reset(1, count);
    state.sigma.reset(1, count);
    if (!options_.sigma)
      std::fill_n(state.sigma.flat().data(), count,
                  bounded_sigma<Scalar>(starting_sigma(state, survey_->x(), planned)));
    return state;
  }

  const ItlvqOptions& options_;
  const GivenStart<Scalar>& given_;
  RepresentationTraits traits_;
  Rows all_;
  std::vector<FeatureStatistics> features_;  // for the plain gradient
  std::optional<Survey<Scalar>> survey_;
  std::optional<Rows> surveyed_;
  std::optional<Rows> unspared_;  // the survey without the spared rows
  std::vector<Split<Scalar>> folds_;
  std::vector<Shared> shared_;
};

}  // namespace protovq::detail
