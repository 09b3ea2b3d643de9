#pragma once

// A representation gives ITLVQ its distances; s(x) is their softmax, s_k ∝ exp(b_k - σ_k·d(x, w_k)).

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <protovq/representations/trainable.hpp>

namespace protovq {

/// A copyable type whose `distances(x, w)` gives a matrix with a row for each sample and a column for each prototype.
/// All arguments are Eigen expressions, and const members are called from many threads at once. Optional members:
///
///     prototype_gradient(x, w, slopes) const   Σᵢ slopes(i, k)·∂d(xᵢ, w_k)/∂w_k in row k; lets the prototypes move
///     parameters()                             a reference to an Eigen matrix that is learned too, by
///     parameter_gradient(x, w, slopes) const   Σᵢ Σ_k slopes(i, k)·∂d(xᵢ, w_k)/∂parameters
///     prepare(w)                               fills caches after each change to the prototypes or parameters
///     traits() const                           a RepresentationTraits
template <class T, class Scalar>
concept Representation =
    std::copyable<T> && requires(const T& representation, const ConstPanel<Scalar>& x, const ConstPanel<Scalar>& w) {
      { representation.distances(x, w).eval().rows() } -> std::convertible_to<Index>;
    };

namespace detail {

/// s_k = exp(b_k - σ_k·d_k) / Σ_t exp(b_t - σ_t·d_t) in each row. `log_sums` may take the logarithms of the sums.
template <Real Scalar>
void represent(const ConstPanel<Scalar>& distances, const PaddedMatrix<Scalar>& sigma, const PaddedMatrix<Scalar>& bias,
               const Panel<Scalar>& s, Scratch& scratch, std::span<Scalar> log_sums = {}) {
  const std::span<std::int32_t> first_row = scratch.take<std::int32_t>(s.rows());
  std::ranges::fill(first_row, 0);
  softmax(distances, -1, s, {sigma.flat(), input_rows(bias.panel()), first_row, log_sums});
}

// A name that T declares, with whatever signature, is ambiguous in a class that also derives from this one.
struct OptionalMembers {
  int prototype_gradient, parameter_gradient, prepare, traits;
};
template <class T>
struct WithOptionalMembers : std::conditional_t<std::is_final_v<T>, std::false_type, T>, OptionalMembers {};

/// A user's plain struct behind the trainer's interface.
template <Real Scalar, class Function>
class Adapted final : public Trainable<Scalar> {
  using In = ConstPanel<Scalar>;
  using Names = WithOptionalMembers<Function>;

  static constexpr bool moves = requires(const Function& f, const In& m) { f.prototype_gradient(m, m, m).eval(); };
  static constexpr bool learns = requires(Function& learner, const Function& f, const In& m) {
    learner.parameters() = f.parameter_gradient(m, m, m).eval();
  };
  static constexpr bool caches = requires(Function& f, const In& w) { f.prepare(w); };
  static constexpr bool has_traits = requires(const Function& f) { RepresentationTraits{f.traits()}; };

  // A member with a wrong signature would otherwise be passed over without a word.
  static_assert(
      moves || requires { &Names::prototype_gradient; },
      "protovq: prototype_gradient must be const, take (x, w, slopes) and return a matrix");
  static_assert(
      learns || requires { &Names::parameter_gradient; },
      "protovq: parameter_gradient must be const, take (x, w, slopes) and return a matrix like parameters()");
  static_assert(caches || requires { &Names::prepare; }, "protovq: prepare must take (w)");
  static_assert(
      has_traits || requires { &Names::traits; }, "protovq: traits must be const and return RepresentationTraits");

 public:
  explicit Adapted(Function given) : function(std::move(given)) {
    if constexpr (learns) this->parameters() = padded_copy<Scalar>(function.parameters());
  }

  RepresentationTraits traits() const override {
    if constexpr (has_traits) return function.traits();
    return {};
  }
  bool moves_prototypes() const override { return moves; }

  void prepare([[maybe_unused]] In prototypes, Workers& /*workers*/) override {
    if constexpr (learns) {
      using Stored = typename std::remove_reference_t<decltype(function.parameters())>::Scalar;
      function.parameters() = this->parameters().panel().template cast<Stored>();
    }
    if constexpr (caches) function.prepare(prototypes);
  }

  void measure(In samples, In prototypes, Panel<Scalar> distances, Scratch& /*scratch*/) const override {
    std::fill_n(distances.data(), distances.rows() * distances.outerStride(), 0);
    store("distances", function.distances(samples, prototypes), distances);
  }

  void differentiate(const TrainingBlock<Scalar>& block, Gradient<Scalar>& gradient) const override {
    const auto& [x, w] = std::tie(block.samples, block.prototypes);
    const Panel<Scalar> slopes = block.scratch.template panel<Scalar>(x.rows(), w.rows());
    measure(x, w, slopes, block.scratch);
    block.to_slopes(slopes);
    if constexpr (moves) {
      gradient.prototypes.resize(w.rows(), w.cols());
      store("prototype_gradient", function.prototype_gradient(x, w, read_only(slopes)), gradient.prototypes.panel());
    }
    if constexpr (learns) {
      gradient.parameters.resize(this->parameters().rows(), this->parameters().cols());
      store("parameter_gradient", function.parameter_gradient(x, w, read_only(slopes)), gradient.parameters.panel());
    }
  }

  Function function;

 private:
  static void store(const char* name, const Samples<Scalar>& result, const Panel<Scalar>& to) {
    require(result.rows() == to.rows() && result.cols() == to.cols(), "the representation's ", name, " gave ",
            result.rows(), " x ", result.cols(), " values but must give ", to.rows(), " x ", to.cols());
    require(largest_magnitude_bits(result) <= kernels::magnitude_bits(std::numeric_limits<Scalar>::max()),
            "the representation's ", name, " gave a value that is not finite");
    result.copy_to(output_rows(to));
  }
};

/// Any representation as a Trainable.
template <Real Scalar, class Function>
using AsTrainable =
    std::conditional_t<std::derived_from<Function, Trainable<Scalar>>, Function, Adapted<Scalar, Function>>;

/// The representation inside an AsTrainable.
template <class Function, class Held>
const Function& unwrapped(const Held& held) {
  if constexpr (std::same_as<Held, Function>) {
    return held;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass what they own
  } else {
    return held.function;
  }
}

/// A Trainable of any type, by value. With it the trainer is compiled once for all representations.
template <Real Scalar>
class AnyTrainable {
  using Pointer = std::unique_ptr<Trainable<Scalar>>;

 public:
  template <std::derived_from<Trainable<Scalar>> T>
  explicit AnyTrainable(const T& value)
      : copy_(
            [](const Trainable<Scalar>& from) -> Pointer { return std::make_unique<T>(static_cast<const T&>(from)); }),
        value_(copy_(value)) {}
  AnyTrainable(const AnyTrainable& other) : copy_(other.copy_), value_(copy_(*other)) {}
  AnyTrainable(AnyTrainable&&) noexcept = default;
  AnyTrainable& operator=(AnyTrainable&&) noexcept = default;
  AnyTrainable& operator=(const AnyTrainable&) = delete;
  ~AnyTrainable() = default;

  const Trainable<Scalar>& operator*() const { return *value_; }
  Trainable<Scalar>& operator*() { return *value_; }
  const Trainable<Scalar>* operator->() const { return value_.get(); }
  Trainable<Scalar>* operator->() { return value_.get(); }

 private:
  Pointer (*copy_)(const Trainable<Scalar>&);
  Pointer value_;
};

}  // namespace detail
}  // namespace protovq
