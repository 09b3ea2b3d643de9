# What each example sets out to show. @DATA@ stands for PROTOVQ_DATA_DIR.
function(example_test name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "WITH;EXPECT")
  if(TARGET ${name} AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME "example: ${name}"
             COMMAND "${CMAKE_COMMAND}" "-DRUN=$<TARGET_FILE:${name}>;${_WITH}" "-DEXPECT=${_EXPECT}"
                     -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
    set_tests_properties("example: ${name}" PROPERTIES LABELS example SKIP_REGULAR_EXPRESSION "test skipped: ")
  endif()
endfunction()

example_test(two_moons EXPECT "accuracy >= 0.99" "prototypes <= 6")
example_test(equation_10 EXPECT "prototypes < 20")
example_test(mnist WITH @DATA@/mnist paper EXPECT "accuracy >= 0.895" "prototypes <= 18")
example_test(choose_budget EXPECT "accuracy >= 0.98" "prototypes >= 9" "prototypes <= 11")
example_test(image_compression EXPECT "learned_psnr > 30" "uniform_psnr < 24" "learned_bits_per_pixel < 2.01")
example_test(unfolding EXPECT "rectangle_topographic_error < 0.06" "cuboid_topographic_error < 0.1")
example_test(twisted_map EXPECT "twisted_topographic_error > 0.07" "ordered_topographic_error < 0.035")
example_test(two_clusters EXPECT "kohonen_on_right == 1" "map_on_right >= 8" "map_distortion < kohonen_distortion")
example_test(fruit EXPECT "gap < 0.01" "accuracy > map_accuracy")
example_test(ocean WITH @DATA@/elnino.csv 1982 1983 1997 1998 EXPECT "along_one_edge == 1")
example_test(segments WITH @DATA@/tables/penguins.csv EXPECT "shows_groups == 1" "groups <= 6")
example_test(word_categories WITH @DATA@/grimm.txt 20000 EXPECT "words == 150" "labelled_units >= 130")

if(TARGET table)
  foreach(part forms errors methods)
    add_test(NAME "table: ${part}" COMMAND "${CMAKE_COMMAND}" -DTABLE=$<TARGET_FILE:table> -DPART=${part}
                                           -P "${PROJECT_SOURCE_DIR}/tests/deploy/table_test.cmake")
  endforeach()
endif()

