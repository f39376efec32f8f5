add_library(cmt_probe STATIC card.c census.c check.c measure.c print.c ../meter/nvml.c)
target_link_libraries(cmt_probe PUBLIC cmt_plan Threads::Threads)
target_link_libraries(cumemtrace_cli PRIVATE cmt_probe)
