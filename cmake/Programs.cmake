# How our own tests, examples and benchmarks are built. None of it reaches a consumer.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(ZLIB QUIET)
find_path(PROTOVQ_STB_DIR stb_image.h PATH_SUFFIXES stb)

# protovq_program(NAME SOURCE...): an executable with the library and our warnings. Without a build type it gets
# plain -O2, as most consumers compile.
function(protovq_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE protovq::protovq)
  if(MSVC)
    target_compile_options(${name} PRIVATE /W3 /bigobj /utf-8)
  else()
    target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2> -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                           $<$<BOOL:${PROTOVQ_WERROR}>:-Werror>)
  endif()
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

# protovq_programs_here(PREFIX [EXCLUDE_FROM_ALL]): the target PREFIX<name> for each <name>.cpp of this folder.
# Their list is left in `programs`.
function(protovq_programs_here prefix)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  protovq_usable(sources ${sources})
  set(targets "")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    protovq_program(${prefix}${name} ${ARGN} "${source}")
    set_target_properties(${prefix}${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(${prefix}${name} PRIVATE protovq_optional)
    list(APPEND targets ${prefix}${name})
  endforeach()
  set(programs "${targets}" PARENT_SCOPE)
endfunction()
