/* Walks of the native stack. */
#ifndef CMT_STACK_UNWIND_H
#define CMT_STACK_UNWIND_H

#include "stack/stack.h"

#include <link.h>
#include <stddef.h>

enum {
    MOST_NATIVE_FRAMES = 128
};

void cmt_unwind_prepare(void);
/* libunwind keeps what it knew of an unloaded library, and would walk the next one by it. */
void cmt_unwind_distrust_libunwind(void);

/* Return addresses, innermost first; returns how many. */
size_t cmt_unwind(Caller caller, const void *addresses[MOST_NATIVE_FRAMES]);

/* Where on the stack each of `addresses` lies, in bytes above caller.frame - 8. Slow.
 * False if any is not where its frame says, as under a signal handler. */
bool cmt_unwind_find_slots(Caller caller, const void *const *addresses, size_t count,
                           uint32_t *offsets);

/* dl_iterate_phdr. Like the walks, it keeps a fork from copying the loader's lock while held. */
void cmt_each_loaded_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);

#endif
