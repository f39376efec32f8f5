/* Recognises a hot stack without walking it. If the stack pointer is the same, and each return
 * address still lies where it lay, the stack is the same: a load and a compare for each frame.
 * Lock-free; entries are never changed or freed, and their room is bounded. */
#ifndef CMT_STACK_SHORTCUT_H
#define CMT_STACK_SHORTCUT_H

#include "stack/stack.h"

#include <stddef.h>

bool cmt_shortcut_find(Caller caller, Stack *stack);
/* `addresses` are the calling thread's, from `caller` out. */
void cmt_shortcut_add(Caller caller, const void *const *addresses, size_t count, Stack stack);
void cmt_shortcut_forget_all(void);

#endif
