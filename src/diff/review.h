/* What `diff` or `check` was asked, and what it found. A check has a new side only. */
#ifndef CMT_REVIEW_H
#define CMT_REVIEW_H

#include "diff/gate.h"
#include "diff/surroundings.h"

/* One device of two paired processes, at one pair of moments. */
typedef struct {
    const char *paths[SIDES], *moments[SIDES];
    const JobProcess *process; /* the new one */
    int64_t device;
    const char *card;
    bool present[SIDES]; /* the process used the device */
    bool is_extra;       /* the exit, when the peak was asked for by default */
    Figures figures[SIDES];
    SiteChanges sites;
} Comparison;

typedef enum {
    NOTE_SIMULATED,
    NOTE_MISSING,
    NOTE_INCOMPLETE,
    NOTE_ODD_RANK,
    NOTE_NEW_FINDING,
    NOTE_UNUSED_IGNORE,
    NOTE_KIND_COUNT,
} NoteKind;

typedef struct {
    TextList first; /* up to the review's `top` */
    size_t count;
} Notes;

typedef struct {
    Arena arena;

    /* Set by the caller. */
    const char *arguments[SIDES]; /* REPORT or DIR, perhaps with @MOMENT */
    CMT_LIST(Gate) gates;
    TextList ignored;
    size_t top;     /* how many sites, notes of a kind and cases of a gate are kept */
    bool all_sites; /* whatever `top` is */

    const char *pins[SIDES]; /* the moments of the arguments, or NULL */
    Job jobs[SIDES];
    SurroundingList surroundings;
    CMT_LIST(Comparison) comparisons; /* by program, rank and device */
    Notes notes[NOTE_KIND_COUNT];
} Review;

/* Each returns NULL, or a message about bad input. Free the review either way. */
const char *cmt_review_diff(Review *review);
const char *cmt_review_check(Review *review);

/* The gravest of the gates' verdicts. */
Verdict cmt_review_verdict(const Review *review);
void cmt_review_free(Review *review);

static inline bool cmt_review_is_diff(const Review *review)
{
    return review->arguments[OLD] != NULL;
}

/* The rest is what those two share. */

/* Reads one side's job, after the pins of both. */
const char *cmt_review_read(Review *review, int side, JobVisitor *visit, void *context);

/* The moment at which `gate` looks at a side, as an Account takes it. */
const char *cmt_review_moment(const Review *review, const Gate *gate, int side);

/* Copies `text`. */
void cmt_review_note(Review *review, NoteKind kind, const char *text);

/* Notes an obstacle, which no gate can judge past. `process` may be NULL. */
void cmt_review_obstacle(Review *review, NoteKind kind, const JobProcess *process,
                         const char *text);

/* Whether the report is complete; if not, that is an obstacle. */
bool cmt_review_admits(Review *review, const Report *report, const JobProcess *process);

/* Adds what concerns the jobs as wholes, once every process has been judged. */
void cmt_review_conclude(Review *review);

#endif
