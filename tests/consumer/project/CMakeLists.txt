# A user's project. run.sh copies it out of the checkout and adds the README's first example as main.cpp.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(PROTOVQ_URL)
  include(FetchContent)
  FetchContent_Declare(protovq GIT_REPOSITORY "${PROTOVQ_URL}" GIT_TAG release)
  FetchContent_MakeAvailable(protovq)

  get_directory_property(targets DIRECTORY "${protovq_SOURCE_DIR}" BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY "${protovq_SOURCE_DIR}" SUBDIRECTORIES)
  if(NOT targets STREQUAL "protovq" OR folders)
    message(FATAL_ERROR "protovq adds more than its library to a consumer's build: ${targets} ${folders}")
  endif()
else()
  find_package(protovq ${PROTOVQ_WANTED} REQUIRED)
endif()

foreach(property INTERFACE_COMPILE_OPTIONS INTERFACE_COMPILE_DEFINITIONS INTERFACE_LINK_OPTIONS)
  get_target_property(flags protovq::protovq ${property})
  if(flags)
    message(FATAL_ERROR "protovq passes flags to a consumer: ${flags}")
  endif()
endforeach()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE protovq::protovq)
