/* What the library knows of the process that it is in. */
#ifndef CMT_SESSION_PROCESS_H
#define CMT_SESSION_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

const char *cmt_process_start_directory(void);
struct timespec cmt_process_start_time(void);
/* In nanoseconds. */
int64_t cmt_process_age(void);
/* The same in all processes that one command started under the library. */
const char *cmt_process_run_id(void);
/* As its launcher says; -1 without one. */
long cmt_process_rank(void);
/* Records the process's facts. Needs the recorder's lock. */
void cmt_process_describe(void);

/* From now on a forked child records nothing: the driver does not work in it either. */
void cmt_process_uses_driver(void);

/* False once the program has closed standard error: the descriptor may now be its data file. */
bool cmt_process_has_stderr(void);
/* A line on standard error, that neither raises SIGPIPE nor changes errno. */
void cmt_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
