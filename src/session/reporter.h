/* The report is made by `cumemtrace snapshot`, in a process of its own. So JSON, symbol tables and
 * the program's locale, heap and libraries never meet, and a report at exit is made exactly as
 * one recovered after a crash. */
#ifndef CMT_SESSION_REPORTER_H
#define CMT_SESSION_REPORTER_H

#include <stdbool.h>

/* Finds the command, once. Calls the dynamic loader, so hold no lock. */
void cmt_reporter_prepare(void);

/* Waits for the report. The program sees no child and gets no SIGCHLD. Failures are printed. */
bool cmt_reporter_run(const char *journal, const char *report, bool with_summary);

#endif
