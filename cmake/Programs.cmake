# How our own tests, examples and benchmarks are built. None of it reaches a consumer.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(ZLIB QUIET)
find_path(PROTOVQ_STB_DIR stb_image.h PATH_SUFFIXES stb)

# The library, with our warnings. Without a build type the code gets plain -O2, as most consumers compile.
add_library(protovq_strict INTERFACE)
target_link_libraries(protovq_strict INTERFACE protovq::protovq)
if(MSVC)
  target_compile_options(protovq_strict INTERFACE /W3 /bigobj /utf-8)
else()
  target_compile_options(protovq_strict INTERFACE $<$<CONFIG:>:-O2> -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                                  $<$<BOOL:${PROTOVQ_WERROR}>:-Werror>)
endif()

# protovq_program(NAME SOURCE...)
function(protovq_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE protovq_strict)
endfunction()

# protovq_usable(VARIABLE SOURCE...): those sources whose optional packages are installed, judged by their includes.
function(protovq_usable result)
  set(usable "")
  foreach(source IN LISTS ARGN)
    file(STRINGS "${source}" includes REGEX "^#include")
    if(includes MATCHES "idx[.]hpp|zlib[.]h" AND NOT ZLIB_FOUND)
      message(STATUS "protovq: skipping ${source}, which needs zlib")
    elseif(includes MATCHES "image[.]hpp|stb_" AND NOT PROTOVQ_STB_DIR)
      message(STATUS "protovq: skipping ${source}, which needs stb")
    else()
      list(APPEND usable "${source}")
    endif()
  endforeach()
  set(${result} "${usable}" PARENT_SCOPE)
endfunction()

# Whichever of those packages are installed.
add_library(protovq_optional INTERFACE)
if(ZLIB_FOUND)
  target_link_libraries(protovq_optional INTERFACE ZLIB::ZLIB)
endif()
if(PROTOVQ_STB_DIR)
  target_include_directories(protovq_optional SYSTEM INTERFACE "${PROTOVQ_STB_DIR}")
endif()
