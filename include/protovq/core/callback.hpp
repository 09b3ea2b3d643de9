#pragma once

#include <concepts>
#include <memory>
#include <type_traits>

#include <protovq/check_compiler.hpp>

namespace protovq {

/// A reference to a callable, which must outlive it. A function that takes one is compiled once for all its callers,
/// and at a fraction of the cost of a std::function.
template <class... Arguments>
class Callback {
 public:
  template <class Callable>
    requires(std::is_class_v<Callable> && std::invocable<const Callable&, Arguments...> &&
             !std::same_as<Callable, Callback>)
  Callback(const Callable& callable) : callable_(std::addressof(callable)), call_(&call<Callable>) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  template <class Callable>
  static void call(const void* callable, Arguments... arguments) {
    (*static_cast<const Callable*>(callable))(arguments...);
  }

  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace protovq
