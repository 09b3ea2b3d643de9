# Each <name>.cpp here is the target and executable <name>.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
protovq_usable(sources ${sources})

if(PROTOVQ_JOIN_EXAMPLES)
  include("${PROJECT_SOURCE_DIR}/cmake/Join.cmake")
  protovq_join("${CMAKE_CURRENT_BINARY_DIR}/joined.cpp" ${sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  add_library(joined_examples STATIC "${CMAKE_CURRENT_BINARY_DIR}/joined.cpp")
  target_link_libraries(joined_examples PRIVATE protovq_strict protovq_optional)
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(PROTOVQ_JOIN_EXAMPLES)
    protovq_namespace_of(namespace "${source}")
    file(CONFIGURE OUTPUT ${name}_main.cpp CONTENT
         "namespace ${namespace} { int main(int, char**); }\nint main(int n, char** v) { return ${namespace}::main(n, v); }\n")
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_main.cpp")
  endif()
  protovq_program(${name} "${source}")
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:joined_examples> protovq_optional)
endforeach()

add_subdirectory(table)
