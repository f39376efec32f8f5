# What is installed beside the programs, and the .tar.gz and .deb that `cpack` makes of it all.
include(CMakePackageConfigHelpers)

# cumemtrace.h alone. It is not linked to the profiler, which is only ever preloaded.
add_library(cumemtrace_api INTERFACE)
target_include_directories(cumemtrace_api INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cumemtrace_api INTERFACE ${CMAKE_DL_LIBS})
set_target_properties(cumemtrace_api PROPERTIES EXPORT_NAME api)
install(TARGETS cumemtrace_api EXPORT cumemtrace)

install(EXPORT cumemtrace NAMESPACE cumemtrace:: FILE cumemtraceConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cumemtrace)
write_basic_package_version_file(cumemtraceConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cumemtraceConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cumemtrace)

foreach(name cumemtrace.pc cumemtrace-plan.pc)
  configure_file(${name}.in ${name} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

configure_file(cumemtrace.1.in cumemtrace.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cumemtrace.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME cumemtrace-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The cumemtrace authors" CACHE STRING "The .deb's Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Preloaded into an unmodified program, it records what each CUDA call asked for
and really took, and writes a report whose parts add up to the byte.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# addr2line gives native frames their lines, and libunwind makes stacks cheaper.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, libunwind8")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
