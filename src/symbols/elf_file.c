#include "symbols/elf_file.h"

#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static ElfBytes slice(ElfBytes whole, uint64_t offset, uint64_t size, size_t alignment)
{
    if (!whole.start || offset > whole.size || size > whole.size - offset ||
        (uintptr_t)(whole.start + offset) % alignment != 0) {
        return (ElfBytes){0};
    }
    return (ElfBytes){whole.start + offset, size};
}

static ElfBytes section_bytes(const ElfFile *file, size_t index, size_t alignment)
{
    if (index >= file->section_count || file->sections[index].sh_type == SHT_NOBITS) {
        return (ElfBytes){0};
    }
    const Elf64_Shdr *section = &file->sections[index];
    return slice(file->bytes, section->sh_offset, section->sh_size, alignment);
}

static ElfBytes map_file(const char *path)
{
    /* Without O_NONBLOCK, a named pipe at that path would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return (ElfBytes){0};
    }
    struct stat status;
    void *start = MAP_FAILED;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    close(descriptor);
    return start == MAP_FAILED ? (ElfBytes){0} : (ElfBytes){start, (size_t)status.st_size};
}

static bool find_sections(ElfFile *file)
{
    const Elf64_Ehdr *header = (const void *)slice(file->bytes, 0, sizeof *header, 1).start;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shnum == 0) {
        return false;
    }
    ElfBytes table = slice(file->bytes, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr),
                           alignof(Elf64_Shdr));
    if (!table.start) {
        return false;
    }
    file->sections = (const void *)table.start;
    file->section_count = header->e_shnum;
    file->section_names = section_bytes(file, header->e_shstrndx, 1);
    return true;
}

bool cmt_elf_open(ElfFile *file, const char *path)
{
    *file = (ElfFile){.bytes = map_file(path)};
    if (!find_sections(file)) {
        cmt_elf_close(file);
        return false;
    }
    return true;
}

void cmt_elf_close(ElfFile *file)
{
    if (file->bytes.start) {
        munmap((void *)file->bytes.start, file->bytes.size);
    }
    *file = (ElfFile){0};
}

const char *cmt_elf_string(ElfBytes table, size_t offset)
{
    bool ends = offset < table.size && memchr(table.start + offset, '\0', table.size - offset);
    return ends ? table.start + offset : NULL;
}

ElfBytes cmt_elf_section(const ElfFile *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const char *its_name = cmt_elf_string(file->section_names, file->sections[i].sh_name);
        if (its_name && strcmp(its_name, name) == 0) {
            return section_bytes(file, i, 1);
        }
    }
    return (ElfBytes){0};
}

static ElfSymbols symbols_of_type(const ElfFile *file, Elf64_Word type)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == type) {
            ElfBytes table = section_bytes(file, i, alignof(Elf64_Sym));
            return (ElfSymbols){(const void *)table.start, table.size / sizeof(Elf64_Sym),
                                section_bytes(file, file->sections[i].sh_link, 1)};
        }
    }
    return (ElfSymbols){0};
}

ElfSymbols cmt_elf_symbols(const ElfFile *file)
{
    ElfSymbols all = symbols_of_type(file, SHT_SYMTAB);
    return all.count ? all : symbols_of_type(file, SHT_DYNSYM);
}

static uint64_t round_up(uint64_t offset, uint64_t step)
{
    return (offset + step - 1) / step * step;
}

static ElfBytes find_build_id_note(ElfBytes notes, uint64_t step)
{
    for (uint64_t at = 0;;) {
        const Elf64_Nhdr *note =
            (const void *)slice(notes, at, sizeof *note, alignof(Elf64_Nhdr)).start;
        if (!note) {
            return (ElfBytes){0};
        }
        ElfBytes owner = slice(notes, at + sizeof *note, note->n_namesz, 1);
        at = round_up(at + sizeof *note + note->n_namesz, step);
        if (note->n_type == NT_GNU_BUILD_ID && owner.size == sizeof ELF_NOTE_GNU &&
            memcmp(owner.start, ELF_NOTE_GNU, owner.size) == 0) {
            return slice(notes, at, note->n_descsz, 1);
        }
        at = round_up(at + note->n_descsz, step);
    }
}

const char *cmt_elf_build_id(Arena *arena, const ElfFile *file)
{
    ElfBytes id = {0};
    for (size_t i = 0; i < file->section_count && !id.size; i++) {
        if (file->sections[i].sh_type == SHT_NOTE) {
            uint64_t step = file->sections[i].sh_addralign == 8 ? 8 : 4;
            id = find_build_id_note(section_bytes(file, i, 1), step);
        }
    }
    if (!id.size) {
        return NULL;
    }
    char *hex = CMT_NEW(arena, char, 2 * id.size + 1);
    for (size_t i = 0; i < id.size; i++) {
        snprintf(hex + 2 * i, 3, "%02x", (unsigned char)id.start[i]);
    }
    return hex;
}
