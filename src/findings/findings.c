#include "findings/findings.h"

#include "findings/rules.h"

#include <stdlib.h>

#define AS_ROW(name, function) {name, cmt_find_##function},
static const struct {
    const char *name;
    void (*find)(const Inquiry *inquiry);
} rules[] = {CMT_RULES(AS_ROW)};

const char *cmt_rule_name(size_t index)
{
    return index < CMT_COUNT(rules) ? rules[index].name : NULL;
}

int cmt_severity_rank(const char *severity)
{
    return cmt_is(severity, "error") ? 2 : cmt_is(severity, "warning");
}

/* What is live at exit includes memory that was put to good use, so it comes after waste. */
static int gravity(const ReportFinding *finding)
{
    return 2 * cmt_severity_rank(finding->severity) + !cmt_is(finding->rule, "live-at-exit");
}

static int gravest_first(const void *left, const void *right)
{
    const ReportFinding *a = left;
    const ReportFinding *b = right;
    if (gravity(a) != gravity(b)) {
        return gravity(b) - gravity(a);
    }
    if (a->bytes != b->bytes) {
        return a->bytes > b->bytes ? -1 : 1;
    }
    if (a->device != b->device) {
        return a->device < b->device ? -1 : 1;
    }
    return strcmp(a->message, b->message);
}

void cmt_findings_add(Report *report)
{
    report->findings.count = 0;
    bool *own = CMT_NEW(&report->arena, bool, report->sites.count);
    for (size_t i = 0; i < report->sites.count; i++) {
        own[i] = cmt_site_is_own(report, &report->sites.items[i]);
    }
    CMT_EACH (device, report->devices) {
        for (size_t i = 0; i < CMT_COUNT(rules); i++) {
            rules[i].find(&(Inquiry){report, &report->arena, own, device, rules[i].name});
        }
    }
    if (report->findings.count > 1) {
        qsort(report->findings.items, report->findings.count, sizeof(ReportFinding), gravest_first);
    }
}

bool cmt_is_grave(const Inquiry *inquiry, int64_t bytes)
{
    const ReportDevice *device = inquiry->device;
    return (device->total_bytes > 0 && bytes >= device->total_bytes / 20) ||
           (bytes >= 256 * CMT_MIB && bytes >= device->peak.used_bytes / 20);
}

/* A report knows only the smallest block that was opened, which is huge if every request was. */
int64_t cmt_block_bytes(const ReportDevice *device)
{
    const int64_t usual = 2 * CMT_MIB;
    return device->block_bytes > 0 && device->block_bytes < usual ? device->block_bytes : usual;
}

ReportFinding *cmt_finding_at(const Inquiry *inquiry, const char *severity, int64_t bytes,
                              int64_t site)
{
    const char *site_key = site < 0 ? NULL : inquiry->report->sites.items[site].key;
    ReportFinding *finding = CMT_PUSH(inquiry->arena, inquiry->report->findings);
    finding->rule = inquiry->rule;
    finding->key = site_key ? PHRASE("%s:%s", inquiry->rule, site_key) : inquiry->rule;
    finding->severity = severity;
    finding->device = inquiry->device->ordinal;
    finding->bytes = bytes;
    cmt_finding_site(inquiry, finding, site);
    return finding;
}

ReportFinding *cmt_finding_of(const Inquiry *inquiry, bool warns, const Tally *tally)
{
    ReportFinding *finding = cmt_finding_at(inquiry, warns ? "warning" : "info", tally->bytes,
                                            tally->top[0].holding->site);
    for (size_t i = 1; i < CMT_MOST_SITES && tally->top[i].holding; i++) {
        cmt_finding_site(inquiry, finding, tally->top[i].holding->site);
    }
    cmt_finding_moment(inquiry, finding, tally->moment);
    return finding;
}

void cmt_finding_site(const Inquiry *inquiry, ReportFinding *finding, int64_t site)
{
    CMT_EACH (named, finding->sites) {
        if (*named == site) {
            return;
        }
    }
    if (site >= 0) {
        *CMT_PUSH(inquiry->arena, finding->sites) = site;
    }
}

void cmt_finding_number(const Inquiry *inquiry, ReportFinding *finding, const char *name,
                        int64_t number)
{
    *CMT_PUSH(inquiry->arena, finding->data) = (ReportDatum){.name = name, .number = number};
}

void cmt_finding_request(const Inquiry *inquiry, ReportFinding *finding, uint64_t asked_bytes)
{
    *CMT_PUSH(inquiry->arena, finding->data) =
        (ReportDatum){.name = "asked_bytes", .number = (int64_t)asked_bytes, .is_unsigned = true};
}

void cmt_finding_text(const Inquiry *inquiry, ReportFinding *finding, const char *name,
                      const char *text)
{
    *CMT_PUSH(inquiry->arena, finding->data) =
        (ReportDatum){.name = name, .text = text, .number = CMT_UNKNOWN};
}

void cmt_finding_moment(const Inquiry *inquiry, ReportFinding *finding,
                        const ReportSnapshot *moment)
{
    cmt_finding_text(inquiry, finding, "moment", moment->name ? moment->name : moment->kind);
}
