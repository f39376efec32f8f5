/* What the command lines of `diff` and `check` share. */
#ifndef CMT_DIFF_OPTIONS_H
#define CMT_DIFF_OPTIONS_H

#include "diff/review.h"

#include <argp.h>

typedef struct {
    Review review;
    const char *format;
    void (*print)(const Review *review, FILE *out);
} ReviewRequest;

/* --format and --top. The parent hands its ReviewRequest to this, its first child. */
extern const struct argp_child cmt_review_options[];

/* Ends the program with a usage message if `text` is not a gate. */
void cmt_review_add_gate(struct argp_state *state, GateKind kind, const char *text);

/* Prints `message`, or without one the review, and frees it. Returns the exit status. */
int cmt_review_finish(ReviewRequest *request, const char *message);

#endif
