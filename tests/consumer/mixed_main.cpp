#include <cstdint>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include <protovq/core/linalg/information.hpp>
#include <protovq/learners/kohonen.hpp>

#include "mixed.hpp"

// Under -ffast-math the compiler may assume that no float is NaN or infinite, so they enter as bits.
bool names_row_1(std::uint32_t bits) {
  protovq::Matrix<float> x = protovq::Matrix<float>::Ones(3, 3);
  std::memcpy(&x(1, 0), &bits, sizeof(bits));
  int named = 0;
  const auto count = [&](const auto& action, std::string_view place = "row 1") {
    try {
      action();
    } catch (const std::invalid_argument& error) {
      named += std::string_view(error.what()).contains(place) ? 1 : 0;
    }
  };
  count([&] { return protovq::Dataset<float>(x); });
  count([&] { return mixed::make()->map.assign(x); });
  count([&] { return mixed::make()->classifier.predict(x); });
  count([&] { return protovq::Dataset<double>(x.cast<double>()); });
  count([&] { return protovq::Dataset<float>(protovq::Matrix<float>::Ones(3, 1), {}, x.col(0)); });
  count([&] { return protovq::mutual_information(x.cast<double>()); });
  count([&] { return protovq::Kohonen<float>().stream(mixed::make()->map).learn(x); });
  count([&] { return mixed::make()->map.assign_one(x.row(1)); }, "column 0");
  return named == 8;
}

int main() {
  if (!__builtin_cpu_supports("avx2")) {
    std::cout << "test skipped: this processor has no AVX2\n";
    return 0;
  }
  const bool crossed =
      mixed::use_and_destroy(mixed::make_with_avx2()) && mixed::use_and_destroy_with_avx2(mixed::make());
  const bool rejected = names_row_1(0x7fc00000) && names_row_1(0x7f800000);
  std::cout << "models cross: " << crossed << ", NaN and infinity are rejected: " << rejected << '\n';
  return crossed && rejected ? 0 : 1;
}
