/* A condition that a run must meet, and how each process and device fared against it. */
#ifndef CMT_GATE_H
#define CMT_GATE_H

#include "diff/job.h"
#include "diff/sites.h"

/* By gravity: one certain failure decides, whatever else is in doubt. */
typedef enum {
    VERDICT_PASSED,
    VERDICT_CANNOT_JUDGE,
    VERDICT_FAILED,
    VERDICT_COUNT,
} Verdict;

typedef enum {
    GATE_GROWTH,  /* diff --fail-above */
    GATE_CEILING, /* check --max */
    GATE_FINDING, /* check --fail-on */
} GateKind;

typedef struct {
    Arena arena; /* its own, as it may be dropped for a graver one */
    Verdict verdict;
    const char *message;
    const char *path, *process; /* NULL for a case about the whole job */
    int64_t rank, device;
    int64_t old_bytes, bytes, allowed_bytes;
    int64_t weight; /* orders the cases of one verdict */
    SiteChanges causes;
} GateCase;

typedef struct {
    GateKind kind;
    const char *text;   /* as it was typed */
    const char *moment; /* "max" too; NULL if the metric names none */
    Figure figure;
    int64_t limit_bytes, limit_millionths; /* of a percent; each unknown if not given */
    size_t counts[VERDICT_COUNT];
    size_t most_kept;
    CMT_LIST(GateCase) gravest; /* so that memory does not grow with the job */
} Gate;

const char *cmt_verdict_name(Verdict verdict);

/* Fills `gate` from METRIC=LIMIT, or from a rule or severity. Returns NULL, or what is wrong. */
const char *cmt_gate_parse(Arena *arena, Gate *gate, GateKind kind, const char *text);

/* A passing case about `process`, which may be NULL, with no figures yet. */
GateCase cmt_gate_case(const JobProcess *process);
/* Takes the case over. */
void cmt_gate_record(Arena *arena, Gate *gate, GateCase *judged);
void cmt_gate_cannot_judge(Arena *arena, Gate *gate, const JobProcess *process, const char *reason);

/* Records how one device fared. For a ceiling, the old account has no device. */
void cmt_gate_judge(Arena *arena, Gate *gate, const JobProcess *process,
                    const Account accounts[SIDES]);

Verdict cmt_gate_verdict(const Gate *gate);
void cmt_gate_free(Gate *gate);

#endif
