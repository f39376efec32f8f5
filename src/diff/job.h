/* The reports of a job of many processes, read one at a time. Only a light row of each is kept. */
#ifndef CMT_JOB_H
#define CMT_JOB_H

#include "report/report.h"

/* Figures are those of the job's moment; all are CMT_UNKNOWN if the device has no such moment. */
typedef struct {
    int64_t ordinal;
    int64_t used_bytes;
    int64_t bytes[BUCKET_COUNT];
} JobDevice;

typedef struct {
    const char *path, *program;
    int64_t rank, pid;
    int64_t peak_bytes; /* the sum of its devices' peaks */
    JobDevice *devices;
    size_t device_count;
    size_t warnings; /* findings of severity "warning" or "error" */
    bool complete;
} JobProcess;

/* A rank that stands apart while at least half of its program's ranks agree: its devices' sum is
 * more than 1% and more than 2 MiB from the median. Of two ranks, the larger is the odd one. */
typedef struct {
    const JobProcess *process;
    int64_t used_bytes, usual_bytes;
    Bucket bucket; /* the one that differs most */
    int64_t bucket_excess_bytes;
} OddRank;

typedef struct {
    int64_t first, last;
} RankRange;

typedef struct {
    Arena arena;
    const char *path, *moment;
    bool is_directory;
    bool has_moment; /* some device has it */
    bool simulated;  /* some report is */
    int64_t world_size;
    /* By program, then rank, then largest peak: a rank's helper processes follow it. */
    CMT_LIST(JobProcess) processes;
    CMT_LIST(OddRank) odd_ranks; /* furthest from the rest first */
    /* In a directory: ranks below world_size with no report, and journals without one, which
     * processes leave that were killed or still run. */
    CMT_LIST(RankRange) missing_ranks;
    TextList lone_journals;
} Job;

/* Sees each report, in the order of their names. It may keep one by copying and zeroing `*report`;
 * `process` holds only during the call. */
typedef void JobVisitor(void *context, Report *report, const JobProcess *process);

/* Fills a zeroed `job` from a directory or from one report. `visit` may be NULL. Returns NULL, or
 * a message about the first bad file. Either way the caller frees `job->arena`. */
const char *cmt_job_read(Job *job, const char *path, const char *moment, JobVisitor *visit,
                         void *context);

/* Orders by program and rank; 0 for processes that share both. */
int cmt_job_compare_roles(const JobProcess *left, const JobProcess *right);

/* "train rank 3", or without a rank "train (pid 4711)". Not yet escaped, like the next. */
const char *cmt_job_process_label(Arena *arena, const JobProcess *process);

/* One sentence for each thing that is missing: "no report of ranks 2, 5-7 (of 8)". */
TextList cmt_job_absences(Arena *arena, const Job *job);

/* "train rank 3 uses 1.5 GiB more than the rest (2 GiB against 512 MiB), mostly requested" */
const char *cmt_odd_rank_sentence(Arena *arena, const OddRank *odd);

#endif
