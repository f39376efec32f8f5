/* Events in, accounts out. Pure: no driver, no I/O, no globals and no locks, so one piece of code
 * serves a live run, the replay of a journal, and tests. */
#ifndef CMT_LEDGER_H
#define CMT_LEDGER_H

#include "ledger/note.h"
#include "ledger/state.h"

/* NULL when host memory runs out. */
Ledger *cmt_ledger_new(void);
void cmt_ledger_free(Ledger *ledger);

/* Takes any `event->size` readable bytes, aligned to 8. False if they make no sense or host memory
 * ran out; the ledger can then still be read and freed. */
bool cmt_ledger_apply(Ledger *ledger, const Event *event);

/* Gives the events that bring a new ledger to this one's state. */
typedef void EventSink(void *target, const Event *event);
void cmt_ledger_checkpoint(Ledger *ledger, EventSink *sink, void *target);

/* A device's peak or its exit, which is the present while it has a context. The caller frees it.
 * NULL when host memory runs out. */
Snapshot *cmt_ledger_peak(Ledger *ledger, unsigned device);
Snapshot *cmt_ledger_exit(Ledger *ledger, unsigned device);

static inline Piece *cmt_ledger_piece(const Ledger *ledger, uint64_t address)
{
    Piece *piece = NULL;
    HASH_FIND(hh, ledger->pieces, &address, sizeof address, piece);
    return address ? piece : NULL;
}

static inline Block *cmt_ledger_block(const Ledger *ledger, uint64_t id)
{
    Block *block = NULL;
    HASH_FIND(hh, ledger->blocks, &id, sizeof id, block);
    return id ? block : NULL;
}

Object *cmt_ledger_object(const Ledger *ledger, uint64_t key);
/* Slow; for drivers with no block query. */
Block *cmt_ledger_block_around(const Ledger *ledger, uint64_t address);

#endif
