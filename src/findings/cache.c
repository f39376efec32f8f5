/* Memory kept for reuse. That is by design, so it is a warning only where it got in the way. */
#include "findings/rules.h"

#include <strings.h>

#define LEAST_NOTED_BYTES (64 * CMT_MIB)
#define EMPTY_CACHE_ADVICE                                                                         \
    "PyTorch reuses it, but nothing else can. Call torch.cuda.empty_cache() if another library "   \
    "or process needs the memory."

static int64_t pool_cache(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    return holding->bytes[BUCKET_POOL_CACHE];
}

/* Cache can outlive its calls and stand at a synthetic site: then name what grew the pools most. */
static int64_t pool_site(const Inquiry *inquiry, const Tally *tally)
{
    const ReportSite *best = cmt_tally_site(inquiry, tally);
    if (!best->api) {
        CMT_EACH (site, inquiry->report->sites) {
            if (site->device == inquiry->device->ordinal &&
                (cmt_is(site->kind, "pool") || cmt_is(site->kind, "graph")) &&
                (!best->api || site->total_delta_bytes > best->total_delta_bytes)) {
                best = site;
            }
        }
    }
    return best - inquiry->report->sites.items;
}

static const char *pool_advice(const ReportSite *site)
{
    if (cmt_is(site->kind, "graph")) {
        return "Call cudaDeviceGraphMemTrim once the graphs have finished.";
    }
    return cmt_is(site->library, "PyTorch")
               ? EMPTY_CACHE_ADVICE
               : "If something else needs the memory, synchronise and call cudaMemPoolTrimTo(pool, "
                 "0), or lower cudaMemPoolAttrReleaseThreshold.";
}

void cmt_find_pool_cache(const Inquiry *inquiry)
{
    Tally tally = cmt_tally(inquiry, &inquiry->device->peak, pool_cache);
    bool raised_peak = cmt_is_grave(inquiry, tally.bytes);
    if (!raised_peak) {
        tally = cmt_tally_highest(inquiry, pool_cache);
    }
    if (tally.bytes < LEAST_NOTED_BYTES) {
        return;
    }
    int64_t site = pool_site(inquiry, &tally);
    bool of_graphs = cmt_is(inquiry->report->sites.items[site].kind, "graph");
    ReportFinding *finding = cmt_finding_at(
        inquiry, raised_peak && inquiry->is_own[site] ? "warning" : "info", tally.bytes, site);
    finding->message = PHRASE("%s kept %s that nothing used %s; it was allocated at %s.",
                              of_graphs ? "The graph pool" : "A memory pool", SIZE(tally.bytes),
                              WHEN(tally.moment), WHERE(site));
    finding->advice = pool_advice(&inquiry->report->sites.items[site]);
    cmt_finding_moment(inquiry, finding, tally.moment);
}

static const ReportSnapshot *moment_of_most_cache(const ReportDevice *device)
{
    const ReportSnapshot *most = cmt_nth_moment(device, 0);
    const ReportSnapshot *moment;
    for (size_t i = 1; (moment = cmt_nth_moment(device, i)); i++) {
        most = cmt_framework_cache(moment).bytes > cmt_framework_cache(most).bytes ? moment : most;
    }
    return most;
}

/* The sites of the allocator's own library, or of any if none has its name. */
static Tally segments_of(const Inquiry *inquiry, const ReportSnapshot *moment, const char *name)
{
    Tally named = {.moment = moment};
    Tally any = named;
    CMT_EACH (holding, moment->sites) {
        if (holding->site >= 0) {
            const char *library = inquiry->report->sites.items[holding->site].library;
            bool matches = library && strcasecmp(library, name) == 0;
            cmt_tally_add(inquiry, matches ? &named : &any, holding,
                          cmt_or_zero(holding->bytes[BUCKET_REQUESTED]));
        }
    }
    return named.top[0].holding ? named : any;
}

static const char *framework_advice(const char *name, bool ran_out)
{
    if (!cmt_is(name, "PyTorch")) {
        return "The allocator reuses it, but nothing else can. Have it release its free blocks "
               "if another library or process needs the memory.";
    }
    return ran_out ? "One live tensor keeps its whole segment. Set "
                     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or make long-lived tensors "
                     "before large temporary ones."
                   : EMPTY_CACHE_ADVICE;
}

/* JAX takes most of the card in one call, and does not say how much of that it uses. */
static int64_t jax_reservation(const ReportSite *site, const ReportHolding *holding)
{
    bool counts = cmt_is(site->library, "JAX") && holding->live_count == 1;
    return counts ? holding->bytes[BUCKET_REQUESTED] : 0;
}

static void find_preallocation(const Inquiry *inquiry)
{
    Tally tally = cmt_tally(inquiry, &inquiry->device->peak, jax_reservation);
    tally.bytes = tally.top[0].bytes;
    if (tally.bytes < LEAST_NOTED_BYTES || tally.bytes < inquiry->device->total_bytes / 2) {
        return;
    }
    ReportFinding *finding = cmt_finding_of(inquiry, false, &tally);
    finding->message = PHRASE(
        "JAX reserved %s in one piece; how much of it is in use is not known.", SIZE(tally.bytes));
    finding->advice = "Set XLA_PYTHON_CLIENT_PREALLOCATE=false to have it take memory as needed, "
                      "or XLA_PYTHON_CLIENT_MEM_FRACTION to a smaller share of the card.";
    cmt_finding_text(inquiry, finding, "allocator", "JAX");
    cmt_finding_number(inquiry, finding, "reserved_bytes", tally.bytes);
}

void cmt_find_framework_cache(const Inquiry *inquiry)
{
    const ReportSnapshot *moment = cmt_device_shortage(inquiry->report, inquiry->device, false);
    bool ran_out = moment && cmt_is_grave(inquiry, cmt_framework_cache(moment).bytes) &&
                   !cmt_was_retried(inquiry, moment->site);
    if (!ran_out) {
        moment = moment_of_most_cache(inquiry->device);
    }
    FrameworkCache cache = cmt_framework_cache(moment);
    if (cache.bytes < LEAST_NOTED_BYTES) {
        find_preallocation(inquiry);
        return;
    }
    const ReportAllocator *allocator = cache.largest;
    const char *name = cmt_allocator_name(allocator);
    Tally tally = segments_of(inquiry, moment, name);
    if (!tally.top[0].holding) {
        return;
    }
    tally.bytes = cache.bytes;
    ReportFinding *finding = cmt_finding_of(inquiry, ran_out, &tally);
    finding->message = PHRASE("%s's cache held %s %s: %s allocated of %s reserved, %s.", name,
                              SIZE(cache.bytes), WHEN(moment), SIZE(allocator->allocated_bytes),
                              SIZE(allocator->reserved_bytes), cmt_tally_place(inquiry, &tally));
    finding->advice = framework_advice(name, ran_out);
    cmt_finding_text(inquiry, finding, "allocator", allocator->name);
    cmt_finding_number(inquiry, finding, "allocated_bytes", allocator->allocated_bytes);
    cmt_finding_number(inquiry, finding, "reserved_bytes", allocator->reserved_bytes);
    cmt_finding_number(inquiry, finding, "max_allocated_bytes", allocator->max_allocated_bytes);
}
