#pragma once

// Elementary functions on packs, over just the ranges that the kernels need.

#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include <protovq/kernels/simd/pack.hpp>

namespace protovq::kernels {

/// The signed integer with the size of `Scalar`.
template <class Scalar>
using BitsOf = std::conditional_t<sizeof(Scalar) == 4, std::int32_t, std::int64_t>;

#ifdef PROTOVQ_VECTOR_EXTENSIONS

template <class To, class From, int Bytes>
PROTOVQ_INLINE Pack<To, Bytes> reinterpret(const Pack<From, Bytes>& x) {
  return {reinterpret_cast<typename Pack<To, Bytes>::Lanes>(x.lanes)};
}

template <class To, class From, int Bytes>
PROTOVQ_INLINE auto convert(const Pack<From, Bytes>& x) {
  using Result = Pack<To, Pack<From, Bytes>::size* static_cast<int>(sizeof(To))>;
  return Result{__builtin_convertvector(x.lanes, typename Result::Lanes)};
}

/// c₀ + c₁x + ... by Horner's rule, for cᵢ = Coefficient(i).
template <int Degree, double (*Coefficient)(int), int Term = 0, class Scalar, int Bytes>
PROTOVQ_INLINE Pack<Scalar, Bytes> polynomial(const Pack<Scalar, Bytes>& x) {
  constexpr auto coefficient = static_cast<Scalar>(Coefficient(Term));
  if constexpr (Term == Degree) {
    return Pack<Scalar, Bytes>::all(coefficient);
  } else {
    return multiply_add(polynomial<Degree, Coefficient, Term + 1>(x), x, Pack<Scalar, Bytes>::all(coefficient));
  }
}

constexpr double exp_coefficient(int term) { return term == 0 ? 1 : exp_coefficient(term - 1) / term; }
constexpr double log_coefficient(int term) { return 2.0 / (2 * term + 1); }

/// eˣ for x ≤ 0, as long as the result is a normal number: 2ⁿ·eʳ with |r| ≤ ln 2 / 2.
template <class Scalar, int Bytes>
PROTOVQ_INLINE Pack<Scalar, Bytes> exp(const Pack<Scalar, Bytes>& x) {
  using P = Pack<Scalar, Bytes>;
  using Bits = Pack<BitsOf<Scalar>, Bytes>;
  constexpr double ln2_head = 0.693359375;  // few bits, so that n times it is exact
  const auto n = convert<std::int32_t>(multiply_add(x, P::all(std::numbers::log2e_v<Scalar>), P::all(Scalar(-0.5))));
  P r = multiply_add(convert<Scalar>(n), P::all(Scalar(-ln2_head)), x);
  r = multiply_add(convert<Scalar>(n), P::all(Scalar(2.121944400546905827679e-4)), r);
  const Bits exponent{convert<BitsOf<Scalar>>(n).lanes << (std::numeric_limits<Scalar>::digits - 1)};
  const P power = polynomial<sizeof(Scalar) == 4 ? 6 : 12, exp_coefficient>(r);
  return reinterpret<Scalar>(reinterpret<BitsOf<Scalar>>(power) + exponent);
}

/// ln x for normal x > 0: n·ln 2 + 2·atanh((f - 1) / (f + 1)), where x = 2ⁿ·f and √½ ≤ f < √2.
template <class Scalar, int Bytes>
PROTOVQ_INLINE Pack<Scalar, Bytes> log(const Pack<Scalar, Bytes>& x) {
  using P = Pack<Scalar, Bytes>;
  using Bits = Pack<BitsOf<Scalar>, Bytes>;
  constexpr int fraction_bits = std::numeric_limits<Scalar>::digits - 1;
  const Bits bits = reinterpret<BitsOf<Scalar>>(x);
  const Bits root_half = reinterpret<BitsOf<Scalar>>(P::all(std::numbers::sqrt2_v<Scalar> / 2));
  const Bits n{(bits - root_half).lanes >> fraction_bits};
  const P f = reinterpret<Scalar>(bits - Bits{n.lanes << fraction_bits});
  const P t = (f - P::all(1)) / (f + P::all(1));
  const P series = t * polynomial<sizeof(Scalar) == 4 ? 4 : 9, log_coefficient>(t * t);
  return multiply_add(convert<Scalar>(convert<std::int32_t>(n)), P::all(std::numbers::ln2_v<Scalar>), series);
}

/// 1/√x for normal x > 0, to five digits: a guess from the halved exponent and two Newton steps.
template <class Scalar, int Bytes>
PROTOVQ_INLINE Pack<Scalar, Bytes> inverse_sqrt(const Pack<Scalar, Bytes>& x) {
  using P = Pack<Scalar, Bytes>;
  using Bits = Pack<BitsOf<Scalar>, Bytes>;
  constexpr auto guess = static_cast<BitsOf<Scalar>>(sizeof(Scalar) == 4 ? 0x5f375a86 : 0x5fe6eb50c7b537a9);
  P y = reinterpret<Scalar>(Bits::all(guess) - Bits{reinterpret<BitsOf<Scalar>>(x).lanes >> 1});
  const P minus_half_x = x * P::all(Scalar(-0.5));
  y = y * multiply_add(minus_half_x * y, y, P::all(Scalar(1.5)));
  return y * multiply_add(minus_half_x * y, y, P::all(Scalar(1.5)));
}

template <class Integer, int Bytes>
PROTOVQ_INLINE Pack<Integer, Bytes> without_sign_bit(const Pack<Integer, Bytes>& x) {
  return {x.lanes & Pack<Integer, Bytes>::all(std::numeric_limits<Integer>::max()).lanes};
}

#else

template <class To, class From, int Bytes>
auto convert(const Pack<From, Bytes>& x) {
  return Pack<To, Pack<From, Bytes>::size* static_cast<int>(sizeof(To))>{x.lanes.template cast<To>()};
}

template <class Scalar, int Bytes>
Pack<Scalar, Bytes> exp(const Pack<Scalar, Bytes>& x) {
  return {x.lanes.exp()};
}

template <class Scalar, int Bytes>
Pack<Scalar, Bytes> log(const Pack<Scalar, Bytes>& x) {
  return {x.lanes.log()};
}

template <class Scalar, int Bytes>
Pack<Scalar, Bytes> inverse_sqrt(const Pack<Scalar, Bytes>& x) {
  return {x.lanes.rsqrt()};
}

template <class Integer, int Bytes>
Pack<Integer, Bytes> without_sign_bit(const Pack<Integer, Bytes>& x) {
  return {x.lanes.unaryExpr([](Integer bits) -> Integer { return bits & std::numeric_limits<Integer>::max(); })};
}

#endif

}  // namespace protovq::kernels
