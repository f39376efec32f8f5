/* What changed around the program: driver, CUDA, card, libraries, variables and arguments. */
#ifndef CMT_SURROUNDINGS_H
#define CMT_SURROUNDINGS_H

#include "diff/figure.h"

typedef enum {
    AROUND_DRIVER,
    AROUND_CARD,
    AROUND_LIBRARY,
    AROUND_VARIABLE,
    AROUND_LABEL,
    AROUND_RUN,
} SurroundingKind;

typedef struct {
    SurroundingKind kind;
    const char *name;
    const char *values[SIDES]; /* NULL where it is absent or unknown */
    size_t process_count;      /* that saw this very change */
} Surrounding;
typedef CMT_LIST(Surrounding) SurroundingList;

const char *cmt_surrounding_kind_name(SurroundingKind kind);

/* Adds the changes between two processes, with copies of their texts. */
void cmt_surroundings_add(Arena *arena, SurroundingList *changes,
                          const Report *const reports[SIDES]);

/* Sorts the changes and counts repeats as one. */
void cmt_surroundings_merge(SurroundingList *changes);

#endif
