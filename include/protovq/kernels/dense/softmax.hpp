#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <protovq/kernels/simd/pack_math.hpp>

namespace protovq::kernels {

template <class Scalar>
struct SoftmaxOperands {
  Rows<const Scalar> values;
  Scalar scale;
  const Scalar* column_scales;      ///< optional
  Rows<const Scalar> offsets;       ///< optional
  const std::int32_t* offset_rows;  ///< which row of `offsets` each row takes
  Rows<Scalar> probabilities;       ///< may be `values`; the padding becomes zero
  Scalar* log_sums;                 ///< optional: the logarithm of each row's normaliser
  Size rows;
  Size columns;
};

/// The softmax of scale·column_scale·value + offset along each padded row.
struct Softmax {
  template <int Bytes, class Scalar>
  PROTOVQ_INLINE static void run(const SoftmaxOperands<Scalar>& operands) {
    using P = Pack<Scalar, Bytes>;
    const SoftmaxOperands<Scalar> p = operands;
    const Size width = padded<Scalar>(p.columns);
    const P lowest = P::all(std::numeric_limits<Scalar>::lowest() / 2);
    // Tails become exact zeros long before they, or their products, turn into slow denormals.
    const P cut = P::all(sizeof(Scalar) == 4 ? -40 : -300);

    // Three sweeps over all rows let the processor overlap the rows' horizontal steps.
    constexpr Size group = 16;
    Scalar peaks[group];
    Scalar sums[group];
    for (Size top = 0; top < p.rows; top += group) {
      const Size count = std::min(group, p.rows - top);
      for (Size i = 0; i < count; ++i) {
        const Scalar* offsets = p.offsets.data != nullptr ? p.offsets[p.offset_rows[top + i]] : nullptr;
        P peak = lowest;
        for (Size j = 0; j < width; j += P::size) {
          const P scale = p.column_scales != nullptr ? P::all(p.scale) * P::load(p.column_scales + j) : P::all(p.scale);
          P logit = multiply_add(P::load(p.values[top + i] + j), scale,
                                 offsets != nullptr ? P::load(offsets + j) : P::all(0));
          logit = max(logit, lowest * P::all(Scalar(0.5)));  // finite, and above the padding
          if (j + P::size > p.columns) logit = if_less(P::iota(), P::all(Scalar(p.columns - j)), logit, lowest);
          logit.store(p.probabilities[top + i] + j);
          peak = max(peak, logit);
        }
        peaks[i] = peak.largest();
      }
      for (Size i = 0; i < count; ++i) {
        Scalar* row = p.probabilities[top + i];
        P sum = P::all(0);
        for (Size j = 0; j < width; j += P::size) {
          const P logit = P::load(row + j) - P::all(peaks[i]);
          const P term = if_less(cut, logit, exp(max(logit, cut)), P::all(0));
          term.store(row + j);
          sum = sum + term;
        }
        sums[i] = sum.sum();
      }
      for (Size i = 0; i < count; ++i) {
        Scalar* row = p.probabilities[top + i];
        const P factor = P::all(1 / sums[i]);
        for (Size j = 0; j < width; j += P::size) (P::load(row + j) * factor).store(row + j);
      }
      for (Size i = 0; p.log_sums != nullptr && i < count; ++i) p.log_sums[top + i] = peaks[i] + std::log(sums[i]);
    }
  }
};

}  // namespace protovq::kernels
