file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/stack/python*.c)
add_library(python_frames_probe MODULE probe.c ${sources})
target_include_directories(python_frames_probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(python_frames_probe PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
