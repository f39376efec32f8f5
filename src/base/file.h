/* Whole files in and out. Failures return false or NULL with errno set. */
#ifndef CMT_FILE_H
#define CMT_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* The file's bytes and a closing NUL, for the caller to free. Pipes work too.
 * A file of more than `limit` bytes fails with EFBIG. */
char *cmt_file_read(const char *path, size_t limit, size_t *size);

/* A file that appears whole or not at all. "-" is standard output; devices and pipes are
 * written in place. */
typedef struct {
    FILE *stream;
    char *path;
    char *draft_path;
} OutputFile;

bool cmt_output_open(OutputFile *file, const char *path);
/* Puts the file in place, or after any write error leaves what was there before. */
bool cmt_output_close(OutputFile *file);

#endif
