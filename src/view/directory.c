/* The reports of a job, side by side. */
#include "diff/job.h"
#include "findings/findings.h"
#include "view/parts.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_PROCESSES = 16,
    MOST_ODD_RANKS = 5,
    MOST_RULES = 32,
};

/* One rule's warnings over the whole job, with the gravest as the example. */
typedef struct {
    ReportFinding gravest;
    const char *process, *last_path;
    size_t process_count;
} SharedFinding;

typedef struct {
    Arena *arena;
    SharedFinding rules[MOST_RULES];
    size_t count;
} JobFindings;

static int compare_gravity(const ReportFinding *a, const ReportFinding *b)
{
    int order = cmt_severity_rank(b->severity) - cmt_severity_rank(a->severity);
    return order ? order : (b->bytes > a->bytes) - (b->bytes < a->bytes);
}

static int gravest_first(const void *left, const void *right)
{
    return compare_gravity(&((const SharedFinding *)left)->gravest,
                           &((const SharedFinding *)right)->gravest);
}

static void collect_findings(void *context, Report *report, const JobProcess *process)
{
    JobFindings *findings = context;
    Arena *arena = findings->arena;
    CMT_EACH (finding, report->findings) {
        size_t index = 0;
        while (index < findings->count &&
               !cmt_is(findings->rules[index].gravest.rule, finding->rule)) {
            index++;
        }
        if (cmt_severity_rank(finding->severity) == 0 || index == MOST_RULES) {
            continue;
        }
        findings->count += index == findings->count;
        SharedFinding *shared = &findings->rules[index];
        if (shared->process_count == 0 || compare_gravity(finding, &shared->gravest) < 0) {
            shared->process = cmt_job_process_label(arena, process);
            shared->gravest = (ReportFinding){
                .rule = cmt_arena_text(arena, finding->rule),
                .key = cmt_arena_text(arena, finding->key),
                .severity = cmt_arena_text(arena, finding->severity),
                .bytes = finding->bytes,
                .message = cmt_arena_text(arena, finding->message),
                .advice = cmt_arena_text(arena, finding->advice),
            };
        }
        if (!cmt_is(shared->last_path, process->path)) {
            shared->last_path = cmt_arena_text(arena, process->path);
            shared->process_count++;
        }
    }
}

static void print_findings(const View *view, JobFindings *findings)
{
    qsort(findings->rules, findings->count, sizeof(SharedFinding), gravest_first);
    for (const SharedFinding *each = findings->rules; each < findings->rules + findings->count;
         each++) {
        const char *scope = each->process_count == 1 ? TEXT("in %s", each->process)
                                                     : TEXT("in %s and %zu more", each->process,
                                                            each->process_count - 1);
        cmt_view_finding(view, &each->gravest, scope, true);
        fputc('\n', view->screen->out);
    }
    if (findings->count == 0) {
        cmt_view_note(view, TONE_GREEN, NULL, "No warnings.");
        fputc('\n', view->screen->out);
    }
}

static bool is_odd(const Job *job, const JobProcess *process)
{
    for (size_t i = 0; i < job->odd_ranks.count && i < MOST_ODD_RANKS; i++) {
        if (job->odd_ranks.items[i].process == process) {
            return true;
        }
    }
    return false;
}

static void add_process(const View *view, Table *table, const JobProcess *process, bool odd)
{
    static const JobDevice none = {.ordinal = CMT_UNKNOWN, .used_bytes = CMT_UNKNOWN};
    const char *label = cmt_job_process_label(view->arena, process);
    const char *note = !process->complete ? "incomplete" : odd ? "differs" : NULL;
    for (size_t i = 0; i < process->device_count || i == 0; i++) {
        const JobDevice *device = process->device_count ? &process->devices[i] : &none;
        if (view->options->one_device && device->ordinal != view->options->ordinal) {
            continue;
        }
        const char *name =
            process->device_count > 1 ? TEXT("%s, device %" PRId64, label, device->ordinal) : label;
        cmt_overview_row(view, table, name, device->used_bytes, device->bytes,
                         note ? TONE_YELLOW : TONE_PLAIN, note);
    }
}

static void print_processes(const View *view, const Job *job)
{
    const ViewOptions *options = view->options;
    size_t most = options->top ? options->top : options->all ? SIZE_MAX : USUAL_PROCESSES;
    size_t shown = 0;
    Table table = cmt_overview_table(view, "process");
    CMT_EACH (process, job->processes) {
        bool odd = is_odd(job, process);
        if (odd || (size_t)(process - job->processes.items) < most) {
            add_process(view, &table, process, odd);
            shown++;
        }
    }
    cmt_table_print(&table);
    if (shown < job->processes.count) {
        cmt_view_note(view, TONE_DIM, NULL,
                      TEXT("%zu more: see --all.", job->processes.count - shown));
    }
}

static void print_caveats(const View *view, const Job *job)
{
    if (job->simulated) {
        cmt_view_note(view, TONE_YELLOW, "Simulated", "this ran on a simulated driver, not a GPU.");
    }
    size_t incomplete = 0;
    CMT_EACH (process, job->processes) {
        incomplete += !process->complete;
    }
    if (incomplete) {
        cmt_view_note(view, TONE_RED, "Incomplete", TEXT("%zu of the reports.", incomplete));
    }
    TextList absences = cmt_job_absences(view->arena, job);
    CMT_EACH (absence, absences) {
        cmt_view_note(view, TONE_RED, "Missing", *absence);
    }
}

/* The process to look at next: the oddest, or else the largest that has the moment. */
static const JobProcess *most_telling(const Job *job)
{
    if (job->odd_ranks.count > 0) {
        return job->odd_ranks.items[0].process;
    }
    const JobProcess *largest = job->processes.items;
    int64_t most = CMT_UNKNOWN;
    CMT_EACH (process, job->processes) {
        for (size_t i = 0; i < process->device_count; i++) {
            if (process->devices[i].used_bytes > most) {
                most = process->devices[i].used_bytes;
                largest = process;
            }
        }
    }
    return largest;
}

static void print_job(const View *view, const Job *job, JobFindings *findings)
{
    FILE *out = view->screen->out;
    size_t count = job->processes.count;
    cmt_view_note(view, TONE_BOLD, NULL,
                  TEXT("%s: %zu process%s, each at '%s'", job->path, count, count == 1 ? "" : "es",
                       job->moment));
    print_caveats(view, job);
    fputc('\n', out);
    print_processes(view, job);
    fputc('\n', out);
    for (size_t i = 0; i < job->odd_ranks.count && i < MOST_ODD_RANKS; i++) {
        cmt_view_note(view, TONE_YELLOW, "Differs",
                      cmt_odd_rank_sentence(view->arena, &job->odd_ranks.items[i]));
    }
    if (job->odd_ranks.count > MOST_ODD_RANKS) {
        cmt_view_note(view, TONE_DIM, NULL,
                      TEXT("%zu more ranks differ.", job->odd_ranks.count - MOST_ODD_RANKS));
    }
    fputs(job->odd_ranks.count ? "\n" : "", out);
    print_findings(view, findings);
}

static const char *view_job(const View *view, const Job *job, JobFindings *findings)
{
    const ViewOptions *options = view->options;
    const char *path = most_telling(job)->path;
    bool is_alone =
        job->processes.count == 1 && job->missing_ranks.count == 0 && job->lone_journals.count == 0;
    if (is_alone) {
        return cmt_view_file(view->screen, path, options);
    }
    if (!job->has_moment && options->moment) {
        return TEXT("%s: no report has the moment '%s'", job->path, job->moment);
    }
    print_job(view, job, findings);
    if (options->stacks || options->grouping != GROUP_BY_SITE) {
        return cmt_view_file(view->screen, path, options);
    }
    cmt_view_note(view, TONE_DIM, NULL,
                  TEXT("Look closer: cumemtrace show %s", cmt_shell_word(view->arena, path)));
    return NULL;
}

const char *cmt_view_directory(const Screen *screen, const char *path, const ViewOptions *options)
{
    View view = {screen, screen->arena, options, .detail = DETAIL_FULL};
    Job job = {0};
    JobFindings findings = {.arena = screen->arena};
    const char *moment = options->moment ? options->moment : "peak";
    const char *problem = cmt_job_read(&job, path, moment, collect_findings, &findings);
    problem = cmt_arena_text(screen->arena, problem ? problem : view_job(&view, &job, &findings));
    cmt_arena_free(&job.arena);
    return problem;
}
