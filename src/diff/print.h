/* A finished review in each of its formats; docs/ci.md describes them. */
#ifndef CMT_DIFF_PRINT_H
#define CMT_DIFF_PRINT_H

#include "diff/page.h"
#include "diff/review.h"

void cmt_review_print_text(const Review *review, FILE *out);
void cmt_review_print_markdown(const Review *review, FILE *out);
void cmt_review_print_json(const Review *review, FILE *out);
void cmt_review_print_junit(const Review *review, FILE *out);

/* The parts of a page. */
void cmt_page_review(Page *page, const Review *review);
void cmt_page_comparisons(Page *page, const Review *review);
void cmt_page_sites(Page *page, const SiteChanges *sites, int indent, bool as_changes);
void cmt_page_gate_cases(Page *page, const Review *review, const Gate *gate, bool with_causes);

/* "--fail-above peak.used=16MiB" */
const char *cmt_gate_option(Arena *arena, const Gate *gate);

#endif
