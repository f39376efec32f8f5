# Each source is one program or library.
include_directories(. ${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})
link_libraries(${CMAKE_DL_LIBS} Threads::Threads)
# So that a program which names no driver function is not linked to the driver.
add_link_options(LINKER:--as-needed)
add_custom_target(safety)
add_dependencies(safety cumemtrace cumemtrace_unoptimised cumemtrace_tsan)

function(add_safety_program name source)
  add_executable(safety_${name} ${source})
  set_target_properties(safety_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(safety_${name} PRIVATE sim_cuda)
  add_dependencies(safety safety_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_safety_program(${name} ${source})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS libraries/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_library(safety_${name} SHARED ${source})
  set_target_properties(safety_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(safety safety_${name})
endforeach()

target_link_libraries(safety_plugin PRIVATE sim_cuda)
target_link_libraries(safety_static_destructor PRIVATE safety_plugin)
target_link_libraries(safety_symbol_order PRIVATE
                      -Wl,--no-as-needed safety_first safety_second -Wl,--as-needed)
set_target_properties(safety_opener PROPERTIES BUILD_RPATH "$ORIGIN")
set_target_properties(safety_own_cjson PROPERTIES ENABLE_EXPORTS ON)

add_safety_program(with_asan programs/plain.c)
target_compile_options(safety_with_asan PRIVATE -fsanitize=address)
target_link_options(safety_with_asan PRIVATE -fsanitize=address)

add_safety_program(with_tsan programs/threads.c)
target_compile_options(safety_with_tsan PRIVATE -fsanitize=thread)
target_link_options(safety_with_tsan PRIVATE -fsanitize=thread)

file(GENERATE OUTPUT toolkit_headers CONTENT "${CUDAToolkit_INCLUDE_DIRS}")
