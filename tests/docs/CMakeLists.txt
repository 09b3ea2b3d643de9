# Compiles every cpp block of README.md and docs/. extract.cmake says how a block is read.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")

add_custom_command(OUTPUT blocks.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" -DWITH_MPI=${MPI_CXX_FOUND} -DOUTPUT=blocks.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS ${pages} extract.cmake blocks.cmake
  VERBATIM)

add_library(docs_blocks OBJECT blocks.cpp)
target_include_directories(docs_blocks PRIVATE .)
target_link_libraries(docs_blocks PRIVATE protovq::protovq $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
if(NOT MSVC)
  # Nothing calls the blocks, so -O1 drops them once their templates are instantiated.
  target_compile_options(docs_blocks PRIVATE -O1 -Wno-unused-result -Wno-unused-value -Wno-return-type)
endif()

# The manual's own representation is also trained.
include(blocks.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/itlvq.md")
read_blocks("${PROJECT_SOURCE_DIR}/docs/itlvq.md")
foreach(i RANGE 1 ${block_count})
  if(block_${i} MATCHES "struct Cauchy")
    set(representation "${block_${i}}")
  endif()
endforeach()
configure_file(own_representation.cpp.in own_representation.cpp @ONLY)
protovq_program(own_representation "${CMAKE_CURRENT_BINARY_DIR}/own_representation.cpp")
target_include_directories(own_representation PRIVATE "${PROJECT_SOURCE_DIR}/examples")
if(NOT MSVC)
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/own_representation.cpp" PROPERTIES COMPILE_OPTIONS -O1)
endif()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_test(NAME "the manual's own representation learns" COMMAND own_representation)
  set_tests_properties("the manual's own representation learns" PROPERTIES LABELS docs TIMEOUT 600)
endif()
