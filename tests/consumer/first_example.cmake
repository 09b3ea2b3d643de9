# cmake -DPAGE=README.md -DOUTPUT=main.cpp -P first_example.cmake: writes the page's first cpp block.
cmake_minimum_required(VERSION 4.4)
include("${CMAKE_CURRENT_LIST_DIR}/../docs/blocks.cmake")
read_blocks("${PAGE}")
file(WRITE "${OUTPUT}" "${block_1}")
