#include "diff/job.h"

#include <inttypes.h>

enum {
    MOST_RANGES_NAMED = 16
};

const char *cmt_job_process_label(Arena *arena, const JobProcess *process)
{
    if (process->rank != CMT_UNKNOWN) {
        return cmt_arena_printf(arena, "%s rank %" PRId64, process->program, process->rank);
    }
    return process->pid == CMT_UNKNOWN
               ? process->program
               : cmt_arena_printf(arena, "%s (pid %" PRId64 ")", process->program, process->pid);
}

static const char *missing_ranks_sentence(Arena *arena, const Job *job)
{
    const RankRange *ranges = job->missing_ranks.items;
    size_t count = job->missing_ranks.count;
    bool just_one = count == 1 && ranges->first == ranges->last;
    const char *text = just_one ? "no report of rank" : "no report of ranks";
    for (size_t i = 0; i < count && i < MOST_RANGES_NAMED; i++) {
        text = cmt_arena_printf(arena, "%s%s %" PRId64, text, i ? "," : "", ranges[i].first);
        if (ranges[i].last > ranges[i].first) {
            text = cmt_arena_printf(arena, "%s-%" PRId64, text, ranges[i].last);
        }
    }
    return cmt_arena_printf(arena, "%s%s (of %" PRId64 ")", text,
                            count > MOST_RANGES_NAMED ? " and others" : "", job->world_size);
}

TextList cmt_job_absences(Arena *arena, const Job *job)
{
    TextList sentences = {0};
    if (job->missing_ranks.count > 0) {
        *CMT_PUSH(arena, sentences) = missing_ranks_sentence(arena, job);
    }
    size_t journals = job->lone_journals.count;
    if (journals > 0) {
        *CMT_PUSH(arena, sentences) = cmt_arena_printf(
            arena, "no report beside %s%s; 'cumemtrace snapshot' makes one",
            job->lone_journals.items[0],
            journals > 1 ? cmt_arena_printf(arena, " and %zu more", journals - 1) : "");
    }
    return sentences;
}

const char *cmt_odd_rank_sentence(Arena *arena, const OddRank *odd)
{
    int64_t excess = odd->used_bytes - odd->usual_bytes;
    return cmt_arena_printf(arena, "%s uses %s %s than the rest (%s against %s), mostly %s",
                            cmt_job_process_label(arena, odd->process),
                            cmt_bytes(excess < 0 ? -excess : excess).text,
                            excess < 0 ? "less" : "more", cmt_bytes(odd->used_bytes).text,
                            cmt_bytes(odd->usual_bytes).text, cmt_bucket_name(odd->bucket));
}
