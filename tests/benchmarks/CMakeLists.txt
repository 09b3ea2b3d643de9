# Not built by default: `cmake --build build --target benchmarks`.
protovq_programs_here(benchmark_ EXCLUDE_FROM_ALL)
add_custom_target(benchmarks DEPENDS ${programs})
