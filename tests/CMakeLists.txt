protovq_need_catch2()

set(PROTOVQ_TEST_FILES "*_test.cpp" CACHE STRING "Which files of tests/ to build, as a list of patterns")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROTOVQ_TEST_FILES})
list(FILTER sources EXCLUDE REGEX "/tests/deploy/[^/]*$")
protovq_usable(sources ${sources})

protovq_program(protovq_tests ${sources} support/main.cpp support/allocations.cpp)
target_include_directories(protovq_tests PRIVATE .)
target_link_libraries(protovq_tests PRIVATE Catch2::Catch2 protovq_optional)

# Most compile time goes into templates that all test files share, so they are joined into two translation units.
list(LENGTH sources count)
math(EXPR half "(${count} + 1) / 2")
set_target_properties(protovq_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${half})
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

foreach(folder benchmarks consumer deploy docs examples)
  add_subdirectory(${folder})
endforeach()
