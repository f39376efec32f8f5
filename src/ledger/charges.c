/* Measured costs that no pointer stands for: the context's items, and the waste of arrays. */
#include "base/hot.h"
#include "ledger/internal.h"

#include <stdlib.h>

static void adjust(Ledger *ledger, Charge *charge, int64_t bytes)
{
    uint32_t account = charge->state.account;
    Bucket bucket = account == ACCOUNT_ARRAY_PADDING ? BUCKET_GRANULARITY
                    : account == ACCOUNT_ARRAY_HOLES ? BUCKET_FRAGMENTATION
                                                     : BUCKET_CONTEXT;
    charge->state.bytes += bytes;
    cmt_site_add(ledger, charge->state.site, bucket, bytes);
    if (bucket == BUCKET_CONTEXT) {
        cmt_book_of(ledger, charge->state.site)->now.context[account] += bytes;
    }
}

void cmt_charges_remove(Ledger *ledger, Charge *charge)
{
    adjust(ledger, charge, -charge->state.bytes);
    DL_DELETE(cmt_book_of(ledger, charge->state.site)->charges, charge);
    free(charge);
}

static Charge *older(const DeviceBook *book, const Charge *charge)
{
    return charge == book->charges ? NULL : charge->prev;
}

static Charge *newest(const DeviceBook *book)
{
    return book->charges ? book->charges->prev : NULL;
}

/* Returns what is still to be given back. */
static int64_t give_back(Ledger *ledger, const ChargeEvent *event, int64_t bytes, bool own_only)
{
    DeviceBook *book = ledger->devices[event->head.device];
    for (Charge *charge = newest(book), *next; charge && bytes > 0; charge = next) {
        next = older(book, charge);
        if (charge->state.account != event->account || charge->state.context != event->context ||
            (own_only && charge->state.site != event->site)) {
            continue;
        }
        if (charge->state.bytes > bytes) {
            adjust(ledger, charge, -bytes);
            return 0;
        }
        bytes -= charge->state.bytes;
        cmt_charges_remove(ledger, charge);
    }
    return bytes;
}

CMT_APART bool cmt_charges_add(Ledger *ledger, const ChargeEvent *event)
{
    if (event->account >= ITEM_COUNT && event->account != ACCOUNT_ARRAY_PADDING &&
        event->account != ACCOUNT_ARRAY_HOLES) {
        return false;
    }
    if (event->bytes <= 0) {
        give_back(ledger, event, give_back(ledger, event, -event->bytes, true), false);
        return true;
    }
    DeviceBook *book = ledger->devices[event->head.device];
    /* A site that has been charged before has a holding; most have none, and need no search. */
    const int64_t *held = ledger->sites[event->site].now.bytes;
    bool is_new = !held[BUCKET_CONTEXT] && !held[BUCKET_GRANULARITY] && !held[BUCKET_FRAGMENTATION];
    Charge *charge = is_new ? NULL : newest(book);
    while (charge &&
           (charge->state.site != event->site || charge->state.account != event->account ||
            charge->state.context != event->context)) {
        charge = older(book, charge);
    }
    if (!charge) {
        charge = malloc(sizeof *charge);
        if (!charge) {
            return false;
        }
        charge->state = *event;
        charge->state.bytes = 0;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the head's prev is the tail
        DL_APPEND(book->charges, charge);
    }
    adjust(ledger, charge, event->bytes);
    return true;
}
