protovq_need_catch2()
if(NOT CMAKE_CROSSCOMPILING)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

set(PROTOVQ_TEST_FILES "" CACHE STRING "Which files of tests/ to build, as a list of patterns; by default all")
set(PROTOVQ_TEST_UNITS 2 CACHE STRING "How many translation units the Catch2 tests are joined into")
set(PROTOVQ_TEST_OPTIONS "" CACHE STRING "More compiler options for the Catch2 tests, such as -O1")

if(NOT PROTOVQ_TEST_FILES)
  set(PROTOVQ_TEST_FILES *_test.cpp)
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROTOVQ_TEST_FILES})
list(FILTER sources EXCLUDE REGEX "/tests/deploy/[^/]*$")
protovq_usable(sources ${sources})

protovq_program(protovq_tests ${sources} support/main.cpp support/allocations.cpp)
target_include_directories(protovq_tests PRIVATE .)
target_link_libraries(protovq_tests PRIVATE Catch2::Catch2 protovq_optional)

# A target's own options come before those of its libraries, where the -O2 of protovq_strict would override them.
add_library(protovq_test_options INTERFACE)
target_compile_options(protovq_test_options INTERFACE ${PROTOVQ_TEST_OPTIONS})
target_compile_options(protovq_test_options INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>) # Catch2's __COUNTER__
target_link_libraries(protovq_tests PRIVATE protovq_test_options)

# Most compile time goes into templates that all test files share, and each translation unit compiles them again.
list(LENGTH sources count)
math(EXPR batch "(${count} + ${PROTOVQ_TEST_UNITS} - 1) / ${PROTOVQ_TEST_UNITS}")
set_target_properties(protovq_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch})
set_source_files_properties(support/main.cpp support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSVC)
  set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(seconds 600)
  if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(seconds 3600)
  endif()
  catch_discover_tests(protovq_tests PROPERTIES LABELS unit SKIP_REGULAR_EXPRESSION "test skipped: " TIMEOUT ${seconds})
endif()

if(PROTOVQ_INTEGRATION_TESTS)
  add_subdirectory(consumer)
  add_subdirectory(docs)
endif()
foreach(folder benchmarks deploy headers)
  add_subdirectory(${folder})
endforeach()
