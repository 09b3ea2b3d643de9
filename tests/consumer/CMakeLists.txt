# The three ways to use the library. .ci/matrix runs each of them with more flags.
if(NOT UNIX OR CMAKE_CROSSCOMPILING)
  return()
endif()

get_target_property(eigen_dirs Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(GET eigen_dirs 0 eigen_dir)

function(consumer_test way)
  add_test(NAME "consumer: ${way}" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" ${way} ${ARGN})
  set_tests_properties("consumer: ${way}" PROPERTIES LABELS consumer COST 100 ENVIRONMENT
    "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};EIGEN_DIR=${eigen_dir};Eigen3_DIR=${Eigen3_DIR}")
endfunction()

consumer_test(include -O2 -ffast-math)
if(Eigen3_VERSION) # The others would each need to download Eigen.
  consumer_test(find_package -O0)
  find_package(Git QUIET)
  if(Git_FOUND)
    consumer_test(fetch_content -O0)
  endif()
endif()

add_test(NAME "consumer: what cannot work is refused, with the reason" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/refusals.sh"
         "${CMAKE_CXX_COMPILER}" "${eigen_dir}" ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_tests_properties("consumer: what cannot work is refused, with the reason" PROPERTIES LABELS consumer)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64")
  protovq_program(mixed_flags mixed_main.cpp mixed_avx2.cpp)
  target_compile_options(mixed_flags PRIVATE -ffast-math)
  set_source_files_properties(mixed_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  add_test(NAME "consumer: source files with different flags" COMMAND mixed_flags)
  set_tests_properties("consumer: source files with different flags" PROPERTIES LABELS consumer
                       SKIP_REGULAR_EXPRESSION "test skipped: ")
endif()
