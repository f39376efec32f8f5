/* A ledger made from a checkpoint gives the same report as its original, then and later. */
#include "ledgers.h"
#include "script.h"

typedef struct {
    Ledger *original, *copy;
} Pair;

static void apply_to_both(void *target, const Event *event)
{
    const Pair *pair = target;
    apply_to(pair->original, event);
    apply_to(pair->copy, event);
}

/* Each copy is made from the one before, so that a loss stays. */
static void play(uint64_t seed, int steps, int steps_per_checkpoint)
{
    static Script script;
    Pair pair = {cmt_ledger_new(), cmt_ledger_new()};
    script_start(&script, seed, apply_to_both, &pair);
    for (int step = 1; step <= steps; step++) {
        script_step(&script);
        if (step % steps_per_checkpoint == 0) {
            Ledger *next = cmt_ledger_new();
            cmt_ledger_checkpoint(pair.copy, apply_to, next);
            cmt_ledger_free(pair.copy);
            pair.copy = next;
        }
    }
    check_same_reports(pair.original, pair.copy);
    cmt_ledger_free(pair.original);
    cmt_ledger_free(pair.copy);
}

int main(void)
{
    for (int seed = 1; seed <= 24; seed++) {
        play((uint64_t)seed, 25 * seed, 2 * seed + 3);
    }
    /* Past the first calls, the ring of last ones, and the thinning of the timeline. */
    play(0, FIRST_CALLS_KEPT + 3 * LAST_CALLS_KEPT, 701);
    return 0;
}
