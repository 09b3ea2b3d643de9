# Eigen and Catch2: the consumer's target if there is one, else the installed package, else a pinned download.
include(FetchContent)

macro(protovq_need_eigen)
  if(NOT TARGET Eigen3::Eigen)
    FetchContent_Declare(Eigen3
      URL https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
      URL_HASH SHA256=e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec
      SOURCE_SUBDIR Eigen # It has no CMakeLists.txt, which keeps Eigen's own targets out of the build.
      FIND_PACKAGE_ARGS CONFIG) # No version argument accepts both Eigen 3.4.0 and Eigen 5.
    FetchContent_MakeAvailable(Eigen3)
    if(Eigen3_FOUND AND Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "protovq needs Eigen 3.4 or newer, but ${Eigen3_DIR} has ${Eigen3_VERSION}. Set Eigen3_DIR "
                          "to a newer one, or CMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON to download one.")
    endif()
  endif()
  if(NOT TARGET Eigen3::Eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE "${eigen3_SOURCE_DIR}")
  endif()
endmacro()

macro(protovq_need_catch2)
  FetchContent_Declare(Catch2
    URL https://github.com/catchorg/Catch2/archive/v3.16.0.tar.gz
    URL_HASH SHA256=0957cae5821b17ce07f0833aaa52b5137643a8382203221f363a8303c109af34
    SYSTEM EXCLUDE_FROM_ALL
    FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(Catch2)
  if(NOT Catch2_FOUND)
    target_compile_features(Catch2 PUBLIC cxx_std_23) # What it can print depends on the standard that it is built with.
    include("${catch2_SOURCE_DIR}/extras/Catch.cmake")
  elseif(Catch2_VERSION VERSION_LESS 2.13)
    message(FATAL_ERROR "The tests need Catch2 2.13 or newer, but ${Catch2_DIR} has ${Catch2_VERSION}. Set "
                        "CMAKE_DISABLE_FIND_PACKAGE_Catch2=ON to download one.")
  else()
    include("${Catch2_DIR}/Catch.cmake")
  endif()
endmacro()
