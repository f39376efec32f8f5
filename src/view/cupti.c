/* What CUPTI adds: the moves of managed memory, and the audit. Both cover the whole run. */
#include "view/parts.h"

#include <stdlib.h>

typedef struct {
    const char *where;
    int64_t to_device, to_host, gpu_faults, cpu_faults;
} Traffic;

typedef CMT_LIST(Traffic) TrafficList;

static int by_place(const void *left, const void *right)
{
    return strcmp(((const Traffic *)left)->where, ((const Traffic *)right)->where);
}

static int busiest_first(const void *left, const void *right)
{
    const Traffic *a = left;
    const Traffic *b = right;
    int64_t lead = (a->to_device + a->to_host) - (b->to_device + b->to_host);
    return lead == 0 ? by_place(a, b) : lead > 0 ? -1 : 1;
}

static void add_traffic(Traffic *sum, const Traffic *more)
{
    sum->to_device += more->to_device;
    sum->to_host += more->to_host;
    sum->gpu_faults += more->gpu_faults;
    sum->cpu_faults += more->cpu_faults;
}

/* Stacks that reach the same line are one row. */
static TrafficList traffic_by_line(const View *view)
{
    TrafficList lines = {.items = CMT_NEW(view->arena, Traffic, view->report->sites.count)};
    CMT_EACH (site, view->report->sites) {
        Traffic one = {NULL, cmt_or_zero(site->migrated_to_device_bytes),
                       cmt_or_zero(site->migrated_to_host_bytes),
                       cmt_or_zero(site->gpu_page_faults), cmt_or_zero(site->cpu_page_faults)};
        if (site->device == view->device->ordinal &&
            (one.to_device || one.to_host || one.gpu_faults || one.cpu_faults)) {
            one.where = cmt_site_place(view->arena, view->report, site - view->report->sites.items);
            lines.items[lines.count++] = one;
        }
    }
    qsort(lines.items, lines.count, sizeof(Traffic), by_place);
    size_t kept = 0;
    CMT_EACH (line, lines) {
        if (kept > 0 && by_place(&lines.items[kept - 1], line) == 0) {
            add_traffic(&lines.items[kept - 1], line);
        } else {
            lines.items[kept++] = *line;
        }
    }
    lines.count = kept;
    qsort(lines.items, lines.count, sizeof(Traffic), busiest_first);
    return lines;
}

static void add_row(const View *view, Table *table, const Traffic *line, Tone tone)
{
    bool wide = !cmt_view_is_narrow(view);
    cmt_table_cell(table, tone, SIZE(line->to_device));
    cmt_table_cell(table, tone, SIZE(line->to_host));
    cmt_table_cell(table, tone, wide ? cmt_grouped((uint64_t)line->gpu_faults).text : NULL);
    cmt_table_cell(table, tone, wide ? cmt_grouped((uint64_t)line->cpu_faults).text : NULL);
    cmt_table_cell(table, tone == TONE_PLAIN ? TONE_BOLD : tone, line->where);
}

void cmt_view_migrations(const View *view, size_t rows)
{
    static const TableColumn columns[] = {
        {"to device", .right = true},  {"to host", .right = true}, {"GPU faults", .right = true},
        {"CPU faults", .right = true}, {"where", .shrinks = true},
    };
    TrafficList lines = traffic_by_line(view);
    if (lines.count == 0) {
        return;
    }
    Table table = {.screen = view->screen, .columns = columns, .column_count = CMT_COUNT(columns)};
    Traffic rest = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (i < rows) {
            add_row(view, &table, &lines.items[i], TONE_PLAIN);
        } else {
            add_traffic(&rest, &lines.items[i]);
        }
    }
    if (rows < lines.count) {
        rest.where = TEXT("%s more", cmt_grouped(lines.count - rows).text);
        add_row(view, &table, &rest, TONE_DIM);
    }
    fputc('\n', view->screen->out);
    cmt_view_note(view, TONE_BOLD, NULL, "Managed memory moved over the whole run");
    cmt_table_print(&table);
}

static const char *audit_text(const View *view, const ReportCupti *cupti)
{
    if (cmt_is(cupti->status, "absent")) {
        return "no migrations and no audit, as it was not found or would not start.";
    }
    if (cmt_is(cupti->status, "taken")) {
        return "no migrations and no audit, as another tool was using it.";
    }
    if (!cmt_is(cupti->status, "on")) {
        return NULL;
    }
    if (cupti->audited_count < 0 || cupti->missed_count < 0) {
        return "the run did not get as far as an audit.";
    }
    const char *missed = cupti->missed_count == 0
                             ? "none"
                             : TEXT("%s (%s)", cmt_grouped((uint64_t)cupti->missed_count).text,
                                    SIZE(cupti->missed_bytes));
    return TEXT("it saw %s allocation%s, and cumemtrace missed %s.",
                cmt_grouped((uint64_t)cupti->audited_count).text,
                cupti->audited_count == 1 ? "" : "s", missed);
}

void cmt_view_audit(const View *view)
{
    const ReportCupti *cupti = &view->report->cupti;
    const char *text = audit_text(view, cupti);
    if (text) {
        fputc('\n', view->screen->out);
        cmt_view_note(view, cupti->missed_count == 0 ? TONE_GREEN : TONE_YELLOW, "CUPTI", text);
    }
}
