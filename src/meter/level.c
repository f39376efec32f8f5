/* Brings the ledger in line with a Level. */
#include "meter/level.h"

#include "base/hot.h"
#include "base/units.h"

#include <stdlib.h>

/* The figures of a LevelEvent while they are worked out, and what is yet to be placed. */
typedef struct {
    Batch *batch;
    const Level *level;
    Listing listing;
    int64_t unattributed, managed, other;
    int64_t ours, rest;
} Sums;

static Sums start_sums(Batch *batch, const Level *level)
{
    const Balance *balance = &cmt_account(batch->ledger, batch->device)->balance;
    Sums sums = {.batch = batch,
                 .level = level,
                 .unattributed = balance->bytes[BUCKET_UNATTRIBUTED],
                 .managed = balance->bytes[BUCKET_MANAGED],
                 .other = balance->other_processes,
                 .rest = level->in_use - balance->used - balance->other_processes};
    const Device *device = batch->device;
    sums.listing = level->has_list ? level->listing
                                   : (Listing){.neighbours_hold = device->neighbours_hold,
                                               .neighbour_count = device->neighbour_count};
    return sums;
}

int64_t cmt_level_listed_excess(const Device *device, const Balance *balance, int64_t listed)
{
    return listed + device->unlisted + device->doubtful + balance->bytes[BUCKET_MANAGED] -
           balance->used;
}

bool cmt_level_excess(const Batch *batch, const Level *level, int64_t *excess)
{
    const Device *device = batch->device;
    if (!level->is_valid || device->activity != level->activity) {
        return false;
    }
    const Balance *balance = &cmt_account(batch->ledger, device)->balance;
    *excess = level->in_use - balance->used - balance->other_processes;
    if (device->context_count == 0) {
        /* NVML does not list a process with no context, and it can hardly be taking memory. */
        *excess = 0;
        return true;
    }
    if (!device->nvml_pid) {
        return true;
    }
    if (!level->has_list) {
        /* A claimed call that moved nothing can still owe: an array that fitted in old room. */
        return *excess == 0 || (device->claim.site && level->in_use == device->in_use);
    }
    *excess = cmt_level_listed_excess(device, balance, level->listing.own);
    return level->listing.has_own;
}

void cmt_level_claim(Device *device, Claim claim)
{
    const Claim *earlier = &device->claim;
    claim.is_disputed =
        earlier->site && (earlier->is_disputed || earlier->account != claim.account);
    device->claim = claim;
}

/* Returns what the ledger took: it gives back no more than was charged. */
static int64_t charge(const Sums *sums, const Claim *claim, uint32_t account, int64_t bytes)
{
    const Batch *batch = sums->batch;
    const Balance *balance = &cmt_account(batch->ledger, batch->device)->balance;
    int64_t before = balance->used;
    if (bytes != 0) {
        cmt_record(CMT_EVENT(ChargeEvent, EVENT_CHARGE, batch->device->ordinal, claim->site,
                             account, cmt_context_id(claim->context), bytes));
    }
    return balance->used - before;
}

static bool has_same_neighbours(const Sums *sums)
{
    return sums->level->has_list && sums->level->is_steady &&
           sums->listing.neighbour_count == sums->batch->device->neighbour_count;
}

/* The rest, less what the neighbours are listed to have moved. */
static int64_t nobodys_rest(const Sums *sums)
{
    return sums->rest - (sums->listing.neighbours_hold - sums->batch->device->neighbours_hold);
}

static void pay_claim(Sums *sums, const Claim *claim)
{
    Device *device = sums->batch->device;
    if (claim->account == ACCOUNT_MANAGED) {
        sums->managed += sums->ours;
        device->unlisted -= device->nvml_pid ? sums->ours : 0;
        sums->ours = 0;
        return;
    }
    if (claim->account >= ITEM_COUNT && sums->ours < 0) {
        /* An array that cost less than its size went into room that others had paid for. */
        sums->ours -= charge(sums, claim, ACCOUNT_ARRAY_HOLES, sums->ours);
        sums->ours -= charge(sums, claim, ACCOUNT_ARRAY_PADDING, sums->ours);
        return;
    }
    sums->ours -= charge(sums, claim, claim->account, sums->ours);
    int64_t most = claim->context ? claim->most_unlisted : 0;
    if (most > 0 && sums->listing.neighbour_count == 0) {
        most += device->page_size;
    }
    if (most > 0 && has_same_neighbours(sums) && llabs(nobodys_rest(sums)) <= most) {
        int64_t taken = charge(sums, claim, claim->account, nobodys_rest(sums));
        sums->rest -= taken;
        device->unlisted += taken;
        claim->context->unlisted += taken;
    }
}

/* Managed pages come and go outside any call, and NVML lists them for no process. */
static void place_managed(Sums *sums)
{
    Device *device = sums->batch->device;
    bool any_live = cmt_account(sums->batch->ledger, device)->managed_requested > 0;
    bool is_alone = sums->listing.neighbour_count == 0 && device->neighbour_count == 0;
    int64_t *source = device->nvml_pid ? &sums->rest : &sums->ours;
    int64_t moved = is_alone || !device->nvml_pid ? *source
                    : !any_live                   ? -sums->managed
                    : has_same_neighbours(sums)   ? nobodys_rest(sums)
                                                  : 0;
    if (moved < -sums->managed) {
        moved = -sums->managed;
    } else if (moved > 0 && !any_live) {
        moved = 0;
    }
    sums->managed += moved;
    *source -= moved;
    if (any_live && !is_alone && sums->listing.neighbour_count == device->neighbour_count) {
        /* Keep the gap between the list and the neighbours' true share, so errors cancel. */
        sums->listing.neighbours_hold = device->neighbours_hold + sums->rest;
    }
}

/* Another CUDA process costs at least a context. Much less than that, on a card where nobody else
 * has been seen, is more likely ours. */
static void place_rest(Sums *sums)
{
    Device *device = sums->batch->device;
    int64_t doubt = device->doubtful + sums->rest;
    bool seems_ours = sums->other == 0 && sums->listing.neighbour_count == 0 &&
                      device->context_count > 0 && doubt < device->context_cost / 8;
    int64_t other = seems_ours ? 0 : sums->other + doubt;
    doubt = seems_ours ? doubt : other < 0 ? other : 0;
    sums->other = other > 0 ? other : 0;
    sums->unattributed += doubt - device->doubtful;
    device->doubtful = doubt;
}

static void record_sums(const Sums *sums)
{
    Device *device = sums->batch->device;
    const Account *now = cmt_account(sums->batch->ledger, device);
    int64_t other_before = now->balance.other_processes;
    int64_t unlisted = device->nvml_pid && device->context_count > 0
                           ? device->unlisted + device->doubtful + sums->managed
                           : CMT_UNKNOWN;
    if (sums->unattributed != now->balance.bytes[BUCKET_UNATTRIBUTED] ||
        sums->managed != now->balance.bytes[BUCKET_MANAGED] ||
        sums->other != now->balance.other_processes || unlisted != now->unlisted) {
        cmt_record(CMT_EVENT(LevelEvent, EVENT_LEVEL, device->ordinal, sums->unattributed,
                             sums->managed, sums->other, unlisted));
    }
    if (!sums->level->has_list || (!device->nvml_pid && device->context_count > 0)) {
        return;
    }
    /* A busy neighbour can free just what we take, so beside one an unchanged level proves nothing.
     * Most neighbours, such as a display, sit still. */
    enum {
        LISTS_TO_SEEM_IDLE = 32
    };
    bool has_moved =
        device->neighbours_hold != sums->listing.neighbours_hold || other_before != sums->other;
    device->still_lists = has_moved ? 0 : device->still_lists + 1;
    device->neighbours_hold = sums->listing.neighbours_hold;
    device->neighbour_count = sums->listing.neighbour_count;
    device->has_busy_neighbour =
        device->neighbour_count > 0 && device->still_lists < LISTS_TO_SEEM_IDLE;
    const NeighboursEvent *neighbours = &sums->level->neighbours;
    size_t size = neighbours->head.size - sizeof(Event);
    if (size != now->neighbour_count * sizeof(Neighbour) ||
        memcmp(neighbours->each, now->neighbours, size) != 0) {
        cmt_record(&neighbours->head);
    }
}

CMT_APART bool cmt_level_settle(Batch *batch, const Level *level)
{
    int64_t excess = 0;
    if (!cmt_level_excess(batch, level, &excess)) {
        return false;
    }
    Device *device = batch->device;
    Sums sums = start_sums(batch, level);
    sums.ours = excess;
    sums.rest -= excess;
    Claim claim = device->claim;
    device->claim = (Claim){0};
    if (device->has_destroyed_pool && sums.ours < 0 && !claim.site) {
        sums.ours += cmt_pools_shrink_destroyed(batch, -sums.ours);
    }
    if (claim.site && !claim.is_disputed && (!claim.context || claim.context->handle)) {
        pay_claim(&sums, &claim);
    }
    int64_t managed_before = sums.managed;
    if (device->has_managed) {
        place_managed(&sums);
    }
    sums.unattributed += sums.ours;
    int64_t other_before = sums.other;
    place_rest(&sums);

    const Call *call = batch->call;
    const Balance *balance = &cmt_account(batch->ledger, device)->balance;
    int64_t used_before = balance->used;
    record_sums(&sums);
    if (call && call->was_read_before && cmt_call_was_alone(call)) {
        bool drifted = sums.managed != managed_before && claim.account != ACCOUNT_MANAGED;
        batch->used_before += drifted ? sums.managed - managed_before : 0;
        batch->event.source =
            drifted || sums.other != other_before ? SOURCE_PROCESS : SOURCE_MEASURED;
    } else {
        /* What this found may have moved at any time since the last reading. */
        batch->used_before += balance->used - used_before;
        if (call && excess == 0 && batch->event.source != SOURCE_NONE) {
            batch->event.source = sums.rest == 0 ? SOURCE_MEASURED : SOURCE_PROCESS;
        }
    }
    return excess == 0;
}

void cmt_level_restart(Batch *batch, const Level *level)
{
    Device *device = batch->device;
    Sums sums = start_sums(batch, level);
    if (device->context_count == 0) {
        sums.rest += sums.unattributed + sums.managed;
        sums.unattributed = sums.managed = device->doubtful = 0;
    }
    if (level->is_valid) {
        place_rest(&sums);
    }
    record_sums(&sums);
}
