#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

constinit std::atomic<std::size_t> count{0};
constinit std::atomic<std::size_t> bytes{0};
constinit std::atomic<std::size_t> largest{0};

void record(std::size_t size) {
  count.fetch_add(1, std::memory_order_relaxed);
  bytes.fetch_add(size, std::memory_order_relaxed);
  std::size_t seen = largest.load(std::memory_order_relaxed);
  while (size > seen && !largest.compare_exchange_weak(seen, size, std::memory_order_relaxed)) {
  }
}

}  // namespace

void test::reset_allocations() { count = bytes = largest = 0; }

test::Allocations test::allocations_since_reset() { return {.count = count, .bytes = bytes, .largest = largest}; }

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PROTOVQ_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define PROTOVQ_SANITIZED
#endif
#endif

// NOLINTBEGIN: the names and signatures below are the C library's and the sanitizers'.
#if defined(PROTOVQ_SANITIZED)

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, std::size_t),
                                                         void (*)(const volatile void*));

[[maybe_unused]] static const int hooks = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void*, std::size_t size) { record(size); }, [](const volatile void*) {});

#elif defined(__GLIBC__)

// Eigen calls malloc directly, and operator new calls malloc or aligned_alloc.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept {
  record(size);
  return __libc_malloc(size);
}

void* calloc(std::size_t items, std::size_t size) noexcept {
  record(items * size);
  return __libc_calloc(items, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
  record(size);
  return __libc_realloc(memory, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  record(size);
  return __libc_memalign(alignment, size);
}
}

#else

void* operator new(std::size_t size) {
  record(size);
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

#endif
// NOLINTEND
