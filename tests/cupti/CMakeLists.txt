include_directories(../safety ../unit)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

# It names no folder, so the library path decides which driver it gets.
add_executable(cupti_program program.c)
target_link_libraries(cupti_program PRIVATE sim_cuda Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cupti_program PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(test_cupti_ranges test_ranges.c ${PROJECT_SOURCE_DIR}/src/cupti/ranges.c)
target_link_libraries(test_cupti_ranges PRIVATE cmt_core)
add_test(NAME test_cupti_ranges COMMAND test_cupti_ranges)

# Built on the real headers, which the profiler does without: a wrong layout there fails a test.
find_path(CUPTI_INCLUDE_DIR cupti.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
if(CUPTI_INCLUDE_DIR)
  add_library(sim_cupti SHARED simulated.c)
  target_include_directories(sim_cupti SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
  target_link_libraries(sim_cupti PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(sim_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/toolkit/lib64)
endif()
