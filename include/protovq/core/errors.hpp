#pragma once

#include <limits>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#include <protovq/kernels/magnitude.hpp>

namespace protovq::detail {

/// The parts written one after another, whatever the program's locale.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void reject(Parts... parts) {
  throw std::invalid_argument(join("protovq: ", parts...));
}

/// Throws std::invalid_argument, with the parts as its message, unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) reject(parts...);
}

/// std::isfinite that also works under -ffast-math.
template <class Scalar>
bool is_finite(const Scalar& value) {
  return kernels::magnitude_bits(value) <= kernels::magnitude_bits(std::numeric_limits<Scalar>::max());
}

/// Rejects an option that is not a finite number from `low` to `high`.
inline void require_within(const char* name, const double& value, double low, double high) {
  require(is_finite(value) && value >= low && value <= high, name, " is ", value, " but must be from ", low, " to ",
          high);
}

/// Rejects a count below `low`.
inline void require_at_least(const char* name, long long value, long long low) {
  require(value >= low, name, " is ", value, " but must be at least ", low);
}

}  // namespace protovq::detail
