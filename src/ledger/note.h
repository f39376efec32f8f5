/* Events that give meaning to the ledger's numbers. The ledger only keeps them, in order.
 * Ids of each type count up from 1; 0 is "none". Like event.h, this is the journal's format. */
#ifndef CMT_LEDGER_NOTE_H
#define CMT_LEDGER_NOTE_H

#include "ledger/event.h"

/* NOTE_TEXT: one string, whose id is its place among them.
 * NOTE_FACT: a name and a value, about the process or, if the name says so, head.device.
 * NOTE_MODULE: a path and a build id in hex. Each string ends in NUL. */
typedef struct {
    Event head;
    char strings[];
} StringsNote;

typedef struct {
    uint32_t module;
    uint32_t unused;
    uint64_t offset;
} NativeFrame;

typedef struct {
    uint32_t file, function; /* texts */
    uint32_t line;
    uint32_t is_entry;
} ScriptFrame;

typedef union {
    NativeFrame native;
    ScriptFrame script;
} StackFrame;

typedef struct {
    Event head;
    uint64_t native;     /* not 0: these are Python frames, to be joined with that stack */
    StackFrame frames[]; /* innermost first */
} StackNote;

#define CMT_SITE_KINDS(X)                                                                          \
    X(DEVICE, device)                                                                              \
    X(PITCHED, pitched)                                                                            \
    X(ARRAY, array)                                                                                \
    X(POOL, pool)                                                                                  \
    X(GRAPH, graph)                                                                                \
    X(VIRTUAL, virtual)                                                                            \
    X(MANAGED, managed)                                                                            \
    X(IMPORT, import)                                                                              \
    X(CONTEXT, context)                                                                            \
    X(LOCAL_MEMORY, local_memory)                                                                  \
    X(MODULE, module)                                                                              \
    X(DEVICE_HEAP, device_heap)                                                                    \
    X(STREAM, stream)                                                                              \
    X(GRAPH_EXEC, graph_exec)                                                                      \
    X(PINNED, pinned)                                                                              \
    X(MAPPING, mapping)                                                                            \
    X(FREE, free)                                                                                  \
    X(QUERY, query)
#define CMT_AS_SITE_KIND(NAME, name) SITE_##NAME,
typedef enum {
    CMT_SITE_KINDS(CMT_AS_SITE_KIND) SITE_KIND_COUNT
} SiteKind;

/* The ledger gives each of these an account, on head.device. What a SITE_LOCAL_MEMORY call
 * "requested" is the stack limit that it left. */
typedef struct {
    Event head;
    uint32_t stack, kind;
    uint32_t function; /* text: the driver's name for the entry point */
    uint32_t kernel;   /* text */
} SiteNote;

#endif
