/* A device's account at one moment, site by site. */
#include "ledger/internal.h"

#include <stdlib.h>

static const Holding *held_by(const Site *site, const MomentEvent *moment)
{
    static const Holding nothing;
    const Holding *holding = moment->kind == MOMENT_PEAK ? &site->saved.at_peak : &site->now;
    bool counts = site->saved.head.device == moment->head.device &&
                  memcmp(holding, &nothing, sizeof nothing) != 0;
    return counts ? holding : NULL;
}

static Snapshot *assemble(const Ledger *ledger, const MomentEvent *moment, const Account *account,
                          const BlockMap *maps, size_t map_count)
{
    size_t row_count = 0;
    for (size_t id = 1; id < ledger->site_count; id++) {
        row_count += held_by(&ledger->sites[id], moment) != NULL;
    }
    size_t size = sizeof(Snapshot) + row_count * sizeof(SnapshotRow) + map_count * sizeof *maps;
    Snapshot *snapshot = malloc(size);
    if (!snapshot) {
        return NULL;
    }
    *snapshot = (Snapshot){.head = {SAVED_SNAPSHOT, moment->head.device, (uint32_t)size},
                           .moment = *moment,
                           .account = *account,
                           .map_count = (uint32_t)map_count};
    for (size_t id = 1; id < ledger->site_count; id++) {
        const Holding *holding = held_by(&ledger->sites[id], moment);
        if (holding) {
            snapshot->rows[snapshot->row_count++] = (SnapshotRow){id, *holding};
        }
    }
    memcpy(cmt_snapshot_maps(snapshot), maps, map_count * sizeof *maps);
    return snapshot;
}

Snapshot *cmt_snapshot_take(Ledger *ledger, const MomentEvent *moment)
{
    DeviceBook *book = ledger->devices[moment->head.device];
    cmt_blocks_split_waste(ledger, book);
    if (moment->kind != MOMENT_EXIT && moment->kind != MOMENT_OOM) {
        return assemble(ledger, moment, &book->now, book->history.peak_maps, 0);
    }
    BlockMap *maps = malloc(MAPPED_BLOCKS * sizeof *maps);
    if (!maps) {
        return NULL;
    }
    size_t map_count = cmt_map_blocks(ledger, moment->head.device, maps, &(uint64_t){0});
    Snapshot *snapshot = assemble(ledger, moment, &book->now, maps, map_count);
    free(maps);
    return snapshot;
}

static MomentEvent moment_at(unsigned device, MomentKind kind, const Account *account)
{
    return (MomentEvent){.head = {EVENT_MOMENT, (uint16_t)device, sizeof(MomentEvent)},
                         .kind = kind,
                         .time_ns = account->time_ns};
}

Snapshot *cmt_ledger_peak(Ledger *ledger, unsigned device)
{
    History *history = &ledger->devices[device]->history;
    if (history->peak_map_is_due) {
        cmt_history_map_peak(ledger, device, true);
    }
    MomentEvent moment = moment_at(device, MOMENT_PEAK, &history->peak);
    return assemble(ledger, &moment, &history->peak, history->peak_maps, history->peak_map_count);
}

Snapshot *cmt_ledger_exit(Ledger *ledger, unsigned device)
{
    const DeviceBook *book = ledger->devices[device];
    if (book->exit) {
        Snapshot *copy = malloc(book->exit->head.size);
        return copy ? memcpy(copy, book->exit, book->exit->head.size) : NULL;
    }
    MomentEvent moment = moment_at(device, MOMENT_EXIT, &book->now);
    return cmt_snapshot_take(ledger, &moment);
}

/* Of the snapshots of one kind, the one after the first half if there are too many. */
static bool find_surplus(const DeviceBook *book, uint32_t kind, size_t *surplus)
{
    static const size_t most_kept[] = {
        [MOMENT_MARK] = 256, [MOMENT_OOM] = 2, [MOMENT_MEMINFO] = 16};
    enum {
        MOST_BYTES = 8 << 20,
        FEWEST_KEPT = 4
    };
    size_t count = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < book->snapshot_count; i++) {
        if (book->snapshots[i]->moment.kind == kind) {
            count++;
            bytes += book->snapshots[i]->head.size;
        }
    }
    if (count <= most_kept[kind] && (count <= FEWEST_KEPT || bytes <= MOST_BYTES)) {
        return false;
    }
    size_t passed = 0;
    for (*surplus = 0; book->snapshots[*surplus]->moment.kind != kind || passed++ < count / 2;) {
        ++*surplus;
    }
    return true;
}

void cmt_snapshot_keep(DeviceBook *book, Snapshot *snapshot)
{
    uint32_t kind = snapshot->moment.kind;
    book->snapshots[book->snapshot_count++] = snapshot;
    for (size_t surplus = 0; find_surplus(book, kind, &surplus);) {
        free(book->snapshots[surplus]);
        book->snapshot_count--;
        memmove(book->snapshots + surplus, book->snapshots + surplus + 1,
                (book->snapshot_count - surplus) * sizeof(Snapshot *));
        book->history.snapshots_omitted++;
    }
}
