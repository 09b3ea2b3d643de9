// Gives an older compiler, standard or standard library one clear line. Each is a missing file, since the compiler
// would carry on after an #error and bury it under hundreds more.
#pragma once

#if defined(__clang__) ? __clang_major__ < 22 : defined(__GNUC__) && __GNUC__ < 16
#include "protovq needs GCC 16 or Clang 22, and this compiler is older"
#elif __cplusplus < 202302L && !(defined(_MSVC_LANG) && _MSVC_LANG > 202002L)
#include "protovq needs C++23, so compile with -std=c++23"
#endif

#include <version>

#if !defined(__cpp_lib_ranges_enumerate) || !defined(__cpp_lib_ranges_chunk)
#include "protovq needs the standard library of GCC 16, which Clang takes with --gcc-install-dir"
#endif
