/* Memory that the driver took for itself, where the program can make it take less. */
#include "findings/rules.h"

#include <strings.h>

#define LEAST_NOTED_BYTES (32 * CMT_MIB)
#define DEFAULT_STACK_LIMIT 1024

int64_t cmt_raised_local_memory(const ReportSite *site, const ReportHolding *holding)
{
    return cmt_is(site->kind, "local_memory") ? holding->bytes[BUCKET_CONTEXT] : 0;
}

/* Each raise pays only for its step, so the last one may hold least and still set the limit. */
static int64_t site_of_highest_limit(const Inquiry *inquiry, const Tally *tally)
{
    const ReportSite *sites = inquiry->report->sites.items;
    int64_t highest = tally->top[0].holding->site;
    CMT_EACH (holding, tally->moment->sites) {
        if (holding->site >= 0 && cmt_raised_local_memory(&sites[holding->site], holding) > 0 &&
            sites[holding->site].stack_limit_bytes > sites[highest].stack_limit_bytes) {
            highest = holding->site;
        }
    }
    return highest;
}

void cmt_find_local_memory(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, cmt_raised_local_memory);
    if (tally.bytes < LEAST_NOTED_BYTES) {
        return;
    }
    int64_t index = site_of_highest_limit(inquiry, &tally);
    const ReportSite *site = &inquiry->report->sites.items[index];
    int64_t threads = inquiry->device->resident_threads;
    const char *stack = site->stack_limit_bytes > 0
                            ? PHRASE("%s B of stack a thread", GROUPED(site->stack_limit_bytes))
                            : "a larger stack";
    const char *cause =
        site->kernel ? PHRASE("kernel %s, launched at %s, needs %s",
                              cmt_short_function(inquiry->arena, site->kernel), WHERE(index), stack)
                     : PHRASE("the call at %s asks for %s", WHERE(index), stack);
    ReportFinding *finding = cmt_finding_at(
        inquiry, cmt_is_grave(inquiry, tally.own_bytes) ? "warning" : "info", tally.bytes, index);
    finding->message = PHRASE("Local memory grew by %s: %s. The driver reserves that for all %s%s"
                              "threads that the card can run at once.",
                              SIZE(tally.bytes), cause, threads > 0 ? GROUPED(threads) : "",
                              threads > 0 ? " " : "");
    const char *cure = !site->kernel ? "Set the lowest limit that your kernels need, or call"
                       : inquiry->is_own[index]
                           ? "Shrink the kernel's local arrays (nvcc -Xptxas -v shows its stack "
                             "frame), or after its last launch call"
                           : "After its last launch, call";
    finding->advice =
        PHRASE("%s cudaDeviceSetLimit(cudaLimitStackSize, %d) to get the memory back.", cure,
               DEFAULT_STACK_LIMIT);
    for (size_t i = 0; i < CMT_MOST_SITES && tally.top[i].holding; i++) {
        cmt_finding_site(inquiry, finding, tally.top[i].holding->site);
    }
    cmt_finding_moment(inquiry, finding, tally.moment);
    cmt_finding_text(inquiry, finding, "kernel", site->kernel);
    cmt_finding_number(inquiry, finding, "stack_limit_bytes", site->stack_limit_bytes);
    cmt_finding_number(inquiry, finding, "resident_threads", threads);
}

static int64_t module_memory(const ReportSite *site, const ReportHolding *holding)
{
    bool counts = cmt_is(site->kind, "module") || cmt_is(site->kind, "device_heap");
    return counts ? holding->bytes[BUCKET_CONTEXT] : 0;
}

static const char *module_advice(const Inquiry *inquiry, const Tally *tally)
{
    const ReportSite *site = cmt_tally_site(inquiry, tally);
    CMT_EACH (variable, inquiry->report->environment.variables) {
        if (cmt_is(variable->name, "CUDA_MODULE_LOADING") && variable->value &&
            strcasecmp(variable->value, "EAGER") == 0) {
            return "Set CUDA_MODULE_LOADING=LAZY, so that only the kernels that run are loaded.";
        }
    }
    if (cmt_is(site->kind, "device_heap")) {
        return "A kernel calls malloc or new. Lower cudaLimitMallocHeapSize before its first "
               "launch, or pass it a buffer.";
    }
    if (!inquiry->is_own[tally->top[0].holding->site]) {
        return PHRASE("%s needs this code, and each process pays for it once. Fewer processes on "
                      "a card pay less.",
                      site->library);
    }
    return "An assert, printf, malloc or large __device__ array anywhere in a module is paid for "
           "when any of its kernels first runs. Build with -DNDEBUG, and move the others to a "
           "file of their own.";
}

void cmt_find_module_overhead(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, module_memory);
    if (tally.bytes < LEAST_NOTED_BYTES) {
        return;
    }
    const ReportSite *site = cmt_tally_site(inquiry, &tally);
    const char *cause = site->kernel
                            ? PHRASE("kernel %s", cmt_short_function(inquiry->arena, site->kernel))
                            : PHRASE("%s", site->api ? site->api : "a call");
    int64_t heap = cmt_or_zero(tally.moment->context[ITEM_DEVICE_HEAP]);
    ReportFinding *finding =
        cmt_finding_of(inquiry, cmt_is_grave(inquiry, tally.own_bytes), &tally);
    finding->message =
        PHRASE("Loaded modules%s take %s,%s set off by %s at %s.",
               heap ? " and the device heap" : "", SIZE(tally.bytes),
               cmt_tally_lead(inquiry, &tally), cause, WHERE(tally.top[0].holding->site));
    finding->advice = module_advice(inquiry, &tally);
    cmt_finding_text(inquiry, finding, "kernel", site->kernel);
    cmt_finding_number(inquiry, finding, "modules_bytes", tally.moment->context[ITEM_MODULES]);
    cmt_finding_number(inquiry, finding, "device_heap_bytes", heap);
}

int64_t cmt_stream_memory(const ReportSite *site, const ReportHolding *holding)
{
    return cmt_is(site->kind, "stream") ? holding->bytes[BUCKET_CONTEXT] : 0;
}

void cmt_find_stream_leak(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, cmt_stream_memory);
    /* A framework's fixed pool of streams is small, but a leak through a framework is not. */
    bool grave = tally.bytes >= LEAST_NOTED_BYTES && cmt_is_grave(inquiry, tally.bytes);
    if (tally.bytes <= 0 || (!grave && tally.own_bytes < LEAST_NOTED_BYTES)) {
        return;
    }
    ReportFinding *finding = cmt_finding_of(inquiry, grave, &tally);
    finding->message =
        PHRASE("Streams take %s, with %s live %s; they were made %s.", SIZE(tally.bytes),
               GROUPED(tally.live_count), WHEN(tally.moment), cmt_tally_place(inquiry, &tally));
    finding->advice = "Reuse a few streams, or destroy each before making the next. The context "
                      "keeps the memory of the most that were ever live at once, so destroying "
                      "them later gives nothing back.";
    cmt_finding_number(inquiry, finding, "live_count", tally.live_count);
}

static int64_t context_memory(const ReportSite *site, const ReportHolding *holding)
{
    return cmt_is(site->kind, "context") ? holding->bytes[BUCKET_CONTEXT] : 0;
}

static bool device_was_used(const Inquiry *inquiry)
{
    CMT_EACH (site, inquiry->report->sites) {
        bool passive = cmt_is(site->kind, "context") || cmt_is(site->kind, "query") ||
                       cmt_is(site->kind, "free") || !site->api;
        if (site->device == inquiry->device->ordinal && !passive) {
            return true;
        }
    }
    return inquiry->device->max.bytes[BUCKET_UNATTRIBUTED] >= LEAST_NOTED_BYTES;
}

void cmt_find_idle_context(const Inquiry *inquiry)
{
    Tally tally = cmt_tally_highest(inquiry, context_memory);
    if (tally.bytes <= 0 || device_was_used(inquiry)) {
        return;
    }
    const Report *report = inquiry->report;
    const char *api = cmt_tally_site(inquiry, &tally)->api;
    /* A process that is still running may be about to begin. */
    bool sure = report->complete && !cmt_is(report->process.ended, "running");
    ReportFinding *finding = cmt_finding_of(inquiry, sure, &tally);
    finding->message = PHRASE("A context takes %s on device %s, where nothing was allocated; %s "
                              "made it at %s.",
                              SIZE(tally.bytes), GROUPED(inquiry->device->ordinal),
                              api ? api : "a call", WHERE(tally.top[0].holding->site));
    finding->advice = "Select a device only when there is work for it, and before any other CUDA "
                      "call. CUDA_VISIBLE_DEVICES hides the cards that a process does not need.";
}
