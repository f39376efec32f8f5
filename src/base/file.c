#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int copy_stream(FILE *from, FILE *to, size_t limit)
{
    struct stat status;
    if (fstat(fileno(from), &status) == 0 && (size_t)status.st_size > limit) {
        return EFBIG;
    }
    char piece[1 << 16];
    for (size_t count; (count = fread(piece, 1, sizeof piece, from)) > 0; limit -= count) {
        if (count > limit) {
            return EFBIG;
        }
        if (fwrite(piece, 1, count, to) != count) {
            return ENOMEM;
        }
    }
    return ferror(from) ? errno : 0;
}

char *cmt_file_read(const char *path, size_t limit, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return NULL;
    }
    char *bytes = NULL;
    FILE *memory = open_memstream(&bytes, size);
    int failure = memory ? copy_stream(file, memory, limit) : ENOMEM;
    if (memory && fclose(memory) != 0) {
        failure = ENOMEM;
    }
    fclose(file);
    if (failure) {
        free(bytes);
        errno = failure;
        return NULL;
    }
    return bytes;
}

bool cmt_output_open(OutputFile *file, const char *path)
{
    *file = (OutputFile){0};
    struct stat status;
    if (strcmp(path, "-") == 0) {
        file->stream = stdout;
    } else if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        /* /dev/stdout and /dev/stderr may lead to a log, which is not ours to empty. */
        bool is_standard = strncmp(path, "/dev/std", strlen("/dev/std")) == 0;
        file->stream = fopen(path, is_standard ? "ae" : "we");
    } else if (asprintf(&file->draft_path, "%s.%d.part", path, getpid()) >= 0) {
        file->path = strdup(path);
        file->stream = file->path ? fopen(file->draft_path, "we") : NULL;
        if (!file->stream) {
            free(file->path);
            free(file->draft_path);
        }
    }
    return file->stream != NULL;
}

bool cmt_output_close(OutputFile *file)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->stream != stdout) {
        written = fclose(file->stream) == 0 && written;
    }
    if (file->draft_path) {
        written = written && rename(file->draft_path, file->path) == 0;
        int cause = errno;
        unlink(file->draft_path);
        errno = cause;
    }
    free(file->path);
    free(file->draft_path);
    return written;
}
