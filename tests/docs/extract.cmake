# cmake -DPAGES=a.md;b.md -DOUTPUT=blocks.cpp [-DWITH_MPI=ON] -P extract.cmake
#
# Joins the cpp blocks of the pages into one translation unit:
# - A block is the body of a function, with the names of context.hpp in scope. It sees the names of the page's earlier
#   blocks and may declare them again.
# - A block that starts with #include, template, struct or namespace stands at file scope, and may hold a main.
# - A block that specialises a template stands outside all namespaces, so its names must be unique in the manual.
# - A block that uses MPI is left out where there is none.
cmake_minimum_required(VERSION 4.4)
include("${CMAKE_CURRENT_LIST_DIR}/blocks.cmake")

set(includes "#include \"context.hpp\"\n")
set(text "")
foreach(page IN LISTS PAGES)
  read_blocks("${page}")
  if(block_count EQUAL 0)
    continue()
  endif()
  cmake_path(GET page STEM name)
  string(MAKE_C_IDENTIFIER "page_${name}" name)
  set(declarations "")
  set(statements "")
  set(close_declarations "")
  set(close_statements "")
  foreach(i RANGE 1 ${block_count})
    set(code "${block_${i}}")
    if(NOT WITH_MPI AND code MATCHES "protovq/mpi|MPI_|::mpi|Mpi")
      continue()
    endif()
    set(origin "#line ${line_${i}} \"${page}\"\n")
    if(code MATCHES "template <>")
      string(APPEND includes "${origin}${code}")
    elseif(code MATCHES "^(//[^\n]*\n)*(#include|template|struct|namespace)")
      string(REGEX MATCHALL "#include [<\"][^>\"]*[>\"]" found "${code}")
      list(JOIN found "\n" found)
      string(APPEND includes "${found}\n")
      string(REGEX REPLACE "#include [^\n]*" "" code "${code}")
      string(APPEND declarations "namespace block_${i} {\n${origin}${code}")
      string(APPEND close_declarations "}")
    else()
      string(APPEND statements "{\n${origin}${code}")
      string(APPEND close_statements "}")
    endif()
  endforeach()
  string(APPEND text "namespace ${name} {\n${declarations}int statements() {\n${statements}${close_statements}\n}\n"
                     "${close_declarations}}\n")
endforeach()
file(WRITE "${OUTPUT}" "${includes}namespace {\n${text}}\n")
