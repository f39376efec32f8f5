/* Folded stacks: "outer;inner;call value", a line for each site. */
#include "export/export.h"

#include "base/text.h"
#include "report/query.h"

#include <inttypes.h>
#include <string.h>

/* The format has no escapes, so its separator is spelled out like a control character. */
static void put_frame(Arena *scratch, const char *name, FILE *out)
{
    for (const char *at = cmt_text_printable(scratch, name); *at; at++) {
        if (*at == ';') {
            fputs("\\x3b", out);
        } else {
            fputc(*at, out);
        }
    }
}

/* Readers take a number that ends the last frame for a second value. */
static bool ends_in_number(const char *name)
{
    const char *blank = strrchr(name, ' ');
    return blank && blank[1 + strspn(blank + 1, "0123456789.")] == '\0';
}

static void put_stack(const ExportJob *job, const ExportScope *scope, const ReportSite *site,
                      FILE *out)
{
    Arena scratch = {0};
    put_frame(&scratch, cmt_export_title(job), out);
    if (job->report->devices.count > 1) {
        fprintf(out, ";device %" PRId64, scope->device->ordinal);
    }
    for (size_t i = site->stack.count; i-- > 0;) {
        fputc(';', out);
        put_frame(&scratch, cmt_frame_label(&scratch, job->report, site->stack.items[i]), out);
    }
    const char *call = cmt_export_call_label(job, site);
    fputc(';', out);
    put_frame(&scratch, call, out);
    fputs(ends_in_number(call) ? "()" : "", out);
    cmt_arena_free(&scratch);
}

void cmt_export_folded(ExportJob *job, FILE *out)
{
    int64_t left_out = 0;
    CMT_EACH (scope, job->scopes) {
        for (size_t i = 0; scope->moment && i < scope->moment->sites.count; i++) {
            const ReportHolding *holding = &scope->moment->sites.items[i];
            int64_t value = cmt_measure_of(holding, job->measure);
            if (value > 0) {
                put_stack(job, scope, &job->report->sites.items[holding->site], out);
                fprintf(out, " %" PRId64 "\n", value);
            } else {
                left_out -= value;
            }
        }
    }
    if (left_out != 0) {
        *CMT_PUSH(job->arena, job->remarks) = cmt_arena_printf(
            job->arena,
            "folded stacks cannot hold negative values, so these add up to %s more than '%s'",
            cmt_grouped((uint64_t)left_out).text, cmt_measure_name(job->measure));
    }
}
