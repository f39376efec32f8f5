# The preloaded library. It links the C library and libgcc's unwinder, and nothing else.
file(GLOB sources CONFIGURE_DEPENDS
     *.c ../meter/*.c ../stack/*.c ../session/*.c ../ledger/*.c ../cupti/*.c)
list(APPEND sources ../journal/writer.c ../base/units.c)

function(add_profiler target name)
  add_library(${target} SHARED ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec -fno-plt)
  target_link_options(${target} PRIVATE -Wl,-z,now,-z,nodelete
                      -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(${target} PRIVATE cmt_includes Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${target} cumemtrace_cli)
endfunction()

add_profiler(cumemtrace cumemtrace)
# Under Ninja, the name above also means the command.
add_custom_target(libcumemtrace DEPENDS cumemtrace)
# A hot call passes through a dozen files. Those with top-level assembly cannot be merged.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  target_compile_options(cumemtrace PRIVATE -flto=auto)
  target_link_options(cumemtrace PRIVATE -flto=auto)
  set_source_files_properties(hooks.c loader.c pytorch.c PROPERTIES COMPILE_OPTIONS -fno-lto)
  # `rep stos` takes longer to start than a small struct takes to fill.
  target_compile_options(cumemtrace PRIVATE -mstringop-strategy=libcall)
endif()
install(TARGETS cumemtrace)

if(BUILD_TESTING)
  add_profiler(cumemtrace_unoptimised cumemtrace-O0)
  target_compile_options(cumemtrace_unoptimised PRIVATE -O0)
  add_profiler(cumemtrace_tsan cumemtrace-tsan)
  target_compile_options(cumemtrace_tsan PRIVATE -O1 -fsanitize=thread)
  target_link_options(cumemtrace_tsan PRIVATE -fsanitize=thread)
endif()
