/* The names of code addresses, each looked up once however many reports need it. */
#ifndef CMT_COMPOSE_NAMES_H
#define CMT_COMPOSE_NAMES_H

#include "symbols/resolve.h"

typedef struct {
    Arena *arena; /* holds the names */
    struct Name *known;
} NameCache; /* Start from {arena}. */

/* As cmt_resolve_addresses, with names that are UTF-8 and of bounded length. */
void cmt_names_resolve(NameCache *cache, const char *path, const char *build_id,
                       CodeAddress *addresses, size_t count);
/* The names stay in the arena. */
void cmt_names_close(NameCache *cache);

#endif
