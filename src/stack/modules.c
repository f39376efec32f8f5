#include "stack/modules.h"

#include "session/process.h"
#include "session/recorder.h"
#include "stack/unwind.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    uintptr_t bias;
    const Elf64_Phdr *headers;
    size_t header_count;
} Module;

typedef struct {
    const void *const *addresses;
    size_t count;
    char path[PATH_MAX];
    Module modules[];
} Search;

enum {
    MOST_WATCHED = 1024
};
/* The program headers of each module located so far. */
static const void *_Atomic watched[MOST_WATCHED];

static int find_addresses(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    Search *search = argument;
    for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        for (size_t i = 0; part->p_type == PT_LOAD && part->p_flags & PF_X && i < search->count;
             i++) {
            if ((uintptr_t)search->addresses[i] - 1 - info->dlpi_addr - part->p_vaddr <
                part->p_memsz) {
                search->modules[i] =
                    (Module){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
            }
        }
    }
    return 0;
}

static void find_build_id(const Module *module, char *hex, size_t capacity)
{
    *hex = '\0';
    for (size_t i = 0; i < module->header_count; i++) {
        const Elf64_Phdr *part = &module->headers[i];
        const unsigned char *notes = (const unsigned char *)(module->bias + part->p_vaddr);
        size_t step = part->p_align == 8 ? 8 : 4;
        for (size_t at = 0; part->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) < part->p_memsz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            size_t id_at = (at + sizeof *note + note->n_namesz + step - 1) / step * step;
            at = (id_at + note->n_descsz + step - 1) / step * step;
            if (note->n_type == NT_GNU_BUILD_ID && id_at + note->n_descsz <= part->p_memsz &&
                note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
                2 * note->n_descsz < capacity) {
                for (size_t byte = 0; byte < note->n_descsz; byte++) {
                    sprintf(hex + 2 * byte, "%02x", notes[id_at + byte]);
                }
                return;
            }
        }
    }
}

static const char *find_path(const Module *module, char path[PATH_MAX])
{
    if (module->name[0] == '/') {
        return module->name;
    }
    if (module->name[0] == '\0') {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
        path[length > 0 ? length : 0] = '\0';
        return path;
    }
    if (realpath(module->name, path)) {
        return path;
    }
    snprintf(path, PATH_MAX, "%.2000s/%.2000s", cmt_process_start_directory(), module->name);
    return path;
}

static void watch(const Module *module)
{
    for (size_t i = 0; i < MOST_WATCHED && watched[i] != module->headers; i++) {
        if (!watched[i]) {
            watched[i] = module->headers;
            return;
        }
    }
}

static uint32_t record_module(const Module *module, char room[PATH_MAX])
{
    char build_id[129];
    find_build_id(module, build_id, sizeof build_id);
    const char *path = find_path(module, room);
    uint32_t id = 0;
    if (cmt_recorder_lock()) {
        id = cmt_record_strings(NOTE_MODULE, 0, path, build_id);
        watch(module);
        cmt_recorder_unlock();
    }
    return id;
}

bool cmt_modules_locate(const void *const *addresses, size_t count, StackFrame *frames)
{
    Search *search = calloc(1, sizeof *search + count * sizeof(Module));
    if (!search) {
        cmt_recorder_stop(ENOMEM);
        return false;
    }
    search->addresses = addresses;
    search->count = count;
    cmt_each_loaded_module(find_addresses, search);
    bool has_pytorch = false;
    for (size_t i = 0; i < count; i++) {
        const Module *module = &search->modules[i];
        frames[i].native = (NativeFrame){0};
        if (!module->headers) {
            continue;
        }
        size_t first = 0;
        while (search->modules[first].headers != module->headers) {
            first++;
        }
        frames[i].native.module =
            first < i ? frames[first].native.module : record_module(module, search->path);
        frames[i].native.offset = (uintptr_t)addresses[i] - module->bias;
        has_pytorch |= strstr(module->name, "libc10_cuda.so") != NULL;
    }
    free(search);
    return has_pytorch;
}

static int mark_loaded(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    bool *is_loaded = argument;
    for (size_t i = 0; i < MOST_WATCHED && watched[i]; i++) {
        is_loaded[i] |= watched[i] == info->dlpi_phdr;
    }
    return 0;
}

bool cmt_modules_any_gone(void)
{
    size_t count = 0;
    while (count < MOST_WATCHED && watched[count]) {
        count++;
    }
    bool is_loaded[MOST_WATCHED] = {false};
    cmt_each_loaded_module(mark_loaded, is_loaded);
    if (!memchr(is_loaded, false, count)) {
        return false;
    }
    for (size_t i = 0; i < MOST_WATCHED; i++) {
        watched[i] = NULL;
    }
    return true;
}
