/* Resolves addresses in a small library that it builds in several ways. The library reports its
 * own return address and line, so the right answers come from the compiler. */
#include "check.h"

#include "base/file.h"
#include "symbols/elf_file.h"
#include "symbols/lines.h"
#include "symbols/names.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUILD_ID "00112233445566778899aabbccddeeff"
#define COMPILE "cc -O2 -shared -fPIC -Wl,--build-id=0x" BUILD_ID " "

static const char sample[] =
    "__attribute__((noinline)) static void *here(void) { return __builtin_return_address(0); }\n"
    "__attribute__((always_inline)) static inline void inlined(void **out) { *out = here(); }\n"
    "__attribute__((noinline)) static void hidden(void **out) { out[1] = 0; inlined(out); }\n"
    "#ifdef __cplusplus\n"
    "extern \"C\"\n"
    "#endif\n"
    "void exported(void **out) { hidden(out); out[1] = here(); }\n";

enum {
    INLINED_LINE = 2,
    HIDDEN_LINE = 3,
    EXPORTED_LINE = 7
};

static Arena arena;
static CodeAddress addresses[2];
static CodeAddress *const in_hidden = &addresses[0];
static CodeAddress *const in_exported = &addresses[1];

static void shell(const char *command)
{
    CHECK_EQUAL(system(command), 0);
}

static void write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void take_addresses(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    struct link_map *map = NULL;
    CHECK(library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0);
    void *returns[2];
    ((void (*)(void **))dlsym(library, "exported"))(returns);
    for (size_t i = 0; i < 2; i++) {
        addresses[i] = (CodeAddress){.offset = (uintptr_t)returns[i] - map->l_addr};
    }
    dlclose(library);
}

static void resolve(const char *path, const char *build_id)
{
    cmt_resolve_addresses(&arena, path, build_id, addresses, CMT_COUNT(addresses));
}

static void check_place(SourcePlace place, const char *function, int line)
{
    CHECK_TEXT(place.function, function);
    CHECK(place.file);
    CHECK_TEXT(strrchr(place.file, '/'), "/a: sample.c");
    CHECK_EQUAL(place.line, line);
}

static void check_lines(const char *hidden)
{
    CHECK_EQUAL(in_hidden->places.count, 2);
    check_place(in_hidden->places.items[0], "inlined", INLINED_LINE);
    check_place(in_hidden->places.items[1], hidden, HIDDEN_LINE);
    CHECK_EQUAL(in_exported->places.count, 1);
    check_place(in_exported->places.items[0], "exported", EXPORTED_LINE);
}

static void check_name_only(const CodeAddress *address, const char *function)
{
    CHECK_EQUAL(address->places.count, 1);
    SourcePlace place = address->places.items[0];
    CHECK(!place.file && !place.line);
    CHECK_TEXT(place.function ? place.function : "(none)", function ? function : "(none)");
}

static void test_names(void)
{
    CHECK_TEXT(cmt_demangle(&arena, "_ZN2at5emptyEm"), "at::empty(unsigned long)");
    CHECK_TEXT(cmt_demangle(&arena, "f"), "f");
    CHECK_TEXT(cmt_demangle(&arena, "_Z!"), "_Z!");
    CHECK_TEXT(cmt_function_name(&arena, "_Z4growv.cold"), "grow()");
    CHECK_TEXT(cmt_function_name(&arena, "grow.part.0.constprop.1.isra.0"), "grow");
    CHECK_TEXT(cmt_function_name(&arena, "grow@@LIB_1.2"), "grow");
    CHECK_TEXT(cmt_function_name(&arena, "main.partition"), "main.partition");
}

static void test_lines_and_inlined_frames(void)
{
    shell(COMPILE "-g -x c++ 'a: sample.c' -o cxx.so");
    take_addresses("./cxx.so");
    resolve("./cxx.so", BUILD_ID);
    check_lines("hidden(void**)");

    shell(COMPILE "-g 'a: sample.c' -o full.so");
    take_addresses("./full.so");
    resolve("./full.so", BUILD_ID);
    check_lines("hidden");
}

static void test_stripped(void)
{
    shell("strip -g full.so -o symbols.so && strip full.so -o stripped.so");
    resolve("symbols.so", BUILD_ID);
    check_name_only(in_hidden, "hidden");
    resolve("stripped.so", BUILD_ID);
    check_name_only(in_hidden, NULL);
    check_name_only(in_exported, "exported");
}

static void test_debug_link(void)
{
    shell("mkdir .debug && objcopy --only-keep-debug full.so .debug/linked.debug && "
          "objcopy --add-gnu-debuglink=.debug/linked.debug stripped.so linked.so && "
          "objcopy -R .note.gnu.build-id linked.so no-id.so");
    resolve("linked.so", BUILD_ID);
    check_lines("hidden");
    resolve("no-id.so", NULL);
    check_lines("hidden");
}

static void test_wrong_file(void)
{
    CHECK(mkfifo("pipe", 0600) == 0);
    const char *const cases[][2] = {
        {"full.so", "0011"}, {"full.so", NULL}, {"no-id.so", BUILD_ID}, {"missing", BUILD_ID},
        {"pipe", NULL},      {".", NULL},       {"a: sample.c", NULL}};
    for (size_t i = 0; i < CMT_COUNT(cases); i++) {
        resolve(cases[i][0], cases[i][1]);
        check_name_only(in_exported, NULL);
    }
}

static void test_call_as_last_instruction(void)
{
    ElfFile file;
    CHECK(cmt_elf_open(&file, "symbols.so"));
    ElfSymbols symbols = cmt_elf_symbols(&file);
    CodeAddress edges[2] = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        if (strcmp(cmt_elf_string(symbols.names, symbols.items[i].st_name), "exported") == 0) {
            edges[0].offset = symbols.items[i].st_value + symbols.items[i].st_size;
            edges[1].offset = edges[0].offset + 1;
        }
    }
    cmt_elf_close(&file);
    cmt_resolve_addresses(&arena, "symbols.so", BUILD_ID, edges, 2);
    check_name_only(&edges[0], "exported");
    check_name_only(&edges[1], NULL);
}

static void test_damaged_files(void)
{
    size_t size = 0;
    char *whole = cmt_file_read("symbols.so", SIZE_MAX, &size);
    CHECK(whole);
    char *damaged = CMT_NEW(&arena, char, size);
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        memcpy(damaged, whole, size);
        /* The header and the notes are at the start; the symbols and sections at the end. */
        for (int i = 0; i < 20; i++) {
            size_t at = i ? size - 1 - random_below(&seed, 3000) : random_below(&seed, 700);
            damaged[at] = (char)random_below(&seed, 256);
        }
        unlink("damaged.so");
        write_file("damaged.so", damaged, round % 10 ? size : random_below(&seed, size));
        resolve("damaged.so", BUILD_ID);
        CHECK(in_hidden->places.count >= 1 && in_exported->places.count >= 1);
    }
    free(whole);
}

static void test_missing_or_stuck_addr2line(void)
{
    char *path = cmt_arena_text(&arena, getenv("PATH"));
    setenv("PATH", ".", 1);
    resolve("full.so", BUILD_ID);
    check_name_only(in_hidden, "hidden");

    const char script[] = "#!/bin/sh\nexec /bin/sleep 1000\n";
    write_file("addr2line", script, strlen(script));
    CHECK(chmod("addr2line", 0700) == 0);
    CodeAddress address = {.offset = in_hidden->offset};
    cmt_find_lines(&arena, "full.so", &address, 1, 50);
    CHECK_EQUAL(address.places.count, 0);
    setenv("PATH", path, 1);
}

int main(void)
{
    char folder[] = "/tmp/test_symbols.XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    write_file("a: sample.c", sample, strlen(sample));
    test_names();
    test_lines_and_inlined_frames();
    test_stripped();
    test_debug_link();
    test_wrong_file();
    test_call_as_last_instruction();
    test_damaged_files();
    test_missing_or_stuck_addr2line();
    shell(cmt_arena_printf(&arena, "rm -r %s", folder));
    cmt_arena_free(&arena);
    return 0;
}
