/* What the ledger's files share. Devices and sites have been checked by the time they get here. */
#ifndef CMT_LEDGER_INTERNAL_H
#define CMT_LEDGER_INTERNAL_H

#include "ledger/ledger.h"

static inline DeviceBook *cmt_book_of(const Ledger *ledger, uint32_t site)
{
    return ledger->devices[ledger->sites[site].saved.head.device];
}

/* A site's holding, about to be changed. */
static inline Holding *cmt_holding(Ledger *ledger, uint32_t id)
{
    Site *site = &ledger->sites[id];
    if (!site->changed) {
        DeviceBook *book = cmt_book_of(ledger, id);
        site->changed = true;
        site->next_changed = book->first_changed_site;
        book->first_changed_site = id;
    }
    return &site->now;
}

static inline void cmt_book_add(DeviceBook *book, Bucket bucket, int64_t bytes)
{
    book->now.balance.bytes[bucket] += bytes;
    book->now.balance.used += bytes;
}

static inline void cmt_site_add(Ledger *ledger, uint32_t site, Bucket bucket, int64_t bytes)
{
    cmt_holding(ledger, site)->bytes[bucket] += bytes;
    cmt_book_add(cmt_book_of(ledger, site), bucket, bytes);
}

/* blocks.c */
bool cmt_blocks_open(Ledger *ledger, const BlockEvent *event);
bool cmt_blocks_add_piece(Ledger *ledger, const PieceEvent *event);
void cmt_blocks_release(Ledger *ledger, Piece *piece);
bool cmt_blocks_set_pool(Ledger *ledger, const PoolEvent *event);
void cmt_blocks_close(Ledger *ledger, Block *block);
/* Brings the sites' granularity and fragmentation up to date. */
void cmt_blocks_split_waste(Ledger *ledger, DeviceBook *book);

/* block_map.c: the device's most wasteful blocks, and how many steps finding them took. */
size_t cmt_map_blocks(const Ledger *ledger, unsigned device, BlockMap maps[MAPPED_BLOCKS],
                      uint64_t *steps);

/* objects.c */
bool cmt_objects_add(Ledger *ledger, const ObjectEvent *event);
void cmt_objects_release(Ledger *ledger, Object *object);
void cmt_objects_remove(Ledger *ledger, Object *object);

/* charges.c */
bool cmt_charges_add(Ledger *ledger, const ChargeEvent *event);
void cmt_charges_remove(Ledger *ledger, Charge *charge);

/* history.c */
void cmt_history_end_batch(Ledger *ledger, const CallEvent *event);
void cmt_history_keep_call(Ledger *ledger, const SavedCall *call);
/* To be called while the state is still the peak's. */
void cmt_history_map_peak(Ledger *ledger, unsigned device, bool whatever_it_costs);

/* snapshots.c */
Snapshot *cmt_snapshot_take(Ledger *ledger, const MomentEvent *moment);
/* Takes `snapshot` over. */
void cmt_snapshot_keep(DeviceBook *book, Snapshot *snapshot);

/* checkpoint.c */
bool cmt_checkpoint_restore(Ledger *ledger, const Event *event);

#endif
