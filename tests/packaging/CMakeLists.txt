# The tests build these against installed packages. Here they are only known to the linter.
add_library(packaging_consumers OBJECT EXCLUDE_FROM_ALL consumer/marks.c consumer/plans.c)
target_include_directories(packaging_consumers PRIVATE ${PROJECT_SOURCE_DIR}/include)
