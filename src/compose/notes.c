#include "base/text.h"
#include "compose/internal.h"

#include <stdlib.h>

/* The string at `*at`, or "" if the note ends first. */
static const char *next_string(Composer *composer, const StringsNote *note, size_t *at)
{
    size_t size = note->head.size - sizeof *note;
    size_t start = *at < size ? *at : size;
    size_t length = strnlen(note->strings + start, size - start);
    *at = start + length + 1;
    return memcpy(cmt_arena_alloc(composer->arena, length + 1, 1), note->strings + start, length);
}

static void read_note(Composer *composer, const Event *note)
{
    Arena *arena = composer->arena;
    size_t at = 0;
    const char *first = NULL;
    const char *second = NULL;
    if (note->type <= NOTE_MODULE) {
        first = next_string(composer, (const StringsNote *)note, &at);
        second = next_string(composer, (const StringsNote *)note, &at);
    }
    switch (note->type) {
    case NOTE_FACT:
        *CMT_PUSH(arena, composer->facts) =
            (Fact){note->device, first, cmt_text_utf8(arena, second)};
        break;
    case NOTE_TEXT:
        *CMT_PUSH(arena, composer->texts) = cmt_text_utf8(arena, first);
        break;
    case NOTE_MODULE:
        second = *second ? cmt_text_utf8(arena, second) : NULL;
        *CMT_PUSH(arena, composer->modules) = (CodeModule){.path = first, .build_id = second};
        *CMT_PUSH(arena, composer->report->modules) =
            (ReportModule){cmt_text_utf8(arena, first), second};
        break;
    case NOTE_STACK:
        *CMT_PUSH(arena, composer->stacks) =
            note->size >= sizeof(StackNote) ? (const StackNote *)note : NULL;
        break;
    case NOTE_SITE:
        *CMT_PUSH(arena, composer->site_notes) = (const SiteNote *)note;
        break;
    default:
        break;
    }
}

void cmt_notes_read(Composer *composer)
{
    const Ledger *ledger = composer->ledger;
    for (size_t at = 0; at < ledger->notes_size;
         at += ((const Event *)(ledger->notes + at))->size) {
        read_note(composer, (const Event *)(ledger->notes + at));
    }
}

const char *cmt_note_text(const Composer *composer, uint32_t id)
{
    return id > 0 && id <= composer->texts.count ? composer->texts.items[id - 1] : NULL;
}

const char *cmt_fact(const Composer *composer, unsigned device, const char *name)
{
    const char *value = NULL;
    CMT_EACH (fact, composer->facts) {
        if (fact->device == device && strcmp(fact->name, name) == 0) {
            value = *fact->value ? fact->value : NULL;
        }
    }
    return value;
}

int64_t cmt_fact_number(const Composer *composer, unsigned device, const char *name)
{
    const char *value = cmt_fact(composer, device, name);
    return value ? strtoll(value, NULL, 10) : CMT_UNKNOWN;
}

int64_t cmt_index_for(Composer *composer, Known **table, const void *key, size_t size, int64_t next)
{
    Known *known = NULL;
    HASH_FIND(hh, *table, key, size, known);
    if (!known) {
        known = cmt_arena_alloc(composer->arena, 1, sizeof *known + size);
        known->index = next;
        memcpy(known + 1, key, size);
        HASH_ADD_KEYPTR(hh, *table, known + 1, size, known);
    }
    return known->index;
}
