#include "diff/figure.h"

#include "report/query.h"

#include <stdio.h>
#include <string.h>

const char *cmt_figure_name(Figure figure)
{
    static const char *const names[FIGURE_COUNT] = {CMT_BUCKETS(CMT_AS_NAME)
                                                        CMT_CONTEXT_ITEMS(CMT_AS_NAME) "used",
                                                    "waste",
                                                    "managed_requested",
                                                    "imported",
                                                    "nvml_process",
                                                    "other_processes",
                                                    "free"};
    return names[figure];
}

const ReportSnapshot *cmt_account_snapshot(const Account *account)
{
    const char *moment = account->moment ? account->moment : "peak";
    return account->device ? cmt_device_moment(account->device, moment) : NULL;
}

static Figures unknown_figures(void)
{
    Figures figures;
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        figures.bytes[figure] = CMT_UNKNOWN;
    }
    return figures;
}

/* Snapshots, maxima and holdings all have these fields. */
#define COPY_COMMON(figures, from)                                                                 \
    do {                                                                                           \
        memcpy((figures).bytes + FIGURE_BUCKETS, (from)->bytes, sizeof(from)->bytes);              \
        (figures).bytes[FIGURE_USED] = (from)->used_bytes;                                         \
        (figures).bytes[FIGURE_MANAGED_REQUESTED] = (from)->managed_requested_bytes;               \
        (figures).bytes[FIGURE_IMPORTED] = (from)->imported_bytes;                                 \
    } while (0)

Figures cmt_account_figures(const Account *account)
{
    const ReportSnapshot *snapshot = cmt_account_snapshot(account);
    Figures figures = unknown_figures();
    if (!account->device) {
        memset(figures.bytes, 0, FIGURE_OTHER_PROCESSES * sizeof figures.bytes[0]);
    } else if (!account->moment) {
        const ReportMaxima *max = &account->device->max;
        COPY_COMMON(figures, max);
        memcpy(figures.bytes + FIGURE_ITEMS, max->context, sizeof max->context);
        figures.bytes[FIGURE_WASTE] = max->waste_bytes;
    } else if (snapshot) {
        COPY_COMMON(figures, snapshot);
        memcpy(figures.bytes + FIGURE_ITEMS, snapshot->context, sizeof snapshot->context);
        if (snapshot->bytes[BUCKET_GRANULARITY] != CMT_UNKNOWN &&
            snapshot->bytes[BUCKET_FRAGMENTATION] != CMT_UNKNOWN) {
            figures.bytes[FIGURE_WASTE] = cmt_waste(snapshot->bytes);
        }
        figures.bytes[FIGURE_NVML_PROCESS] = snapshot->nvml_process_bytes;
        figures.bytes[FIGURE_OTHER_PROCESSES] = snapshot->other_processes_bytes;
        figures.bytes[FIGURE_FREE] = snapshot->free_bytes;
    }
    return figures;
}

Figures cmt_holding_figures(const ReportHolding *holding, const char *kind)
{
    static const struct {
        const char *kind;
        ContextItem item;
    } payers[] = {
        {"context", ITEM_BASE},       {"local_memory", ITEM_LOCAL_MEMORY},
        {"module", ITEM_MODULES},     {"device_heap", ITEM_DEVICE_HEAP},
        {"stream", ITEM_STREAMS},     {"graph_exec", ITEM_GRAPHS},
        {"pinned", ITEM_PAGE_TABLES}, {"mapping", ITEM_PAGE_TABLES},
    };
    Figures figures = {0};
    COPY_COMMON(figures, holding);
    figures.bytes[FIGURE_WASTE] = cmt_waste(holding->bytes);
    figures.bytes[FIGURE_NVML_PROCESS] = holding->used_bytes - holding->bytes[BUCKET_MANAGED];
    for (size_t i = 0; i < CMT_COUNT(payers); i++) {
        if (strcmp(kind, payers[i].kind) == 0) {
            figures.bytes[FIGURE_ITEMS + payers[i].item] = holding->bytes[BUCKET_CONTEXT];
        }
    }
    return figures;
}

ShortText cmt_change_text(int64_t change)
{
    ShortText out;
    snprintf(out.text, sizeof out.text, "%s%.30s", change > 0 ? "+" : "", cmt_bytes(change).text);
    return out;
}
