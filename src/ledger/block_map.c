/* Pictures of the most wasteful blocks. */
#include "ledger/internal.h"

static int64_t waste_of(const Block *block)
{
    return block->granularity + block->fragmentation;
}

static uint64_t overlap(uint64_t start, uint64_t size, uint64_t cell_start, uint64_t cell_size)
{
    uint64_t from = start > cell_start ? start : cell_start;
    uint64_t to = start + size < cell_start + cell_size ? start + size : cell_start + cell_size;
    return to > from ? to - from : 0;
}

static void draw(const Block *block, BlockMap *map)
{
    *map = (BlockMap){.site = block->pieces->share->site,
                      .count = block->count,
                      .size = block->shape.size,
                      .requested = block->requested,
                      .padded = block->padded,
                      .mark = block->shape.mark};
    uint64_t cell_size = cmt_cell_size(map);
    for (const Piece *piece = block->pieces; piece; piece = piece->next) {
        uint64_t start = piece->address - block->shape.base;
        for (uint64_t cell = start / cell_size; cell * cell_size < start + piece->padded; cell++) {
            uint64_t at = cell * cell_size;
            map->cells[cell].requested += overlap(start, piece->requested, at, cell_size);
            map->cells[cell].padded += overlap(start, piece->padded, at, cell_size);
        }
    }
}

size_t cmt_map_blocks(const Ledger *ledger, unsigned device, BlockMap maps[MAPPED_BLOCKS],
                      uint64_t *steps)
{
    const Block *worst[MAPPED_BLOCKS + 1];
    size_t count = 0;
    for (const Block *block = ledger->blocks; block; block = block->hh.next) {
        if (!block->pieces || block->shape.head.device != device || waste_of(block) <= 0) {
            continue;
        }
        size_t at = count;
        for (; at > 0 && waste_of(worst[at - 1]) < waste_of(block); at--) {
            worst[at] = worst[at - 1];
        }
        worst[at] = block;
        count += count < MAPPED_BLOCKS;
    }
    *steps = HASH_COUNT(ledger->blocks);
    for (size_t i = 0; i < count; i++) {
        draw(worst[i], &maps[i]);
        *steps += worst[i]->count + BLOCK_CELLS;
    }
    return count;
}
