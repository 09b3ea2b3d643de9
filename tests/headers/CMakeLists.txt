# The target all_verify_interface_header_sets compiles each header alone, with our warnings.
get_target_property(headers protovq HEADER_SET)
if(NOT MPI_FOUND)
  list(FILTER headers EXCLUDE REGEX "/mpi[.]hpp$")
endif()

add_library(protovq_headers INTERFACE)
target_sources(protovq_headers INTERFACE FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}/include" FILES ${headers})
target_link_libraries(protovq_headers INTERFACE protovq_strict $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
set_target_properties(protovq_headers PROPERTIES VERIFY_INTERFACE_HEADER_SETS ON)

# Eigen and the standard library take most of the time, so GCC reads them precompiled. CMake's own precompiled headers
# are off in verification. A missing include of theirs then shows only under Clang.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(precompiled "${CMAKE_CURRENT_BINARY_DIR}/dependencies.hpp")
  file(CONFIGURE OUTPUT "${precompiled}" CONTENT "#include <bits/stdc++.h>\n#include <Eigen/Core>\n")
  add_custom_command(OUTPUT "${precompiled}.gch"
    COMMAND "${CMAKE_CXX_COMPILER}" -std=c++23 "${precompiled}" ${MPI_CXX_COMPILE_OPTIONS}
            "$<TARGET_PROPERTY:protovq_strict,INTERFACE_COMPILE_OPTIONS>"
            "$<LIST:TRANSFORM,$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,PREPEND,-isystem>"
    DEPENDS "${precompiled}" "${CMAKE_CXX_COMPILER}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(precompiled_dependencies DEPENDS "${precompiled}.gch")
  add_dependencies(protovq_headers precompiled_dependencies)
  target_compile_options(protovq_headers INTERFACE "SHELL:-include \"${precompiled}\"" -Winvalid-pch)
endif()
