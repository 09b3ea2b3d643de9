# Compiles every cpp block of README.md and docs/. extract.cmake says how a block is read.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
if(NOT CMAKE_CROSSCOMPILING)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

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
