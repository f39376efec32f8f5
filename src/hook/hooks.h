/* Gets between the program and the driver.
 *
 * Each entry point of table.h has two wrappers. One is exported, for programs linked to the driver,
 * and calls whatever the name would have meant without this library. The other is given out by
 * dlsym and cuGetProcAddress in place of the driver's own address. */
#ifndef CMT_HOOK_HOOKS_H
#define CMT_HOOK_HOOKS_H

#include <stdbool.h>

/* For .symver: exports a name to the linker's relocations only. dlsym skips a symbol whose version
 * is hidden, so look-ups find exactly what they would without this library. Unversioned references
 * still bind to it, because it is the library's first version. */
#define CMT_HIDDEN_VERSION "@CUMEMTRACE"
#define CMT_VISIBLE __attribute__((visibility("default"), used))

bool cmt_hooks_has_name(const char *name);
/* The wrapper for an address in the driver; NULL for any other. */
void *cmt_hooks_wrapper_for(void *address);

/* glibc's own dlsym. */
void *cmt_real_dlsym(void *handle, const char *name);
/* What a call of `name` from `caller` would reach without this library, or NULL.
 * `*is_global` says whether that holds for every caller. */
void *cmt_next_definition(const char *name, const void *caller, bool *is_global);

#endif
