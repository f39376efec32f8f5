#include "report/json.h"
#include "view/parts.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_ROWS = 6,
    USUAL_STACKS = 3,
    LEAST_COMPACT_ROWS = 2,
    MOST_LISTED_MARKS = 4,
};

static const char *moment_name(const View *view)
{
    return view->options->moment ? view->options->moment : "peak";
}

static bool is_wanted(const View *view, const ReportDevice *device)
{
    return !view->options->one_device || device->ordinal == view->options->ordinal;
}

static void focus(View *view, const ReportDevice *device)
{
    view->device = device;
    view->moment = cmt_device_moment(device, moment_name(view));
}

static void focus_on_fullest(View *view)
{
    CMT_EACH (device, view->report->devices) {
        const ReportSnapshot *moment = cmt_device_moment(device, moment_name(view));
        if (moment && is_wanted(view, device) &&
            (!view->moment || moment->used_bytes > view->moment->used_bytes)) {
            focus(view, device);
        }
    }
}

/* "peak, exit, oom, 'warm'": the latest marks, if there are many. */
static const char *moment_names(const View *view, const ReportDevice *device)
{
    const char *marks[MOST_LISTED_MARKS];
    size_t count = 0;
    bool more = false;
    for (size_t i = device->snapshots.count; i-- > 0;) {
        const ReportSnapshot *moment = &device->snapshots.items[i];
        bool is_new = cmt_is(moment->kind, "mark") && moment->name;
        for (size_t j = 0; is_new && j < count; j++) {
            is_new = !cmt_is(marks[j], moment->name);
        }
        more |= is_new && count == MOST_LISTED_MARKS;
        if (is_new && !more) {
            marks[count++] = moment->name;
        }
    }
    const char *names = TEXT("peak, exit%s%s", cmt_device_moment(device, "oom") ? ", oom" : "",
                             more ? ", ..." : "");
    while (count-- > 0) {
        names = TEXT("%s, '%s'", names, marks[count]);
    }
    return names;
}

static const char *why_nothing(const View *view)
{
    CMT_EACH (device, view->report->devices) {
        if (is_wanted(view, device)) {
            return TEXT("there is no moment '%s'; the report has %s", moment_name(view),
                        moment_names(view, device));
        }
    }
    return view->options->one_device
               ? TEXT("the process did not use device %" PRId64, view->options->ordinal)
               : NULL;
}

static void print_devices(const View *view)
{
    static const int64_t nothing[BUCKET_COUNT];
    Table table = cmt_overview_table(view, NULL);
    CMT_EACH (device, view->report->devices) {
        const ReportSnapshot *moment = cmt_device_moment(device, moment_name(view));
        cmt_overview_row(view, &table, TEXT("device %" PRId64, device->ordinal),
                         moment ? moment->used_bytes : CMT_UNKNOWN,
                         moment ? moment->bytes : nothing, TONE_PLAIN,
                         moment ? TEXT("%s free", SIZE(moment->free_bytes)) : NULL);
    }
    cmt_table_print(&table);
    fputc('\n', view->screen->out);
}

static void print_device(const View *view, size_t rows)
{
    cmt_view_heading(view);
    cmt_view_caveats(view);
    if (view->detail > DETAIL_LEAST) {
        fputc('\n', view->screen->out);
    }
    cmt_view_accounts(view);
    cmt_view_sites(view, rows);
    if (!view->options->height) {
        cmt_view_migrations(view, rows);
    }
}

static void print_hints(const View *view)
{
    const char *hints = "";
    if (view->moment == &view->device->peak) {
        hints = TEXT("%s %s. ", SIZE(view->device->exit.used_bytes),
                     cmt_moment_phrase(view->arena, view->report, &view->device->exit));
    }
    bool has_more_devices = view->report->devices.count > 1 && !view->options->one_device;
    fputc('\n', view->screen->out);
    cmt_view_note(view, TONE_DIM, NULL,
                  TEXT("%sMoments for --at: %s.%s", hints, moment_names(view, view->device),
                       has_more_devices ? " Other cards: --device N." : ""));
}

static void print_in_full(View *view)
{
    const ViewOptions *options = view->options;
    size_t rows = options->top                         ? options->top
                  : options->all                       ? SIZE_MAX
                  : options->stacks                    ? USUAL_STACKS
                  : options->grouping == GROUP_BY_SITE ? USUAL_ROWS
                                                       : 2 * USUAL_ROWS;
    if (view->report->devices.count > 1 && !options->one_device) {
        print_devices(view);
    }
    print_device(view, rows);
    CMT_EACH (device, view->report->devices) {
        View other = *view;
        focus(&other, device);
        if (options->all && device != view->device && other.moment && is_wanted(view, device)) {
            fputc('\n', view->screen->out);
            print_device(&other, rows);
        }
    }
    cmt_view_audit(view);
    cmt_view_findings(view);
    print_hints(view);
}

/* Draws the compact form aside and counts its lines; with `most` above 0, prints that many. */
static int draw_compact(View view, size_t rows, int most)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = view.screen->out;
    Screen aside = *view.screen;
    aside.out = open_memstream(&text, &size);
    if (!aside.out) {
        return 0;
    }
    view.screen = &aside;
    if (view.report->devices.count > 1 && !view.options->one_device && view.detail > DETAIL_LEAST &&
        !cmt_view_is_narrow(&view)) {
        print_devices(&view);
    }
    print_device(&view, rows);
    cmt_view_findings(&view);
    fclose(aside.out);
    int lines = 0;
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (lines++ < most) {
            fwrite(line, 1, (size_t)(end + 1 - line), out);
        }
    }
    free(text);
    return lines;
}

static void print_compact(View *view)
{
    int height = view->options->height;
    int spare = 0;
    while ((spare = height - draw_compact(*view, LEAST_COMPACT_ROWS, 0)) < 0 &&
           view->detail > DETAIL_LEAST) {
        view->detail--;
    }
    size_t rows = spare < -1 ? 1 : (size_t)(LEAST_COMPACT_ROWS + spare);
    size_t top = view->options->top;
    draw_compact(*view, top && top < rows ? top : rows, height);
}

const char *cmt_view_report(const Screen *screen, const Report *report, const ViewOptions *options)
{
    View view = {screen, screen->arena, options, DETAIL_FULL, .report = report};
    focus_on_fullest(&view);
    if (!view.moment) {
        const char *problem = why_nothing(&view);
        if (!problem) {
            cmt_view_heading(&view);
            cmt_view_caveats(&view);
            cmt_view_note(&view, TONE_PLAIN, NULL, "The process used no device.");
        }
        return problem;
    }
    if (options->height) {
        print_compact(&view);
    } else {
        print_in_full(&view);
    }
    return NULL;
}

const char *cmt_view_file(const Screen *screen, const char *path, const ViewOptions *options)
{
    Report report = {0};
    const char *problem = cmt_arena_text(screen->arena, cmt_report_read(&report, path));
    if (!problem && (problem = cmt_view_report(screen, &report, options))) {
        problem = cmt_arena_printf(screen->arena, "%s: %s", path, problem);
    }
    cmt_report_free(&report);
    return problem;
}
