/* One run against absolute limits and the findings that it must not have. */
#include "diff/review.h"
#include "findings/findings.h"

#include <string.h>

typedef struct {
    Review *review;
    bool *ignore_used;
} Checker;

static bool is_ignored(Checker *checker, const char *key, const char *rule)
{
    const TextList *ignored = &checker->review->ignored;
    bool found = false;
    for (size_t i = 0; i < ignored->count; i++) {
        if (strcmp(ignored->items[i], key) == 0 || strcmp(ignored->items[i], rule) == 0) {
            found = checker->ignore_used[i] = true;
        }
    }
    return found;
}

static bool is_about(const Gate *gate, const ReportFinding *finding)
{
    int least = cmt_severity_rank(gate->text);
    bool is_severity = least > 0 || strcmp(gate->text, "info") == 0;
    return is_severity ? cmt_severity_rank(finding->severity) >= least
                       : strcmp(gate->text, finding->rule) == 0;
}

static void record_pass(Review *review, Gate *gate, const JobProcess *process, const char *message)
{
    GateCase judged = cmt_gate_case(process);
    judged.message = message;
    cmt_gate_record(&review->arena, gate, &judged);
}

static void judge_findings(Checker *checker, Gate *gate, const Report *report,
                           const JobProcess *process)
{
    size_t failures = gate->counts[VERDICT_FAILED];
    CMT_EACH (finding, report->findings) {
        if (!is_ignored(checker, finding->key, finding->rule) && is_about(gate, finding)) {
            GateCase judged = cmt_gate_case(process);
            judged.verdict = VERDICT_FAILED;
            judged.device = finding->device;
            judged.bytes = judged.weight = finding->bytes;
            judged.message = cmt_arena_printf(&judged.arena, "%s To accept it: --ignore %s",
                                              finding->message, finding->key);
            cmt_gate_record(&checker->review->arena, gate, &judged);
        }
    }
    if (gate->counts[VERDICT_FAILED] == failures && report->devices.count > 0) {
        record_pass(checker->review, gate, process, "no such finding");
    }
}

static bool is_about_ranks(const Gate *gate)
{
    return gate->kind == GATE_FINDING && strcmp(gate->text, "odd-rank") == 0;
}

static void judge_process(void *context, Report *report, const JobProcess *process)
{
    Checker *checker = context;
    Review *review = checker->review;
    if (!cmt_review_admits(review, report, process)) {
        return;
    }
    CMT_EACH (gate, review->gates) {
        if (gate->kind == GATE_CEILING) {
            CMT_EACH (device, report->devices) {
                const Account accounts[SIDES] = {
                    [NEW] = {report, device, cmt_review_moment(review, gate, NEW)}};
                cmt_gate_judge(&review->arena, gate, process, accounts);
            }
        } else if (!is_about_ranks(gate)) {
            judge_findings(checker, gate, report, process);
        }
    }
}

static void judge_ranks(Review *review, Gate *gate)
{
    const Job *job = &review->jobs[NEW];
    CMT_EACH (odd, job->odd_ranks) {
        GateCase judged = cmt_gate_case(odd->process);
        judged.verdict = odd->process->complete ? VERDICT_FAILED : VERDICT_CANNOT_JUDGE;
        judged.bytes = odd->used_bytes;
        judged.message = cmt_odd_rank_sentence(&judged.arena, odd);
        cmt_gate_record(&review->arena, gate, &judged);
    }
    if (!job->is_directory || job->world_size == CMT_UNKNOWN) {
        cmt_gate_cannot_judge(&review->arena, gate, NULL, "this is not a directory of ranks");
    } else if (job->odd_ranks.count == 0) {
        record_pass(review, gate, NULL, "no rank differs from the rest");
    }
}

const char *cmt_review_check(Review *review)
{
    Checker checker = {review, CMT_NEW(&review->arena, bool, review->ignored.count)};
    const char *message = cmt_review_read(review, NEW, judge_process, &checker);
    if (message) {
        return message;
    }
    CMT_EACH (gate, review->gates) {
        if (is_about_ranks(gate)) {
            judge_ranks(review, gate);
        }
    }
    for (size_t i = 0; i < review->ignored.count; i++) {
        if (!checker.ignore_used[i]) {
            cmt_review_note(review, NOTE_UNUSED_IGNORE,
                            cmt_arena_printf(&review->arena, "--ignore %s matched no finding",
                                             review->ignored.items[i]));
        }
    }
    cmt_review_conclude(review);
    return NULL;
}
