# Each example is built for a real card, and as NAME-simulated for the simulated driver.
function(add_example name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE CUDA::cudart_static ${ARGN})
  add_executable(${name}-simulated ${name}.c)
  target_link_libraries(${name}-simulated PRIVATE sim_cudart_static ${ARGN})
endfunction()

add_example(leaky)
