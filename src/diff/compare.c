/* Two runs against each other: pairs their processes, then their devices. */
#include "diff/order.h"
#include "diff/review.h"
#include "findings/findings.h"
#include "report/json.h"

typedef struct {
    Review *review;
    const JobProcess *processes[SIDES];
    const Report *reports[SIDES];
    bool can_judge;
} Pair;

static void add_comparison(const Pair *pair, const Account accounts[SIDES], bool is_extra)
{
    Review *review = pair->review;
    const ReportDevice *device = accounts[accounts[NEW].device ? NEW : OLD].device;
    Comparison *comparison = CMT_PUSH(&review->arena, review->comparisons);
    comparison->process = pair->processes[NEW];
    comparison->device = device->ordinal;
    comparison->card = cmt_arena_text(&review->arena, device->name);
    comparison->is_extra = is_extra;
    bool has_moments = true;
    for (int side = OLD; side < SIDES; side++) {
        comparison->paths[side] = pair->processes[side]->path;
        comparison->moments[side] = accounts[side].moment;
        comparison->present[side] = accounts[side].device != NULL;
        comparison->figures[side] = cmt_account_figures(&accounts[side]);
        has_moments &= !accounts[side].device || cmt_account_snapshot(&accounts[side]);
    }
    if (has_moments) {
        comparison->sites = cmt_site_changes(&review->arena, accounts, FIGURE_USED,
                                             review->all_sites ? SIZE_MAX : review->top);
    }
}

static void compare_devices(const Pair *pair, const ReportDevice *old, const ReportDevice *new)
{
    Review *review = pair->review;
    Account accounts[SIDES] = {{pair->reports[OLD], old, review->jobs[OLD].moment},
                               {pair->reports[NEW], new, review->jobs[NEW].moment}};
    add_comparison(pair, accounts, false);
    if (!review->pins[OLD] && !review->pins[NEW]) {
        accounts[OLD].moment = accounts[NEW].moment = "exit";
        add_comparison(pair, accounts, true);
    }
    for (size_t i = 0; pair->can_judge && i < review->gates.count; i++) {
        Gate *gate = &review->gates.items[i];
        for (int side = OLD; side < SIDES; side++) {
            accounts[side].moment = cmt_review_moment(review, gate, side);
        }
        cmt_gate_judge(&review->arena, gate, pair->processes[NEW], accounts);
    }
}

static int by_ordinal(const void *left, const void *right)
{
    return CMT_ORDER(((const ReportDevice *)left)->ordinal, ((const ReportDevice *)right)->ordinal);
}

/* A scheduler may hand out another card each time, so a lone device pairs with a lone device. */
static void pair_devices(const Pair *pair, Report reports[SIDES])
{
    CMT_SORT(reports[OLD].devices, by_ordinal);
    CMT_SORT(reports[NEW].devices, by_ordinal);
    size_t old_count = reports[OLD].devices.count;
    size_t new_count = reports[NEW].devices.count;
    for (size_t i = 0, j = 0; i < old_count || j < new_count;) {
        const ReportDevice *old = i < old_count ? &reports[OLD].devices.items[i] : NULL;
        const ReportDevice *new = j < new_count ? &reports[NEW].devices.items[j] : NULL;
        int order = !old ? 1 : !new ? -1 : old_count *new_count == 1 ? 0 : by_ordinal(old, new);
        compare_devices(pair, order <= 0 ? old : NULL, order >= 0 ? new : NULL);
        i += order <= 0;
        j += order >= 0;
    }
}

static const ReportFinding *first_warning(const Report *report, const char *rule)
{
    CMT_EACH (finding, report->findings) {
        if (strcmp(finding->rule, rule) == 0 && cmt_severity_rank(finding->severity) > 0) {
            return finding;
        }
    }
    return NULL;
}

static void note_new_findings(const Pair *pair, Arena *scratch)
{
    const char *rule = NULL;
    for (size_t i = 0; (rule = cmt_rule_name(i)); i++) {
        const ReportFinding *finding = first_warning(pair->reports[NEW], rule);
        if (finding && !first_warning(pair->reports[OLD], rule)) {
            cmt_review_note(pair->review, NOTE_NEW_FINDING,
                            cmt_arena_printf(scratch, "%s has a new %s, %s: %s",
                                             pair->processes[NEW]->path, finding->severity, rule,
                                             finding->message));
        }
    }
}

static bool was_cut_off(const Report *report)
{
    return strncmp(report->process.ended, "signal", strlen("signal")) == 0;
}

/* A run that stopped early uses less memory, which must not pass for an improvement. */
static bool are_comparable(const Pair *pair, Arena *scratch)
{
    const Report *old = pair->reports[OLD];
    const Report *new = pair->reports[NEW];
    const char *old_path = pair->processes[OLD]->path;
    const char *new_path = pair->processes[NEW]->path;
    const char *obstacle = NULL;
    NoteKind kind = NOTE_INCOMPLETE;
    if (old->environment.simulated != new->environment.simulated) {
        kind = NOTE_SIMULATED;
        obstacle = cmt_arena_printf(scratch, "of %s and %s, one is simulated and one is real",
                                    old_path, new_path);
    } else if (old->devices.count > 0 && new->devices.count == 0) {
        obstacle = cmt_arena_printf(scratch, "%s used no device", new_path);
    } else if (was_cut_off(new) && !was_cut_off(old)) {
        obstacle = cmt_arena_printf(scratch, "%s was ended by %s", new_path, new->process.ended);
    }
    if (obstacle) {
        cmt_review_obstacle(pair->review, kind, pair->processes[NEW], obstacle);
    }
    bool admitted = cmt_review_admits(pair->review, new, pair->processes[NEW]);
    if (strcmp(old_path, new_path) != 0) {
        admitted &= cmt_review_admits(pair->review, old, pair->processes[OLD]);
    }
    return admitted && !obstacle;
}

/* `reports` holds the report of a side that is one file. A directory's is read again here, so
 * that only one pair is in memory at a time. */
static const char *compare_processes(Review *review, const JobProcess *old, const JobProcess *new,
                                     Report reports[SIDES])
{
    Pair pair = {review, {old, new}, {&reports[OLD], &reports[NEW]}, false};
    for (int side = OLD; side < SIDES; side++) {
        if (review->jobs[side].is_directory) {
            cmt_report_free(&reports[side]);
            const char *message = cmt_report_read(&reports[side], pair.processes[side]->path);
            if (message) {
                return cmt_arena_text(&review->arena, message);
            }
        }
    }
    Arena scratch = {0};
    pair.can_judge = are_comparable(&pair, &scratch);
    cmt_surroundings_add(&review->arena, &review->surroundings, pair.reports);
    note_new_findings(&pair, &scratch);
    pair_devices(&pair, reports);
    cmt_arena_free(&scratch);
    return NULL;
}

static void note_unpaired(Review *review, const JobProcess *process, int side)
{
    if (process->device_count > 0) { /* a launcher may load the driver and use no card */
        cmt_review_obstacle(review, NOTE_MISSING, process,
                            cmt_arena_printf(&review->arena, "%s of %s has no counterpart in %s",
                                             cmt_job_process_label(&review->arena, process),
                                             review->jobs[side].path, review->jobs[!side].path));
    }
}

static const char *pair_processes(Review *review, Report reports[SIDES])
{
    size_t old_count = review->jobs[OLD].processes.count;
    size_t new_count = review->jobs[NEW].processes.count;
    const char *message = NULL;
    for (size_t i = 0, j = 0; !message && (i < old_count || j < new_count);) {
        const JobProcess *old = review->jobs[OLD].processes.items + i;
        const JobProcess *new = review->jobs[NEW].processes.items + j;
        int order = i == old_count               ? 1
                    : j == new_count             ? -1
                    : old_count * new_count == 1 ? 0
                                                 : cmt_job_compare_roles(old, new);
        if (order == 0) {
            message = compare_processes(review, old, new, reports);
        } else {
            note_unpaired(review, order < 0 ? old : new, order < 0 ? OLD : NEW);
        }
        i += order <= 0;
        j += order >= 0;
    }
    return message;
}

typedef struct {
    const Job *job;
    Report *report;
} Keeper;

/* A single file may be a pipe, which cannot be read twice. */
static void keep_lone_report(void *context, Report *report, const JobProcess *process)
{
    (void)process;
    const Keeper *keeper = context;
    if (!keeper->job->is_directory) {
        *keeper->report = *report;
        *report = (Report){0};
    }
}

const char *cmt_review_diff(Review *review)
{
    Report reports[SIDES] = {0};
    const char *message = NULL;
    for (int side = OLD; side < SIDES && !message; side++) {
        message = cmt_review_read(review, side, keep_lone_report,
                                  &(Keeper){&review->jobs[side], &reports[side]});
    }
    message = message ? message : pair_processes(review, reports);
    if (!message) {
        cmt_surroundings_merge(&review->surroundings);
        cmt_review_conclude(review);
    }
    cmt_report_free(&reports[OLD]);
    cmt_report_free(&reports[NEW]);
    return message;
}
