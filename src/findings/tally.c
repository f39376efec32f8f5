#include "findings/rules.h"

void cmt_tally_add(const Inquiry *inquiry, Tally *tally, const ReportHolding *holding,
                   int64_t bytes)
{
    tally->bytes += bytes;
    tally->own_bytes += inquiry->is_own[holding->site] ? bytes : 0;
    if (bytes <= 0) {
        return;
    }
    tally->live_count += cmt_or_zero(holding->live_count);
    tally->requested_bytes += cmt_asked_bytes(holding);
    tally->site_count++;
    for (size_t i = CMT_MOST_SITES; i-- > 0 && bytes > tally->top[i].bytes;) {
        if (i + 1 < CMT_MOST_SITES) {
            tally->top[i + 1] = tally->top[i];
        }
        tally->top[i].holding = holding;
        tally->top[i].bytes = bytes;
    }
}

Tally cmt_tally(const Inquiry *inquiry, const ReportSnapshot *moment, Measure *measure)
{
    Tally tally = {.moment = moment};
    CMT_EACH (holding, moment->sites) {
        if (holding->site >= 0) {
            const ReportSite *site = &inquiry->report->sites.items[holding->site];
            cmt_tally_add(inquiry, &tally, holding, cmt_or_zero(measure(site, holding)));
        }
    }
    tally.bytes = tally.top[0].holding ? tally.bytes : 0;
    return tally;
}

const ReportSnapshot *cmt_nth_moment(const ReportDevice *device, size_t index)
{
    if (index < 2) {
        return index == 0 ? &device->exit : &device->peak;
    }
    return index - 2 < device->snapshots.count ? &device->snapshots.items[index - 2] : NULL;
}

Tally cmt_tally_highest(const Inquiry *inquiry, Measure *measure)
{
    Tally highest = {0};
    const ReportSnapshot *moment;
    for (size_t i = 0; (moment = cmt_nth_moment(inquiry->device, i)); i++) {
        Tally tally = cmt_tally(inquiry, moment, measure);
        highest = tally.bytes > highest.bytes ? tally : highest;
    }
    return highest;
}

const ReportSite *cmt_tally_site(const Inquiry *inquiry, const Tally *tally)
{
    return &inquiry->report->sites.items[tally->top[0].holding->site];
}

const char *cmt_tally_place(const Inquiry *inquiry, const Tally *tally)
{
    const char *label = WHERE(tally->top[0].holding->site);
    return tally->site_count == 1
               ? PHRASE("at %s", label)
               : PHRASE("at %s sites, the largest %s", GROUPED(tally->site_count), label);
}

const char *cmt_tally_lead(const Inquiry *inquiry, const Tally *tally)
{
    int64_t rest = tally->bytes - tally->top[0].bytes;
    if (rest <= 0) {
        return "";
    }
    return rest < tally->bytes / 50 ? " nearly all"
                                    : PHRASE(" %s of it", SIZE(tally->top[0].bytes));
}
