/* What is held without a block: see ObjectKind. */
#include "base/hot.h"
#include "ledger/internal.h"

#include <stdlib.h>

CMT_APART Object *cmt_ledger_object(const Ledger *ledger, uint64_t key)
{
    Object *object = NULL;
    HASH_FIND(hh, ledger->objects, &key, sizeof key, object);
    return object;
}

static void count_object(Ledger *ledger, const ObjectEvent *object, int64_t sign)
{
    Holding *holding = cmt_holding(ledger, object->site);
    Account *now = &cmt_book_of(ledger, object->site)->now;
    int64_t bytes = sign * (int64_t)object->bytes;
    holding->live_count += object->kind == OBJECT_MAPPING ? 0 : sign;
    switch (object->kind) {
    case OBJECT_MANAGED:
        holding->managed_requested += bytes;
        now->managed_requested += bytes;
        break;
    case OBJECT_IMPORT:
    case OBJECT_IMPORTED_PHYSICAL:
        holding->imported += bytes;
        now->imported += bytes;
        break;
    case OBJECT_ARRAY:
    case OBJECT_PHYSICAL:
        cmt_site_add(ledger, object->site, BUCKET_REQUESTED, bytes);
        break;
    default:
        break;
    }
}

void cmt_objects_remove(Ledger *ledger, Object *object)
{
    count_object(ledger, &object->state, -1);
    HASH_DEL(ledger->objects, object);
    free(object);
}

CMT_APART bool cmt_objects_add(Ledger *ledger, const ObjectEvent *event)
{
    if (event->kind >= OBJECT_KIND_COUNT) {
        return false;
    }
    Object *object = cmt_ledger_object(ledger, event->key);
    if (object) {
        cmt_objects_remove(ledger, object);
    }
    object = malloc(sizeof *object);
    if (!object) {
        return false;
    }
    object->state = *event;
    HASH_ADD(hh, ledger->objects, state.key, sizeof(uint64_t), object);
    if (!CMT_WAS_ADDED(object)) {
        free(object);
        return false;
    }
    count_object(ledger, event, 1);
    return true;
}

CMT_APART void cmt_objects_release(Ledger *ledger, Object *object)
{
    while (object && --object->state.references == 0) {
        const ObjectEvent *state = &object->state;
        uint64_t target = state->target;
        ledger->released = (Released){state->bytes, state->born, state->site};
        cmt_objects_remove(ledger, object);
        object = target ? cmt_ledger_object(ledger, target) : NULL;
    }
}
