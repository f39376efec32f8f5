/* The calling thread's Python frames, read from CPython's own structures. It takes no lock, not
 * the GIL either, and allocates nothing. One exception: the first time that a thread other than
 * the main one has frames, it queues a call with Python that registers an exit handler. */
#ifndef CMT_STACK_PYTHON_H
#define CMT_STACK_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds only until the thread returns to Python. */
typedef struct {
    const void *code;
    uint32_t instruction;
    /* The outermost of the frames that one native call of _PyEval_EvalFrameDefault runs. */
    bool is_entry;
} PythonFrame;

typedef struct {
    char file[1024];    /* UTF-8, cut to fit */
    char function[256]; /* likewise; the qualified name where there is one */
    uint32_t line;      /* 0 if it has none */
} PythonPlace;

/* Looks for an interpreter of a known version. Calls the dynamic loader, so hold no lock.
 * Any thread may call it, any number of times. */
void cmt_python_attach(void);

/* Innermost first; returns how many. 0, at next to no cost, without a known interpreter.
 * `*hash` depends on the frames' files, names and instructions, not on their addresses, which
 * CPython reuses. */
size_t cmt_python_frames(PythonFrame *frames, size_t capacity, uint64_t *hash);

/* Slower: for a stack that has not been seen before. */
void cmt_python_describe(const PythonFrame *frame, PythonPlace *place);

#endif
