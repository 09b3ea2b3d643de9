#pragma once

#include <exception>
#include <initializer_list>
#include <limits>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#include <protovq/kernels/dense/magnitude.hpp>

namespace protovq::detail {

/// Anything printable, by reference. All messages share one formatter, which saves seconds of compile time.
class Printable {
 public:
  template <class T>
  Printable(const T& value) : value_(static_cast<const void*>(&value)), print_(&print<T>) {}
  Printable(const char* text) : value_(text), print_(&print_text) {}

  friend std::ostream& operator<<(std::ostream& out, const Printable& part) { return part.print_(out, part.value_); }

 private:
  template <class T>
  static std::ostream& print(std::ostream& out, const void* value) {
    return out << *static_cast<const T*>(value);
  }
  static std::ostream& print_text(std::ostream& out, const void* text) { return out << static_cast<const char*>(text); }

  const void* value_;
  std::ostream& (*print_)(std::ostream&, const void*);
};

[[gnu::noinline]] inline std::string joined(std::initializer_list<Printable> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const Printable& part : parts) text << part;
  return text.str();
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_invalid(std::initializer_list<Printable> parts) {
  throw std::invalid_argument("protovq: " + joined(parts));
}

/// The parts written one after another, whatever the program's locale.
template <class... Parts>
std::string join(const Parts&... parts) {
  return joined({parts...});
}

/// Throws std::invalid_argument with the parts as its message. They are copied, so that a hot loop can keep its
/// values in registers.
template <class... Parts>
[[noreturn, gnu::cold]] void reject(Parts... parts) {
  throw_invalid({parts...});
}

/// Rejects unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) reject(parts...);
}

/// Keeps an argument's fault until the argument is used. Thrown where it is converted, the error would leave the other
/// ranks waiting for this one.
class DeferredFault {
 public:
  template <class Check>
  void record(const Check& check) {
    try {
      check();
    } catch (const std::invalid_argument&) {
      fault_ = std::current_exception();
    }
  }

  void raise() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  std::exception_ptr fault_;
};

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
