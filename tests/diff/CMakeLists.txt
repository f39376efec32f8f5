# One program, built in several ways, as build/diff/WAY/trainer.
set(CMAKE_SKIP_BUILD_RPATH ON)

function(add_trainer way source runtime)
  add_executable(trainer_${way} ${source})
  target_compile_options(trainer_${way} PRIVATE -g)
  target_link_libraries(trainer_${way} PRIVATE ${runtime})
  set_target_properties(trainer_${way} PROPERTIES OUTPUT_NAME trainer
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/diff/${way})
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS programs/trainer.c)
file(READ programs/trainer.c source)
file(CONFIGURE OUTPUT moved/trainer.c CONTENT "\n\n\nchar shifts_addresses[5000] = {1};\n@source@" @ONLY)

add_trainer(plain programs/trainer.c sim_cudart_static)
add_trainer(moved ${CMAKE_CURRENT_BINARY_DIR}/moved/trainer.c sim_cudart_static)
add_trainer(stripped programs/trainer.c sim_cudart_static)
target_link_options(trainer_stripped PRIVATE -s)
add_trainer(real programs/trainer.c CUDA::cudart_static)
