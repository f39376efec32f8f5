/* Addresses as places in files, which outlive the process and its randomised layout. */
#ifndef CMT_STACK_MODULES_H
#define CMT_STACK_MODULES_H

#include "ledger/note.h"

#include <stdbool.h>
#include <stddef.h>

/* Fills `frames`, and records each module. An address in none, such as compiled at run time, gets
 * module 0. The modules must stay loaded meanwhile. Hold no lock.
 * Returns whether one of them is PyTorch's allocator. */
bool cmt_modules_locate(const void *const *addresses, size_t count, StackFrame *frames);

/* Whether a module that was located has been unloaded since the last time this said so. */
bool cmt_modules_any_gone(void);

#endif
