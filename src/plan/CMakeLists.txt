# Each file in profiles/ becomes a built-in profile of its name.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
list(FILTER profiles EXCLUDE REGEX "schema\\.json$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(profile IN LISTS profiles)
  cmake_path(GET profile STEM name)
  file(READ ${profile} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
  string(APPEND builtin_profiles "    {\"${name}\", \"${escaped}\"},\n")
endforeach()
configure_file(builtin_profiles.c.in builtin_profiles.c @ONLY)

add_library(cmt_plan_model OBJECT model.c profile.c ${CMAKE_CURRENT_BINARY_DIR}/builtin_profiles.c)
target_link_libraries(cmt_plan_model PRIVATE cmt_settings)

add_library(cumemtrace_plan SHARED $<TARGET_OBJECTS:cmt_plan_model> ../base/file.c)
target_link_libraries(cumemtrace_plan PRIVATE cmt_settings ${CJSON_LIBRARY})
target_include_directories(cumemtrace_plan INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Of file.c, only the reading is kept.
target_compile_options(cumemtrace_plan PRIVATE -ffunction-sections)
target_link_options(cumemtrace_plan PRIVATE LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cumemtrace_plan PROPERTIES SOVERSION 0 EXPORT_NAME plan)
install(TARGETS cumemtrace_plan EXPORT cumemtrace)

add_library(cmt_plan STATIC $<TARGET_OBJECTS:cmt_plan_model> csv.c forecast.c forecast_json.c
            forecast_text.c from_report.c profile_diff.c profile_json.c script.c sizes.c)
target_link_libraries(cmt_plan PUBLIC cmt_core)
target_link_libraries(cumemtrace_cli PRIVATE cmt_plan)
