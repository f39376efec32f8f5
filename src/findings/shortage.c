/* Requests that the card had no room for. */
#include "findings/rules.h"

#include <stdlib.h>

enum {
    RESULT_OUT_OF_MEMORY = 2, /* CUDA_ERROR_OUT_OF_MEMORY */
    MOST_NEIGHBOURS = 3,      /* that a message names */
};

bool cmt_was_retried(const Inquiry *inquiry, int64_t site)
{
    const ReportSite *sites = inquiry->report->sites.items;
    const ReportCall *failure = NULL;
    bool retried = false;
    CMT_EACH (call, inquiry->report->calls) {
        if (call->site < 0 || site < 0) {
            continue;
        }
        const ReportSite *other = &sites[call->site];
        if (call->site == site && call->result == RESULT_OUT_OF_MEMORY) {
            failure = call;
            retried = false;
        } else if (failure && call->result == 0 && call->device == failure->device &&
                   call->requested_bytes == failure->requested_bytes &&
                   other->location == sites[site].location &&
                   cmt_is(other->kind, sites[site].kind)) {
            retried = true;
        }
    }
    return retried;
}

/* The request is rounded up to a block, and about one block of the free figure cannot be had. */
static int64_t bytes_needed(const ReportDevice *device, uint64_t asked)
{
    int64_t block = cmt_block_bytes(device);
    uint64_t needed = ((asked - 1) / (uint64_t)block + 2) * (uint64_t)block;
    return needed > INT64_MAX ? INT64_MAX : (int64_t)needed;
}

static const char *joined(const Inquiry *inquiry, const char *list, const char *item)
{
    return *list ? PHRASE("%s, %s", list, item) : item;
}

static const char *with_share(const Inquiry *inquiry, const char *list, int64_t bytes,
                              const char *what)
{
    return bytes > 0 ? joined(inquiry, list, PHRASE("%s %s", SIZE(bytes), what)) : list;
}

static const char *neighbour_names(const Inquiry *inquiry, const ReportSnapshot *moment)
{
    size_t count = moment->other_processes.count;
    if (count == 0) {
        return "";
    }
    const ReportNeighbour *sorted = cmt_sorted_neighbours(inquiry->arena, moment);
    const char *names = "";
    for (size_t i = 0; i < count && i < MOST_NEIGHBOURS; i++) {
        const char *name = cmt_neighbour_label(inquiry->arena, &sorted[i]);
        names = joined(inquiry, names, PHRASE("%s %s", name, SIZE(sorted[i].bytes)));
    }
    return count > MOST_NEIGHBOURS ? PHRASE(" (%s and %zu more)", names, count - MOST_NEIGHBOURS)
                                   : PHRASE(" (%s)", names);
}

static int64_t requested(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    return holding->bytes[BUCKET_REQUESTED];
}

static const char *holders(const Inquiry *inquiry, const Tally *own)
{
    const ReportSnapshot *moment = own->moment;
    FrameworkCache cache = cmt_framework_cache(moment);
    const char *list = "";
    if (own->bytes > 0) {
        const char *cached = cache.bytes > 0
                                 ? PHRASE(" (%s of it in %s's cache)", SIZE(cache.bytes),
                                          cmt_allocator_name(cache.largest))
                                 : "";
        list = PHRASE("%s allocated %s%s", SIZE(own->bytes), cmt_tally_place(inquiry, own), cached);
    }
    list = with_share(inquiry, list, cmt_waste(moment->bytes), "of waste");
    list = with_share(inquiry, list, moment->bytes[BUCKET_POOL_CACHE], "of pool cache");
    list = with_share(inquiry, list, moment->bytes[BUCKET_MANAGED], "of managed memory");
    list = with_share(inquiry, list, moment->bytes[BUCKET_CONTEXT], "of context");
    list = with_share(inquiry, list, moment->bytes[BUCKET_UNATTRIBUTED], "unattributed");
    list = with_share(inquiry, list, moment->other_processes_bytes,
                      PHRASE("in other processes%s", neighbour_names(inquiry, moment)));
    list =
        with_share(inquiry, list, inquiry->device->driver_reserved_bytes, "reserved by the driver");
    return *list ? PHRASE(" The rest: %s.", list) : "";
}

typedef struct {
    const char *name; /* of the rule that says how */
    int64_t bytes;
} Saving;

static int largest_saving_first(const void *left, const void *right)
{
    const Saving *a = left;
    const Saving *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->name, b->name);
}

/* The fewest savings that cover a shortfall, or all that there are. */
typedef struct {
    int64_t bytes, available_bytes;
    const char *text, *rules;
} Remedy;

static Remedy choose_savings(const Inquiry *inquiry, const ReportSnapshot *moment,
                             int64_t shortfall)
{
    Saving savings[] = {
        {"framework-cache", cmt_framework_cache(moment).bytes},
        {"pool-cache", moment->bytes[BUCKET_POOL_CACHE]},
        {"granularity", moment->bytes[BUCKET_GRANULARITY]},
        {"fragmentation", moment->bytes[BUCKET_FRAGMENTATION]},
        {"local-memory", cmt_tally(inquiry, moment, cmt_raised_local_memory).bytes},
        {"stream-leak", cmt_tally(inquiry, moment, cmt_stream_memory).bytes},
    };
    qsort(savings, CMT_COUNT(savings), sizeof *savings, largest_saving_first);
    Remedy remedy = {.text = "", .rules = ""};
    for (const Saving *each = savings; each < savings + CMT_COUNT(savings) && each->bytes > 0;
         each++) {
        remedy.available_bytes += each->bytes;
        if (remedy.bytes < shortfall) {
            remedy.bytes += each->bytes;
            remedy.text =
                joined(inquiry, remedy.text, PHRASE("%s (%s)", each->name, SIZE(each->bytes)));
            remedy.rules = joined(inquiry, remedy.rules, each->name);
        }
    }
    return remedy;
}

typedef struct {
    const char *fits_with, *advice;
} Verdict;

static Verdict judge(const Inquiry *inquiry, const Tally *own, int64_t shortfall,
                     const Remedy *remedy)
{
    const ReportSnapshot *moment = own->moment;
    int64_t others = cmt_or_zero(moment->other_processes_bytes);
    int64_t in_use =
        own->bytes - cmt_framework_cache(moment).bytes + cmt_or_zero(moment->bytes[BUCKET_MANAGED]);
    int64_t left = shortfall - remedy->bytes;
    const char *lack = PHRASE("It was %s short.", SIZE(shortfall));
    if (left <= 0) {
        return (Verdict){"savings", PHRASE("%s It would have fitted without this waste: %s.", lack,
                                           remedy->text)};
    }
    if (left <= others) {
        const char *too = shortfall <= others ? "" : PHRASE(", and without %s", remedy->text);
        return (Verdict){"other-processes",
                         PHRASE("%s It would have fitted without the other processes (%s)%s.", lack,
                                SIZE(others), too)};
    }
    if (left <= others + in_use) {
        return (Verdict){"own-allocations",
                         PHRASE("%s No saving would have made it fit, as waste and caches come to "
                                "%s: free other allocations first, or ask for less.",
                                lack, SIZE(remedy->bytes))};
    }
    int64_t room = moment->free_bytes + remedy->bytes + others + in_use;
    return (Verdict){"nothing", PHRASE("No saving would have made it fit: with nothing else on it, "
                                       "this card has about %s. Work in smaller pieces, or use "
                                       "managed memory.",
                                       SIZE(room))};
}

static void advise(const Inquiry *inquiry, ReportFinding *finding, const Tally *own)
{
    const ReportSnapshot *moment = own->moment;
    bool known = moment->asked_bytes > 0 && moment->free_bytes >= 0;
    int64_t shortfall =
        known ? bytes_needed(inquiry->device, moment->asked_bytes) - moment->free_bytes : 0;
    Remedy remedy = choose_savings(inquiry, moment, shortfall);
    Verdict verdict = {NULL, "The driver does not say how much it needed. Leave more memory free "
                             "for contexts, modules and local memory."};
    if (shortfall > 0) {
        verdict = judge(inquiry, own, shortfall, &remedy);
    } else if (known) {
        verdict.advice = "The free figure was enough. Look for a limit on the pool or the process "
                         "(as under MPS), or for another process that held memory just then.";
    }
    finding->advice = verdict.advice;
    cmt_finding_number(inquiry, finding, "shortfall_bytes",
                       shortfall > 0 ? shortfall : CMT_UNKNOWN);
    cmt_finding_number(inquiry, finding, "savings_bytes", remedy.available_bytes);
    cmt_finding_text(inquiry, finding, "savings", remedy.rules);
    cmt_finding_text(inquiry, finding, "fits_with", verdict.fits_with);
}

static const char *failure_text(const Inquiry *inquiry, int64_t site, uint64_t asked,
                                int64_t free_bytes, bool retried)
{
    const ReportSite *failed = site < 0 ? NULL : &inquiry->report->sites.items[site];
    return PHRASE(
        "%s at %s %s%s%s%s.", failed && failed->api ? failed->api : "A call", WHERE(site),
        asked ? PHRASE("could not get %s", cmt_request_bytes(asked).text) : "ran out of memory",
        free_bytes >= 0 ? PHRASE(" with %s free", SIZE(free_bytes)) : "",
        failed && failed->failed > 1 ? PHRASE(" (it failed %s times)", GROUPED(failed->failed))
                                     : "",
        retried ? ", but a later try succeeded" : "");
}

static ReportFinding *report_failure(const Inquiry *inquiry, int64_t site, uint64_t asked,
                                     int64_t free_bytes)
{
    bool retried = cmt_was_retried(inquiry, site);
    ReportFinding *finding = cmt_finding_at(inquiry, retried ? "info" : "error",
                                            asked ? (int64_t)asked : CMT_UNKNOWN, site);
    finding->message = failure_text(inquiry, site, asked, free_bytes, retried);
    cmt_finding_request(inquiry, finding, asked);
    cmt_finding_number(inquiry, finding, "free_bytes", free_bytes);
    return finding;
}

static void report_moment(const Inquiry *inquiry, const ReportSnapshot *moment)
{
    Tally own = cmt_tally(inquiry, moment, requested);
    ReportFinding *finding =
        report_failure(inquiry, moment->site, moment->asked_bytes, moment->free_bytes);
    finding->message = PHRASE("%s%s", finding->message, holders(inquiry, &own));
    for (size_t i = 0; i < CMT_MOST_SITES - 1 && own.top[i].holding; i++) {
        cmt_finding_site(inquiry, finding, own.top[i].holding->site);
    }
    cmt_finding_moment(inquiry, finding, moment);
    cmt_finding_number(inquiry, finding, "used_bytes", moment->used_bytes);
    cmt_finding_number(inquiry, finding, "framework_cache_bytes",
                       cmt_framework_cache(moment).bytes);
    cmt_finding_number(inquiry, finding, "other_processes_bytes", moment->other_processes_bytes);
    cmt_finding_number(inquiry, finding, "driver_reserved_bytes",
                       inquiry->device->driver_reserved_bytes);
    advise(inquiry, finding, &own);
}

/* A failure between two that do not count has no snapshot, only its call. */
static void report_last_call(const Inquiry *inquiry)
{
    const ReportCall *last = NULL;
    CMT_EACH (call, inquiry->report->calls) {
        if (call->device == inquiry->device->ordinal && call->result == RESULT_OUT_OF_MEMORY &&
            cmt_is_device_request(inquiry->report, call->site, call->requested_bytes)) {
            last = call;
        }
    }
    if (last) {
        report_failure(inquiry, last->site, last->requested_bytes, last->free_after_bytes)->advice =
            "Free other allocations first, or ask for less.";
    }
}

void cmt_find_out_of_memory(const Inquiry *inquiry)
{
    const ReportSnapshot *first = cmt_device_shortage(inquiry->report, inquiry->device, true);
    const ReportSnapshot *last = cmt_device_shortage(inquiry->report, inquiry->device, false);
    if (!first || !last) {
        report_last_call(inquiry);
        return;
    }
    /* A framework tries again from another place in its own code, but from the same user's line. */
    if (strcmp(WHERE(first->site), WHERE(last->site)) != 0) {
        report_moment(inquiry, first);
    }
    report_moment(inquiry, last);
}
