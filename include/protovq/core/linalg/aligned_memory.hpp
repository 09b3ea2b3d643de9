#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <protovq/kernels/simd/pack.hpp>

namespace protovq {
namespace detail {

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{kernels::widest_bytes};

  CacheLineAllocator() = default;
  template <class Other>
  CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* data, std::size_t /*count*/) { ::operator delete(data, alignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

/// Asks for huge pages where memory has not been touched yet. Touching small pages for the first time takes longer than
/// a pass over them. A refusal changes nothing.
inline void prefer_huge_pages([[maybe_unused]] void* first, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 1 << 21;
  if (std::align(huge_page, huge_page, first, size) != nullptr)
    madvise(first, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

/// `count` zeros, for a result with a value for each of many rows.
template <class T>
std::vector<T> result_vector(std::size_t count) {
  std::vector<T> result;
  result.reserve(count);
  prefer_huge_pages(result.data(), count * sizeof(T));
  result.resize(count);
  return result;
}

/// Memory with arbitrary content that starts on a cache line.
class Slab {
 public:
  explicit Slab(std::size_t size) : data_(CacheLineAllocator<std::byte>().allocate(size)), size_(size) {
    prefer_huge_pages(data_.get(), size);
  }

  std::span<std::byte> bytes() { return {data_.get(), size_}; }

 private:
  struct Release {
    void operator()(std::byte* data) const { CacheLineAllocator<std::byte>().deallocate(data, 0); }
  };

  std::unique_ptr<std::byte, Release> data_;
  std::size_t size_;
};

}  // namespace detail

/// A std::vector that starts on a cache line.
template <class T>
using AlignedVector = std::vector<T, detail::CacheLineAllocator<T>>;

}  // namespace protovq
