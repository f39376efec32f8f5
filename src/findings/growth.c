/* Memory in use that keeps rising. */
#include "findings/rules.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LEAST_MARKS = 4,
    MOST_STRETCHES = 4,
    TIME_WINDOWS = 8,
};
#define SECOND INT64_C(1000000000)

typedef struct {
    const char *series; /* its name without digits, so that "epoch 1" and "epoch 2" are one */
    const ReportSnapshot *moment;
} Mark;

typedef CMT_LIST(Mark) MarkList;

static int by_series_then_time(const void *left, const void *right)
{
    const Mark *a = left;
    const Mark *b = right;
    int order = strcmp(a->series, b->series);
    return order ? order : (a->moment > b->moment) - (a->moment < b->moment);
}

static MarkList sorted_marks(const Inquiry *inquiry)
{
    MarkList marks = {0};
    CMT_EACH (moment, inquiry->device->snapshots) {
        if (!cmt_is(moment->kind, "mark") || !moment->name) {
            continue;
        }
        char *end = CMT_NEW(inquiry->arena, char, strlen(moment->name) + 1);
        *CMT_PUSH(inquiry->arena, marks) = (Mark){end, moment};
        for (const char *letter = moment->name; *letter; letter++) {
            if (!isdigit((unsigned char)*letter)) {
                *end++ = *letter;
            }
        }
    }
    if (marks.count > 1) {
        qsort(marks.items, marks.count, sizeof(Mark), by_series_then_time);
    }
    return marks;
}

static int64_t in_use(const ReportSnapshot *moment)
{
    return cmt_or_zero(moment->bytes[BUCKET_REQUESTED]) - cmt_framework_cache(moment).bytes +
           cmt_or_zero(moment->managed_requested_bytes);
}

/* From the first level to the last, if each step rises and the last is not dying away; else 0. */
static int64_t steady_rise(const int64_t levels[], size_t steps)
{
    for (size_t i = 0; i < steps; i++) {
        if (levels[i + 1] <= levels[i]) {
            return 0;
        }
    }
    int64_t rise = levels[steps] - levels[0];
    return levels[steps] - levels[steps - 1] >= rise / (int64_t)steps / 2 ? rise : 0;
}

typedef struct {
    const ReportSnapshot *from, *to;
    int64_t bytes, intervals;
} Growth;

/* Everything up to the second mark is warm-up. */
static Growth growth_of_series(const Mark marks[], size_t count)
{
    if (count < LEAST_MARKS) {
        return (Growth){0};
    }
    size_t intervals = count - 2;
    size_t steps = intervals < MOST_STRETCHES ? intervals : MOST_STRETCHES;
    int64_t levels[MOST_STRETCHES + 1];
    for (size_t i = 0; i <= steps; i++) {
        levels[i] = in_use(marks[1 + i * intervals / steps].moment);
    }
    return (Growth){marks[1].moment, marks[count - 1].moment, steady_rise(levels, steps),
                    (int64_t)intervals};
}

static Growth growth_between_marks(const Inquiry *inquiry)
{
    MarkList marks = sorted_marks(inquiry);
    Growth most = {0};
    for (size_t first = 0, end = 0; first < marks.count; first = end) {
        while (end < marks.count && cmt_is(marks.items[end].series, marks.items[first].series)) {
            end++;
        }
        Growth growth = growth_of_series(marks.items + first, end - first);
        most = growth.bytes > most.bytes ? growth : most;
    }
    return most;
}

static Tally sites_that_grew(const Inquiry *inquiry, const Growth *growth)
{
    int64_t *before = CMT_NEW(inquiry->arena, int64_t, inquiry->report->sites.count);
    CMT_EACH (holding, growth->from->sites) {
        if (holding->site >= 0) {
            before[holding->site] = cmt_asked_bytes(holding);
        }
    }
    Tally tally = {.moment = growth->to};
    CMT_EACH (holding, growth->to->sites) {
        if (holding->site >= 0) {
            cmt_tally_add(inquiry, &tally, holding,
                          cmt_asked_bytes(holding) - before[holding->site]);
        }
    }
    return tally;
}

static void report_growth(const Inquiry *inquiry, const Growth *growth)
{
    Tally tally = sites_that_grew(inquiry, growth);
    const ReportHolding *top = tally.top[0].holding;
    const char *severity = growth->bytes >= 16 * CMT_MIB ? "warning" : "info";
    ReportFinding *finding =
        cmt_finding_at(inquiry, severity, growth->bytes, top ? top->site : CMT_UNKNOWN);
    finding->message = PHRASE(
        "Memory in use grew steadily by %s from mark '%s' to mark '%s', %s a mark, %s.",
        SIZE(growth->bytes), growth->from->name, growth->to->name,
        SIZE(growth->bytes / growth->intervals),
        top ? cmt_tally_place(inquiry, &tally) : "inside memory that an allocator had cached");
    finding->advice = "Free or reuse what each round allocates. In Python, look for a list that "
                      "keeps tensors, such as a loss stored without .item() or .detach().";
    for (size_t i = 1; i < CMT_MOST_SITES && tally.top[i].holding; i++) {
        cmt_finding_site(inquiry, finding, tally.top[i].holding->site);
    }
    cmt_finding_text(inquiry, finding, "from", growth->from->name);
    cmt_finding_text(inquiry, finding, "to", growth->to->name);
    cmt_finding_number(inquiry, finding, "bytes_per_mark", growth->bytes / growth->intervals);
}

/* The lowest request in each window of the run's last three quarters. A leak raises that floor. */
static void find_floors(const ReportDevice *device, int64_t start, int64_t window, int64_t floors[])
{
    const ReportPoint *point = device->timeline.items;
    const ReportPoint *last = point + device->timeline.count - 1;
    for (int i = 0; i < TIME_WINDOWS; i++, start += window) {
        while (point < last && point[1].time_ns <= start) {
            point++;
        }
        floors[i] = cmt_or_zero(point->bytes[BUCKET_REQUESTED]);
        /* The last window has the program's clean-up in it: only its start counts. */
        while (i + 1 < TIME_WINDOWS && point < last && point[1].time_ns < start + window) {
            int64_t level = cmt_or_zero((++point)->bytes[BUCKET_REQUESTED]);
            floors[i] = level < floors[i] ? level : floors[i];
        }
    }
}

static int64_t live_allocations(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    return holding->bytes[BUCKET_REQUESTED] > 0 ? holding->live_count : 0;
}

/* Without marks, a program that is still setting up looks the same: only a long run warns. */
static void find_growth_over_time(const Inquiry *inquiry)
{
    const ReportDevice *device = inquiry->device;
    if (device->timeline.count < TIME_WINDOWS) {
        return;
    }
    int64_t start = device->timeline.items[0].time_ns;
    int64_t span = device->exit.time_ns - start;
    if (span < 30 * SECOND) {
        return;
    }
    int64_t window = span / 4 * 3 / TIME_WINDOWS;
    int64_t floors[TIME_WINDOWS];
    find_floors(device, start + span / 4, window, floors);
    int64_t rise = steady_rise(floors, TIME_WINDOWS - 1);
    Tally busiest = cmt_tally(inquiry, &device->peak, live_allocations);
    if (rise < 16 * CMT_MIB || busiest.bytes <= 0) {
        return;
    }
    int64_t seconds = window * (TIME_WINDOWS - 1) / SECOND;
    bool warns = span >= 600 * SECOND && cmt_is_grave(inquiry, rise);
    int64_t site = busiest.top[0].holding->site;
    ReportFinding *finding = cmt_finding_at(inquiry, warns ? "warning" : "info", rise, site);
    finding->message =
        PHRASE("Requested memory grew steadily by %s in %s s, up to the end of the "
               "run. The site with most live allocations (%s) is %s.",
               SIZE(rise), GROUPED(seconds), GROUPED(busiest.top[0].bytes), WHERE(site));
    finding->advice = "Free or reuse what each round allocates. Set a mark in each round to see "
                      "exactly which sites grow.";
    cmt_finding_number(inquiry, finding, "seconds", seconds);
}

void cmt_find_growth(const Inquiry *inquiry)
{
    Growth growth = growth_between_marks(inquiry);
    if (growth.bytes >= CMT_MIB) {
        report_growth(inquiry, &growth);
    } else {
        find_growth_over_time(inquiry);
    }
}
