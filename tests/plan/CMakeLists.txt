add_executable(test_plan_library test_plan_library.c)
target_link_libraries(test_plan_library PRIVATE cumemtrace_plan cmt_settings)
add_test(NAME test_plan_library COMMAND test_plan_library)

# LD_LIBRARY_PATH comes before the program's own run path, so it runs on the simulated driver too.
add_executable(fill_card ${PROJECT_SOURCE_DIR}/examples/fill_card.c)
target_link_libraries(fill_card PRIVATE cumemtrace_plan cmt_settings CUDA::cudart)
target_link_options(fill_card PRIVATE LINKER:--enable-new-dtags)
set_target_properties(fill_card PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples
                      BUILD_RPATH_USE_ORIGIN ON)
