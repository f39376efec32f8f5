#include "view/summary.h"

#include "base/text.h"
#include "findings/facts.h"
#include "findings/findings.h"
#include "report/query.h"
#include "view/style.h"

#include <inttypes.h>

static void say(FILE *out, Arena *arena, const char *line)
{
    fprintf(out, "cumemtrace: %s\n", cmt_text_printable(arena, line));
}

static const char *with_part(Arena *arena, const char *sum, int64_t bytes, const char *name)
{
    if (cmt_or_zero(bytes) == 0) {
        return sum;
    }
    const char *sign = bytes < 0 ? " - " : *sum ? " + " : " ";
    return cmt_arena_printf(arena, "%s%s%s %s", sum, sign,
                            cmt_bytes(bytes < 0 ? -bytes : bytes).text, name);
}

static const char *peak_sum(Arena *arena, const ReportSnapshot *peak)
{
    const int64_t *bytes = peak->bytes;
    const char *sum = with_part(arena, "", bytes[BUCKET_REQUESTED], "requested");
    sum = with_part(arena, sum, bytes[BUCKET_CONTEXT], "context");
    sum = with_part(arena, sum, cmt_waste(bytes), "waste");
    sum = with_part(arena, sum, bytes[BUCKET_POOL_CACHE], "pool cache");
    sum = with_part(arena, sum, bytes[BUCKET_MANAGED], "managed");
    sum = with_part(arena, sum, bytes[BUCKET_UNATTRIBUTED], "unattributed");
    return *sum ? cmt_arena_printf(arena, "=%s", sum) : "no memory was taken";
}

static void say_peaks(FILE *out, Arena *arena, const Report *report)
{
    const char *simulated = report->environment.simulated ? "simulated " : "";
    const ReportDevice *highest = NULL;
    CMT_EACH (device, report->devices) {
        highest = !highest || device->peak.used_bytes > highest->peak.used_bytes ? device : highest;
    }
    if (!highest) {
        say(out, arena, cmt_arena_printf(arena, "no %sdevice was used", simulated));
        return;
    }
    const char *rest =
        report->devices.count > 1
            ? cmt_arena_printf(arena, ", the highest of %zu devices", report->devices.count)
            : "";
    say(out, arena,
        cmt_arena_printf(arena, "peak %s on %sdevice %" PRId64 " (%s)%s",
                         cmt_bytes(highest->peak.used_bytes).text, simulated, highest->ordinal,
                         highest->name ? highest->name : "unknown card", rest));
    say(out, arena, cmt_arena_printf(arena, "  %s", peak_sum(arena, &highest->peak)));
}

static void say_gravest_finding(FILE *out, Arena *arena, const Report *report)
{
    size_t grave = 0;
    CMT_EACH (finding, report->findings) {
        grave += cmt_severity_rank(finding->severity) > 0;
    }
    if (grave == 0) {
        return;
    }
    const ReportFinding *first = report->findings.items;
    const char *message = first->message ? first->message : "";
    const char *full_stop = strstr(message, ". ");
    int length = (int)(full_stop ? (size_t)(full_stop - message) + 1 : strlen(message));
    say(out, arena,
        cmt_arena_printf(arena, "%s: %.*s%s", first->severity, length, message,
                         grave > 1 ? cmt_arena_printf(arena, " (%zu more in the report)", grave - 1)
                                   : ""));
}

void cmt_summary_print(FILE *out, const Report *report, const char *path)
{
    Arena arena = {0};
    say_peaks(out, &arena, report);
    say_gravest_finding(out, &arena, report);
    if (!report->complete) {
        const char *gap = report->gaps.count ? report->gaps.items[0] : NULL;
        say(out, &arena,
            cmt_arena_printf(&arena, "the report is incomplete: %s", gap ? gap : "cause unknown"));
    }
    say(out, &arena,
        cmt_arena_printf(&arena, "for the rest: cumemtrace show %s", cmt_shell_word(&arena, path)));
    cmt_arena_free(&arena);
}
