# Each <name>.cpp here is the target benchmark_<name>. They are built only on request, all by the target `benchmarks`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
protovq_usable(sources ${sources})

add_custom_target(benchmarks)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  protovq_program(benchmark_${name} EXCLUDE_FROM_ALL "${source}")
  set_target_properties(benchmark_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(benchmark_${name} PRIVATE protovq_optional)
  add_dependencies(benchmarks benchmark_${name})
endforeach()
