/* Allocations that take more than they ask for. */
#include "findings/rules.h"

/* What a library wastes is worth a note only if it is more than a few blocks. */
static bool is_notable(const Tally *tally)
{
    return tally->own_bytes >= CMT_MIB || tally->bytes >= 32 * CMT_MIB;
}

static void add_largest_site(const Inquiry *inquiry, ReportFinding *finding, const Tally *tally)
{
    const ReportHolding *top = tally->top[0].holding;
    cmt_finding_number(inquiry, finding, "site_bytes", tally->top[0].bytes);
    cmt_finding_number(inquiry, finding, "site_live_count", top->live_count);
    cmt_finding_number(inquiry, finding, "site_requested_bytes", cmt_asked_bytes(top));
}

static int64_t granularity(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    return holding->bytes[BUCKET_GRANULARITY];
}

static const char *granularity_advice(const Inquiry *inquiry, const Tally *tally)
{
    const ReportSite *site = cmt_tally_site(inquiry, tally);
    const ReportHolding *top = tally->top[0].holding;

    if (!inquiry->is_own[top->site]) {
        return PHRASE("%s chooses these sizes. Fewer and larger buffers round up less.",
                      site->library);
    }
    if (cmt_is(site->kind, "pitched")) {
        return "Each row is padded to the pitch. Make the rows wider (swap width and height), or "
               "use cudaMalloc and index the rows yourself.";
    }
    if (cmt_is(site->kind, "array")) {
        return "Each array is padded to whole tiles. Put small images into one layered array or "
               "an atlas.";
    }
    if (cmt_is(site->kind, "pool") || cmt_is(site->kind, "graph")) {
        return "A pool grows by whole chunks, and later requests fill the last one. For a few "
               "small buffers, cudaMalloc takes less.";
    }
    if (tally->bytes < cmt_block_bytes(inquiry->device)) {
        return "The driver hands out whole blocks. Less than one is lost, so there is nothing to "
               "gain here.";
    }
    return PHRASE(
        "Make one allocation for %s and hand out offsets into it: then only its end is rounded up.",
        tally->top[0].bytes > tally->bytes / 10 * 9 ? "them" : "these and the other buffers");
}

/* "3,000 allocations of 768 KiB", or if their sizes differ "3 allocations (5 MiB in all)" */
static const char *allocations_of(const Inquiry *inquiry, const ReportHolding *holding)
{
    const ReportSite *site = &inquiry->report->sites.items[holding->site];
    int64_t count = cmt_or_zero(holding->live_count);
    int64_t asked = cmt_asked_bytes(holding);
    if (count == 1 || (count > 1 && site->min_requested_bytes == site->max_requested_bytes)) {
        return PHRASE("%s allocation%s of %s", GROUPED(count), PLURAL(count), SIZE(asked / count));
    }
    return PHRASE("%s allocations (%s in all)", GROUPED(count), SIZE(asked));
}

void cmt_find_granularity(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, granularity);
    if (tally.bytes <= 0 || !is_notable(&tally)) {
        return;
    }
    ReportFinding *finding =
        cmt_finding_of(inquiry, cmt_is_grave(inquiry, tally.own_bytes), &tally);
    finding->message =
        PHRASE("%s is lost to rounding up,%s by %s at %s.", SIZE(tally.bytes),
               cmt_tally_lead(inquiry, &tally), allocations_of(inquiry, tally.top[0].holding),
               WHERE(tally.top[0].holding->site));
    finding->advice = granularity_advice(inquiry, &tally);
    add_largest_site(inquiry, finding, &tally);
}

static int64_t fragmentation(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    return holding->bytes[BUCKET_FRAGMENTATION];
}

void cmt_find_fragmentation(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, fragmentation);
    if (tally.bytes <= 0 || !is_notable(&tally)) {
        return;
    }
    const ReportSite *site = cmt_tally_site(inquiry, &tally);
    ReportFinding *finding =
        cmt_finding_of(inquiry, cmt_is_grave(inquiry, tally.own_bytes), &tally);
    finding->message =
        PHRASE("%s was freed but still held %s,%s in blocks kept by live allocations from %s.",
               SIZE(tally.bytes), WHEN(tally.moment), cmt_tally_lead(inquiry, &tally),
               WHERE(tally.top[0].holding->site));
    if (!inquiry->is_own[tally.top[0].holding->site]) {
        finding->advice = PHRASE("%s fills these holes with later requests. To make fewer, create "
                                 "long-lived buffers before short-lived ones.",
                                 site->library);
    } else if (cmt_is(site->kind, "pool")) {
        finding->advice = "Give the long-lived buffers a pool of their own (cudaMemPoolCreate, "
                          "cudaMallocFromPoolAsync), or allocate them first. A trim cannot return "
                          "a chunk that has a live allocation.";
    } else {
        finding->advice = "Allocate the long-lived buffers together, before the short-lived ones "
                          "or as one allocation. A block goes back only when all of it is free.";
    }
    add_largest_site(inquiry, finding, &tally);
}

static int64_t managed_excess(const ReportSite *site, const ReportHolding *holding)
{
    int64_t asked = cmt_or_zero(holding->managed_requested_bytes);
    int64_t excess = cmt_or_zero(holding->bytes[BUCKET_MANAGED]) - asked;
    return site->calls > 0 && holding->live_count > 0 && asked > 0 && excess > 0 ? excess : 0;
}

void cmt_find_managed_overhead(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, managed_excess);
    if (tally.bytes < CMT_MIB || tally.bytes < tally.requested_bytes / 4) {
        return;
    }
    /* Some cards pay at the call, others when a kernel touches the pages. */
    const ReportSite *site = cmt_tally_site(inquiry, &tally);
    const ReportHolding *top = tally.top[0].holding;
    int64_t asked = top->managed_requested_bytes / top->live_count;
    int64_t taken = site->total_delta_bytes / site->calls;
    if (taken <= asked) {
        taken = top->bytes[BUCKET_MANAGED] / top->live_count;
    }
    ReportFinding *finding =
        cmt_finding_of(inquiry, cmt_is_grave(inquiry, tally.own_bytes), &tally);
    finding->message = PHRASE("Managed allocations take %s more than they ask for: %s B a call "
                              "for %s B asked, at %s.",
                              SIZE(tally.bytes), GROUPED(taken), GROUPED(asked), WHERE(top->site));
    finding->advice =
        asked < 2 * CMT_MIB
            ? "Managed memory comes in whole pages. Put small objects into one "
              "cudaMallocManaged buffer and hand out offsets into it."
            : "These are too large for packing to help: the driver holds more than they need. "
              "Memory from cudaMalloc costs only its size, rounded up to a block.";
    cmt_finding_number(inquiry, finding, "live_count", tally.live_count);
    cmt_finding_number(inquiry, finding, "asked_bytes_per_call", asked);
    cmt_finding_number(inquiry, finding, "taken_bytes_per_call", taken);
}
