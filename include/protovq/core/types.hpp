#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <Eigen/Core>

#include <protovq/check_compiler.hpp>

namespace protovq {

using Index = std::ptrdiff_t;

static_assert(std::same_as<Eigen::Index, Index>,
              "protovq needs Eigen's own index type; do not define EIGEN_DEFAULT_DENSE_INDEX_TYPE");

/// A class label, with the caller's own value.
using Label = std::int64_t;

/// The scalar types that the library computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Any dense Eigen matrix, array, Map, block or expression of numbers.
template <class T>
concept DenseExpression = std::is_arithmetic_v<typename T::Scalar> && requires(const T& x) {
  { x.derived() } -> std::convertible_to<const Eigen::DenseBase<std::remove_cvref_t<decltype(x.derived())>>&>;
};

/// What a function computes in when it is given such a matrix.
template <DenseExpression T>
using RealOf = std::conditional_t<std::same_as<typename T::Scalar, float>, float, double>;

// DontAlign makes the allocation the same whatever -march a source file has, so models may cross between files.

/// A matrix whose rows are samples or prototypes.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, int{Eigen::RowMajor} | int{Eigen::DontAlign}>;

template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1, Eigen::DontAlign>;

namespace detail {

/// Eigen counts with a signed type and the standard containers with an unsigned one.
constexpr std::size_t to_size(Index index) { return static_cast<std::size_t>(index); }

/// How many blocks of `block` items hold `count` items.
constexpr Index block_count(Index count, Index block) { return (count + block - 1) / block; }

}  // namespace detail
}  // namespace protovq
