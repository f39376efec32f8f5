#include "stack/shortcut.h"

#include "base/table.h"
#include "stack/unwind.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    CHAINS = 1024,
    LONGEST_CHAIN = 32,
    MOST_BYTES = 4 << 20,
};

typedef struct Shortcut {
    const struct Shortcut *next;
    const void *frame;
    Stack stack;
    uint32_t chain_length, count;
    struct {
        const void *address;
        size_t offset;
    } slots[];
} Shortcut;

static const Shortcut *_Atomic chains[CHAINS];
static atomic_size_t bytes_used;

static const Shortcut *_Atomic *chain_of(Caller caller)
{
    return &chains[cmt_mix((uintptr_t)caller.frame, (uintptr_t)caller.return_address) % CHAINS];
}

/* Innermost first: a slot is read only once the frames inside it are known to be there. */
__attribute__((no_sanitize("address", "thread"))) static bool matches(const Shortcut *shortcut)
{
    const char *first_slot = (const char *)shortcut->frame - sizeof(void *);
    for (uint32_t i = 0; i < shortcut->count; i++) {
        if (*(const void *const *)(first_slot + shortcut->slots[i].offset) !=
            shortcut->slots[i].address) {
            return false;
        }
    }
    return true;
}

bool cmt_shortcut_find(Caller caller, Stack *stack)
{
    const Shortcut *shortcut = atomic_load_explicit(chain_of(caller), memory_order_acquire);
    for (; shortcut; shortcut = shortcut->next) {
        if (shortcut->frame == caller.frame && matches(shortcut)) {
            *stack = shortcut->stack;
            return true;
        }
    }
    return false;
}

void cmt_shortcut_add(Caller caller, const void *const *addresses, size_t count, Stack stack)
{
    const Shortcut *next = *chain_of(caller);
    uint32_t offsets[MOST_NATIVE_FRAMES];
    if (bytes_used > MOST_BYTES || (next && next->chain_length == LONGEST_CHAIN) ||
        !cmt_unwind_find_slots(caller, addresses, count, offsets)) {
        return;
    }
    size_t size = sizeof(Shortcut) + count * sizeof next->slots[0];
    Shortcut *shortcut = malloc(size);
    if (!shortcut) {
        return;
    }
    *shortcut = (Shortcut){next, caller.frame, stack, next ? next->chain_length + 1 : 1, count};
    for (size_t i = 0; i < count; i++) {
        shortcut->slots[i].address = addresses[i];
        shortcut->slots[i].offset = offsets[i];
    }
    if (atomic_compare_exchange_strong(chain_of(caller), &next, shortcut)) {
        bytes_used += size;
    } else {
        free(shortcut);
    }
}

void cmt_shortcut_forget_all(void)
{
    for (size_t i = 0; i < CHAINS; i++) {
        chains[i] = NULL;
    }
}
