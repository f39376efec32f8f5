# Kernels as nvcc builds them by default: <<<>>> launches and the static runtime.
set(support ${PROJECT_SOURCE_DIR}/tests/cases/programs)

function(add_nvcc_cases name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FLAGS;KERNELS")
  set(program ${PROJECT_BINARY_DIR}/cases/${name}_real)
  set(sources ${given_KERNELS} ${support}/case.c ${support}/device.c)
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/cases
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -g -arch=sm_90 -DTHROUGH_RUNTIME ${given_FLAGS}
            -I ${support} -o ${program} ${sources}
    DEPENDS ${sources} kernels/launch.h ${support}/case.h ${support}/api.h
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${program})
endfunction()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
add_nvcc_cases(cases_nvcc KERNELS ${kernels})
add_nvcc_cases(cases_ndebug KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/kernels/assert.cu FLAGS -DNDEBUG)
