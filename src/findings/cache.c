/* Memory kept for reuse. That is by design, so it is a warning only where it got in the way. */
#include "findings/rules.h"

#include <strings.h>

#define LEAST_NOTED_BYTES (64 * CMT_MIB)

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
    finding->advice = of_graphs
                          ? "Call cudaDeviceGraphMemTrim once the graphs have finished."
                          : "If something else needs the memory, synchronise and call "
                            "cudaMemPoolTrimTo(pool, 0), or lower cudaMemPoolAttrReleaseThreshold.";
    cmt_finding_moment(inquiry, finding, tally.moment);
}

static const ReportSnapshot *moment_of_most_cache(const ReportDevice *device)
{
    const ReportSnapshot *most = &device->peak;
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
    if (strcasecmp(name, "PyTorch") != 0) {
        return "The allocator reuses it, but nothing else can. Have it release its free blocks "
               "if another library or process needs the memory.";
    }
    return ran_out ? "One live tensor keeps its whole segment. Set "
                     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or make long-lived tensors "
                     "before large temporary ones."
                   : "PyTorch reuses it, but nothing else can. Call torch.cuda.empty_cache() if "
                     "another library or process needs the memory.";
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
        return;
    }
    const ReportAllocator *allocator = cache.largest;
    const char *name = allocator->name ? allocator->name : "An allocator";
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
