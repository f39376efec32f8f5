/* The rule of cuMemAlloc: small requests share blocks, and a large one gets its own. */
#include "driver/memory.h"

#include <sys/mman.h>

/* Where the host maps nothing, with or without a sanitizer. */
#define FIRST_ADDRESS (UINT64_C(1) << 45)
#define ADDRESS_BYTES (UINT64_C(1) << 45)

static Space address_space;

uint64_t cmt_block_next_id(void)
{
    static uint64_t next = 50;
    return next++;
}

Span *cmt_addresses_take(uint64_t size)
{
    if (!address_space.clock) {
        cmt_space_add(&address_space, FIRST_ADDRESS, ADDRESS_BYTES, NULL);
    }
    return size <= ADDRESS_BYTES ? cmt_space_take(&address_space, round_up(size, PAGE)) : NULL;
}

void cmt_addresses_give(Span *addresses)
{
    cmt_space_give(&address_space, addresses);
}

/* Host memory that starts on a device page; 0 if there is none. */
static uint64_t map_host(uint64_t size)
{
    char *mapped = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) {
        return 0;
    }
    size_t lead = -(uintptr_t)mapped % PAGE;
    if (lead) {
        munmap(mapped, lead);
    }
    munmap(mapped + lead + size, PAGE - lead);
    return (uintptr_t)mapped + lead;
}

static Block *open_managed(Device *device, uint64_t size)
{
    int64_t cost = cmt_card()->eager_managed_step ? (int64_t)size : 0;
    if (cmt_device_pay_uncharged(device, cost) != CUDA_SUCCESS) {
        return NULL;
    }
    uint64_t base = map_host(size);
    if (!base) {
        cmt_device_pay_uncharged(device, -cost);
        return NULL;
    }
    Block *block = cmt_zeroed(1, sizeof *block);
    *block = (Block){{cmt_block_next_id(), base, size}, device, .paid = cost};
    block->touched_pages = cost ? NULL : cmt_zeroed(size / PAGE + 1, sizeof(bool));
    return block;
}

static Block *open_block(Device *device, uint64_t size)
{
    Span *addresses = cmt_addresses_take(size);
    if (!addresses) {
        return NULL;
    }
    if (cmt_device_pay(device, (int64_t)size) != CUDA_SUCCESS) {
        cmt_addresses_give(addresses);
        return NULL;
    }
    Block *block = cmt_zeroed(1, sizeof *block);
    *block = (Block){
        {cmt_block_next_id(), addresses->start, size}, device, addresses, .paid = (int64_t)size};
    return block;
}

static void close_block(Block *block)
{
    if (block->addresses) {
        cmt_device_pay(block->device, -block->paid);
        cmt_addresses_give(block->addresses);
    } else {
        cmt_device_pay_uncharged(block->device, -block->paid);
        cmt_managed_forget(block);
        munmap((void *)block->extent.base, block->extent.size);
    }
    free(block->touched_pages);
    free(block);
}

CUresult cmt_piece_take(Context *context, Space *space, uint64_t size, Piece *piece)
{
    NEED(size <= LARGEST_REQUEST, OUT_OF_MEMORY);
    const Card *card = cmt_card();
    bool managed = space == &context->managed;
    Block *(*open)(Device *, uint64_t) = managed ? open_managed : open_block;
    size =
        round_up(size, managed && card->eager_managed_step ? card->eager_managed_step : ALIGNMENT);
    if (size > (uint64_t)card->small_block) {
        Block *block = open(context->device, round_up(size, card->large_step));
        NEED(block, OUT_OF_MEMORY);
        *piece = (Piece){.address = block->extent.base, .block = block};
        return CUDA_SUCCESS;
    }
    Span *span = cmt_space_take(space, size);
    if (!span) {
        Block *block = open(context->device, card->small_block);
        NEED(block, OUT_OF_MEMORY);
        cmt_space_add(space, block->extent.base, block->extent.size, block);
        span = cmt_space_take(space, size);
    }
    *piece = (Piece){span->start, span->region, space, span};
    return CUDA_SUCCESS;
}

void cmt_piece_give(const Piece *piece)
{
    if (piece->span) {
        Span *whole = cmt_space_give(piece->space, piece->span);
        if (!whole) {
            return;
        }
        cmt_space_drop(piece->space, whole);
    }
    close_block(piece->block);
}
