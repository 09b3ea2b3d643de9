#pragma once

// Run-time choice of the instruction set, so that a consumer's plain -O2 build uses the whole vector unit.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include <protovq/check_compiler.hpp>

#if defined(__GNUC__) && !defined(PROTOVQ_PORTABLE)
#define PROTOVQ_VECTOR_EXTENSIONS
#define PROTOVQ_INLINE [[gnu::always_inline]] inline
#define PROTOVQ_UNROLL _Pragma("GCC unroll 16")
// MinGW's GCC does not align its stack for vectors wider than 16 bytes (GCC bug 54412).
#if defined(__x86_64__) && (defined(__clang__) || !defined(_WIN32))
#define PROTOVQ_X86_DISPATCH
#define PROTOVQ_AVX2 gnu::target("avx2,fma")
#define PROTOVQ_AVX512 gnu::target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
#endif
#else
#define PROTOVQ_INLINE inline
#define PROTOVQ_UNROLL
#endif

namespace protovq::kernels {

using Size = std::ptrdiff_t;

/// The instruction sets that kernels run on. The baseline is SSE2, NEON or, with other compilers, Eigen's arrays.
enum class Isa { baseline, avx2, avx512 };

inline constexpr std::array<std::string_view, 3> isa_names{"baseline", "avx2", "avx512"};

/// The widest instruction set that this processor runs.
inline Isa supported_isa() {
#ifdef PROTOVQ_X86_DISPATCH
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

/// The supported instruction set, unless the variable PROTOVQ_ISA names a narrower one.
[[gnu::noinline]] inline Isa default_isa() noexcept {
  const char* wanted = std::getenv("PROTOVQ_ISA");
  for (const Isa level : {Isa::baseline, Isa::avx2}) {
    if (wanted != nullptr && isa_names[static_cast<std::size_t>(level)] == wanted)
      return std::min(level, supported_isa());
  }
  return supported_isa();
}

/// The instruction set in use.
inline std::atomic<Isa>& active_isa() {
  static std::atomic<Isa> isa = default_isa();
  return isa;
}

/// Caps the instruction set of the whole process while it lives. For tests.
class ScopedIsa {
 public:
  explicit ScopedIsa(Isa isa) : previous_(active_isa().exchange(std::min(isa, supported_isa()))) {}
  ScopedIsa(const ScopedIsa&) = delete;
  ScopedIsa& operator=(const ScopedIsa&) = delete;
  ~ScopedIsa() { active_isa() = previous_; }

 private:
  Isa previous_;
};

#ifdef PROTOVQ_X86_DISPATCH
template <class Kernel, class... Args>
[[PROTOVQ_AVX512]] auto run_avx512(const Args&... args) noexcept {
  return Kernel::template run<64>(args...);
}

template <class Kernel, class... Args>
[[PROTOVQ_AVX2]] auto run_avx2(const Args&... args) noexcept {
  return Kernel::template run<32>(args...);
}
#endif

template <class Kernel, class... Args>
[[gnu::noinline]] auto run_baseline(const Args&... args) noexcept {
  return Kernel::template run<16>(args...);
}

/// Calls `Kernel::run<Bytes>(args...)`, compiled for the active instruction set and its vector width.
/// `run`, and everything it calls with a Pack, must be PROTOVQ_INLINE.
template <class Kernel, class... Args>
[[gnu::noinline]] auto dispatch(const Args&... args) noexcept {
#ifdef PROTOVQ_X86_DISPATCH
  const Isa isa = active_isa().load(std::memory_order_relaxed);
  if (isa == Isa::avx512) return run_avx512<Kernel>(args...);
  if (isa == Isa::avx2) return run_avx2<Kernel>(args...);
#endif
  return run_baseline<Kernel>(args...);
}

}  // namespace protovq::kernels
