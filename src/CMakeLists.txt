set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What every part of the product, and every unit test, is compiled with.
add_library(cmt_includes INTERFACE)
target_include_directories(cmt_includes INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cmt_includes SYSTEM INTERFACE
                           ${CUDAToolkit_INCLUDE_DIRS} ${UTHASH_INCLUDE_DIR} ${CJSON_INCLUDE_DIR})
# Sizes read from a file may be anything, so sums must wrap, not be undefined.
target_compile_options(cmt_includes INTERFACE -fwrapv)
target_compile_definitions(cmt_includes INTERFACE CMT_VERSION="${PROJECT_VERSION}")

# The same with sanitizers, which a library loaded into other programs cannot have.
add_library(cmt_settings INTERFACE)
target_link_libraries(cmt_settings INTERFACE cmt_includes)
if(CUMEMTRACE_SANITIZE)
  target_compile_options(cmt_settings INTERFACE
                         -fsanitize=${CUMEMTRACE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(cmt_settings INTERFACE -fsanitize=${CUMEMTRACE_SANITIZE})
endif()

# Everything behind the command.
file(GLOB core_sources CONFIGURE_DEPENDS
     base/*.c ledger/*.c journal/*.c symbols/*.c compose/*.c report/*.c findings/*.c view/*.c
     diff/*.c export/*.c)
add_library(cmt_core STATIC ${core_sources})
target_link_libraries(cmt_core PUBLIC cmt_settings ${CJSON_LIBRARY} ${CMAKE_DL_LIBS} m)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cumemtrace_cli ${cli_sources})
set_target_properties(cumemtrace_cli PROPERTIES OUTPUT_NAME cumemtrace EXPORT_NAME command)
target_link_libraries(cumemtrace_cli PRIVATE cmt_core)

install(TARGETS cumemtrace_cli EXPORT cumemtrace)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

# Parts with build rules of their own.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
