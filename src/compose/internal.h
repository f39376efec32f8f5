/* What the files of compose/ share. Ids and texts come from a file: check them before use. */
#ifndef CMT_COMPOSE_INTERNAL_H
#define CMT_COMPOSE_INTERNAL_H

#include "compose/compose.h"
#include "symbols/resolve.h"

typedef struct {
    unsigned device;
    const char *name, *value;
} Fact;

typedef struct {
    const char *path, *build_id; /* as on disk, so perhaps not UTF-8 */
    bool is_interpreter;
    CMT_LIST(CodeAddress) addresses; /* sorted */
} CodeModule;

/* A table from a text to an index. */
typedef struct Known {
    UT_hash_handle hh;
    int64_t index;
} Known;

/* How much of its stack a new site keeps. Sites that are then alike become one. */
typedef enum {
    STACK_WHOLE,
    STACK_TO_LOCATION,
    STACK_NONE,
} StackDetail;

typedef struct {
    Report *report;
    Arena *arena; /* the report's */
    Ledger *ledger;
    /* The notes; item i has id i + 1. */
    CMT_LIST(Fact) facts;
    TextList texts;
    CMT_LIST(CodeModule) modules;
    CMT_LIST(const StackNote *) stacks;
    CMT_LIST(const SiteNote *) site_notes;
    Known *known_frames, *known_sites;
    int64_t *site_indexes; /* by the ledger's id: 1 + the index in the report, or 0 */
    StackDetail detail;
} Composer;

/* notes.c */
void cmt_notes_read(Composer *composer);
const char *cmt_note_text(const Composer *composer, uint32_t id);
/* The last fact of that name; NULL or CMT_UNKNOWN without one. */
const char *cmt_fact(const Composer *composer, unsigned device, const char *name);
int64_t cmt_fact_number(const Composer *composer, unsigned device, const char *name);
/* The index stored for `key`; if there is none, stores and returns `next`. */
int64_t cmt_index_for(Composer *composer, Known **table, const void *key, size_t size,
                      int64_t next);

/* frames.c */
void cmt_frames_resolve(Composer *composer, NameCache *names);
/* Native and Python frames, joined, innermost first. They are not in the report yet. */
typedef CMT_LIST(ReportFrame) FrameList;
FrameList cmt_frames_of(Composer *composer, Arena *scratch, uint32_t stack);
int64_t cmt_frame_index(Composer *composer, const ReportFrame *frame);

/* labels.c: what a stack says about its call. */
typedef struct {
    const char *api;
    size_t first_frame; /* the API's caller */
} Entrance;
Entrance cmt_label_entrance(const Report *report, Arena *arena, const FrameList *frames,
                            const char *driver_function, SiteKind kind);
const char *cmt_label_library(const Report *report, Arena *arena, const ReportSite *site);
int64_t cmt_label_location(const Report *report, Arena *scratch, const ReportSite *site);
const char *cmt_label_key(Report *report, Arena *scratch, const ReportSite *site);

/* sites.c. CMT_UNKNOWN for an id that is none. */
int64_t cmt_site_index(Composer *composer, uint64_t id);
int64_t cmt_synthetic_site(Composer *composer, unsigned device, const char *kind);

/* holdings.c. The buckets of `out` have been filled. */
void cmt_compose_holdings(Composer *composer, const Snapshot *snapshot, ReportSnapshot *out);
/* Leaves about `most` of a snapshot's sites: the smallest become one, of kind "other". */
void cmt_holdings_fold(Composer *composer, unsigned device, ReportSnapshot *snapshot, size_t most);

/* budget.c */
void cmt_budget_add_sites(Composer *composer);
void cmt_budget_thin_snapshots(Composer *composer);

/* devices.c */
void cmt_compose_device(Composer *composer, unsigned ordinal);

#endif
