/* Preloaded after the profiler: fails the profiler's own requests for host memory, and no others.
 * FAIL_FROM and FAIL_TO give their numbers, counted from 1. Each failure appends a byte to the
 * file "failures". */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static int profiler_holds(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (int i = 0; strstr(module->dlpi_name, "libcumemtrace") && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if ((uintptr_t)address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            return 1;
        }
    }
    return 0;
}

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool fails(void *caller)
{
    static atomic_long requests;
    if (!dl_iterate_phdr(profiler_holds, caller)) {
        return false;
    }
    long number = ++requests;
    if (number < setting("FAIL_FROM") || number > setting("FAIL_TO")) {
        return false;
    }
    int log = open("failures", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(log, "x", 1) != 1 || close(log) != 0) {
        abort();
    }
    errno = ENOMEM;
    return true;
}

#define FAILS() fails(__builtin_return_address(0))

void *malloc(size_t size)
{
    return FAILS() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return FAILS() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return FAILS() ? NULL : __libc_realloc(ptr, size);
}

char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = FAILS() ? NULL : __libc_malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return FAILS() ? MAP_FAILED : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}
