add_executable(report_tool report_tool.c)
target_link_libraries(report_tool PRIVATE cmt_core)
