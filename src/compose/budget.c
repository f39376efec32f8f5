/* Keeps a report under 10 MB. Sums stay exact: what goes is the detail of the smallest sites. */
#include "compose/internal.h"

#include <stdlib.h>

/* Bytes of JSON, each a little more than is usual. */
enum {
    WHOLE_REPORT = 9500000,
    CALL = 270,
    SITE = 450,
    STACK_ENTRY = 5,
    FRAME = 100, /* without its names */
    HOLDING = 130,
    SNAPSHOT = 900,
    DEVICE = 300000, /* its timeline and maps of blocks */
    /* What is left for these, whatever the rest takes. */
    LEAST_FOR_SITES = 1500000,
    LEAST_FOR_HOLDINGS = 1000000,
    LEAST_FOR_SHORT_STACKS = 400000,
    /* Up to this many, sites come in the order of their first calls. */
    FEW_SITES = 1024,
};

/* The size of the report's sites and frames, brought up to date as they grow. */
typedef struct {
    size_t sites, frames;
    int64_t bytes;
} Tally;

static int64_t tally_sites(Tally *tally, const Report *report)
{
    for (; tally->sites < report->sites.count; tally->sites++) {
        const ReportSite *site = &report->sites.items[tally->sites];
        /* With its holdings at the peak and at exit. */
        tally->bytes += (int64_t)(SITE + 2 * HOLDING + STACK_ENTRY * site->stack.count +
                                  (site->kernel ? strlen(site->kernel) : 0));
    }
    for (; tally->frames < report->frames.count; tally->frames++) {
        const ReportFrame *frame = &report->frames.items[tally->frames];
        tally->bytes += (int64_t)(FRAME + (frame->function ? strlen(frame->function) : 0) +
                                  (frame->file ? strlen(frame->file) : 0));
    }
    return tally->bytes;
}

static int64_t larger(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

/* For sites, frames and the holdings of snapshots. */
static int64_t room(const Ledger *ledger)
{
    const uint64_t most_calls = FIRST_CALLS_KEPT + LAST_CALLS_KEPT + ledger->failure_count;
    uint64_t taken = CALL * (ledger->seq < most_calls ? ledger->seq : most_calls);
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        const DeviceBook *book = ledger->devices[device];
        taken += book ? DEVICE + SNAPSHOT * book->snapshot_count : 0;
    }
    return WHOLE_REPORT - (int64_t)taken;
}

static int64_t held(const Holding *holding)
{
    int64_t sum = holding->managed_requested + holding->imported;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        sum += holding->bytes[bucket];
    }
    return sum;
}

static int64_t weight(const Composer *composer, size_t id)
{
    const Site *site = &composer->ledger->sites[id];
    const SiteTotals *totals = &site->saved.totals;
    if (id > composer->site_notes.count || composer->site_notes.items[id - 1]->kind == SITE_FREE) {
        return 0;
    }
    int64_t asked = totals->max_requested < INT64_MAX ? (int64_t)totals->max_requested : INT64_MAX;
    return larger(larger(held(&site->now), held(&site->saved.at_peak)), asked);
}

typedef struct {
    size_t id;
    int64_t weight;
} RankedSite;

static int heaviest_first(const void *left, const void *right)
{
    const RankedSite *one = left;
    const RankedSite *other = right;
    return one->weight != other->weight
               ? (one->weight < other->weight) - (one->weight > other->weight)
               : (one->id > other->id) - (one->id < other->id);
}

void cmt_budget_add_sites(Composer *composer)
{
    const Ledger *ledger = composer->ledger;
    RankedSite *ranked = CMT_NEW(composer->arena, RankedSite, ledger->site_count);
    size_t count = 0;
    for (size_t id = 1; id < ledger->site_count; id++) {
        const SiteTotals *totals = &ledger->sites[id].saved.totals;
        ranked[count] = (RankedSite){id, ledger->site_count > FEW_SITES ? weight(composer, id) : 0};
        /* Any other site is added only if a snapshot needs it. */
        count += totals->calls != 0 || totals->failed != 0 || ranked[count].weight > 0;
    }
    qsort(ranked, count, sizeof *ranked, heaviest_first);
    int64_t most = larger(room(ledger) - LEAST_FOR_HOLDINGS, LEAST_FOR_SITES);
    Tally tally = {0};
    for (size_t i = 0; i < count; i++) {
        cmt_site_index(composer, ranked[i].id);
        int64_t left = most - tally_sites(&tally, composer->report);
        composer->detail = left > LEAST_FOR_SHORT_STACKS ? STACK_WHOLE
                           : left > 0                    ? STACK_TO_LOCATION
                                                         : STACK_NONE;
    }
}

static size_t count_holdings(const Report *report, size_t most_in_one)
{
    size_t total = 0;
    CMT_EACH (device, report->devices) {
        CMT_EACH (snapshot, device->snapshots) {
            total += snapshot->sites.count < most_in_one ? snapshot->sites.count : most_in_one;
        }
    }
    return total;
}

void cmt_budget_thin_snapshots(Composer *composer)
{
    Report *report = composer->report;
    int64_t left = room(composer->ledger) - tally_sites(&(Tally){0}, report);
    size_t most = (size_t)larger(left, LEAST_FOR_HOLDINGS) / HOLDING;
    size_t most_in_one = report->sites.count;
    while (count_holdings(report, most_in_one) > most) {
        most_in_one = most_in_one * 7 / 8;
    }
    CMT_EACH (device, report->devices) {
        CMT_EACH (snapshot, device->snapshots) {
            cmt_holdings_fold(composer, (unsigned)device->ordinal, snapshot, most_in_one);
        }
    }
}
