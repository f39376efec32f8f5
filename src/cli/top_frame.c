#include "cli/top.h"

#include "base/units.h"
#include "view/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum {
    PLAIN_HEIGHT = 40,
    LEAST_DETAIL_HEIGHT = 4,
};

static void print_line(const Screen *screen, Tone tone, const char *text)
{
    fprintf(screen->out, "%s\n",
            cmt_paint(screen, tone, cmt_fit(screen->arena, text, screen->width)));
}

static const char *name_of(const Screen *screen, const Watched *process)
{
    const ReportProcess *about = &process->report->process;
    const char *name = cmt_fit(screen->arena, about->program, screen->width / 3);
    if (about->rank >= 0) {
        name = cmt_arena_printf(screen->arena, "%s rank %" PRId64, name, about->rank);
    }
    return cmt_arena_printf(screen->arena, "%s [%" PRId64 "]", name, cmt_or_zero(process->pid));
}

/* The device that the view picks. NULL if it has none. */
static const ReportDevice *fullest_device(const Report *report)
{
    const ReportDevice *fullest = NULL;
    CMT_EACH (device, report->devices) {
        if (!fullest || device->exit.used_bytes > fullest->exit.used_bytes) {
            fullest = device;
        }
    }
    return fullest;
}

static void print_title(const Screen *screen, const Watched *process)
{
    const ReportDevice *device = fullest_device(process->report);
    const char *title = cmt_arena_printf(screen->arena, "%s %s", name_of(screen, process),
                                         process->is_running ? "now" : "when it ended");
    if (device) {
        title = cmt_arena_printf(screen->arena, "%s: %s, peak %s", title,
                                 cmt_bytes(device->exit.used_bytes).text,
                                 cmt_bytes(device->peak.used_bytes).text);
    }
    print_line(screen, TONE_BOLD, title);
}

/* The compact view, under a title of this command's own. */
static void print_detail(const Screen *screen, const Watched *process, int height)
{
    char *text = NULL;
    size_t size = 0;
    Screen aside = *screen;
    aside.out = open_memstream(&text, &size);
    if (!aside.out) {
        return;
    }
    cmt_view_report(&aside, process->report, &(ViewOptions){.moment = "exit", .height = height});
    fclose(aside.out);
    print_title(screen, process);
    const char *end_of_title = strchr(text, '\n');
    fputs(end_of_title ? end_of_title + 1 : "", screen->out);
    free(text);
}

static void add_row(const View *view, Table *table, const Watched *process, const char *pointer)
{
    int64_t used = 0;
    int64_t bytes[BUCKET_COUNT] = {0};
    const char *devices = NULL;
    CMT_EACH (device, process->report->devices) {
        used += device->exit.used_bytes;
        for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            bytes[bucket] += device->exit.bytes[bucket];
        }
        devices = devices ? TEXT("%s,%" PRId64, devices, device->ordinal)
                          : TEXT("device %" PRId64, device->ordinal);
    }
    const char *name = TEXT("%s%s", pointer, name_of(view->screen, process));
    Tone tone = *pointer == '>' ? TONE_BOLD : TONE_PLAIN;
    if (cmt_view_is_narrow(view)) {
        cmt_table_cell(table, tone, name);
        cmt_table_cell(table, tone, SIZE(used));
    } else {
        cmt_overview_row(view, table, name, used, bytes, tone,
                         process->is_running ? devices : "ended");
    }
}

/* `chosen` is SIZE_MAX for none. */
static void print_list(const Screen *screen, const Sample *sample, size_t rows, size_t chosen)
{
    const View *view = &(View){screen, screen->arena, &(ViewOptions){0}, .detail = DETAIL_FULL};
    Table table = cmt_overview_table(view, TEXT("%zu processes", sample->processes.count));
    if (cmt_view_is_narrow(view)) {
        table.column_count = 2;
    }
    size_t first = chosen != SIZE_MAX && chosen >= rows ? chosen + 1 - rows : 0;
    for (size_t i = first; i < first + rows; i++) {
        add_row(view, &table, &sample->processes.items[i],
                chosen == SIZE_MAX ? ""
                : i == chosen      ? "> "
                                   : "  ");
    }
    cmt_table_print(&table);
}

static bool print_if_empty(const Screen *screen, const Sample *sample)
{
    bool is_empty = sample->processes.count == 0 && sample->problems.count == 0;
    if (is_empty) {
        cmt_wrap(screen, 0, 0, TONE_PLAIN,
                 "No profiled process is running. Start one with: cumemtrace run -- COMMAND");
    }
    return is_empty;
}

static void print_keys(const Screen *screen, const Sample *sample)
{
    char clock[16];
    strftime(clock, sizeof clock, "%H:%M:%S", localtime(&(time_t){time(NULL)}));
    print_line(screen, TONE_DIM,
               cmt_arena_printf(screen->arena, "%s   q: quit%s", clock,
                                sample->processes.count > 1 ? "   ↑ ↓: choose a process" : ""));
}

void cmt_top_draw_live(const Screen *screen, const Sample *sample, size_t chosen)
{
    int room = screen->height - 1;
    print_if_empty(screen, sample);
    for (size_t i = 0; i < sample->problems.count && (int)i <= screen->height / 8; i++, room--) {
        print_line(screen, TONE_YELLOW, sample->problems.items[i]);
    }
    size_t count = sample->processes.count;
    if (count > 1) {
        size_t most = room > 3 ? (size_t)room / 3 + 1 : 1;
        size_t rows = count < most ? count : most;
        print_list(screen, sample, rows, chosen);
        fputc('\n', screen->out);
        room -= (int)rows + 2;
    }
    if (count == 1 || (count > 1 && room >= LEAST_DETAIL_HEIGHT)) {
        print_detail(screen, &sample->processes.items[chosen], room > 1 ? room : 1);
    }
    print_keys(screen, sample);
}

void cmt_top_draw_plain(const Screen *screen, const Sample *sample)
{
    if (print_if_empty(screen, sample)) {
        return;
    }
    size_t count = sample->processes.count;
    if (count > 1) {
        print_list(screen, sample, count, SIZE_MAX);
    }
    CMT_EACH (process, sample->processes) {
        fputs(count > 1 ? "\n" : "", screen->out);
        print_detail(screen, process, PLAIN_HEIGHT);
    }
}
