/* The calls to plan, and the three ways in which people give them.
 * A function that returns text returns NULL, or a message that names the place and the cause. */
#ifndef CMT_PLAN_SCRIPT_H
#define CMT_PLAN_SCRIPT_H

#include "report/report.h"

#define CMT_PLAN_MOST_CALLS 10000000
/* Of all requests live at once. */
#define CMT_PLAN_MOST_BYTES (UINT64_C(1) << 60)

typedef struct {
    uint64_t bytes;  /* for a free, those of what it frees */
    uint32_t undoes; /* for a free, the index of its allocation */
    uint32_t place;  /* which argument, row or seq it came from */
    bool is_free;
} PlannedCall;

/* A product that a C program would get wrong. */
typedef struct {
    const char *expression;
    uint64_t bytes;         /* the true size */
    uint64_t wrapped_bytes; /* what cudaMalloc would be asked for */
    const char *int_part;   /* the factors taken to be multiplied as int */
} IntWrap;

typedef struct {
    Arena *arena;
    CMT_LIST(PlannedCall) calls;
    const char *place_name; /* of a file's calls: "row" or "seq" */
    size_t argument_start;  /* the calls from this index on come from arguments */
    uint64_t live_bytes;
    uint64_t repeated_bytes; /* SIZE of SIZExN, or 0 */
    CMT_LIST(IntWrap) wraps;
    TextList notes;
    int64_t left_out_bytes; /* the most that calls outside the model held */
    bool partial;           /* the source lacks some of its calls */
} Script;

static inline const char *cmt_script_place_name(const Script *script, size_t call)
{
    return call < script->argument_start ? script->place_name : "argument";
}

/* Their messages give the cause alone. */
const char *cmt_script_alloc(Script *script, uint64_t bytes, size_t place);
const char *cmt_script_free(Script *script, size_t allocation, size_t place);

/* Reads all of `text` as a size or a product of sizes, and notes a product that would wrap.
 * Digits may be grouped, but by a single comma only if `comma_groups`. The message gives the cause
 * alone. */
const char *cmt_script_size(Script *script, const char *text, bool comma_groups, uint64_t *bytes);

/* Adds SIZE, SIZExCOUNT or SIZExN. */
const char *cmt_script_add_argument(Script *script, const char *argument, size_t place);

/* Adds the rows of a table with the columns op, id and bytes. Cuts `text` up on the way. */
const char *cmt_script_add_csv(Script *script, const char *path, char *text, size_t size);

/* Adds the cudaMalloc and cudaFree calls made on one device. */
const char *cmt_script_add_report(Script *script, const Report *report, int64_t ordinal);

#endif
