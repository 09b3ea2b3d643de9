#pragma once

#include <protovq/core/random.hpp>

namespace test {

/// Independent standard normal values.
template <class Scalar>
protovq::Matrix<Scalar> normal_matrix(Eigen::Index rows, Eigen::Index cols, protovq::Random& random) {
  protovq::Matrix<Scalar> values(rows, cols);
  for (Eigen::Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<Scalar>(random.normal());
  return values;
}

}  // namespace test
