# Eigen and Catch2: the consumer's target if there is one, else the installed package, else a pinned download.
include(FetchContent)

macro(protovq_need_eigen)
  if(NOT TARGET Eigen3::Eigen)
    # No version argument accepts both Eigen 3.4.0 and Eigen 5.
    find_package(Eigen3 CONFIG QUIET)
    if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "protovq needs Eigen 3.4 or newer, but ${Eigen3_DIR} has ${Eigen3_VERSION}. Set Eigen3_DIR "
                          "to a newer one, or CMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON to download one.")
    endif()
  endif()
  if(NOT TARGET Eigen3::Eigen)
    message(STATUS "protovq: Eigen is not installed, downloading 3.4.0")
    FetchContent_Declare(eigen
      URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
      URL_HASH SHA256=8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72
      SOURCE_SUBDIR Eigen) # It has no CMakeLists.txt, which keeps Eigen's own targets out of the build.
    FetchContent_MakeAvailable(eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE "${eigen_SOURCE_DIR}")
  endif()
endmacro()

macro(protovq_need_catch2)
  find_package(Catch2 CONFIG QUIET)
  if(Catch2_FOUND)
    if(Catch2_VERSION VERSION_LESS 2.13)
      message(FATAL_ERROR "The tests need Catch2 2.13 or newer, but ${Catch2_DIR} has ${Catch2_VERSION}. Set "
                          "CMAKE_DISABLE_FIND_PACKAGE_Catch2=ON to download one.")
    endif()
    include("${Catch2_DIR}/Catch.cmake")
  else()
    message(STATUS "protovq: Catch2 is not installed, downloading 2.13.10")
    FetchContent_Declare(catch2
      URL https://github.com/catchorg/Catch2/archive/refs/tags/v2.13.10.tar.gz
      URL_HASH SHA256=d54a712b7b1d7708bc7a819a8e6e47b2fde9536f487b89ccbca295072a7d9943
      SOURCE_SUBDIR single_include)
    FetchContent_MakeAvailable(catch2)
    add_library(Catch2::Catch2 INTERFACE IMPORTED)
    target_include_directories(Catch2::Catch2 INTERFACE "${catch2_SOURCE_DIR}/single_include")
    include("${catch2_SOURCE_DIR}/contrib/Catch.cmake")
  endif()
endmacro()
