/* Allocations in blocks, and blocks in pools: requested, granularity, fragmentation, pool cache.
 * A device's totals are always current. Sites' shares of waste are split only when they are
 * needed, and only for the blocks that changed. */
#include "base/hot.h"
#include "ledger/internal.h"

#include <stdlib.h>

static DeviceBook *book_of_block(const Ledger *ledger, const Block *block)
{
    return ledger->devices[block->shape.head.device];
}

static void put_aside(void **spare, void *item)
{
    if (*spare) {
        free(item);
    } else {
        *spare = item;
    }
}

static void *take(void **spare, size_t size)
{
    void *item = *spare;
    *spare = NULL;
    return item ? item : malloc(size);
}

static void update_cache(Ledger *ledger, Pool *pool)
{
    int64_t cache = pool->state.reserved > pool->live ? pool->state.reserved - pool->live : 0;
    if (pool->state.site) {
        cmt_site_add(ledger, pool->state.site, BUCKET_POOL_CACHE, cache - pool->cache);
        pool->cache = cache;
    }
}

static bool is_empty(const Pool *pool)
{
    return pool->live == 0 && pool->state.reserved == 0;
}

/* An empty pool is as good as none: it is dropped, and its owner with it. */
static Pool *find_or_add_pool(DeviceBook *book, uint16_t device, uint64_t id)
{
    Pool **link = &book->pools;
    while (*link && ((*link)->state.pool != id || is_empty(*link))) {
        Pool *pool = *link;
        if (is_empty(pool)) {
            *link = pool->next;
            free(pool);
        } else {
            link = &pool->next;
        }
    }
    if (!*link && (*link = calloc(1, sizeof(Pool)))) {
        (*link)->state = (PoolEvent){.head = {EVENT_POOL, device, sizeof(PoolEvent)}, .pool = id};
    }
    return *link;
}

CMT_APART bool cmt_blocks_set_pool(Ledger *ledger, const PoolEvent *event)
{
    uint16_t device = event->head.device;
    Pool *pool = find_or_add_pool(ledger->devices[device], device, event->pool);
    if (!pool) {
        return false;
    }
    if (event->site) {
        pool->state.reserved = 0;
        update_cache(ledger, pool);
        pool->state.site = event->site;
    }
    pool->state.reserved = event->reserved;
    update_cache(ledger, pool);
    return true;
}

static void set_waste(DeviceBook *book, Block *block, int64_t granularity, int64_t fragmentation)
{
    cmt_book_add(book, BUCKET_GRANULARITY, granularity - block->granularity);
    cmt_book_add(book, BUCKET_FRAGMENTATION, fragmentation - block->fragmentation);
    block->granularity = granularity;
    block->fragmentation = fragmentation;
}

static void update_waste(DeviceBook *book, Block *block)
{
    /* Padded passes the mark only while another thread's free is yet to be recorded. */
    uint64_t holes = block->shape.mark > block->padded ? block->shape.mark - block->padded : 0;
    set_waste(book, block, (int64_t)(block->shape.size - block->requested - holes), (int64_t)holes);
    if (!block->prev) {
        DL_APPEND(book->unsplit, block);
    }
}

CMT_APART bool cmt_blocks_open(Ledger *ledger, const BlockEvent *event)
{
    if (!event->id || event->size == 0 || event->size > INT64_MAX / 2 ||
        cmt_ledger_block(ledger, event->id)) {
        return false;
    }
    DeviceBook *book = ledger->devices[event->head.device];
    Pool *pool = event->pool ? find_or_add_pool(book, event->head.device, event->pool) : NULL;
    Block *block = event->pool && !pool ? NULL : take(&ledger->spare_block, sizeof *block);
    if (!block) {
        return false;
    }
    *block = (Block){.shape = *event, .pool = pool};
    HASH_ADD(hh, ledger->blocks, shape.id, sizeof(uint64_t), block);
    if (!CMT_WAS_ADDED(block)) {
        free(block);
        return false;
    }
    int64_t size = (int64_t)event->size;
    if (pool) {
        pool->live += size;
        update_cache(ledger, pool);
    } else if (!book->history.smallest_block || size < book->history.smallest_block) {
        book->history.smallest_block = size;
    }
    return true;
}

static void set_share(Ledger *ledger, Share *share, int64_t granularity, int64_t fragmentation)
{
    int64_t *bytes = cmt_holding(ledger, share->site)->bytes;
    bytes[BUCKET_GRANULARITY] += granularity - share->granularity;
    bytes[BUCKET_FRAGMENTATION] += fragmentation - share->fragmentation;
    share->granularity = granularity;
    share->fragmentation = fragmentation;
}

static void count_piece(Ledger *ledger, const Piece *piece, int64_t sign)
{
    Share *share = piece->share;
    share->count += sign;
    share->padded += sign * piece->padded;
    share->block->count += sign;
    share->block->padded += sign * piece->padded;
    share->block->requested += sign * piece->requested;
    cmt_site_add(ledger, share->site, BUCKET_REQUESTED, sign * (int64_t)piece->requested);
    ledger->sites[share->site].now.live_count += piece->flags & PIECE_FOLLOWS ? 0 : sign;
}

static void remove_piece(Ledger *ledger, Block *block, Piece *piece)
{
    Share *share = piece->share;
    count_piece(ledger, piece, -1);
    HASH_DEL(ledger->pieces, piece);
    DL_DELETE(block->pieces, piece);
    put_aside(&ledger->spare_piece, piece);
    if (share->count == 0) {
        set_share(ledger, share, 0, 0);
        LL_DELETE(block->shares, share);
        put_aside(&ledger->spare_share, share);
    }
}

CMT_APART void cmt_blocks_close(Ledger *ledger, Block *block)
{
    while (block->pieces) {
        remove_piece(ledger, block, block->pieces);
    }
    DeviceBook *book = book_of_block(ledger, block);
    set_waste(book, block, 0, 0);
    if (block->prev) {
        DL_DELETE(book->unsplit, block);
    }
    if (block->pool) {
        block->pool->live -= (int64_t)block->shape.size;
        update_cache(ledger, block->pool);
    }
    HASH_DEL(ledger->blocks, block);
    put_aside(&ledger->spare_block, block);
}

void cmt_blocks_release(Ledger *ledger, Piece *piece)
{
    ledger->released = (Released){.born = piece->born, .site = piece->share->site};
    while (piece && piece->born == ledger->released.born) {
        Block *block = piece->share->block;
        uint64_t next = piece->flags & PIECE_CONTINUES ? piece->address + piece->padded : 0;
        ledger->released.requested += piece->requested;
        remove_piece(ledger, block, piece);
        if (block->count == 0) {
            cmt_blocks_close(ledger, block);
        } else {
            update_waste(book_of_block(ledger, block), block);
        }
        piece = next ? cmt_ledger_piece(ledger, next) : NULL;
    }
}

static Share *find_or_add_share(Ledger *ledger, Block *block, uint32_t site)
{
    Share *share = NULL;
    LL_SEARCH_SCALAR(block->shares, share, site, site);
    if (!share && (share = take(&ledger->spare_share, sizeof *share))) {
        *share = (Share){.block = block, .site = site};
        LL_PREPEND(block->shares, share);
    }
    return share;
}

bool cmt_blocks_add_piece(Ledger *ledger, const PieceEvent *event)
{
    Block *block = cmt_ledger_block(ledger, event->block);
    if (!block || block->shape.head.device != event->head.device || !event->address ||
        event->padded == 0 || event->padded > block->shape.size ||
        event->address - block->shape.base > block->shape.size - event->padded) {
        return false;
    }
    Piece *stale = cmt_ledger_piece(ledger, event->address);
    if (stale) {
        /* Its free is yet to be recorded. The block must outlast it. */
        block->count++;
        cmt_blocks_release(ledger, stale);
        block->count--;
    }
    Piece *piece = take(&ledger->spare_piece, sizeof *piece);
    if (!piece) {
        return false;
    }
    piece->address = event->address;
    piece->requested = event->requested;
    piece->padded = event->padded;
    piece->born = event->born;
    piece->flags = event->flags;
    HASH_ADD(hh, ledger->pieces, address, sizeof(uint64_t), piece);
    if (!CMT_WAS_ADDED(piece) || !(piece->share = find_or_add_share(ledger, block, event->site))) {
        if (CMT_WAS_ADDED(piece)) {
            HASH_DEL(ledger->pieces, piece);
        }
        free(piece);
        return false;
    }
    DL_APPEND(block->pieces, piece);
    count_piece(ledger, piece, 1);
    if (block->pool && !block->pool->state.site) {
        /* Another thread's call saw the pool grow first, and could name no owner. */
        block->pool->state.site = event->site;
        update_cache(ledger, block->pool);
    }
    uint64_t end = event->address - block->shape.base + event->padded;
    if (end > block->shape.mark) {
        block->shape.mark = end;
    }
    update_waste(book_of_block(ledger, block), block);
    return true;
}

static int64_t portion(int64_t bytes, const Share *share)
{
    uint64_t whole = share->block->padded;
    return whole ? (int64_t)((__int128)bytes * share->padded / whole) : 0;
}

static void split_waste(Ledger *ledger, const Block *block)
{
    Share *oldest = block->pieces->share;
    int64_t granularity_left = block->granularity;
    int64_t fragmentation_left = block->fragmentation;
    for (Share *share = block->shares; share; share = share->next) {
        if (share != oldest) {
            set_share(ledger, share, portion(block->granularity, share),
                      portion(block->fragmentation, share));
            granularity_left -= share->granularity;
            fragmentation_left -= share->fragmentation;
        }
    }
    set_share(ledger, oldest, granularity_left, fragmentation_left);
}

void cmt_blocks_split_waste(Ledger *ledger, DeviceBook *book)
{
    for (Block *block = book->unsplit; block; block = block->next) {
        if (block->pieces) {
            split_waste(ledger, block);
        }
        block->prev = NULL;
    }
    book->unsplit = NULL;
}

Block *cmt_ledger_block_around(const Ledger *ledger, uint64_t address)
{
    Block *block = ledger->blocks;
    while (block && address - block->shape.base >= block->shape.size) {
        block = block->hh.next;
    }
    return block;
}
