#include "compose/names.h"

#include "base/table.h"
#include "base/text.h"

#include <stdbool.h>

typedef struct {
    uint64_t module, offset;
} NameKey;

typedef struct Name {
    UT_hash_handle hh;
    NameKey key;
    CodeAddress address;
} Name;

/* Template instances can run to many kilobytes. */
static const char *tidy(Arena *arena, const char *text)
{
    enum {
        LONGEST = 1000
    };
    bool is_long = text && strlen(text) > LONGEST;
    return cmt_text_utf8(arena, is_long ? cmt_arena_printf(arena, "%.*s...", LONGEST, text) : text);
}

static const Name *find(const NameCache *cache, NameKey key)
{
    const Name *name = NULL;
    HASH_FIND(hh, cache->known, &key, sizeof key, name);
    return name;
}

static void keep(NameCache *cache, uint64_t module, const CodeAddress *address)
{
    Name *name = CMT_NEW(cache->arena, Name, 1);
    *name = (Name){.key = {module, address->offset}, .address = *address};
    CMT_EACH (place, name->address.places) {
        place->function = tidy(cache->arena, place->function);
        place->file = tidy(cache->arena, place->file);
    }
    HASH_ADD(hh, cache->known, key, sizeof name->key, name);
}

void cmt_names_resolve(NameCache *cache, const char *path, const char *build_id,
                       CodeAddress *addresses, size_t count)
{
    uint64_t module =
        cmt_mix(cmt_hash(path, strlen(path)), build_id ? cmt_hash(build_id, strlen(build_id)) : 0);
    Arena scratch = {0};
    CMT_LIST(CodeAddress) unknown = {0};
    for (size_t i = 0; i < count; i++) {
        const Name *name = find(cache, (NameKey){module, addresses[i].offset});
        if (name) {
            addresses[i] = name->address;
        } else {
            CMT_PUSH(&scratch, unknown)->offset = addresses[i].offset;
        }
    }
    if (unknown.count > 0) {
        cmt_resolve_addresses(cache->arena, path, build_id, unknown.items, unknown.count);
    }
    for (size_t i = 0, next = 0; i < count && next < unknown.count; i++) {
        if (addresses[i].offset == unknown.items[next].offset) {
            keep(cache, module, &unknown.items[next]);
            addresses[i] = unknown.items[next++];
        }
    }
    cmt_arena_free(&scratch);
}

void cmt_names_close(NameCache *cache)
{
    HASH_CLEAR(hh, cache->known);
}
