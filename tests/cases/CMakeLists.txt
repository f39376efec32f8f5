# The programs of cases, in build/cases. None names a folder of this machine, so that the build can
# be copied to one with a GPU; the library path decides which driver they get.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/cases)
set(CMAKE_SKIP_BUILD_RPATH ON)

set(every_build case.c device.c allocations.c crowds.c replay.c)
set(driver_only ptx.c kernels.c pools.c kinds.c contexts.c mended.c
                random/things.c random/walk.c)
list(TRANSFORM every_build PREPEND programs/)
list(TRANSFORM driver_only PREPEND programs/)

add_executable(cases_driver ${every_build} ${driver_only})
target_include_directories(cases_driver PRIVATE programs ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cases_driver PRIVATE sim_cuda Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB ptx_files programs/ptx/*.ptx)
set_source_files_properties(programs/ptx.c PROPERTIES OBJECT_DEPENDS "${ptx_files}"
  COMPILE_DEFINITIONS PTX_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/programs/ptx")

add_library(cases_runtime OBJECT ${every_build})
target_compile_definitions(cases_runtime PRIVATE THROUGH_RUNTIME)
target_link_libraries(cases_runtime PUBLIC CUDA::toolkit Threads::Threads)

function(add_runtime_cases name runtime)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE cases_runtime ${runtime})
endfunction()
add_runtime_cases(cases_static_simulated sim_cudart_static)
add_runtime_cases(cases_shared_simulated sim_cudart)
add_runtime_cases(cases_static_real CUDA::cudart_static)
add_runtime_cases(cases_shared_real CUDA::cudart)

# The real shared runtime travels beside its program.
set_target_properties(cases_shared_real PROPERTIES
                      INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
add_custom_command(TARGET cases_shared_real POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:CUDA::cudart>
          ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/libcudart.so.${CUDAToolkit_VERSION_MAJOR})
