/* Ranges of different times overlap, so no one order sorts them. A range of up to 2^k bytes is
 * filed in the cell of 2^k bytes where it starts; an address is then in that cell or the next. */
#include "cupti/ranges.h"

#include <stdlib.h>

typedef struct RangeCell {
    UT_hash_handle hh;
    uint64_t key;
    Range *ranges;
} RangeCell;

static unsigned size_class(const Range *range)
{
    return 64 - (unsigned)__builtin_clzll(range->end - range->start - 1);
}

static uint64_t cell_key(unsigned class, uint64_t address)
{
    return address >> class << class | class;
}

static RangeCell *find_cell(const Ranges *ranges, uint64_t key)
{
    RangeCell *cell = NULL;
    HASH_FIND(hh, ranges->cells, &key, sizeof key, cell);
    return cell;
}

static RangeCell *find_or_add_cell(Ranges *ranges, uint64_t key)
{
    RangeCell *cell = find_cell(ranges, key);
    if (!cell && (cell = calloc(1, sizeof *cell))) {
        cell->key = key;
        HASH_ADD(hh, ranges->cells, key, sizeof key, cell);
        if (!CMT_WAS_ADDED(cell)) {
            free(cell);
            return NULL;
        }
    }
    return cell;
}

// NOLINTBEGIN(clang-analyzer-core.NullDereference): what is removed is in its table and list
static void forget(Ranges *ranges, Range *range)
{
    RangeCell *cell = find_cell(ranges, cell_key(size_class(range), range->start));
    DL_DELETE2(cell->ranges, range, newer, older);
    if (!cell->ranges) {
        HASH_DEL(ranges->cells, cell);
        free(cell);
    }
    DL_DELETE(ranges->all, range);
    ranges->count--;
    free(range);
}
// NOLINTEND(clang-analyzer-core.NullDereference)

static void sweep(Ranges *ranges, const Ledger *ledger)
{
    Range *range = ranges->all;
    for (size_t left = ranges->count; range && left > RECENT_RANGES; left--) {
        Range *next = range->next;
        const Object *object = cmt_ledger_object(ledger, range->address);
        if (!object || object->state.born != range->born) {
            forget(ranges, range);
        }
        range = next;
    }
    ranges->count_after_sweep = ranges->count;
}

bool cmt_ranges_add(Ranges *ranges, const Ledger *ledger, const ObjectEvent *object, uint64_t time)
{
    if (object->bytes == 0) {
        return true;
    }
    Range *range = malloc(sizeof *range);
    if (!range) {
        return false;
    }
    *range = (Range){
        .address = object->key,
        .born = object->born,
        .start = object->key / MANAGED_PAGE * MANAGED_PAGE,
        .end = (object->key + object->bytes + MANAGED_PAGE - 1) / MANAGED_PAGE * MANAGED_PAGE,
        .made = time,
        .freed = UINT64_MAX,
        .site = object->site,
        .device = object->head.device,
    };
    RangeCell *cell = find_or_add_cell(ranges, cell_key(size_class(range), range->start));
    if (!cell) {
        free(range);
        return false;
    }
    DL_PREPEND2(cell->ranges, range, newer, older);
    DL_APPEND(ranges->all, range);
    ranges->size_classes |= UINT64_C(1) << size_class(range);
    if (++ranges->count > 2 * ranges->count_after_sweep) {
        sweep(ranges, ledger);
    }
    return true;
}

typedef struct {
    uint64_t address, time;
    bool by_pointer; /* only a range that was allocated at this very address, by this time */
    Range *best;
    uint64_t distance; /* from its lifetime to `time` */
} Search;

static void search_cell(Search *search, const RangeCell *cell)
{
    uint64_t time = search->time;
    for (Range *range = cell ? cell->ranges : NULL; range; range = range->older) {
        if (search->by_pointer ? range->address != search->address || range->made > time
                               : search->address < range->start || search->address >= range->end) {
            continue;
        }
        uint64_t distance = time < range->made    ? range->made - time
                            : time > range->freed ? time - range->freed
                                                  : 0;
        if (distance < search->distance ||
            (distance == search->distance && search->best && range->born > search->best->born)) {
            search->best = range;
            search->distance = distance;
        }
        if (distance == 0) {
            return;
        }
    }
}

static Range *search_all(const Ranges *ranges, Search search)
{
    for (uint64_t left = ranges->size_classes; left; left &= left - 1) {
        unsigned class = (unsigned)__builtin_ctzll(left);
        uint64_t before = search.address - (UINT64_C(1) << class);
        search_cell(&search, find_cell(ranges, cell_key(class, search.address)));
        search_cell(&search, find_cell(ranges, cell_key(class, before)));
    }
    return search.best;
}

void cmt_ranges_note_free(Ranges *ranges, uint64_t address, uint64_t time)
{
    Range *range = search_all(ranges, (Search){address, time, .by_pointer = true, .distance = 1});
    if (range) {
        range->freed = time;
    }
}

const Range *cmt_ranges_find(const Ranges *ranges, uint64_t address, uint64_t time)
{
    return search_all(ranges, (Search){address, time, .distance = CLOCK_SLACK_NS});
}
