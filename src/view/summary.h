#ifndef CMT_VIEW_SUMMARY_H
#define CMT_VIEW_SUMMARY_H

#include "report/report.h"

#include <stdio.h>

/* The few lines that a profiled program leaves on standard error. `path` is the report's. */
void cmt_summary_print(FILE *out, const Report *report, const char *path);

#endif
