/* The sections that a view is made of. */
#ifndef CMT_VIEW_PARTS_H
#define CMT_VIEW_PARTS_H

#include "findings/facts.h"
#include "report/query.h"
#include "view/view.h"

typedef enum {
    DETAIL_LEAST,   /* the bars, and no table of accounts */
    DETAIL_BUCKETS, /* no parts of a bucket, no neighbours */
    DETAIL_FULL,
} Detail;

typedef struct {
    const Screen *screen;
    Arena *arena; /* the screen's */
    const ViewOptions *options;
    Detail detail;
    const Report *report;
    const ReportDevice *device;
    const ReportSnapshot *moment;
} View;

void cmt_view_heading(const View *view);
void cmt_view_caveats(const View *view);
void cmt_view_accounts(const View *view);
void cmt_view_sites(const View *view, size_t rows);
void cmt_view_migrations(const View *view, size_t rows);
void cmt_view_audit(const View *view);
void cmt_view_findings(const View *view);

/* Too narrow for the columns that only explain. */
static inline bool cmt_view_is_narrow(const View *view)
{
    return view->screen->width < 64;
}

/* A size as the options ask for it. */
ShortText cmt_view_size(const View *view, int64_t bytes);

/* Prints "label: text", wrapped; in the compact form, cut to one line. `label` may be NULL. */
void cmt_view_note(const View *view, Tone tone, const char *label, const char *text);

/* `scope` ("device 1", "4 processes") may be NULL. */
void cmt_view_finding(const View *view, const ReportFinding *finding, const char *scope,
                      bool with_advice);

/* A table with a row of buckets for each device or process. */
Table cmt_overview_table(const View *view, const char *title);
void cmt_overview_row(const View *view, Table *table, const char *name, int64_t used_bytes,
                      const int64_t bytes[BUCKET_COUNT], Tone tone, const char *note);

#define TEXT(...) cmt_arena_printf(view->arena, __VA_ARGS__)
#define SIZE(bytes) cmt_view_size(view, bytes).text

#endif
