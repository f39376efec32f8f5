/* What a view is of, and how far it can be trusted. */
#include "view/parts.h"

#include <inttypes.h>

ShortText cmt_view_size(const View *view, int64_t bytes)
{
    if (!view->options->exact || bytes == CMT_UNKNOWN) {
        return cmt_bytes(bytes);
    }
    ShortText out;
    snprintf(out.text, sizeof out.text, "%s%.26s B", bytes < 0 ? "-" : "",
             cmt_grouped((uint64_t)(bytes < 0 ? -bytes : bytes)).text);
    return out;
}

void cmt_view_note(const View *view, Tone tone, const char *label, const char *text)
{
    const Screen *screen = view->screen;
    int column = label ? cmt_columns(view->arena, label) + 2 : 0;
    if (label) {
        fprintf(screen->out, "%s ", cmt_paint(screen, tone, TEXT("%s:", label)));
    }
    if (view->options->height) {
        text = cmt_fit(view->arena, text, screen->width - column);
    }
    cmt_wrap(screen, column, label ? 2 : 0, label ? TONE_PLAIN : tone, text);
}

static const char *duration(const View *view, int64_t nanoseconds)
{
    int64_t seconds = nanoseconds / 1000000000;
    if (seconds >= 3600) {
        return TEXT("%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds / 60 % 60);
    }
    return seconds >= 100 ? TEXT("%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60)
                          : TEXT("%.2f s", (double)nanoseconds / 1e9);
}

/* An interpreter's name says little, so its script goes with it. */
static const char *program_name(const View *view)
{
    const ReportProcess *process = &view->report->process;
    if (!process->program) {
        return "A program";
    }
    CMT_EACH (word, process->command) {
        const char *ending = *word ? strrchr(*word, '.') : NULL;
        if (strstr(process->program, "python") == process->program && cmt_is(ending, ".py")) {
            return TEXT("%s %s", process->program, basename(*word));
        }
    }
    return process->program;
}

void cmt_view_heading(const View *view)
{
    const ReportProcess *process = &view->report->process;
    const char *title = cmt_fit(view->arena, program_name(view), view->screen->width / 3);
    if (process->rank >= 0) {
        title = TEXT("%s rank %" PRId64, title, process->rank);
    }
    if (process->pid >= 0) {
        title = TEXT("%s [%" PRId64 "]", title, process->pid);
    }
    if (view->moment) {
        title = TEXT("%s %s", title, cmt_moment_phrase(view->arena, view->report, view->moment));
        if (view->moment->time_ns >= 0) {
            title = TEXT("%s, %s into the run", title, duration(view, view->moment->time_ns));
        }
    }
    cmt_view_note(view, TONE_BOLD, NULL, title);
    if (view->device && view->detail > DETAIL_LEAST) {
        const ReportEnvironment *environment = &view->report->environment;
        const char *driver = environment->libcuda_version ? environment->libcuda_version
                                                          : environment->kernel_driver_version;
        cmt_view_note(view, TONE_DIM, NULL,
                      TEXT("Device %" PRId64 ": %s%s%s", view->device->ordinal,
                           view->device->name ? view->device->name : "unknown card",
                           driver ? ", driver " : "", driver ? driver : ""));
    }
}

static const char *attribution_caveat(const char *attribution)
{
    if (cmt_is(attribution, "process")) {
        return NULL;
    }
    if (cmt_is(attribution, "process-inferred")) {
        return "NVML lists the host's process ids, so ours was inferred.";
    }
    if (cmt_is(attribution, "device")) {
        return "NVML had no figure for this process, so what other processes took or freed during "
               "the run may count as ours.";
    }
    return cmt_is(attribution, "no-nvml")
               ? "without NVML, what other processes hold counts as our context."
               : "the report does not say how other processes were told apart.";
}

static void note_moment(const View *view)
{
    const ReportSnapshot *moment = view->moment;
    if (cmt_is(moment->kind, "oom") && moment->site >= 0) {
        const char *asked = view->options->exact
                                ? TEXT("%s B", cmt_grouped(moment->asked_bytes).text)
                                : TEXT("%s", cmt_request_bytes(moment->asked_bytes).text);
        cmt_view_note(view, TONE_RED, "Failed",
                      TEXT("%s at %s", moment->asked_bytes ? asked : "a call",
                           cmt_site_place(view->arena, view->report, moment->site)));
    }
    if (cmt_is(moment->kind, "mark") && moment->interval_peak_bytes > moment->used_bytes) {
        cmt_view_note(
            view, TONE_DIM, NULL,
            TEXT("On the way to this mark it held up to %s.", SIZE(moment->interval_peak_bytes)));
    }
}

void cmt_view_caveats(const View *view)
{
    const Report *report = view->report;
    if (report->environment.simulated) {
        cmt_view_note(view, TONE_YELLOW, "Simulated", "this ran on a simulated driver, not a GPU.");
    }
    CMT_EACH (gap, report->gaps) {
        cmt_view_note(view, TONE_RED, "Incomplete", *gap ? *gap : "");
    }
    if (!report->complete && report->gaps.count == 0) {
        cmt_view_note(view, TONE_RED, "Incomplete", "the report does not say why.");
    }
    const char *ended = report->process.ended;
    if (ended && !cmt_is(ended, "exit") && !view->options->height) {
        cmt_view_note(view, TONE_YELLOW, "Not finished",
                      cmt_is(ended, "running")  ? "the process was still running."
                      : cmt_is(ended, "killed") ? "the process ended without its exit handlers."
                                                : TEXT("the process was ended by %s.", ended));
    }
    if (!view->device) {
        return;
    }
    const char *doubt = attribution_caveat(view->device->attribution);
    if (doubt) {
        cmt_view_note(view, TONE_YELLOW, "Attribution", doubt);
    }
    note_moment(view);
}
