# Kernels as nvcc builds them by default: <<<>>> launches and the static runtime.
set(support ${PROJECT_SOURCE_DIR}/tests/cases/programs)
set(program ${PROJECT_BINARY_DIR}/cases/cases_nvcc_real)
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cu)
list(APPEND sources ${support}/case.c ${support}/device.c)

add_custom_command(OUTPUT ${program}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/cases
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -g -arch=sm_90 -DTHROUGH_RUNTIME -I ${support}
          -o ${program} ${sources}
  DEPENDS ${sources} kernels/launch.h ${support}/case.h ${support}/api.h
  VERBATIM)
add_custom_target(cases_nvcc ALL DEPENDS ${program})
