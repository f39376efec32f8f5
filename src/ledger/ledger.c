#include "base/hot.h"
#include "base/units.h"
#include "ledger/internal.h"

#include <stdlib.h>

Ledger *cmt_ledger_new(void)
{
    Ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger) {
        return NULL;
    }
    ledger->site_count = 1;
    HASH_ADD(hh, ledger->pieces, address, sizeof(uint64_t), &ledger->no_piece);
    HASH_ADD(hh, ledger->blocks, shape.id, sizeof(uint64_t), &ledger->no_block);
    if (!CMT_WAS_ADDED(&ledger->no_piece) || !CMT_WAS_ADDED(&ledger->no_block)) {
        cmt_ledger_free(ledger);
        return NULL;
    }
    return ledger;
}

/* Drops what `context` holds on a device, or with `everything` all that is held. */
static void drop_holdings(Ledger *ledger, unsigned device, uint64_t context, bool everything)
{
    Block *block, *next_block;
    HASH_ITER (hh, ledger->blocks, block, next_block) {
        if (block != &ledger->no_block && block->shape.head.device == device &&
            (everything || block->shape.context == context)) {
            cmt_blocks_close(ledger, block);
        }
    }
    Object *object, *next_object;
    HASH_ITER (hh, ledger->objects, object, next_object) {
        if (object->state.head.device == device &&
            (everything || object->state.context == context)) {
            cmt_objects_remove(ledger, object);
        }
    }
    Charge *charge, *next_charge;
    DL_FOREACH_SAFE (ledger->devices[device]->charges, charge, next_charge) {
        if (everything || charge->state.context == context) {
            cmt_charges_remove(ledger, charge);
        }
    }
}

static void free_book(DeviceBook *book)
{
    while (book->pools) {
        Pool *pool = book->pools;
        book->pools = pool->next;
        free(pool);
    }
    for (size_t i = 0; i < book->snapshot_count; i++) {
        free(book->snapshots[i]);
    }
    free(book->exit);
    free(book);
}

void cmt_ledger_free(Ledger *ledger)
{
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        if (ledger->devices[device]) {
            drop_holdings(ledger, device, 0, true);
            free_book(ledger->devices[device]);
        }
    }
    HASH_CLEAR(hh, ledger->pieces);
    HASH_CLEAR(hh, ledger->blocks);
    free(ledger->spare_piece);
    free(ledger->spare_share);
    free(ledger->spare_block);
    free(ledger->sites);
    free(ledger->notes);
    free(ledger);
}

CMT_APART static bool open_book(Ledger *ledger, uint16_t device)
{
    DeviceBook *book = calloc(1, sizeof *book);
    if (!book) {
        return false;
    }
    book->now.unlisted = CMT_UNKNOWN;
    book->history.head = (Event){SAVED_HISTORY, device, sizeof(History)};
    book->history.points_per_window = 1;
    ledger->devices[device] = book;
    return true;
}

static bool make_room(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > *capacity) {
        void *larger = realloc(*(void **)items, 2 * needed * item_size);
        if (!larger) {
            return false;
        }
        *(void **)items = larger;
        *capacity = 2 * needed;
    }
    return true;
}

CMT_APART static bool keep_note(Ledger *ledger, const Event *note)
{
    if (!make_room(&ledger->notes, &ledger->notes_capacity, ledger->notes_size + note->size, 1)) {
        return false;
    }
    if (note->type == NOTE_SITE) {
        size_t id = ledger->site_count;
        if (note->size != sizeof(SiteNote) ||
            !make_room(&ledger->sites, &ledger->site_capacity, id + 1, sizeof(Site)) ||
            (!ledger->devices[note->device] && !open_book(ledger, note->device))) {
            return false;
        }
        ledger->sites[id] =
            (Site){.saved = {.head = {SAVED_SITE, note->device, sizeof(SavedSite)}, .id = id}};
        ledger->site_count++;
    }
    memcpy(ledger->notes + ledger->notes_size, note, note->size);
    ledger->notes_size += note->size;
    return true;
}

static void release(Ledger *ledger, const KeyEvent *event)
{
    ledger->released = (Released){0};
    Piece *piece = cmt_ledger_piece(ledger, event->key);
    Object *object = piece ? NULL : cmt_ledger_object(ledger, event->key);
    if (piece && piece->born <= event->began && !(piece->flags & PIECE_FOLLOWS) &&
        piece->share->block->shape.head.device == event->head.device) {
        cmt_blocks_release(ledger, piece);
    } else if (object && object->state.born <= event->began) {
        cmt_objects_release(ledger, object);
    }
}

static void retain(Ledger *ledger, const KeyEvent *event)
{
    Object *object = cmt_ledger_object(ledger, event->key);
    if (object) {
        object->state.references++;
    }
}

CMT_APART static bool change_context(Ledger *ledger, DeviceBook *book, const ContextEvent *event)
{
    if (event->change != CONTEXT_DESTROYED) {
        free(book->exit);
        book->exit = NULL;
    }
    if (event->change == LAST_CONTEXT_DESTROYED) {
        book->exit = cmt_ledger_exit(ledger, event->head.device);
        if (!book->exit) {
            return false;
        }
    }
    if (event->change != CONTEXT_CREATED) {
        drop_holdings(ledger, event->head.device, event->context, false);
    }
    return true;
}

static void set_level(DeviceBook *book, const LevelEvent *event)
{
    const int64_t *bytes = book->now.balance.bytes;
    cmt_book_add(book, BUCKET_UNATTRIBUTED, event->unattributed - bytes[BUCKET_UNATTRIBUTED]);
    cmt_book_add(book, BUCKET_MANAGED, event->managed - bytes[BUCKET_MANAGED]);
    book->now.balance.other_processes = event->other_processes;
    book->now.unlisted = event->unlisted;
}

static void set_neighbours(Account *now, const Event *event)
{
    size_t count = (event->size - sizeof *event) / sizeof(Neighbour);
    now->neighbour_count = count < MOST_NEIGHBOURS ? count : MOST_NEIGHBOURS;
    memcpy(now->neighbours, event + 1, now->neighbour_count * sizeof(Neighbour));
}

CMT_APART static void set_allocator(DeviceBook *book, const Allocator *news)
{
    Account *now = &book->now;
    uint32_t at = 0;
    while (at < now->allocator_count &&
           memcmp(now->allocators[at].name, news->name, sizeof news->name) != 0) {
        at++;
    }
    if (at == MOST_ALLOCATORS) {
        return;
    }
    now->allocator_count += at == now->allocator_count;
    int64_t most = now->allocators[at].most_allocated;
    now->allocators[at] = *news;
    if (most > news->most_allocated) {
        now->allocators[at].most_allocated = most;
    }
    /* An allocator tells of a tensor just after the call that made room for it. */
    History *history = &book->history;
    if (history->peak_awaits_allocator) {
        history->peak_awaits_allocator = false;
        history->peak.allocator_count = now->allocator_count;
        memcpy(history->peak.allocators, now->allocators, sizeof now->allocators);
    }
}

CMT_APART static bool take_moment(Ledger *ledger, DeviceBook *book, const MomentEvent *event)
{
    Snapshot *snapshot = event->kind >= MOMENT_MARK && event->kind < MOMENT_COUNT
                             ? cmt_snapshot_take(ledger, event)
                             : NULL;
    if (!snapshot) {
        return false;
    }
    cmt_snapshot_keep(book, snapshot);
    if (event->kind == MOMENT_MARK) {
        book->now.interval_peak = book->now.balance.used;
        book->now.interval_delta = 0;
        book->now.interval_site = 0;
    }
    return true;
}

static void add_migration(Migration *total, const Migration *more)
{
    total->to_device_bytes += more->to_device_bytes;
    total->to_host_bytes += more->to_host_bytes;
    total->gpu_faults += more->gpu_faults;
    total->cpu_faults += more->cpu_faults;
}

static bool is_site(const Ledger *ledger, const Event *event, uint64_t site)
{
    return site > 0 && site < ledger->site_count &&
           ledger->sites[site].saved.head.device == event->device;
}

/* The event as a Struct, in `it`; one of another size is refused. */
#define EXPECT(Struct)                                                                             \
    const Struct *it = (const Struct *)event;                                                      \
    if (event->size != sizeof(Struct)) {                                                           \
        return false;                                                                              \
    }

/* Events that may take the device off its peak. */
static bool apply_change(Ledger *ledger, DeviceBook *book, const Event *event)
{
    if (book->history.peak_map_is_due) {
        cmt_history_map_peak(ledger, event->device, false);
    }
    book->has_new_figures |= event->type != EVENT_RELEASE;
    switch (event->type) {
    case EVENT_RELEASE: {
        EXPECT(KeyEvent)
        release(ledger, it);
        return true;
    }
    case EVENT_POOL: {
        EXPECT(PoolEvent)
        return (!it->site || is_site(ledger, event, it->site)) && cmt_blocks_set_pool(ledger, it);
    }
    case EVENT_OBJECT: {
        EXPECT(ObjectEvent)
        return is_site(ledger, event, it->site) && cmt_objects_add(ledger, it);
    }
    case EVENT_CHARGE: {
        EXPECT(ChargeEvent)
        return is_site(ledger, event, it->site) && cmt_charges_add(ledger, it);
    }
    case EVENT_CONTEXT: {
        EXPECT(ContextEvent)
        return change_context(ledger, book, it);
    }
    case EVENT_LEVEL: {
        EXPECT(LevelEvent)
        set_level(book, it);
        return true;
    }
    default:
        return cmt_checkpoint_restore(ledger, event);
    }
}

bool cmt_ledger_apply(Ledger *ledger, const Event *event)
{
    if (event->device >= MOST_DEVICES) {
        return false;
    }
    if (event->type >= NOTE_FACT) {
        return keep_note(ledger, event);
    }
    if (!ledger->devices[event->device] && !open_book(ledger, event->device)) {
        return false;
    }
    DeviceBook *book = ledger->devices[event->device];
    switch (event->type) {
    case EVENT_CALL: {
        EXPECT(CallEvent)
        if ((it->site && !is_site(ledger, event, it->site)) || it->source >= SOURCE_COUNT) {
            return false;
        }
        cmt_history_end_batch(ledger, it);
        return true;
    }
    case EVENT_BLOCK: {
        EXPECT(BlockEvent)
        return cmt_blocks_open(ledger, it);
    }
    case EVENT_PIECE: {
        EXPECT(PieceEvent)
        return is_site(ledger, event, it->site) && cmt_blocks_add_piece(ledger, it);
    }
    case EVENT_RETAIN: {
        EXPECT(KeyEvent)
        retain(ledger, it);
        return true;
    }
    case EVENT_NEIGHBOURS:
        set_neighbours(&book->now, event);
        return true;
    case EVENT_ALLOCATOR: {
        EXPECT(AllocatorEvent)
        set_allocator(book, &it->allocator);
        return true;
    }
    case EVENT_MOMENT: {
        EXPECT(MomentEvent)
        return take_moment(ledger, book, it);
    }
    case EVENT_MIGRATION: {
        EXPECT(MigrationEvent)
        if (!is_site(ledger, event, it->site)) {
            return false;
        }
        add_migration(&ledger->sites[it->site].saved.totals.migration, &it->migration);
        return true;
    }
    default:
        return apply_change(ledger, book, event);
    }
}
