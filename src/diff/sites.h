/* The call sites that explain the change between two accounts. */
#ifndef CMT_DIFF_SITES_H
#define CMT_DIFF_SITES_H

#include "diff/figure.h"

/* All the sites that share a key, summed, and named after the one that changed most. */
typedef struct {
    const char *key; /* NULL for bytes that a report gives to no site */
    const char *api, *kind, *library, *label, *function, *file;
    int64_t line;
    bool has_other_lines; /* that changed too */
    bool present[SIDES];
    bool by_library; /* paired without the key, for want of symbols */
    int64_t bytes[SIDES], live_count[SIDES];
    int64_t bucket_changes[BUCKET_COUNT];
} SiteChange;

typedef struct {
    Figure figure;
    CMT_LIST(SiteChange) largest;
    size_t omitted_count;
    int64_t omitted_bytes; /* the change of those */
} SiteChanges;

/* The `most` sites whose `figure` changed most. For FIGURE_USED, the changes add up to the
 * accounts', and sites whose bytes only moved between buckets come last. The result holds no
 * pointer into a report. */
SiteChanges cmt_site_changes(Arena *arena, const Account accounts[SIDES], Figure figure,
                             size_t most);

#endif
