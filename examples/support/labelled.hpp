// The shape in which the examples, tests and benchmarks hold their data.
#pragma once

#include <vector>

#include <Eigen/Core>

namespace support {

template <class Scalar>
using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Samples, one a row, and their classes.
template <class Scalar = float>
struct Labelled {
  Rows<Scalar> X;
  std::vector<int> y;

  /// A copy of `count` samples from row `first` on.
  [[nodiscard]] Labelled slice(Eigen::Index first, Eigen::Index count) const {
    return {X.middleRows(first, count), {y.begin() + first, y.begin() + first + count}};
  }
};

template <class Scalar = float>
struct Split {
  Labelled<Scalar> train;
  Labelled<Scalar> test;
};

}  // namespace support
