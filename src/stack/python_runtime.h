/* The interpreter in this process, and the times at which its memory may be read. */
#ifndef CMT_STACK_PYTHON_RUNTIME_H
#define CMT_STACK_PYTHON_RUNTIME_H

#include "stack/python_layout.h"

#include <stdbool.h>

typedef struct {
    const PythonLayout *layout;
    const void *code_type;
    const void *thread_state; /* the caller's */
} PythonVisit;

/* True if the calling thread runs Python code of a known version. The interpreter then does not
 * shut down until cmt_python_leave, so do nothing in between that can block. */
bool cmt_python_enter(PythonVisit *visit);
void cmt_python_leave(void);

#endif
