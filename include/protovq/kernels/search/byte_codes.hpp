#pragma once

// Rows rounded to 8-bit integers, which AVX-512 multiplies at twice the rate of 16-bit ones. Their rounding is too
// coarse to charge every pair with the worst, so each key is lowered by what its own pair can be off by.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <protovq/kernels/search/short_codes.hpp>

namespace protovq::kernels {

/// Added to each byte of a code, since the instruction wants one of its factors unsigned.
inline constexpr int byte_bias = 128;

#ifdef PROTOVQ_X86_DISPATCH
inline bool multiplies_bytes() { return active_isa() == Isa::avx512 && __builtin_cpu_supports("avx512vnni"); }

// sum += a·b for the four bytes of each word, unsigned in a and signed in b.
[[gnu::target("avx512f")]] inline void add_byte_products(Pack<std::int32_t, 64>& sum, const Pack<std::int32_t, 64>& a,
                                                         const Pack<std::int32_t, 64>& b) {
  Pack<std::int32_t, 64>::Lanes lanes = sum.lanes;
  asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(a.lanes), "v"(b.lanes));
  sum.lanes = lanes;
}

/// Measures ‖x‖² + ‖w‖² - 2(x̂·ŵ + ‖x - x̂‖‖w‖ + ‖x̂‖‖w - ŵ‖), which is at most ‖x - w‖². A hat marks a coded row.
template <class Scalar>
struct ByteProducts : CodeProducts<Scalar> {
  template <class W>
  PROTOVQ_INLINE static void add(W& sum, const W& sample, W& prototypes) {
    add_byte_products(sum, sample, prototypes);
  }

  template <class P, class W>
  PROTOVQ_INLINE P distances(const W* sums, int lane, Size row, Size place) const {
    const CodeSizes<const Scalar>& x = this->sample_sizes;
    const CodeSizes<const Scalar>& w = this->prototype_sizes;
    const auto biased = this->template whole_products<P>(sums, lane);
    const P scaled = convert<Scalar>(biased - decltype(biased)::load(this->biases + place)) * P::load(w.scales + place);
    P product = scaled * P::all(x.scales[row]);
    product = multiply_add(P::all(x.errors[row]), P::load(w.lengths + place), product);
    product = multiply_add(P::all(x.lengths[row]), P::load(w.errors + place), product);
    const P norms = P::load(w.squared_norms + place) + P::all(x.squared_norms[row]);
    return max(multiply_add(product, P::all(-2), norms), P::all(least_distance<Scalar>));
  }
};

/// Codes padded rows about a padded centre, each on the scale of its largest value.
struct EncodeBytes {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> rows, Size count, Size length, const Scalar* centre,
                                 Rows<std::int32_t> codes, CodeSizes<Scalar> sizes) {
    using P = Pack<Scalar, Bytes>;
    using Whole = Pack<std::int32_t, P::size * sizeof(std::int32_t)>;
    for (Size i = 0; i < count; ++i) {
      const Scalar* row = rows[i];
      P squares = P::all(0);
      P largest = P::all(std::sqrt(least_distance<Scalar>) * byte_bias);  // keeps the scale's square a normal number
      for (Size j = 0; j < length; j += P::size) {
        const P value = P::load(row + j) - P::load(centre + j);
        squares = multiply_add(value, value, squares);
        largest = max(largest, max(value, P::all(0) - value));
      }
      const Scalar scale = largest.largest() / (byte_bias - 1);
      const P inverse = P::all(1 / scale);
      P error_squares = P::all(0);
      for (Size j = 0; j < length; j += P::size) {
        const P value = (P::load(row + j) - P::load(centre + j)) * inverse;
        const Whole code = rounded(value);
        error_squares = SquaredDifference::add(value, convert<Scalar>(code), error_squares);
        convert<std::uint8_t>(code + Whole::all(byte_bias)).store(codes[i] + j / 4);
      }
      sizes.scales[i] = scale;
      sizes.squared_norms[i] = squares.sum();
      // The factors cover the rounding of the sums, and the further terms that of the values and underflow.
      const Scalar norm = std::sqrt(sizes.squared_norms[i]) * Scalar(1.01);
      sizes.errors[i] = (std::sqrt(error_squares.sum()) * Scalar(1.01) + Scalar(0.01)) * scale +
                        4 * std::numeric_limits<Scalar>::epsilon() * norm;
      sizes.lengths[i] = norm + sizes.errors[i];
    }
  }
};
#else
inline bool multiplies_bytes() { return false; }
#endif

/// Codes padded rows in values of `bits` bits: 16 or, if the processor `multiplies_bytes`, 8.
template <class... Operands>
void encode([[maybe_unused]] int bits, [[maybe_unused]] const Operands&... operands) {
#ifdef PROTOVQ_X86_DISPATCH
  bits == 8 ? run_avx512<EncodeBytes>(operands...) : dispatch<Encode>(operands...);
#endif
}

#ifdef PROTOVQ_X86_DISPATCH
template <bool Single, class Scalar>
void find_best_two(const CodeProducts<Scalar>& metric, const BestTwoOperands<Scalar>& operands) {
  if (metric.biases != nullptr) return run_avx512<BestTwo<Single>>(ByteProducts<Scalar>{metric}, operands);
  dispatch_for_codes<BestTwo<Single>>(metric, operands);
}
#endif

}  // namespace protovq::kernels
