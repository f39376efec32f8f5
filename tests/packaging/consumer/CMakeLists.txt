cmake_minimum_required(VERSION 3.20)
project(consumer C)

find_package(cumemtrace 0.1 REQUIRED)
add_executable(marks marks.c)
target_link_libraries(marks PRIVATE cumemtrace::api)
add_executable(plans plans.c)
target_link_libraries(plans PRIVATE cumemtrace::plan)

enable_testing()
add_test(NAME profiled COMMAND cumemtrace::command run -o report.json -- $<TARGET_FILE:marks>)
