#include "diff/review.h"

#include "report/query.h"

#include <string.h>

/* With every report pinned to a moment, a gate on another would silently judge the wrong one. */
static const char *moment_conflict(Review *review, const Gate *gate)
{
    bool fits = !gate->moment;
    for (int side = OLD; side < SIDES; side++) {
        const char *pin = review->pins[side];
        fits = fits || (review->arguments[side] && (!pin || strcmp(pin, gate->moment) == 0));
    }
    return fits ? NULL
                : cmt_arena_printf(
                      &review->arena,
                      "'%s' is about '%s', but @%s chose another moment; write '%s' alone",
                      gate->text, gate->moment, review->pins[NEW], cmt_figure_name(gate->figure));
}

const char *cmt_review_read(Review *review, int side, JobVisitor *visit, void *context)
{
    const char *paths[SIDES] = {NULL, NULL};
    for (int each = cmt_review_is_diff(review) ? OLD : NEW; each < SIDES; each++) {
        paths[each] =
            cmt_split_moment(&review->arena, review->arguments[each], &review->pins[each]);
    }
    CMT_EACH (gate, review->gates) {
        gate->most_kept = review->top;
        const char *conflict = moment_conflict(review, gate);
        if (conflict) {
            return conflict;
        }
    }
    const char *pin = review->pins[side];
    Job *job = &review->jobs[side];
    const char *message = cmt_job_read(job, paths[side], pin ? pin : "peak", visit, context);
    if (!message && pin && !job->has_moment) {
        return cmt_arena_printf(
            &review->arena,
            "%s has no moment '%s'; a moment is peak, exit, oom or the name of a mark", paths[side],
            pin);
    }
    return message;
}

const char *cmt_review_moment(const Review *review, const Gate *gate, int side)
{
    if (review->pins[side]) {
        return review->pins[side];
    }
    return !gate->moment ? "peak" : strcmp(gate->moment, "max") == 0 ? NULL : gate->moment;
}

void cmt_review_note(Review *review, NoteKind kind, const char *text)
{
    Notes *notes = &review->notes[kind];
    if (notes->count++ < review->top) {
        *CMT_PUSH(&review->arena, notes->first) = cmt_arena_text(&review->arena, text);
    }
}

void cmt_review_obstacle(Review *review, NoteKind kind, const JobProcess *process, const char *text)
{
    cmt_review_note(review, kind, text);
    CMT_EACH (gate, review->gates) {
        cmt_gate_cannot_judge(&review->arena, gate, process, text);
    }
}

bool cmt_review_admits(Review *review, const Report *report, const JobProcess *process)
{
    if (!report->complete) {
        Arena scratch = {0};
        const char *gap = report->gaps.count ? report->gaps.items[0] : "it gives no cause";
        cmt_review_obstacle(review, NOTE_INCOMPLETE, process,
                            cmt_arena_printf(&scratch, "%s is incomplete: %s", process->path, gap));
        cmt_arena_free(&scratch);
    }
    return report->complete;
}

static void note_job(Review *review, const Job *job)
{
    Arena *arena = &review->arena;
    if (job->simulated) {
        cmt_review_note(review, NOTE_SIMULATED,
                        cmt_arena_printf(arena, "%s is from the simulated driver", job->path));
    }
    TextList absences = cmt_job_absences(arena, job);
    CMT_EACH (absence, absences) {
        cmt_review_obstacle(review, NOTE_MISSING, NULL,
                            cmt_arena_printf(arena, "%s has %s", job->path, *absence));
    }
    CMT_EACH (odd, job->odd_ranks) {
        cmt_review_note(
            review, NOTE_ODD_RANK,
            cmt_arena_printf(arena, "in %s, %s", job->path, cmt_odd_rank_sentence(arena, odd)));
    }
}

void cmt_review_conclude(Review *review)
{
    const Job *jobs = review->jobs;
    note_job(review, &jobs[NEW]);
    if (jobs[OLD].path && strcmp(jobs[OLD].path, jobs[NEW].path) != 0) {
        note_job(review, &jobs[OLD]);
    }
    CMT_EACH (gate, review->gates) {
        if (gate->gravest.count == 0) {
            cmt_gate_cannot_judge(&review->arena, gate, NULL, "no process used a device");
        }
    }
}

Verdict cmt_review_verdict(const Review *review)
{
    Verdict gravest = VERDICT_PASSED;
    CMT_EACH (gate, review->gates) {
        gravest = cmt_gate_verdict(gate) > gravest ? cmt_gate_verdict(gate) : gravest;
    }
    return gravest;
}

void cmt_review_free(Review *review)
{
    CMT_EACH (gate, review->gates) {
        cmt_gate_free(gate);
    }
    for (int side = OLD; side < SIDES; side++) {
        cmt_arena_free(&review->jobs[side].arena);
    }
    cmt_arena_free(&review->arena);
}
