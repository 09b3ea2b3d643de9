# Sets protovq_compiler_problem to one line if the compiler is too old. The build and the installed package both use it.
set(protovq_compiler_problem "")
if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  set(protovq_compiler_problem
      "protovq needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()
