#include "session/process.h"

#include "session/cancel.h"
#include "session/recorder.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char start_directory[PATH_MAX];
static struct timespec start_time, start_clock;
static struct stat first_stderr;
static atomic_bool uses_driver;
static atomic_bool has_started;

static void start_clocks(void)
{
    clock_gettime(CLOCK_REALTIME, &start_time);
    clock_gettime(CLOCK_MONOTONIC, &start_clock);
}

static void enter_child(void)
{
    if (uses_driver) {
        cmt_recorder_state = RECORDER_OFF;
    }
    start_clocks();
}

/* Another library's constructor can reach the driver before this one has run. */
__attribute__((constructor)) static void start(void)
{
    if (atomic_exchange(&has_started, true)) {
        return;
    }
    int saved_errno = errno;
    if (!getcwd(start_directory, sizeof start_directory)) {
        memcpy(start_directory, ".", sizeof ".");
    }
    fstat(STDERR_FILENO, &first_stderr);
    start_clocks();
    pthread_atfork(NULL, NULL, enter_child);
    errno = saved_errno;
}

void cmt_process_uses_driver(void)
{
    start();
    uses_driver = true;
}

const char *cmt_process_start_directory(void)
{
    return start_directory;
}

struct timespec cmt_process_start_time(void)
{
    return start_time;
}

int64_t cmt_process_age(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec - start_clock.tv_sec) * 1000000000 + now.tv_nsec - start_clock.tv_nsec;
}

bool cmt_process_has_stderr(void)
{
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

void cmt_complain(const char *format, ...)
{
    int saved_errno = errno;
    char line[1024] = "cumemtrace: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    for (; line[length]; length++) {
        line[length] = (char)((unsigned char)line[length] < ' ' ? '?' : line[length]);
    }
    line[length++] = '\n';

    CMT_NOT_CANCELLABLE;
    sigset_t raised, before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    if (cmt_process_has_stderr() && write(STDERR_FILENO, line, length) < 0 &&
        (errno == EPIPE || errno == EFBIG)) {
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
}
