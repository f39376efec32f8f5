# For __cxa_demangle.
target_link_libraries(cmt_core PUBLIC stdc++)
