#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/core/scaling.hpp>

namespace protovq::detail {

/// Gaussian noise on scaled samples, ITLVQ's regulariser. Each sample gets a random stretch of one table of normal
/// numbers, with a random sign: drawing afresh would cost more than the training step.
template <Real Scalar>
class InputNoise {
 public:
  InputNoise(const FeatureScaling<Scalar>& scaling, std::uint64_t key) : in_use_(1, scaling.features()) {
    for (Index j = 0; j < scaling.features(); ++j) in_use_(0, j) = scaling.factor()[j] > 0 ? 1 : 0;
    Random random(key);
    table_.resize(stretches + in_use_.flat().size());
    for (Scalar& value : table_) value = static_cast<Scalar>(random.normal());
  }

  /// Adds noise to row i of `x`, chosen by `keys[i]`.
  void add(const Panel<Scalar>& x, double deviation, std::span<const std::uint64_t> keys) const {
    for (Index i = 0; const std::uint64_t key : keys) {
      const std::span<Scalar> row = padded_row(x, i++);
      kernels::dispatch<kernels::AddScaledProduct>(static_cast<Scalar>((key >> 63U) == 0 ? deviation : -deviation),
                                                   &table_[key % stretches], in_use_.flat().data(), row.data(),
                                                   std::ssize(row));
    }
  }

 private:
  static constexpr std::size_t stretches = 1 << 14;

  PaddedMatrix<Scalar> in_use_;
  std::vector<Scalar> table_;
};

}  // namespace protovq::detail
