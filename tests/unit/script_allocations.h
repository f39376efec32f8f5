/* The steps of script.h that have to do with blocks and pools. */

static inline int pool_of(int block)
{
    return block < PLAIN_BLOCKS ? -1 : (block - PLAIN_BLOCKS) / CHUNKS;
}

static inline void close_empty_blocks(ModelDevice *device)
{
    for (int block = 0; block < BLOCKS; block++) {
        int64_t padded = 0;
        for (int i = 0; i < ALLOCATIONS; i++) {
            padded += overlap(device->allocations[i].start, device->allocations[i].padded, block);
        }
        device->blocks[block] = padded ? device->blocks[block] : (ModelBlock){0};
    }
}

/* Another thread's call may be the first to see a pool grow, and then no site is named. */
static inline void set_reserved(Script *script, int pool, int64_t reserved, bool names_site)
{
    TELL(PoolEvent, EVENT_POOL, .pool = (uint64_t)pool + 1, .reserved = reserved,
         .site = names_site ? this_site(script) : 0);
    int *owner = &script->device->pools[pool].owner;
    *owner = reserved == 0 ? -1 : names_site ? script->site : *owner;
    script->device->pools[pool].reserved = reserved;
}

static inline void resize_pool(Script *script)
{
    int pool = PICK(POOLS);
    int64_t reserved = open_chunk_bytes(script->device, pool) + PICK(3) / 2 * BLOCK_SIZE;
    set_reserved(script, pool, reserved, reserved > script->device->pools[pool].reserved);
}

static inline void place(Script *script, ModelAllocation *slot, ModelAllocation new)
{
    ModelDevice *device = script->device;
    int first = (int)(new.start / BLOCK_SIZE);
    int last = (int)((new.start + new.padded - 1) / BLOCK_SIZE);
    int pool = pool_of(first);
    int64_t needed = pool < 0 ? 0 : open_chunk_bytes(device, pool);
    for (int block = first; block <= last; block++) {
        needed += device->blocks[block].id ? 0 : BLOCK_SIZE;
    }
    if (pool >= 0 && needed > device->pools[pool].reserved) {
        set_reserved(script, pool, needed + PICK(2) * BLOCK_SIZE, PICK(4) > 0);
        int *owner = &device->pools[pool].owner;
        *owner = *owner < 0 ? script->site : *owner;
    }
    for (int block = first; block <= last; block++) {
        ModelBlock *it = &device->blocks[block];
        int64_t base = (int64_t)block * BLOCK_SIZE;
        if (!it->id) {
            *it = (ModelBlock){++script->last_block, 0, pool < 0 ? pick_context(script) : 0};
            TELL(BlockEvent, EVENT_BLOCK, .id = it->id, .base = address_of(script, base),
                 .size = BLOCK_SIZE, .pool = (uint64_t)(pool + 1),
                 .context = (uint64_t)it->context);
        }
        int64_t start = block == first ? new.start : base;
        int64_t padded = overlap(new.start, new.padded, block);
        it->mark = start + padded - base > it->mark ? start + padded - base : it->mark;
        TELL(PieceEvent, EVENT_PIECE, .site = this_site(script),
             .flags = (block > first ? PIECE_FOLLOWS : 0) | (block < last ? PIECE_CONTINUES : 0),
             .block = it->id, .address = address_of(script, start),
             .requested = (uint64_t)overlap(new.start, new.requested, block),
             .padded = (uint64_t)padded, .born = new.born);
    }
    *slot = new;
}

static inline ModelAllocation new_allocation(Script *script, int64_t start, int64_t most)
{
    int64_t requested = 1 + PICK(most);
    return (ModelAllocation){start, requested, (requested + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT,
                             script->seq + 1, script->site};
}

static inline void allocate(Script *script)
{
    int64_t start = (int64_t)PICK(BLOCKS * BLOCK_SIZE / ALIGNMENT) * ALIGNMENT;
    int block = (int)(start / BLOCK_SIZE);
    int end = pool_of(block) < 0 ? block + 1 : PLAIN_BLOCKS + (pool_of(block) + 1) * CHUNKS;
    int64_t room = (int64_t)end * BLOCK_SIZE - start;
    ModelAllocation new = new_allocation(script, start, room > 1024 && PICK(3) ? 1024 : room);
    ModelAllocation *slot = NULL;
    for (int i = 0; i < ALLOCATIONS; i++) {
        ModelAllocation *it = &script->device->allocations[i];
        if (it->padded && it->start < start + new.padded &&start < it->start + it->padded) {
            return;
        }
        slot = it->padded || slot ? slot : it;
    }
    if (slot) {
        place(script, slot, new);
    }
}

/* Now and then all of them, so that pools run empty. */
static inline void free_allocation(Script *script)
{
    int chosen = PICK(ALLOCATIONS);
    bool frees_all = PICK(30) == 0;
    for (int i = 0; i < ALLOCATIONS; i++) {
        ModelAllocation *it = &script->device->allocations[i];
        if (it->padded && (frees_all || i == chosen)) {
            TELL(KeyEvent, EVENT_RELEASE, address_of(script, it->start), script->seq);
            *it = (ModelAllocation){0};
        }
    }
    close_empty_blocks(script->device);
}

/* Another thread is given the address, and is recorded, before the free is. */
static inline void free_too_late(Script *script)
{
    ModelAllocation *it = &script->device->allocations[PICK(ALLOCATIONS / 2)];
    if (it->padded) {
        ModelAllocation new = new_allocation(script, it->start, it->padded);
        /* The driver keeps the first block, and its mark; those after it may go. */
        it->padded = overlap(it->start, it->padded, (int)(it->start / BLOCK_SIZE));
        close_empty_blocks(script->device);
        place(script, it, new);
        TELL(KeyEvent, EVENT_RELEASE, address_of(script, new.start), script->seq);
    }
}
