#include "diff/job.h"

#include "diff/order.h"
#include "findings/findings.h"
#include "report/json.h"
#include "report/query.h"

#include <dirent.h>
#include <unistd.h>

static JobDevice device_row(const ReportDevice *device, const ReportSnapshot *snapshot)
{
    JobDevice row = {device->ordinal, snapshot ? snapshot->used_bytes : CMT_UNKNOWN, {0}};
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        row.bytes[bucket] = snapshot ? snapshot->bytes[bucket] : CMT_UNKNOWN;
    }
    return row;
}

static void add_process(Job *job, const Report *report, JobProcess *process)
{
    bool same_program =
        process > job->processes.items && strcmp(process[-1].program, report->process.program) == 0;
    process->program =
        same_program ? process[-1].program : cmt_arena_text(&job->arena, report->process.program);
    process->rank = report->process.rank < 0 ? CMT_UNKNOWN : report->process.rank;
    process->pid = report->process.pid;
    process->complete = report->complete;
    process->devices = CMT_NEW(&job->arena, JobDevice, report->devices.count);
    CMT_EACH (device, report->devices) {
        const ReportSnapshot *snapshot = cmt_device_moment(device, job->moment);
        process->devices[process->device_count++] = device_row(device, snapshot);
        process->peak_bytes += cmt_or_zero(device->peak.used_bytes);
        job->has_moment |= snapshot != NULL;
    }
    CMT_EACH (finding, report->findings) {
        process->warnings += cmt_severity_rank(finding->severity) > 0;
    }
    job->simulated |= report->environment.simulated;
    if (process->rank != CMT_UNKNOWN && report->process.world_size > job->world_size) {
        job->world_size = report->process.world_size;
    }
}

int cmt_job_compare_roles(const JobProcess *left, const JobProcess *right)
{
    int order = strcmp(left->program, right->program);
    return order ? order : CMT_ORDER(left->rank, right->rank);
}

static int by_role_then_size(const void *left_item, const void *right_item)
{
    const JobProcess *left = left_item;
    const JobProcess *right = right_item;
    int order = cmt_job_compare_roles(left, right);
    order = order ? order : CMT_ORDER(right->peak_bytes, left->peak_bytes);
    return order ? order : strverscmp(left->path, right->path);
}

typedef struct {
    const JobProcess *process;
    int64_t used_bytes;
} Rank;
typedef CMT_LIST(Rank) RankList;

static int by_use(const void *left, const void *right)
{
    return CMT_ORDER(((const Rank *)left)->used_bytes, ((const Rank *)right)->used_bytes);
}

static int64_t bucket_sum(const JobProcess *process, Bucket bucket)
{
    int64_t sum = 0;
    for (size_t i = 0; i < process->device_count; i++) {
        sum += cmt_or_zero(process->devices[i].bytes[bucket]);
    }
    return sum;
}

static OddRank odd_rank(const Rank *rank, const Rank *usual)
{
    OddRank odd = {rank->process, rank->used_bytes, usual->used_bytes, BUCKET_REQUESTED, 0};
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        int64_t excess = bucket_sum(rank->process, bucket) - bucket_sum(usual->process, bucket);
        if (cmt_magnitude(excess) > cmt_magnitude(odd.bucket_excess_bytes)) {
            odd.bucket = bucket;
            odd.bucket_excess_bytes = excess;
        }
    }
    return odd;
}

static void add_odd_ranks(Job *job, RankList ranks)
{
    if (ranks.count < 2) {
        return;
    }
    CMT_SORT(ranks, by_use);
    const Rank *usual = &ranks.items[(ranks.count - 1) / 2];
    size_t before = job->odd_ranks.count;
    CMT_EACH (rank, ranks) {
        uint64_t distance = cmt_magnitude(rank->used_bytes - usual->used_bytes);
        if (distance > 2 * CMT_MIB && distance > cmt_magnitude(usual->used_bytes) / 100) {
            *CMT_PUSH(&job->arena, job->odd_ranks) = odd_rank(rank, usual);
        }
    }
    if (2 * (job->odd_ranks.count - before) > ranks.count) {
        job->odd_ranks.count = before; /* there is no "rest" to differ from */
    }
}

static int by_distance(const void *left_item, const void *right_item)
{
    const OddRank *left = left_item;
    const OddRank *right = right_item;
    int order = CMT_ORDER(cmt_magnitude(right->used_bytes - right->usual_bytes),
                          cmt_magnitude(left->used_bytes - left->usual_bytes));
    return order ? order : CMT_ORDER(left->process, right->process);
}

static void find_odd_ranks(Job *job, Arena *scratch)
{
    RankList ranks = {0};
    const JobProcess *previous = NULL;
    CMT_EACH (process, job->processes) {
        if (previous && strcmp(previous->program, process->program) != 0) {
            add_odd_ranks(job, ranks);
            ranks.count = 0;
        }
        bool is_helper = previous && cmt_job_compare_roles(previous, process) == 0;
        bool known = false;
        Rank rank = {process, 0};
        for (size_t i = 0; i < process->device_count; i++) {
            known |= process->devices[i].used_bytes != CMT_UNKNOWN;
            rank.used_bytes += cmt_or_zero(process->devices[i].used_bytes);
        }
        if (process->rank != CMT_UNKNOWN && !is_helper && known) {
            *CMT_PUSH(scratch, ranks) = rank;
        }
        previous = process;
    }
    add_odd_ranks(job, ranks);
    CMT_SORT(job->odd_ranks, by_distance);
}

static int by_value(const void *left, const void *right)
{
    return CMT_ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

/* Across programs, since one launch may give its ranks different ones. */
static void find_missing_ranks(Job *job, Arena *scratch)
{
    IndexList ranks = {0};
    CMT_EACH (process, job->processes) {
        if (process->rank != CMT_UNKNOWN && process->rank < job->world_size) {
            *CMT_PUSH(scratch, ranks) = process->rank;
        }
    }
    *CMT_PUSH(scratch, ranks) = job->world_size;
    CMT_SORT(ranks, by_value);
    int64_t expected = 0;
    CMT_EACH (rank, ranks) {
        if (*rank > expected) {
            *CMT_PUSH(&job->arena, job->missing_ranks) = (RankRange){expected, *rank - 1};
        }
        expected = *rank + 1;
    }
}

static int has_journal_name(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".journal") == 0;
}

static void find_lone_journals(Job *job, Arena *scratch)
{
    struct dirent **entries = NULL;
    int count = scandir(job->path, &entries, has_journal_name, versionsort);
    for (int i = 0; i < count; i++) {
        char *report = cmt_arena_printf(scratch, "%s/%s", job->path, entries[i]->d_name);
        *strrchr(report, '.') = '\0';
        if (access(report, F_OK) != 0) {
            *CMT_PUSH(&job->arena, job->lone_journals) =
                cmt_arena_text(&job->arena, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
}

const char *cmt_job_read(Job *job, const char *path, const char *moment, JobVisitor *visit,
                         void *context)
{
    *job = (Job){.path = path, .moment = moment, .world_size = CMT_UNKNOWN};
    TextList paths = {0};
    const char *message = cmt_list_reports(&job->arena, path, &paths);
    if (message) {
        return message;
    }
    job->is_directory = strcmp(paths.items[0], path) != 0;
    job->processes.items = CMT_NEW(&job->arena, JobProcess, paths.count);
    job->processes.capacity = paths.count;
    for (size_t i = 0; i < paths.count && !message; i++) {
        Report report = {0};
        message = cmt_arena_text(&job->arena, cmt_report_read(&report, paths.items[i]));
        if (!message) {
            JobProcess *process = CMT_PUSH(&job->arena, job->processes);
            process->path = paths.items[i];
            add_process(job, &report, process);
            if (visit) {
                visit(context, &report, process);
            }
        }
        cmt_report_free(&report);
    }
    if (!message && job->is_directory) {
        Arena scratch = {0};
        CMT_SORT(job->processes, by_role_then_size);
        find_odd_ranks(job, &scratch);
        find_missing_ranks(job, &scratch);
        find_lone_journals(job, &scratch);
        cmt_arena_free(&scratch);
    }
    return message;
}
