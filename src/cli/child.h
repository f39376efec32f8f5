/* The command that `run` runs. */
#ifndef CMT_CLI_CHILD_H
#define CMT_CLI_CHILD_H

#include <sys/types.h>

/* Runs it to its end, passing on the signals that are sent here. Returns 0, or the errno for which
 * it would not start. */
int cmt_child_run(char **command, pid_t *pid, int *status);

/* Dies of the signal that the child died of; otherwise returns its exit status. */
int cmt_child_end_alike(int status);

#endif
