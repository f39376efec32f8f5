/* A ledger as events. What is held now is told as the ordinary events that would make it, so the
 * sums are worked out anew; only the past is stored as it is. */
#include "base/hot.h"
#include "ledger/internal.h"

#include <stdlib.h>

typedef struct {
    EventSink *sink;
    void *target;
} Output;

static void put(const Output *out, const Event *event)
{
    out->sink(out->target, event);
}

static void put_blocks(const Ledger *ledger, const Output *out)
{
    for (const Block *block = ledger->blocks; block; block = block->hh.next) {
        if (block->pieces) {
            put(out, &block->shape.head);
        }
        for (const Piece *piece = block->pieces; piece; piece = piece->next) {
            put(out, CMT_EVENT(PieceEvent, EVENT_PIECE, block->shape.head.device,
                               .site = piece->share->site, .flags = piece->flags,
                               .block = block->shape.id, .address = piece->address,
                               .requested = piece->requested, .padded = piece->padded,
                               .born = piece->born));
        }
    }
}

static void put_account(const Account *now, uint16_t device, const Output *out)
{
    put(out, CMT_EVENT(LevelEvent, EVENT_LEVEL, device,
                       .unattributed = now->balance.bytes[BUCKET_UNATTRIBUTED],
                       .managed = now->balance.bytes[BUCKET_MANAGED],
                       .other_processes = now->balance.other_processes, .unlisted = now->unlisted));
    size_t size = now->neighbour_count * sizeof(Neighbour);
    NeighboursEvent neighbours = {.head = {EVENT_NEIGHBOURS, device, sizeof(Event) + size}};
    memcpy(neighbours.each, now->neighbours, size);
    put(out, &neighbours.head);
    for (uint32_t i = 0; i < now->allocator_count; i++) {
        put(out, CMT_EVENT(AllocatorEvent, EVENT_ALLOCATOR, device, now->allocators[i]));
    }
}

static void put_book(DeviceBook *book, const Output *out)
{
    for (const Pool *pool = book->pools; pool; pool = pool->next) {
        put(out, &pool->state.head);
    }
    for (const Charge *charge = book->charges; charge; charge = charge->next) {
        put(out, &charge->state.head);
    }
    History *history = &book->history;
    put_account(&book->now, history->head.device, out);
    for (size_t i = 0; i < book->snapshot_count; i++) {
        put(out, &book->snapshots[i]->head);
    }
    if (book->exit) {
        put(out, &book->exit->head);
    }
    history->time_ns = book->now.time_ns;
    history->interval_peak = book->now.interval_peak;
    history->interval_delta = book->now.interval_delta;
    history->interval_site = book->now.interval_site;
}

static void put_calls(const SavedCall *calls, size_t count, const Output *out)
{
    for (size_t i = 0; i < count; i++) {
        if (calls[i].seq) {
            put(out, &calls[i].head);
        }
    }
}

void cmt_ledger_checkpoint(Ledger *ledger, EventSink *sink, void *target)
{
    const Output out = {sink, target};
    for (size_t at = 0; at < ledger->notes_size; at += ((Event *)(ledger->notes + at))->size) {
        put(&out, (Event *)(ledger->notes + at));
    }
    put_blocks(ledger, &out);
    for (const Object *object = ledger->objects; object; object = object->hh.next) {
        put(&out, &object->state.head);
    }
    for (size_t id = 1; id < ledger->site_count; id++) {
        put(&out, &ledger->sites[id].saved.head);
    }
    put_calls(ledger->first_calls, ledger->seq < FIRST_CALLS_KEPT ? ledger->seq : FIRST_CALLS_KEPT,
              &out);
    put_calls(ledger->failures, ledger->failure_count, &out);
    put_calls(ledger->last_calls, LAST_CALLS_KEPT, &out);
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        if (ledger->devices[device]) {
            put_book(ledger->devices[device], &out);
            put(&out, &ledger->devices[device]->history.head);
        }
    }
}

static bool is_sound(const Account *account)
{
    return account->allocator_count <= MOST_ALLOCATORS &&
           account->neighbour_count <= MOST_NEIGHBOURS;
}

static bool restore_call(Ledger *ledger, const SavedCall *call)
{
    if (call->seq == 0 || call->seq > INT64_MAX / 16 || call->call.source >= SOURCE_COUNT ||
        call->call.site == 0 || call->call.site >= ledger->site_count) {
        return false;
    }
    cmt_history_keep_call(ledger, call);
    return true;
}

static bool restore_site(Ledger *ledger, const SavedSite *site)
{
    if (site->id == 0 || site->id >= ledger->site_count ||
        ledger->sites[site->id].saved.head.device != site->head.device) {
        return false;
    }
    ledger->sites[site->id].saved = *site;
    cmt_holding(ledger, site->id); /* it may differ from its peak even if it holds nothing now */
    return true;
}

static bool restore_history(DeviceBook *book, const History *history)
{
    if (!is_sound(&history->peak) || history->peak_map_count > MAPPED_BLOCKS ||
        history->window_count > TIMELINE_WINDOWS) {
        return false;
    }
    book->history = *history;
    book->now.time_ns = history->time_ns;
    book->now.interval_peak = history->interval_peak;
    book->now.interval_delta = history->interval_delta;
    book->now.interval_site = history->interval_site;
    return true;
}

static bool restore_snapshot(DeviceBook *book, const Snapshot *saved)
{
    size_t size = sizeof *saved + saved->row_count * sizeof(SnapshotRow) +
                  saved->map_count * sizeof(BlockMap);
    uint32_t kind = saved->moment.kind;
    bool is_valid = saved->head.size == size && is_sound(&saved->account) && kind != MOMENT_PEAK &&
                    kind < MOMENT_COUNT;
    Snapshot *snapshot = is_valid ? malloc(size) : NULL;
    if (!snapshot) {
        return false;
    }
    memcpy(snapshot, saved, size);
    if (kind == MOMENT_EXIT) {
        free(book->exit);
        book->exit = snapshot;
    } else {
        cmt_snapshot_keep(book, snapshot);
    }
    return true;
}

CMT_APART bool cmt_checkpoint_restore(Ledger *ledger, const Event *event)
{
    DeviceBook *book = ledger->devices[event->device];
    switch (event->type) {
    case SAVED_CALL:
        return event->size == sizeof(SavedCall) && restore_call(ledger, (const SavedCall *)event);
    case SAVED_SITE:
        return event->size == sizeof(SavedSite) && restore_site(ledger, (const SavedSite *)event);
    case SAVED_HISTORY:
        return event->size == sizeof(History) && restore_history(book, (const History *)event);
    case SAVED_SNAPSHOT:
        return event->size >= sizeof(Snapshot) && restore_snapshot(book, (const Snapshot *)event);
    default:
        return false;
    }
}
