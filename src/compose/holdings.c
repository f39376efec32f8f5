/* A snapshot's sites, which add up to its device. */
#include "compose/internal.h"

#include <stdlib.h>

static int by_site(const void *left, const void *right)
{
    int64_t one = ((const ReportHolding *)left)->site;
    int64_t other = ((const ReportHolding *)right)->site;
    return (one > other) - (one < other);
}

static int largest_first(const void *left, const void *right)
{
    int64_t one = ((const ReportHolding *)left)->used_bytes;
    int64_t other = ((const ReportHolding *)right)->used_bytes;
    return one != other ? (one < other) - (one > other) : by_site(left, right);
}

static void add_holding(ReportHolding *sum, const ReportHolding *more)
{
    sum->live_count += more->live_count;
    sum->used_bytes += more->used_bytes;
    sum->managed_requested_bytes += more->managed_requested_bytes;
    sum->imported_bytes += more->imported_bytes;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        sum->bytes[bucket] += more->bytes[bucket];
    }
}

static void merge_by_site(ReportSnapshot *out)
{
    ReportHolding *items = out->sites.items;
    qsort(items, out->sites.count, sizeof *items, by_site);
    size_t count = 1;
    for (size_t i = 1; i < out->sites.count; i++) {
        ReportHolding *last = &items[count - 1];
        if (items[i].site != last->site) {
            items[count++] = items[i];
            continue;
        }
        add_holding(last, &items[i]);
    }
    out->sites.count = count;
}

/* The driver does not say whose pages are resident. Where calls paid at once, what they paid tells;
 * otherwise the sizes are the best guess. */
static double managed_weight(const Report *report, const ReportHolding *holding)
{
    const ReportSite *site = &report->sites.items[holding->site];
    if (holding->managed_requested_bytes <= 0) {
        return 0;
    }
    return site->total_delta_bytes > 0 && site->calls > 0 && holding->live_count > 0
               ? (double)site->total_delta_bytes / (double)site->calls * (double)holding->live_count
               : (double)holding->managed_requested_bytes;
}

static void share_managed(Composer *composer, unsigned device, ReportSnapshot *out)
{
    int64_t managed = out->bytes[BUCKET_MANAGED];
    double total = 0;
    ReportHolding *heaviest = NULL;
    CMT_EACH (holding, out->sites) {
        double weight = managed_weight(composer->report, holding);
        total += weight;
        if (weight > (heaviest ? managed_weight(composer->report, heaviest) : 0)) {
            heaviest = holding;
        }
    }
    int64_t left = managed;
    CMT_EACH (holding, out->sites) {
        if (heaviest && holding != heaviest && managed < INT64_MAX / 2 && managed > 0) {
            holding->bytes[BUCKET_MANAGED] =
                (int64_t)((double)managed * managed_weight(composer->report, holding) / total);
            left -= holding->bytes[BUCKET_MANAGED];
        }
    }
    if (!heaviest) {
        heaviest = CMT_PUSH(composer->arena, out->sites);
        heaviest->site = cmt_synthetic_site(composer, device, "retained");
    }
    heaviest->bytes[BUCKET_MANAGED] = left;
}

void cmt_compose_holdings(Composer *composer, const Snapshot *snapshot, ReportSnapshot *out)
{
    for (const SnapshotRow *row = snapshot->rows; row < snapshot->rows + snapshot->row_count;
         row++) {
        ReportHolding holding = {.site = cmt_site_index(composer, row->site),
                                 .live_count = row->holding.live_count,
                                 .managed_requested_bytes = row->holding.managed_requested,
                                 .imported_bytes = row->holding.imported};
        memcpy(holding.bytes, row->holding.bytes, sizeof holding.bytes);
        if (holding.site != CMT_UNKNOWN) {
            *CMT_PUSH(composer->arena, out->sites) = holding;
        }
    }
    if (out->sites.count > 0) {
        merge_by_site(out);
    }
    if (out->bytes[BUCKET_MANAGED] != 0) {
        share_managed(composer, snapshot->head.device, out);
    }
    if (out->bytes[BUCKET_UNATTRIBUTED] != 0) {
        ReportHolding *rest = CMT_PUSH(composer->arena, out->sites);
        rest->site = cmt_synthetic_site(composer, snapshot->head.device, "unattributed");
        rest->bytes[BUCKET_UNATTRIBUTED] = out->bytes[BUCKET_UNATTRIBUTED];
    }
    CMT_EACH (holding, out->sites) {
        for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            holding->used_bytes += holding->bytes[bucket];
        }
    }
    if (out->sites.count > 0) {
        qsort(out->sites.items, out->sites.count, sizeof(ReportHolding), largest_first);
    }
}

void cmt_holdings_fold(Composer *composer, unsigned device, ReportSnapshot *snapshot, size_t most)
{
    if (snapshot->sites.count <= most + 1) {
        return;
    }
    ReportHolding *items = snapshot->sites.items;
    ReportHolding rest = {.site = cmt_synthetic_site(composer, device, "other")};
    size_t count = most;
    for (size_t i = most; i < snapshot->sites.count; i++) {
        if (items[i].bytes[BUCKET_UNATTRIBUTED] != 0) {
            items[count++] = items[i];
        } else {
            add_holding(&rest, &items[i]);
        }
    }
    snapshot->sites.count = count;
    *CMT_PUSH(composer->arena, snapshot->sites) = rest;
    qsort(snapshot->sites.items, snapshot->sites.count, sizeof rest, largest_first);
}
