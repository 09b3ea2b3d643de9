#pragma once

// Rows rounded to 16-bit integers. x86 multiplies those at twice the rate of floats, and sums them without rounding.

#include <cmath>
#include <cstdint>
#include <cstring>

#include <protovq/kernels/search/best_two.hpp>

#ifdef PROTOVQ_X86_DISPATCH
#include <emmintrin.h>
#endif

namespace protovq::kernels {

/// A code is scaled to this length, so that neither a value nor the product of two codes can overflow.
inline constexpr int code_length = 32'000;

/// A coded row stands for centre + scale·code. The remarks in brackets are for codes of 8 bits.
template <class Scalar>
struct CodeSizes {
  Scalar* scales;
  Scalar* squared_norms;      ///< of scale·code (of the row less the centre)
  Scalar* errors;             ///< the distance from that to the row is at most scale·error (at most error)
  Scalar* lengths = nullptr;  ///< (no less than the norm of either)
};

template <class Scalar>
struct CodedRows {
  Strided<std::int32_t> words;  ///< a word holds two or four features, and a column is two words
  CodeSizes<const Scalar> sizes;
};

/// Measures ‖x‖² + ‖w‖² - 2x·w between coded rows.
template <class Real>
struct CodeProducts;

struct PairProducts;

#ifdef PROTOVQ_X86_DISPATCH
inline constexpr bool has_short_codes = true;

// sum += a·b for both halves of each word. No compiler derives these instructions from vector extensions, and the
// header of the wide intrinsics would add a second to every consumer's build.
[[gnu::target("avx512f")]] inline void add_pair_products(Pack<std::int32_t, 64>& sum, const Pack<std::int32_t, 64>& a,
                                                         const Pack<std::int32_t, 64>& b) {
  Pack<std::int32_t, 64>::Lanes lanes = sum.lanes;
  asm("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(a.lanes), "v"(b.lanes));
  sum.lanes = lanes;
}

[[gnu::target("avx2")]] inline void add_pair_products(Pack<std::int32_t, 32>& sum, const Pack<std::int32_t, 32>& a,
                                                      Pack<std::int32_t, 32>& b) {
  Pack<std::int32_t, 32>::Lanes products;
  Pack<std::int32_t, 32>::Lanes kept = b.lanes;  // said to change, or GCC would load it again for each use
  asm("vpmaddwd {%2, %1, %0|%0, %1, %2}" : "=x"(products), "+x"(kept) : "x"(a.lanes));
  b.lanes = kept;
  sum.lanes += products;
}

inline void add_pair_products(Pack<std::int32_t, 16>& sum, const Pack<std::int32_t, 16>& a,
                              const Pack<std::int32_t, 16>& b) {
  const __m128i products = _mm_madd_epi16(reinterpret_cast<__m128i>(a.lanes), reinterpret_cast<__m128i>(b.lanes));
  sum.lanes += reinterpret_cast<Pack<std::int32_t, 16>::Lanes>(products);
}

template <class Real>
struct CodeProducts {
  using Scalar = Real;
  using Word = std::int32_t;
  static constexpr int words_at_once = 2;  // halves the loads, which would otherwise set the pace

  Strided<Word> samples;
  const Word* strips;
  Size steps;
  CodeSizes<const Scalar> sample_sizes;
  CodeSizes<const Scalar> prototype_sizes;  ///< empty lanes have the squared norm `no_distance`
  const Word* biases;  ///< for codes of 8 bits, what the samples' bias adds to each place's products; else null

  template <class W>
  PROTOVQ_INLINE static W broadcast(const Word* words) {
    std::int64_t both = 0;
    std::memcpy(&both, words, sizeof(both));
    return reinterpret<Word>(Pack<std::int64_t, sizeof(W)>::all(both));
  }

  template <class W>
  PROTOVQ_INLINE static W first_sum(Size /*place*/) {
    return W::all(0);
  }

  template <class W>
  PROTOVQ_INLINE static void add(W& sum, const W& sample, W& prototypes) {
    add_pair_products(sum, sample, prototypes);
  }

  template <class P, class W>
  PROTOVQ_INLINE static auto whole_products(const W* sums, int lane) {
    using Part = Pack<Word, P::size * sizeof(Word)>;  // half a register if Scalar is double
    Word products[W::size];
    const W* pair = sums + lane / W::size * 2;
    (pair[0].template permuted<every_other_lane<0>>(pair[1]) + pair[0].template permuted<every_other_lane<1>>(pair[1]))
        .store(products);
    return Part::load(products + lane % W::size);
  }

  template <class P, class W>
  PROTOVQ_INLINE P distances(const W* sums, int lane, Size row, Size place) const {
    const P scaled = convert<Scalar>(whole_products<P>(sums, lane)) * P::load(prototype_sizes.scales + place);
    const P norms = P::load(prototype_sizes.squared_norms + place) + P::all(sample_sizes.squared_norms[row]);
    return max(multiply_add(scaled, P::all(-2 * sample_sizes.scales[row]), norms), P::all(least_distance<Scalar>));
  }
};

/// The term of a product of codes, a word at a time.
struct PairProducts {
  template <class W>
  PROTOVQ_INLINE static W add(const W& a, const W& b, const W& sum) {
    W result = sum;
    W factor = b;
    add_pair_products(result, a, factor);
    return result;
  }
};

/// `dispatch` for kernels that multiply codes. The first processors with AVX-512 lack the instruction.
template <class Kernel, class... Args>
void dispatch_for_codes(const Args&... args) {
  if (active_isa() == Isa::avx512 && !__builtin_cpu_supports("avx512vnni")) return run_avx2<Kernel>(args...);
  dispatch<Kernel>(args...);
}

/// The nearest whole numbers, for values that fit 16 bits.
template <class Scalar, int Bytes>
PROTOVQ_INLINE auto rounded(const Pack<Scalar, Bytes>& values) {
  // Conversion truncates, which rounds a number that was made positive and raised by a half.
  const auto raised = convert<std::int32_t>(values + Pack<Scalar, Bytes>::all(Scalar(32768.5)));
  return raised - decltype(raised)::all(32768);
}

/// Codes padded rows about a padded centre.
struct Encode {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(Rows<const Scalar> rows, Size count, Size length, const Scalar* centre,
                                 Rows<std::int32_t> codes, CodeSizes<Scalar> sizes) {
    using P = Pack<Scalar, Bytes>;
    using Whole = Pack<std::int32_t, P::size * sizeof(std::int32_t)>;
    for (Size i = 0; i < count; ++i) {
      const Scalar* row = rows[i];
      // This floor covers what underflows, and keeps the square of the scale a normal number.
      P squares = P::all(least_distance<Scalar> * code_length * code_length);
      for (Size j = 0; j < length; j += P::size) {
        squares = SquaredDifference::add(P::load(row + j), P::load(centre + j), squares);
      }
      const Scalar scale = std::sqrt(squares.sum()) / code_length;
      const P inverse = P::all(1 / scale);
      Whole code_squares = Whole::all(0);
      P error_squares = P::all(0);
      for (Size j = 0; j < length; j += P::size) {
        const P value = (P::load(row + j) - P::load(centre + j)) * inverse;
        const Whole code = rounded(value);
        error_squares = SquaredDifference::add(value, convert<Scalar>(code), error_squares);
        code_squares = code_squares + code * code;
        convert<std::int16_t>(code).store(codes[i] + j / 2);
      }
      sizes.scales[i] = scale;
      // The factor covers the rounding of this sum, and the term that of the values.
      sizes.errors[i] =
          std::sqrt(error_squares.sum()) * Scalar(1.01) + 4 * std::numeric_limits<Scalar>::epsilon() * code_length;
      sizes.squared_norms[i] = scale * static_cast<Scalar>(code_squares.sum()) * scale;
    }
  }
};
#else
inline constexpr bool has_short_codes = false;

template <class Kernel, class... Args>
void dispatch_for_codes(const Args&... args);
#endif

}  // namespace protovq::kernels
