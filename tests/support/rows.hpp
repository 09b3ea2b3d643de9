// Small matrices for tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include <protovq/core/data/samples.hpp>
#include <protovq/core/random.hpp>

namespace test {

/// Values by rows.
inline protovq::Matrix<double> rows_of(std::span<const double> values, protovq::Index cols) {
  return protovq::Samples<double>(values.data(), std::ssize(values) / cols, cols, cols, 1).copy();
}

/// One-dimensional samples.
inline protovq::Matrix<double> column_of(std::initializer_list<double> values) {
  return rows_of({values.begin(), values.size()}, 1);
}

/// Values that are uniform in [0, 1).
template <class Scalar = double>
protovq::Matrix<Scalar> uniform_rows(protovq::Index rows, protovq::Index cols, std::uint64_t seed) {
  protovq::Random random(seed);
  protovq::Matrix<Scalar> result(rows, cols);
  for (Scalar& value : std::span(result.data(), std::size_t(result.size()))) value = Scalar(random.uniform());
  return result;
}

}  // namespace test
