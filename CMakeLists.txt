cmake_minimum_required(VERSION 3.21...3.31)
project(protovq VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Learning with prototypes: ITLVQ, k-means, self-organising maps and LVQ")

option(PROTOVQ_BUILD_TESTS "Build the tests and offer the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PROTOVQ_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PROTOVQ_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(PROTOVQ_WERROR "Treat warnings in the tests and examples as errors" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
protovq_need_eigen()
find_package(Threads REQUIRED)

add_library(protovq INTERFACE)
add_library(protovq::protovq ALIAS protovq)
target_include_directories(protovq INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(protovq INTERFACE cxx_std_20)
target_link_libraries(protovq INTERFACE Eigen3::Eigen Threads::Threads)

if(PROTOVQ_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROTOVQ_BUILD_EXAMPLES OR PROTOVQ_BUILD_TESTS)
  include(cmake/Programs.cmake)
  enable_testing()
endif()
if(PROTOVQ_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(PROTOVQ_BUILD_TESTS)
  add_subdirectory(tests)
endif()
