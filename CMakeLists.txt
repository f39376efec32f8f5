cmake_minimum_required(VERSION 3.20)
project(cumemtrace VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "GPU memory profiler for CUDA programs")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "cumemtrace runs on x86-64 Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

option(BUILD_TESTING "Build the tests, the simulated driver, examples and benchmarks" ON)
set(CUMEMTRACE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

# The library finds the command at ../bin, in the build tree and once installed.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow>")

find_package(Threads REQUIRED)
find_package(CUDAToolkit 12 REQUIRED)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)
find_path(CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)

add_subdirectory(src)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  file(GLOB parts CONFIGURE_DEPENDS
       tests/*/CMakeLists.txt examples/CMakeLists.txt bench/CMakeLists.txt)
  foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()
