/* Every figure of an account under one index, so that any can be compared or gated. */
#ifndef CMT_FIGURE_H
#define CMT_FIGURE_H

#include "report/report.h"

typedef enum {
    FIGURE_BUCKETS = 0,                           /* + a Bucket */
    FIGURE_ITEMS = FIGURE_BUCKETS + BUCKET_COUNT, /* + a ContextItem */
    FIGURE_USED = FIGURE_ITEMS + ITEM_COUNT,
    FIGURE_WASTE,
    FIGURE_MANAGED_REQUESTED,
    FIGURE_IMPORTED,
    FIGURE_NVML_PROCESS,
    FIGURE_OTHER_PROCESSES, /* this and the next are not the program's doing */
    FIGURE_FREE,
    FIGURE_COUNT,
} Figure;

typedef struct {
    int64_t bytes[FIGURE_COUNT];
} Figures;

/* One device of one report at one moment. Without a device it holds nothing. */
typedef struct {
    const Report *report;
    const ReportDevice *device;
    const char *moment; /* NULL for each figure's own maximum */
} Account;

/* Indexes of the two sides of a comparison. */
enum {
    OLD,
    NEW,
    SIDES
};

const char *cmt_figure_name(Figure figure);

/* The snapshot that holds the account's sites, which for maxima is the peak. NULL if none. */
const ReportSnapshot *cmt_account_snapshot(const Account *account);

/* All unknown if the device has no such moment. */
Figures cmt_account_figures(const Account *account);

/* A holding's context bytes count as the item that its site's kind pays for. */
Figures cmt_holding_figures(const ReportHolding *holding, const char *kind);

/* Unknown if either is. */
static inline int64_t cmt_change(int64_t old, int64_t new)
{
    return old == CMT_UNKNOWN || new == CMT_UNKNOWN ? CMT_UNKNOWN : new - old;
}

/* "+26 MiB", "-2 MiB", "0 B" */
ShortText cmt_change_text(int64_t change);

#endif
