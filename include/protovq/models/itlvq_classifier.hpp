#pragma once

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <protovq/representations/learned_metric.hpp>

namespace protovq {

/// Why a sample got its class: p(j|x) = Σ_k s_k(x)·p(j|w_k), term by term.
template <Real Scalar>
struct Explanation {
  struct Contribution {
    Index prototype = 0;
    Label label = 0;
    Scalar amount = 0;  ///< s_k(x)·p(j|w_k)
  };

  Label prediction = 0;
  Scalar probability = 0;                   ///< of the prediction
  std::vector<Contribution> contributions;  ///< all that are not zero, largest first; they sum to 1
};

/// The model that ITLVQ learns: p(j|x) = Σ_k s_k(x)·p(j|w_k), the paper's equation 3.
template <Real Scalar, Representation<Scalar> Function = LearnedMetric<Scalar>>
class ItlvqClassifier {
 public:
  /// Everything that the model consists of.
  struct Parts {
    Matrix<Scalar> prototypes;   ///< m x d, in the caller's units
    std::vector<Label> classes;  ///< ascending
    Matrix<Scalar> class_table;  ///< m x classes: p(j|w_k)
    Vector<Scalar> prior;        ///< p(w_k)
    Vector<Scalar> sigma;        ///< σ_k in s_k(x) ∝ exp(-σ_k·d(x, w_k)), in scaled units
    FeatureScaling<Scalar> scaling;
    Function representation;
    Vector<Scalar> limits = {};  ///< scaled feature j is clamped to ±limits[j]; 0 or an empty vector for none
  };

  /// Rejects parts that do not fit together.
  explicit ItlvqClassifier(Parts parts) : parts_(std::move(parts)) {
    check_parts();
    scaled_prototypes_ = scaling().scaled(prototypes());
    detail::check_values<Scalar>(scaled_prototypes_.panel(), "the matrix of scaled prototypes");
    padded_table_ = padded_copy<Scalar>(class_table());
    padded_sigma_ = padded_copy(Samples<Scalar>(sigma()).transposed());
    Workers workers(1);
    parts_.representation.prepare(std::as_const(scaled_prototypes_).panel(), workers);
  }

  /// m x d, in the caller's units.
  const Matrix<Scalar>& prototypes() const { return parts_.prototypes; }
  /// The number of prototypes.
  Index size() const { return prototypes().rows(); }
  Index features() const { return prototypes().cols(); }
  /// The different labels, in ascending order.
  const std::vector<Label>& classes() const { return parts_.classes; }
  /// p(j|w_k), with a row for each prototype and a column for each class.
  const Matrix<Scalar>& class_table() const { return parts_.class_table; }
  /// p(w_k): the share of the training data that each prototype stands for.
  const Vector<Scalar>& prior() const { return parts_.prior; }
  /// How sharply each prototype's s_k(x) falls with distance.
  const Vector<Scalar>& sigma() const { return parts_.sigma; }
  /// From the caller's units to those that the representation measures in.
  const FeatureScaling<Scalar>& scaling() const { return parts_.scaling; }
  /// The bound on each scaled feature, 0 where there is none. Empty unless the training data had stray values.
  const Vector<Scalar>& limits() const { return parts_.limits; }
  const Function& representation() const { return parts_.representation; }

  /// The class that each prototype speaks for most.
  std::vector<Label> prototype_labels() const {
    std::vector<Label> labels;
    labels.reserve(detail::to_size(size()));
    for (Index k = 0; k < size(); ++k) labels.push_back(likeliest(&class_table()(k, 0)));
    return labels;
  }

  /// The likeliest class of each row of X.
  std::vector<Label> predict(const Samples<Scalar>& x, int threads = 0) const {
    std::vector<Label> labels = detail::result_vector<Label>(detail::to_size(x.rows()));
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& scratch) {
      const Panel<Scalar> p = class_probabilities(s, scratch);
      for (Index i = 0; i < p.rows(); ++i) labels[detail::to_size(first + i)] = likeliest(&p(i, 0));
    });
    return labels;
  }

  /// The likeliest class of one sample. Allocates nothing while the temporaries fit a StackScratch.
  Label predict_one(const Sample<Scalar>& x) const {
    detail::check_width(x.cols(), prototypes().cols());
    StackScratch scratch;
    return likeliest(class_probabilities(represent_block(x, 0, scratch), scratch).data());
  }

  /// p(j|x): a row for each row of X, a column for each of `classes()`.
  Matrix<Scalar> predict_proba(const Samples<Scalar>& x, int threads = 0) const {
    Matrix<Scalar> result(x.rows(), class_count());
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& scratch) {
      Samples<Scalar>(class_probabilities(s, scratch)).copy_to({&result(first, 0), result.cols()});
    });
    return result;
  }

  /// s(x): a row for each row of X, a column for each prototype.
  Matrix<Scalar> represent(const Samples<Scalar>& x, int threads = 0) const {
    Matrix<Scalar> result(x.rows(), size());
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& /*scratch*/) {
      Samples<Scalar>(s).copy_to({&result(first, 0), result.cols()});
    });
    return result;
  }

  /// Which prototypes contributed how much to which class for one sample.
  Explanation<Scalar> explain(const Sample<Scalar>& x) const {
    const Matrix<Scalar> s = represent(x);
    Explanation<Scalar> explanation;
    explanation.prediction = predict_one(x);
    for (Index k = 0; k < size(); ++k) {
      for (Index j = 0; const Label label : classes()) {
        const Scalar amount = s(0, k) * class_table()(k, j++);
        if (amount > 0) explanation.contributions.push_back({k, label, amount});
        if (label == explanation.prediction) explanation.probability += amount;
      }
    }
    std::ranges::sort(explanation.contributions, {},
                      [](const auto& term) { return std::tuple(-term.amount, term.prototype, term.label); });
    return explanation;
  }

 private:
  Index class_count() const { return std::ssize(classes()); }

  Label likeliest(const Scalar* probabilities) const {
    Index best = 0;
    Scalar highest = probabilities[0];
    for (Index j = 1; j < class_count(); ++j) {
      best = probabilities[j] > highest ? j : best;
      highest = std::max(highest, probabilities[j]);
    }
    return classes()[detail::to_size(best)];
  }

  Panel<Scalar> represent_block(const Samples<Scalar>& x, Index first_row, Scratch& scratch) const {
    const Panel<Scalar> scaled = scaling().scaled(x, scratch);
    if (!detail::has_valid_values(Samples<Scalar>(scaled.data(), 1, x.rows() * scaled.outerStride(), 0, 1))) {
      detail::check_values(x, "X", first_row);
      detail::check_values<Scalar>(scaled, "X, scaled like the training data,", first_row);
    }
    detail::clamp_features(scaled, limits());
    const Panel<Scalar> s = scratch.panel<Scalar>(x.rows(), size());
    representation().distances(read_only(scaled), scaled_prototypes_.panel(), s, scratch);
    softmax(s, -1, s, {.column_scales = padded_sigma_.flat()});
    return s;
  }

  Panel<Scalar> class_probabilities(const Panel<Scalar>& s, Scratch& scratch) const {
    const Panel<Scalar> p = scratch.panel<Scalar>(s.rows(), class_count());
    multiply(s, padded_table_.panel(), p);
    return p;
  }

  // Calls visit(first row, s, scratch) for each block of X.
  template <class Visit>
  void for_each_block(const Samples<Scalar>& x, int threads, const Visit& visit) const {
    detail::check_width(x.cols(), prototypes().cols());
    const RepresentationTraits traits = representation().traits();
    const Index block = std::min<Index>(traits.block_rows, 48);
    const double sample_cost = traits.sample_cost + static_cast<double>(size() * (x.cols() + class_count() + 20));
    Workers workers(threads);
    PerWorker<Scratch> scratches(workers);
    workers.for_each(detail::block_count(x.rows(), block), sample_cost * double(block), [&](Index task, int worker) {
      Scratch& scratch = scratches[worker];
      scratch.release();
      const Index first = task * block;
      visit(first, represent_block(x.block(task, block), first, scratch), scratch);
    });
  }

  void check_parts() const {
    using detail::require;
    require(size() > 0 && prototypes().cols() > 0, "prototypes is ", size(), " x ", prototypes().cols(),
            " but must not be empty");
    require(scaling().features() == prototypes().cols(), "the scaling has ", scaling().features(),
            " features but the prototypes have ", prototypes().cols());
    require(class_count() > 0 && std::ranges::adjacent_find(classes(), std::greater_equal()) == classes().end(),
            "classes must be distinct, ascending and not empty");
    require(class_table().rows() == size() && class_table().cols() == class_count() && prior().size() == size(),
            "class_table is ", class_table().rows(), " x ", class_table().cols(), " and prior has ", prior().size(),
            " values, but there are ", size(), " prototypes and ", class_count(), " classes");
    require(sigma().size() == size(), "sigma has ", sigma().size(), " values but there are ", size(), " prototypes");
    for (const Scalar value : sigma()) detail::require_within("sigma", value, 0, std::numeric_limits<Scalar>::max());
    require(limits().size() == 0 || limits().size() == features(), "limits has ", limits().size(),
            " values but there are ", features(), " features");
    for (const Scalar value : limits()) detail::require_within("limits", value, 0, std::numeric_limits<Scalar>::max());
    detail::check_values<Scalar>(prototypes(), "prototypes");
    detail::check_distributions<Scalar>(class_table(), "class_table");
    detail::check_values<Scalar>(prior(), "prior");
    detail::check_values<Scalar>(representation().parameters().panel(), "the representation's parameters");
  }

  Parts parts_;
  PaddedMatrix<Scalar> scaled_prototypes_;
  PaddedMatrix<Scalar> padded_table_;
  PaddedMatrix<Scalar> padded_sigma_;
};

}  // namespace protovq
