# nvcc compiles the one kernel. Enabling CMake's CUDA language for it would slow every configure.
set(kernel ${CMAKE_CURRENT_BINARY_DIR}/kernel.o)
if(CUDAToolkit_NVCC_EXECUTABLE)
  add_custom_command(
    OUTPUT ${kernel} DEPENDS kernel.cu
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -arch=all-major -allow-unsupported-compiler
            -Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics
            -c ${CMAKE_CURRENT_SOURCE_DIR}/kernel.cu -o ${kernel})
  add_executable(workloads workloads.c ${kernel})
  target_compile_definitions(workloads PRIVATE WITH_KERNEL)
  target_link_libraries(workloads PRIVATE CUDA::cudart_static)
endif()

add_executable(workloads-simulated workloads.c)
target_link_libraries(workloads-simulated PRIVATE sim_cudart_static)
