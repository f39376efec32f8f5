#include "symbols/resolve.h"

#include "symbols/elf_file.h"
#include "symbols/lines.h"
#include "symbols/names.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* For one module. The profiled program's exit waits for this. */
enum {
    LINES_LIMIT_MS = 20000
};

typedef struct {
    uint64_t call; /* inside the call instruction: a return address may be in the next function */
    CodeAddress *address;
    const Elf64_Sym *symbol; /* the best so far */
    const char *name;
} Lookup;

static int by_call(const void *left, const void *right)
{
    uint64_t a = ((const Lookup *)left)->call;
    uint64_t b = ((const Lookup *)right)->call;
    return (a > b) - (a < b);
}

static size_t first_at_or_after(const Lookup *lookups, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (lookups[middle].call < address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* Among aliases: the tightest, then the most public, then by name, so that the order of the
 * table, which changes between builds, has no say. */
static bool is_better(const Elf64_Sym *symbol, const char *name, const Lookup *held)
{
    if (symbol->st_size != held->symbol->st_size) {
        return symbol->st_size < held->symbol->st_size;
    }
    bool is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    if (is_local != (ELF64_ST_BIND(held->symbol->st_info) == STB_LOCAL)) {
        return !is_local;
    }
    if (strspn(name, "_") != strspn(held->name, "_")) {
        return strspn(name, "_") < strspn(held->name, "_");
    }
    return strcmp(name, held->name) < 0;
}

/* One pass over the table, which reads a name only where its symbol covers an address. */
static void match_symbols(ElfSymbols symbols, Lookup *lookups, size_t count)
{
    for (size_t s = 0; s < symbols.count; s++) {
        const Elf64_Sym *symbol = &symbols.items[s];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF) {
            continue;
        }
        for (size_t i = first_at_or_after(lookups, count, symbol->st_value);
             i < count && lookups[i].call - symbol->st_value < symbol->st_size; i++) {
            const char *name = cmt_elf_string(symbols.names, symbol->st_name);
            if (name && name[0] && (!lookups[i].symbol || is_better(symbol, name, &lookups[i]))) {
                lookups[i].symbol = symbol;
                lookups[i].name = name;
            }
        }
    }
}

/* Gives each address its last place. The symbol table names it, with or without debug
 * information, so that a build with -g has the names of one without. */
static void name_functions(Arena *arena, const ElfFile *file, const ElfFile *debug_file,
                           CodeAddress *addresses, size_t count)
{
    Lookup *lookups = CMT_NEW(arena, Lookup, count);
    for (size_t i = 0; i < count; i++) {
        lookups[i] = (Lookup){.call = addresses[i].offset - 1, .address = &addresses[i]};
    }
    qsort(lookups, count, sizeof *lookups, by_call);
    match_symbols(cmt_elf_symbols(file), lookups, count);
    match_symbols(cmt_elf_symbols(debug_file), lookups, count);
    for (size_t i = 0; i < count; i++) {
        CodeAddress *address = lookups[i].address;
        SourcePlace *last = address->places.count
                                ? &address->places.items[address->places.count - 1]
                                : CMT_PUSH(arena, address->places);
        if (lookups[i].name) {
            last->function = cmt_function_name(arena, lookups[i].name);
        }
    }
}

static bool open_build(Arena *arena, ElfFile *file, const char *path, const char *build_id)
{
    if (!path || !cmt_elf_open(file, path)) {
        return false;
    }
    const char *found = cmt_elf_build_id(arena, file);
    if (found && build_id ? strcmp(found, build_id) == 0 : found == build_id) {
        return true;
    }
    cmt_elf_close(file);
    return false;
}

static bool has_lines(const ElfFile *file)
{
    return cmt_elf_section(file, ".debug_line").size || cmt_elf_section(file, ".zdebug_line").size;
}

static const char *debug_link(const ElfFile *file)
{
    return cmt_elf_string(cmt_elf_section(file, ".gnu_debuglink"), 0);
}

/* Opens the separate debug file, looking where GDB does, and gives its path; or NULL. */
static const char *open_debug_file(Arena *arena, ElfFile *debug_file, const char *path,
                                   const char *build_id, const char *link)
{
    const char *candidates[4] = {
        cmt_arena_printf(arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2)};
    char *real_path = link ? realpath(path, NULL) : NULL;
    if (real_path) {
        const char *folder = dirname(real_path);
        candidates[1] = cmt_arena_printf(arena, "%s/%s", folder, link);
        candidates[2] = cmt_arena_printf(arena, "%s/.debug/%s", folder, link);
        candidates[3] = cmt_arena_printf(arena, DEBUG_ROOT "%s/%s", folder, link);
        free(real_path);
    }
    for (size_t i = 0; i < CMT_COUNT(candidates); i++) {
        if (open_build(arena, debug_file, candidates[i], build_id) && has_lines(debug_file)) {
            return candidates[i];
        }
        cmt_elf_close(debug_file);
    }
    return NULL;
}

/* It is at the bottom of every stack and is never the user's code, so where its debug package is
 * installed every exit would wait for lines that nobody reads. */
static bool is_c_library(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, "libc.so.6") == 0;
}

/* The file to give to addr2line, or NULL if it would find nothing. */
static const char *find_debug_information(Arena *arena, const ElfFile *file, ElfFile *debug_file,
                                          const char *path, const char *build_id)
{
    if (is_c_library(path)) {
        return NULL;
    }
    if (has_lines(file)) {
        return path;
    }
    if (!build_id) {
        /* Only the link's checksum can vouch for the debug file, and addr2line checks that. */
        return debug_link(file) ? path : NULL;
    }
    return open_debug_file(arena, debug_file, path, build_id, debug_link(file));
}

void cmt_resolve_addresses(Arena *arena, const char *path, const char *build_id,
                           CodeAddress *addresses, size_t count)
{
    ElfFile file = {0};
    ElfFile debug_file = {0};
    for (size_t i = 0; i < count; i++) {
        addresses[i] = (CodeAddress){.offset = addresses[i].offset};
    }
    if (count && open_build(arena, &file, path, build_id)) {
        const char *source = find_debug_information(arena, &file, &debug_file, path, build_id);
        if (source) {
            cmt_find_lines(arena, source, addresses, count, LINES_LIMIT_MS);
        }
    }
    name_functions(arena, &file, &debug_file, addresses, count);
    cmt_elf_close(&debug_file);
    cmt_elf_close(&file);
}
