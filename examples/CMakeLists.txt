protovq_programs_here("")

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/table/CMakeLists.txt")
  add_subdirectory(table)
endif()
