macro(protovq_refuse reason)
  set(protovq_FOUND FALSE)
  set(protovq_NOT_FOUND_MESSAGE "${reason}")
  return()
endmacro()

if(CMAKE_VERSION VERSION_LESS 4.4)
  protovq_refuse("protovq needs CMake 4.4, but this is ${CMAKE_VERSION}.")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/protovqCompiler.cmake")
if(protovq_compiler_problem)
  protovq_refuse("${protovq_compiler_problem}")
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

# The package never holds Eigen, not even one that its build downloaded: a program must have one Eigen, its own.
if(NOT TARGET Eigen3::Eigen)
  # No version argument accepts both Eigen 3.4.0 and Eigen 5.
  find_package(Eigen3 CONFIG QUIET)
  if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
    protovq_refuse("protovq needs Eigen 3.4 or newer. Install it (libeigen3-dev on Debian, eigen on conda-forge), \
or set Eigen3_DIR to the folder of its Eigen3Config.cmake.")
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/protovqTargets.cmake")
