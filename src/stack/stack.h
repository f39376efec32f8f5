/* The calling thread's stack, as the id of a recorded StackNote. Hold no lock. */
#ifndef CMT_STACK_H
#define CMT_STACK_H

#include <stdbool.h>
#include <stdint.h>

/* Where the program entered the library; the stack starts there. */
typedef struct {
    const void *return_address;
    const void *frame; /* the stack pointer before the call */
} Caller;

#define CMT_CALLER() ((Caller){__builtin_return_address(0), __builtin_dwarf_cfa()})

typedef struct {
    uint32_t id;       /* 0 if it could not be recorded */
    bool from_pytorch; /* its allocator made the call */
} Stack;

/* Opens libunwind and looks for Python. */
void cmt_stack_prepare(void);
Stack cmt_stack_capture(Caller caller);
/* To be called after dlclose: addresses of a library that has gone may come to mean another. */
void cmt_stack_notice_unloads(void);

#endif
