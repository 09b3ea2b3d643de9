#pragma once

#include <protovq/kernels/simd/isa.hpp>

#ifdef PROTOVQ_X86_DISPATCH
#include <xmmintrin.h>
#endif

namespace protovq::kernels {

/// While it lives, this thread rounds denormal results to zero. A prototype that is drawn towards a zero again and
/// again would end on a denormal, and many x86 processors take some hundred cycles over each operation on one.
class FlushDenormals {
 public:
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

#ifdef PROTOVQ_X86_DISPATCH
  FlushDenormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushDenormals() { _MM_SET_FLUSH_ZERO_MODE(previous_); }

 private:
  unsigned previous_ = _MM_GET_FLUSH_ZERO_MODE();
#else
  FlushDenormals() = default;
  ~FlushDenormals() = default;
#endif
};

}  // namespace protovq::kernels
