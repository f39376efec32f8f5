/* A 64-bit ELF file, mapped read-only. Nothing in it is trusted: every access is bounds-checked. */
#ifndef CMT_SYMBOLS_ELF_FILE_H
#define CMT_SYMBOLS_ELF_FILE_H

#include "base/arena.h"

#include <elf.h>
#include <stdbool.h>

typedef struct {
    const char *start;
    size_t size;
} ElfBytes;

typedef struct {
    ElfBytes bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    ElfBytes section_names;
} ElfFile;

/* The symbols of .symtab, or of .dynsym where the file is stripped. */
typedef struct {
    const Elf64_Sym *items;
    size_t count;
    ElfBytes names;
} ElfSymbols;

/* False, with `file` zeroed, for anything but a regular ELF file with a section table.
 * A zeroed file has no sections and may be closed. */
bool cmt_elf_open(ElfFile *file, const char *path);
void cmt_elf_close(ElfFile *file);

/* Empty if there is no such section, or if its bytes are not in the file. */
ElfBytes cmt_elf_section(const ElfFile *file, const char *name);
ElfSymbols cmt_elf_symbols(const ElfFile *file);
/* The string at `offset` of a string table; NULL unless it ends inside the table. */
const char *cmt_elf_string(ElfBytes table, size_t offset);
/* Lower-case hex, or NULL if there is none. */
const char *cmt_elf_build_id(Arena *arena, const ElfFile *file);

#endif
