/* The findings, as text. */
#include "findings/findings.h"
#include "view/parts.h"

#include <inttypes.h>

enum {
    FEW_FINDINGS = 2, /* with more, notes go without their advice */
    MOST_FINDINGS = 8,
    MOST_COMPACT_FINDINGS = 3,
};

static Tone severity_tone(const ReportFinding *finding)
{
    static const Tone tones[] = {TONE_CYAN, TONE_YELLOW, TONE_RED};
    return tones[cmt_severity_rank(finding->severity)];
}

void cmt_view_finding(const View *view, const ReportFinding *finding, const char *scope,
                      bool with_advice)
{
    const Screen *screen = view->screen;
    const char *name = view->options->all && finding->key ? finding->key : finding->rule;
    const char *label = TEXT("%s [%s]%s%s", finding->severity ? finding->severity : "info",
                             name ? name : "", scope ? " " : "", scope ? scope : "");
    if (view->options->height) {
        label = cmt_fit(view->arena, label, screen->width - 10);
    }
    cmt_view_note(view, severity_tone(finding), label, finding->message ? finding->message : "");
    if (with_advice && finding->advice) {
        fprintf(screen->out, "  %s ", cmt_paint(screen, TONE_GREEN, "→"));
        cmt_wrap(screen, 4, 4, TONE_PLAIN, finding->advice);
    }
}

static bool is_wanted(const View *view, const ReportFinding *finding)
{
    const ViewOptions *options = view->options;
    return (!options->one_device || finding->device == options->ordinal) &&
           (!options->height || cmt_severity_rank(finding->severity) > 0);
}

void cmt_view_findings(const View *view)
{
    const ViewOptions *options = view->options;
    size_t count = 0;
    CMT_EACH (finding, view->report->findings) {
        count += is_wanted(view, finding);
    }
    if (options->height && count == 0) {
        return;
    }
    fputc('\n', view->screen->out);
    size_t most = options->height ? MOST_COMPACT_FINDINGS : options->all ? count : MOST_FINDINGS;
    size_t shown = 0;
    bool after_advice = false;
    CMT_EACH (finding, view->report->findings) {
        if (shown < most && is_wanted(view, finding)) {
            bool names_device = view->report->devices.count > 1 && finding->device >= 0;
            fputs(after_advice ? "\n" : "", view->screen->out);
            after_advice = !options->height && (options->all || count <= FEW_FINDINGS ||
                                                cmt_severity_rank(finding->severity) > 0);
            cmt_view_finding(view, finding,
                             names_device ? TEXT("on device %" PRId64, finding->device) : NULL,
                             after_advice);
            shown++;
        }
    }
    if (count == 0) {
        cmt_view_note(view, TONE_GREEN, NULL, "No findings.");
    } else if (shown < count && !options->height) {
        cmt_view_note(view, TONE_DIM, NULL, TEXT("%zu more findings: see --all.", count - shown));
    }
}
