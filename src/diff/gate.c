#include "diff/gate.h"

#include "diff/order.h"

enum {
    MOST_CAUSES = 3
};

const char *cmt_verdict_name(Verdict verdict)
{
    static const char *const names[] = {"passed", "cannot-judge", "failed"};
    return names[verdict];
}

GateCase cmt_gate_case(const JobProcess *process)
{
    GateCase judged = {.rank = CMT_UNKNOWN,
                       .device = CMT_UNKNOWN,
                       .old_bytes = CMT_UNKNOWN,
                       .bytes = CMT_UNKNOWN,
                       .allowed_bytes = CMT_UNKNOWN};
    if (process) {
        judged.path = process->path;
        judged.process = cmt_job_process_label(&judged.arena, process);
        judged.rank = process->rank;
    }
    return judged;
}

static bool is_graver(const GateCase *left, const GateCase *right)
{
    return left->verdict != right->verdict ? left->verdict > right->verdict
                                           : left->weight > right->weight;
}

void cmt_gate_record(Arena *arena, Gate *gate, GateCase *judged)
{
    gate->counts[judged->verdict]++;
    GateCase *place = CMT_PUSH(arena, gate->gravest);
    for (; place > gate->gravest.items && is_graver(judged, place - 1); place--) {
        place[0] = place[-1];
    }
    *place = *judged;
    if (gate->gravest.count > gate->most_kept) {
        cmt_arena_free(&gate->gravest.items[--gate->gravest.count].arena);
    }
}

void cmt_gate_cannot_judge(Arena *arena, Gate *gate, const JobProcess *process, const char *reason)
{
    GateCase judged = cmt_gate_case(process);
    judged.verdict = VERDICT_CANNOT_JUDGE;
    judged.message = cmt_arena_text(&judged.arena, reason);
    cmt_gate_record(arena, gate, &judged);
}

/* With both a size and a percentage, a change must exceed both, so the larger counts. */
static int64_t allowance(const Gate *gate, int64_t base)
{
    if (gate->limit_millionths == CMT_UNKNOWN) {
        return gate->limit_bytes;
    }
    if (base == CMT_UNKNOWN) {
        return CMT_UNKNOWN;
    }
    __int128 share = (__int128)cmt_magnitude(base) * gate->limit_millionths / 100000000;
    share = share > INT64_MAX ? INT64_MAX : share;
    return share > gate->limit_bytes ? (int64_t)share : gate->limit_bytes;
}

static bool counts_neighbours(const ReportDevice *device)
{
    return device && (strcmp(device->attribution, "device") == 0 ||
                      strcmp(device->attribution, "no-nvml") == 0);
}

/* The part of a figure that is a neighbour's, if neighbours cannot be told apart and there is one.
 */
static int64_t doubtful_bytes(const Figures *figures, Figure figure)
{
    int64_t base = cmt_or_zero(figures->bytes[FIGURE_ITEMS + ITEM_BASE]);
    int64_t unattributed = cmt_or_zero(figures->bytes[FIGURE_BUCKETS + BUCKET_UNATTRIBUTED]);
    switch ((int)figure) {
    case FIGURE_USED:
        return base + unattributed;
    case FIGURE_BUCKETS + BUCKET_CONTEXT:
    case FIGURE_ITEMS + ITEM_BASE:
        return base;
    case FIGURE_BUCKETS + BUCKET_UNATTRIBUTED:
        return unattributed;
    default:
        return 0;
    }
}

static const char *why_unknown(Arena *arena, const Gate *gate, const Account *account, int side)
{
    const char *report = gate->kind == GATE_CEILING ? "the report"
                         : side == OLD              ? "the old report"
                                                    : "the new report";
    return cmt_account_snapshot(account)
               ? cmt_arena_printf(arena, "the figure is null in %s", report)
               : cmt_arena_printf(arena, "%s has no moment '%s'", report, account->moment);
}

static const char *account_of_case(const Gate *gate, GateCase *judged, int64_t change)
{
    Arena *arena = &judged->arena;
    const char *name = cmt_figure_name(gate->figure);
    ShortText allowed = cmt_bytes(judged->allowed_bytes);
    const char *against =
        change > judged->allowed_bytes
            ? cmt_arena_printf(arena, "%s over the limit of %s",
                               cmt_bytes(change - judged->allowed_bytes).text, allowed.text)
            : cmt_arena_printf(arena, "within the limit of %s", allowed.text);
    if (gate->kind == GATE_CEILING) {
        return cmt_arena_printf(arena, "%s is %s, %s", name, cmt_bytes(change).text, against);
    }
    if (change == 0) {
        return cmt_arena_printf(arena, "%s stayed at %s", name, cmt_bytes(judged->bytes).text);
    }
    return cmt_arena_printf(arena, "%s %s by %s to %s, %s", name, change > 0 ? "grew" : "fell",
                            cmt_bytes(change > 0 ? change : -change).text,
                            cmt_bytes(judged->bytes).text, against);
}

static void weigh(const Gate *gate, GateCase *judged, const Account accounts[SIDES],
                  const Figures figures[SIDES])
{
    int64_t change = judged->bytes - figures[OLD].bytes[gate->figure];
    judged->weight = change - judged->allowed_bytes;
    judged->message = account_of_case(gate, judged, change);
    if (change <= judged->allowed_bytes) {
        return;
    }
    int64_t doubtful =
        doubtful_bytes(&figures[NEW], gate->figure) - doubtful_bytes(&figures[OLD], gate->figure);
    if ((counts_neighbours(accounts[OLD].device) || counts_neighbours(accounts[NEW].device)) &&
        change - doubtful <= judged->allowed_bytes) {
        judged->verdict = VERDICT_CANNOT_JUDGE;
        judged->message = cmt_arena_printf(
            &judged->arena,
            "%s, but NVML gave no figure for the process, so those bytes may be another's",
            judged->message);
        return;
    }
    judged->verdict = VERDICT_FAILED;
    judged->causes = cmt_site_changes(&judged->arena, accounts, gate->figure, MOST_CAUSES);
}

void cmt_gate_judge(Arena *arena, Gate *gate, const JobProcess *process,
                    const Account accounts[SIDES])
{
    const Figures figures[SIDES] = {cmt_account_figures(&accounts[OLD]),
                                    cmt_account_figures(&accounts[NEW])};
    GateCase judged = cmt_gate_case(process);
    judged.device = accounts[accounts[NEW].device ? NEW : OLD].device->ordinal;
    judged.old_bytes = gate->kind == GATE_GROWTH ? figures[OLD].bytes[gate->figure] : CMT_UNKNOWN;
    judged.bytes = figures[NEW].bytes[gate->figure];
    judged.allowed_bytes = allowance(
        gate, gate->kind == GATE_GROWTH ? judged.old_bytes : figures[NEW].bytes[FIGURE_USED]);
    int unknown = figures[OLD].bytes[gate->figure] == CMT_UNKNOWN ? OLD : NEW;
    if (unknown == OLD || judged.bytes == CMT_UNKNOWN || judged.allowed_bytes == CMT_UNKNOWN) {
        judged.verdict = VERDICT_CANNOT_JUDGE;
        judged.message = why_unknown(&judged.arena, gate, &accounts[unknown], unknown);
    } else {
        weigh(gate, &judged, accounts, figures);
    }
    cmt_gate_record(arena, gate, &judged);
}

Verdict cmt_gate_verdict(const Gate *gate)
{
    return gate->gravest.count ? gate->gravest.items[0].verdict : VERDICT_CANNOT_JUDGE;
}

void cmt_gate_free(Gate *gate)
{
    CMT_EACH (judged, gate->gravest) {
        cmt_arena_free(&judged->arena);
    }
}
