/* What the rules share. A rule looks at one device and adds what it finds to the report. */
#ifndef CMT_FINDINGS_RULES_H
#define CMT_FINDINGS_RULES_H

#include "findings/facts.h"
#include "report/query.h"

#define CMT_RULES(X)                                                                               \
    X("size-overflow", size_overflow)                                                              \
    X("out-of-memory", out_of_memory)                                                              \
    X("granularity", granularity)                                                                  \
    X("fragmentation", fragmentation)                                                              \
    X("managed-overhead", managed_overhead)                                                        \
    X("local-memory", local_memory)                                                                \
    X("module-overhead", module_overhead)                                                          \
    X("stream-leak", stream_leak)                                                                  \
    X("idle-context", idle_context)                                                                \
    X("pool-cache", pool_cache)                                                                    \
    X("framework-cache", framework_cache)                                                          \
    X("live-at-exit", live_at_exit)                                                                \
    X("growth", growth)                                                                            \
    X("unattributed", unattributed)

typedef struct {
    Report *report;
    Arena *arena;       /* the report's */
    const bool *is_own; /* cmt_site_is_own, by site */
    const ReportDevice *device;
    const char *rule;
} Inquiry;

#define CMT_DECLARE_RULE(name, function) void cmt_find_##function(const Inquiry *inquiry);
CMT_RULES(CMT_DECLARE_RULE)

/* The bytes of a holding that a rule is about; 0 leaves the holding out. */
typedef int64_t Measure(const ReportSite *site, const ReportHolding *holding);

enum {
    CMT_MOST_SITES = 5 /* that a finding names */
};

/* A measure, summed over one moment. */
typedef struct {
    const ReportSnapshot *moment;
    int64_t bytes, own_bytes;
    int64_t live_count, requested_bytes, site_count; /* of the holdings that count */
    struct {
        const ReportHolding *holding;
        int64_t bytes;
    } top[CMT_MOST_SITES]; /* largest first; there is one if `bytes` is positive */
} Tally;

void cmt_tally_add(const Inquiry *inquiry, Tally *tally, const ReportHolding *holding,
                   int64_t bytes);
Tally cmt_tally(const Inquiry *inquiry, const ReportSnapshot *moment, Measure *measure);
/* At the moment where the sum is highest. */
Tally cmt_tally_highest(const Inquiry *inquiry, Measure *measure);
const ReportSite *cmt_tally_site(const Inquiry *inquiry, const Tally *tally);
/* "at a.cu:3 in f", or "at 4 sites, the largest a.cu:3 in f". */
const char *cmt_tally_place(const Inquiry *inquiry, const Tally *tally);

/* "" if the largest site has it all; else " nearly all" or " 90 MiB of it". */
const char *cmt_tally_lead(const Inquiry *inquiry, const Tally *tally);

/* The step in which the device hands out memory. */
int64_t cmt_block_bytes(const ReportDevice *device);

/* The device's moments in turn: the exit, the peak, then the rest. NULL past the last. */
const ReportSnapshot *cmt_nth_moment(const ReportDevice *device, size_t index);

/* The measures that more than one rule uses. */
Measure cmt_raised_local_memory, cmt_stream_memory;

/* Whether the last failed request at `site` was made again from the same line, and succeeded. */
bool cmt_was_retried(const Inquiry *inquiry, int64_t site);

/* Whether so many bytes deserve a warning on this device. */
bool cmt_is_grave(const Inquiry *inquiry, int64_t bytes);

/* Adds a finding; the pointer holds until the next. `site` may be CMT_UNKNOWN. */
ReportFinding *cmt_finding_at(const Inquiry *inquiry, const char *severity, int64_t bytes,
                              int64_t site);
/* The same for a tally's bytes, sites and moment: a warning, or else a note. */
ReportFinding *cmt_finding_of(const Inquiry *inquiry, bool warns, const Tally *tally);
void cmt_finding_site(const Inquiry *inquiry, ReportFinding *finding, int64_t site);
void cmt_finding_number(const Inquiry *inquiry, ReportFinding *finding, const char *name,
                        int64_t number);
void cmt_finding_request(const Inquiry *inquiry, ReportFinding *finding, uint64_t asked_bytes);
void cmt_finding_text(const Inquiry *inquiry, ReportFinding *finding, const char *name,
                      const char *text);
void cmt_finding_moment(const Inquiry *inquiry, ReportFinding *finding,
                        const ReportSnapshot *moment);

/* Shorthand for writing messages, where `inquiry` is in scope. */
#define PHRASE(...) cmt_arena_printf(inquiry->arena, __VA_ARGS__)
#define SIZE(bytes) cmt_bytes(bytes).text
#define GROUPED(number) cmt_grouped((uint64_t)(number)).text
#define PLURAL(count) ((count) == 1 ? "" : "s")
#define WHEN(moment) cmt_moment_phrase(inquiry->arena, inquiry->report, moment)
#define WHERE(site) cmt_site_place(inquiry->arena, inquiry->report, site)

#endif
