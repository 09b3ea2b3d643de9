#pragma once

#include <memory>
#include <ranges>
#include <vector>

#include <protovq/core/errors.hpp>
#include <protovq/core/types.hpp>

namespace protovq {
namespace detail {

/// A std::vector, std::span, other sized range or Eigen vector of numbers.
template <class T>
concept NumberList =
    DenseExpression<T> || (std::ranges::sized_range<T> && std::is_arithmetic_v<std::ranges::range_value_t<T>>);

template <NumberList T, class Visit>
void for_each_number(const char* name, const T& list, const Visit& visit) {
  if constexpr (DenseExpression<T>) {
    require(list.rows() <= 1 || list.cols() <= 1, name, " is ", list.rows(), " x ", list.cols(),
            " but must be a vector");
    const auto& values = list.eval();
    for (Index i = 0; i < values.size(); ++i) visit(values.data()[i]);
  } else {
    for (const std::ranges::range_value_t<T> value : list) visit(value);
  }
}

}  // namespace detail

/// The weights p(x) of the samples, in any scale. Converts from a std::vector, std::span or Eigen vector.
/// By default every sample has weight 1.
class Weights {
 public:
  Weights() = default;

  template <detail::NumberList T>
  Weights(const T& list) {
    std::vector<double> values;
    values.reserve(static_cast<std::size_t>(std::size(list)));
    fault_.record([&] {
      detail::for_each_number("weights", list, [&](auto weight) { values.push_back(static_cast<double>(weight)); });
    });
    values_ = std::make_shared<const std::vector<double>>(std::move(values));
  }

  /// Whether weights were given at all.
  [[nodiscard]] bool given() const { return values_ != nullptr; }

  [[nodiscard]] double operator[](Index row) const { return given() ? (*values_)[detail::to_size(row)] : 1; }

  /// Rejects weights that do not fit `rows` samples, the first of which is row `first_row`. Returns their sum.
  double checked_sum(Index rows, Index first_row = 0) const {
    if (!given()) return static_cast<double>(rows);
    fault_.raise();
    detail::require(std::ssize(*values_) == rows, "there are ", values_->size(), " weights but X has ", rows, " rows");
    double sum = 0;
    for (Index row = 0; const double& weight : *values_) {
      const bool in_range = detail::is_finite(weight) && (weight == 0 || (weight >= 1e-100 && weight <= 1e15));
      detail::require(in_range, "weights has ", weight, " in row ", first_row + row++,
                      "; a weight must be 0 or in the range 1e-100 to 1e15");
      sum += weight;
    }
    return sum;
  }

 private:
  std::shared_ptr<const std::vector<double>> values_;
  detail::DeferredFault fault_;
};

}  // namespace protovq
