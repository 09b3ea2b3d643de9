# Clang 22 for the target of a preset, on conda-forge's GCC libraries, which .ci/matrix puts beside the build folder.
if(CMAKE_CXX_COMPILER_TARGET MATCHES "mingw")
  set(root "${CMAKE_CURRENT_LIST_DIR}/../build-ci/windows-root")
  set(CMAKE_SYSROOT "${root}/${CMAKE_CXX_COMPILER_TARGET}/sysroot/usr")
else()
  set(root "${CMAKE_CURRENT_LIST_DIR}/../build-ci/aarch64-root")
  set(CMAKE_SYSROOT "${root}/${CMAKE_CXX_COMPILER_TARGET}/sysroot")
endif()
file(GLOB gcc "${root}/lib/gcc/${CMAKE_CXX_COMPILER_TARGET}/*")

set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_CXX_FLAGS_INIT "-nostdinc++ -isystem ${gcc}/include/c++ -isystem ${gcc}/include/c++/${CMAKE_CXX_COMPILER_TARGET}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -B${gcc} -L${gcc} -static-libstdc++ -static-libgcc -pthread")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_CXX_COMPILER_TARGET)

# Eigen and Catch2 2 are headers alone, so the host's serve. A cross compiler must not see the rest of /usr/include.
set(Eigen3_DIR /usr/share/eigen3/cmake)
set(Catch2_DIR "${root}/catch2/lib/cmake/Catch2")
set(CMAKE_DISABLE_FIND_PACKAGE_ZLIB ON)
set(PROTOVQ_STB_DIR "")
