#pragma once

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <protovq/features/space.hpp>
#include <protovq/representations/learned_metric.hpp>
#include <protovq/representations/representation.hpp>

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
    Vector<Scalar> sigma;        ///< σ_k in s_k(x) ∝ exp(b_k - σ_k·d(x, w_k))
    FeatureSpace<Scalar> space;  ///< in which d is measured
    Function representation;
    Vector<Scalar> bias = {};        ///< b_k; empty for zeros
    Vector<Scalar> relevances = {};  ///< see `feature_relevances`; may be empty
  };

  /// Rejects parts that do not fit together.
  explicit ItlvqClassifier(Parts parts)
      : prototypes_(std::move(parts.prototypes)),
        classes_(std::move(parts.classes)),
        class_table_(std::move(parts.class_table)),
        prior_(std::move(parts.prior)),
        sigma_(std::move(parts.sigma)),
        bias_(std::move(parts.bias)),
        relevances_(std::move(parts.relevances)),
        space_(std::move(parts.space)),
        representation_(std::move(parts.representation)) {
    if (bias_.size() == 0) bias_.setZero(size());
    check_parts();
    // Samples are held within the curves' ends, but a prototype of an earlier release may lie beyond them.
    points_ = FeatureSpace<Scalar>{curves().extended(), space_.whitening}.points(prototypes());
    detail::check_values<Scalar>(points_.panel(), "the matrix of scaled prototypes");
    padded_table_ = padded_copy<Scalar>(class_table());
    padded_sigma_ = padded_copy(Samples<Scalar>(sigma()).transposed());
    padded_bias_ = padded_copy(Samples<Scalar>(bias()).transposed());
    Workers workers(1);
    representation_.prepare(points(), workers);
  }

  /// m x d, in the caller's units.
  [[nodiscard]] const Matrix<Scalar>& prototypes() const { return prototypes_; }
  /// The number of prototypes.
  [[nodiscard]] Index size() const { return prototypes().rows(); }
  [[nodiscard]] Index features() const { return prototypes().cols(); }
  /// The different labels, in ascending order.
  [[nodiscard]] const std::vector<Label>& classes() const { return classes_; }
  /// p(j|w_k), with a row for each prototype and a column for each class.
  [[nodiscard]] const Matrix<Scalar>& class_table() const { return class_table_; }
  /// p(w_k): the share of the training data that each prototype stands for.
  [[nodiscard]] const Vector<Scalar>& prior() const { return prior_; }
  /// How sharply each prototype's s_k(x) falls with distance.
  [[nodiscard]] const Vector<Scalar>& sigma() const { return sigma_; }
  /// b_k: how much each prototype is favoured at equal distance.
  [[nodiscard]] const Vector<Scalar>& bias() const { return bias_; }
  /// Each feature's rising curve, from the caller's units to the model's.
  [[nodiscard]] const FeatureCurves<Scalar>& curves() const { return space_.curves; }
  /// The curves with the whitening that follows them.
  [[nodiscard]] const FeatureSpace<Scalar>& space() const { return space_; }
  /// The prototypes as points of that space.
  [[nodiscard]] ConstPanel<Scalar> points() const { return points_.panel(); }
  /// What training measured for `feature_relevances`; empty if it did not.
  [[nodiscard]] const Vector<Scalar>& relevances() const { return relevances_; }
  [[nodiscard]] const Function& representation() const { return detail::unwrapped<Function>(representation_); }

  /// The class that each prototype speaks for most.
  [[nodiscard]] std::vector<Label> prototype_labels() const {
    std::vector<Label> labels;
    labels.reserve(detail::to_size(size()));
    for (Index k = 0; k < size(); ++k) labels.push_back(likeliest(&class_table()(k, 0)));
    return labels;
  }

  /// The likeliest class of each row of X.
  [[nodiscard]] std::vector<Label> predict(const Samples<Scalar>& x, int threads = 0) const {
    std::vector<Label> labels = detail::result_vector<Label>(detail::to_size(x.rows()));
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& scratch) {
      const Panel<Scalar> p = class_probabilities(s, scratch);
      for (Index i = 0; i < p.rows(); ++i) labels[detail::to_size(first + i)] = likeliest(&p(i, 0));
    });
    return labels;
  }

  /// The likeliest class of one sample. Allocates nothing while the temporaries fit a StackScratch.
  [[nodiscard]] Label predict_one(const Sample<Scalar>& x) const {
    detail::check_width(x.cols(), prototypes().cols());
    StackScratch scratch;
    return likeliest(class_probabilities(represent_block(x, 0, scratch), scratch).data());
  }

  /// p(j|x): a row for each row of X, a column for each of `classes()`.
  [[nodiscard]] Matrix<Scalar> predict_proba(const Samples<Scalar>& x, int threads = 0) const {
    Matrix<Scalar> result(x.rows(), class_count());
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& scratch) {
      Samples<Scalar>(class_probabilities(s, scratch)).copy_to({&result(first, 0), result.cols()});
    });
    return result;
  }

  /// s(x): a row for each row of X, a column for each prototype.
  [[nodiscard]] Matrix<Scalar> represent(const Samples<Scalar>& x, int threads = 0) const {
    Matrix<Scalar> result(x.rows(), size());
    for_each_block(x, threads, [&](Index first, const Panel<Scalar>& s, Scratch& /*scratch*/) {
      Samples<Scalar>(s).copy_to({&result(first, 0), result.cols()});
    });
    return result;
  }

  /// Which prototypes contributed how much to which class for one sample.
  [[nodiscard]] Explanation<Scalar> explain(const Sample<Scalar>& x) const {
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
    if (!detail::has_valid_values(x)) detail::check_values(x, "X", first_row);
    const Panel<Scalar> z = space_.points(x, scratch);
    if (!detail::has_valid_values(Samples<Scalar>(z.data(), 1, x.rows() * z.outerStride(), 0, 1)))
      detail::check_values<Scalar>(z, "X, scaled like the training data,", first_row);
    const Panel<Scalar> s = scratch.panel<Scalar>(x.rows(), size());
    representation_.measure(read_only(z), points(), s, scratch);
    detail::represent(read_only(s), padded_sigma_, padded_bias_, s, scratch);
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
    const RepresentationTraits traits = representation_.traits();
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
    require(curves().features() == prototypes().cols(), "the curves have ", curves().features(),
            " features but the prototypes have ", prototypes().cols());
    require(class_count() > 0 && std::ranges::adjacent_find(classes(), std::greater_equal()) == classes().end(),
            "classes must be distinct, ascending and not empty");
    require(class_table().rows() == size() && class_table().cols() == class_count() && prior().size() == size(),
            "class_table is ", class_table().rows(), " x ", class_table().cols(), " and prior has ", prior().size(),
            " values, but there are ", size(), " prototypes and ", class_count(), " classes");
    require(sigma().size() == size(), "sigma has ", sigma().size(), " values but there are ", size(), " prototypes");
    for (const Scalar value : sigma()) detail::require_within("sigma", value, 0, std::numeric_limits<Scalar>::max());
    require(bias().size() == size(), "bias has ", bias().size(), " values but there are ", size(), " prototypes");
    require(relevances().size() == 0 || relevances().size() == features(), "there are ", relevances().size(),
            " relevances but ", features(), " features");
    const Samples<Scalar> axes = space_.whitening.axes();
    require(axes.rows() == 0 || axes.cols() == features(), "the whitening has ", axes.cols(),
            " features but the prototypes have ", features());
    detail::check_values<Scalar>(bias(), "bias");
    detail::check_values<Scalar>(relevances(), "relevances");
    detail::check_values<Scalar>(representation_.gates().panel(), "the representation's gates");
    detail::check_values<Scalar>(prototypes(), "prototypes");
    detail::check_distributions<Scalar>(class_table(), "class_table");
    detail::check_values<Scalar>(prior(), "prior");
    detail::check_values<Scalar>(representation_.parameters().panel(), "the representation's parameters");
  }

  Matrix<Scalar> prototypes_;
  std::vector<Label> classes_;
  Matrix<Scalar> class_table_;
  Vector<Scalar> prior_;
  Vector<Scalar> sigma_;
  Vector<Scalar> bias_;
  Vector<Scalar> relevances_;
  FeatureSpace<Scalar> space_;
  detail::AsTrainable<Scalar, Function> representation_;
  PaddedMatrix<Scalar> points_;
  PaddedMatrix<Scalar> padded_bias_;
  PaddedMatrix<Scalar> padded_table_;
  PaddedMatrix<Scalar> padded_sigma_;
};

}  // namespace protovq
