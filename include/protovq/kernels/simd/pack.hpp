#pragma once

// One SIMD register's worth of numbers. Kernels are written once against Pack, for any scalar and width.

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <protovq/kernels/simd/isa.hpp>

#ifndef PROTOVQ_VECTOR_EXTENSIONS
#include <Eigen/Core>
#endif

namespace protovq::kernels {

/// Rows that kernels read or write whole are padded to a multiple of the widest register.
inline constexpr Size widest_bytes = 64;

template <class Scalar>
constexpr Size padded(Size count) {
  constexpr Size lanes = widest_bytes / static_cast<Size>(sizeof(Scalar));
  return (count + lanes - 1) / lanes * lanes;
}

#ifdef PROTOVQ_VECTOR_EXTENSIONS
// min and max are spelt out, since they become one instruction only where the same operands appear twice.
#define PROTOVQ_NATIVE(ATTRIBUTE)                                                                \
  template <class V, class Scalar>                                                               \
  [[ATTRIBUTE]] static void all(V& out, Scalar value) {                                          \
    out = value - V{};                                                                           \
  }                                                                                              \
  template <class V>                                                                             \
  [[ATTRIBUTE]] static void min(V& out, const V& a, const V& b) {                                \
    out = a < b ? a : b;                                                                         \
  }                                                                                              \
  template <class V>                                                                             \
  [[ATTRIBUTE]] static void max(V& out, const V& a, const V& b) {                                \
    out = b < a ? a : b;                                                                         \
  }                                                                                              \
  template <class V, class W>                                                                    \
  [[ATTRIBUTE]] static void if_less(W& out, const V& a, const V& b, const W& yes, const W& no) { \
    const W first = yes;                                                                         \
    const W second = no;                                                                         \
    out = a < b ? first : second;                                                                \
  }

/// Broadcasts and comparisons. GCC settles their form in the function where it first meets them. If that function lacks
/// the instructions for their width, they end up as scalar code, even when inlined into one that has them. So each
/// wide register has its own copy, with its own target.
template <int Bytes>
struct Native {
  PROTOVQ_NATIVE(gnu::always_inline)
};

#ifdef PROTOVQ_X86_DISPATCH
template <>
struct Native<32> {
  PROTOVQ_NATIVE(PROTOVQ_AVX2)
};

template <>
struct Native<64> {
  PROTOVQ_NATIVE(PROTOVQ_AVX512)
};
#endif
#undef PROTOVQ_NATIVE
#endif

template <int Distance>
constexpr int partner_lane(int lane) {
  return lane ^ Distance;
}

template <class Scalar, int Bytes>
struct Pack {
  static constexpr int size = Bytes / static_cast<int>(sizeof(Scalar));
#ifdef PROTOVQ_VECTOR_EXTENSIONS
  using Lanes [[gnu::vector_size(Bytes)]] = Scalar;
#else
  using Lanes = Eigen::Array<Scalar, size, 1, Eigen::DontAlign>;
#endif
  Lanes lanes;

  /// Loads `size` values from any address.
  PROTOVQ_INLINE static Pack load(const void* from) {
    Lanes loaded;
    std::memcpy(static_cast<void*>(&loaded), from, Bytes);
    return {loaded};
  }

  PROTOVQ_INLINE void store(void* to) const {
    const Lanes stored = lanes;
    std::memcpy(to, &stored, Bytes);
  }

  PROTOVQ_INLINE Scalar operator[](int lane) const { return lanes[lane]; }

  /// The lane numbers 0, 1, 2, ...
  PROTOVQ_INLINE static Pack iota() {
    static constexpr Scalar numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static_assert(size <= 16);
    return load(numbers);
  }

  PROTOVQ_INLINE friend Pack operator+(const Pack& a, const Pack& b) { return {a.lanes + b.lanes}; }
  PROTOVQ_INLINE friend Pack operator-(const Pack& a, const Pack& b) { return {a.lanes - b.lanes}; }
  PROTOVQ_INLINE friend Pack operator*(const Pack& a, const Pack& b) { return {a.lanes * b.lanes}; }
  PROTOVQ_INLINE friend Pack operator/(const Pack& a, const Pack& b) { return {a.lanes / b.lanes}; }

  /// a·b + c in one expression, which compilers fuse where the instruction set can.
  PROTOVQ_INLINE friend Pack multiply_add(const Pack& a, const Pack& b, const Pack& c) {
    return {a.lanes * b.lanes + c.lanes};
  }

#ifdef PROTOVQ_VECTOR_EXTENSIONS
  PROTOVQ_INLINE static Pack all(Scalar value) {
    Pack result;
    Native<Bytes>::all(result.lanes, value);
    return result;
  }

  /// a < b ? yes : no in each lane. `yes` and `no` may hold another type of the same size.
  template <class Other>
  PROTOVQ_INLINE friend Other if_less(const Pack& a, const Pack& b, const Other& yes, const Other& no) {
    Other result;
    Native<Bytes>::if_less(result.lanes, a.lanes, b.lanes, yes.lanes, no.lanes);
    return result;
  }

  PROTOVQ_INLINE friend Pack min(const Pack& a, const Pack& b) {
    Pack result;
    Native<Bytes>::min(result.lanes, a.lanes, b.lanes);
    return result;
  }

  PROTOVQ_INLINE friend Pack max(const Pack& a, const Pack& b) {
    Pack result;
    Native<Bytes>::max(result.lanes, a.lanes, b.lanes);
    return result;
  }
#else
  PROTOVQ_INLINE static Pack all(Scalar value) { return {Lanes::Constant(value)}; }

  template <class Other>
  PROTOVQ_INLINE friend Other if_less(const Pack& a, const Pack& b, const Other& yes, const Other& no) {
    return {(a.lanes < b.lanes).select(yes.lanes, no.lanes)};
  }

  PROTOVQ_INLINE friend Pack min(const Pack& a, const Pack& b) { return if_less(a, b, a, b); }
  PROTOVQ_INLINE friend Pack max(const Pack& a, const Pack& b) { return if_less(b, a, a, b); }
#endif

  /// Lane i of the result is lane `Source(i)` of this pack followed by `next`.
  template <int (*Source)(int)>
  PROTOVQ_INLINE Pack permuted(const Pack& next) const {
    return permuted<Source>(next, std::make_integer_sequence<int, size>{});
  }

  PROTOVQ_INLINE Scalar sum() const { return fold<Fold::sum>()[0]; }
  PROTOVQ_INLINE Scalar smallest() const { return fold<Fold::smallest>()[0]; }
  PROTOVQ_INLINE Scalar largest() const { return fold<Fold::largest>()[0]; }

 private:
  enum class Fold { sum, smallest, largest };

  template <int (*Source)(int), int... Lane>
  PROTOVQ_INLINE Pack permuted(const Pack& next, std::integer_sequence<int, Lane...> /*lanes*/) const {
#if !defined(PROTOVQ_VECTOR_EXTENSIONS)
    Pack result;
    ((result.lanes[Lane] = (Source(Lane) < size ? *this : next)[Source(Lane) % size]), ...);
    return result;
#else
    return {__builtin_shufflevector(lanes, next.lanes, Source(Lane)...)};
#endif
  }

  template <Fold How, int Distance = size / 2>
  PROTOVQ_INLINE Pack fold() const {
    if constexpr (Distance == 0) {
      return *this;
    } else {
      const Pack partner = permuted<partner_lane<Distance>>(*this);
      const Pack folded = How == Fold::sum        ? *this + partner
                          : How == Fold::smallest ? min(*this, partner)
                                                  : max(*this, partner);
      return folded.template fold<How, Distance / 2>();
    }
  }
};

/// Asks for the cache line at `address`.
PROTOVQ_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef PROTOVQ_VECTOR_EXTENSIONS
  __builtin_prefetch(address);
#endif
}

/// Rows of numbers that start `stride` apart.
template <class Scalar>
struct Rows {
  Scalar* data;
  Size stride;

  PROTOVQ_INLINE Scalar* operator[](Size row) const { return data + row * stride; }
  Rows from_column(Size column) const { return {data + column, stride}; }
};

/// A read-only matrix in any storage order.
template <class Scalar>
struct Strided {
  const Scalar* data;
  Size row_stride;
  Size column_stride;

  /// Element (i, k) is row(i)[column(k)].
  PROTOVQ_INLINE const Scalar* row(Size i) const { return data + i * row_stride; }
  PROTOVQ_INLINE Size column(Size k) const { return k * column_stride; }
};

/// Asks for the first `count` values of a row ahead of their use, if they lie in one piece.
template <class Value>
PROTOVQ_INLINE void prefetch_row(const Strided<Value>& rows, Size row, Size count) {
  if (rows.row_stride < count) return;
  for (Size j = 0; j < count; j += padded<Value>(1)) prefetch(rows.data + row * rows.row_stride + j);
}

}  // namespace protovq::kernels
