#include "session/reporter.h"

#include "base/arena.h"
#include "session/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char command_beside[PATH_MAX];

void cmt_reporter_prepare(void)
{
    Dl_info self;
    char library[PATH_MAX];
    if (!dladdr(command_beside, &self)) {
        return;
    }
    bool is_relative = self.dli_fname[0] != '/';
    char given[2 * PATH_MAX];
    snprintf(given, sizeof given, "%s/%s", is_relative ? cmt_process_start_directory() : "",
             self.dli_fname);
    if (realpath(given, library)) {
        *strrchr(library, '/') = '\0';
        snprintf(command_beside, sizeof command_beside, "%.4000s/../bin/cumemtrace", library);
    }
}

typedef struct {
    char *arguments[8];
    char *variables[16];
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    int failure; /* of the spawn */
    int status;
} Job;

/* exec makes any child one that sends SIGCHLD and that wait() sees. So this go-between, which
 * never calls exec and sends no signal, is the command's parent. It shares the program's memory,
 * with every signal blocked, while the calling thread is suspended. */
static int go_between(void *argument)
{
    Job *job = argument;
    const unsigned long default_action[4] = {0};
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(unsigned long));
    pid_t pid = 0;
    job->failure = posix_spawnp(&pid, job->arguments[0], &job->actions, &job->attributes,
                                job->arguments, job->variables);
    if (!job->failure && syscall(SYS_wait4, pid, &job->status, 0, NULL) < 0) {
        job->failure = errno;
    }
    return 0;
}

static void run_job(Job *job)
{
    enum {
        STACK_SIZE = 256 << 10
    };
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        job->failure = errno;
        return;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* By its inner name: sanitizers intercept clone, and take it for fork. */
    extern int __clone(int (*)(void *), void *, int, void *, ...);
    pid_t pid = __clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, job);
    if (pid < 0) {
        job->failure = errno;
    } else {
        syscall(SYS_wait4, pid, NULL, __WCLONE, NULL);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(stack, STACK_SIZE);
}

/* Not LD_PRELOAD, nor anything else that was meant for the program. */
static void pass_variables(Job *job)
{
    static const char *const passed[] = {"PATH=", "LD_LIBRARY_PATH=", "NO_COLOR=", "TERM=",
                                         "LANG=", "LC_ALL=",          "LC_CTYPE=", "COLUMNS="};
    size_t count = 0;
    for (char **variable = environ; variable && *variable; variable++) {
        for (size_t i = 0; i < CMT_COUNT(passed) && count < CMT_COUNT(job->variables) - 1; i++) {
            if (strncmp(*variable, passed[i], strlen(passed[i])) == 0) {
                job->variables[count++] = *variable;
            }
        }
    }
}

bool cmt_reporter_run(const char *journal, const char *report, bool with_summary)
{
    char *command = access(command_beside, X_OK) == 0 ? command_beside : "cumemtrace";
    Job job = {
        .arguments = {command, "snapshot", (char *)journal, "-o", (char *)report,
                      with_summary ? NULL : "--quiet"},
        .status = -1,
    };
    pass_variables(&job);
    /* A closed standard error must not keep the command from saying that it succeeded. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    posix_spawnattr_init(&job.attributes);
    posix_spawnattr_setsigmask(&job.attributes, &blocked);
    posix_spawnattr_setflags(&job.attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&job.actions);
    if (!cmt_process_has_stderr()) {
        job.failure =
            posix_spawn_file_actions_addopen(&job.actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    if (!job.failure) {
        run_job(&job);
    }
    posix_spawn_file_actions_destroy(&job.actions);
    posix_spawnattr_destroy(&job.attributes);

    bool written = !job.failure && job.status == 0;
    static atomic_bool has_complained;
    if (!written && !atomic_exchange(&has_complained, true)) {
        cmt_complain("no report%s%s; 'cumemtrace snapshot JOURNAL -o REPORT' makes it from %s",
                     job.failure ? ", as the cumemtrace command would not start: " : "",
                     job.failure ? strerror(job.failure) : "", journal);
    }
    return written;
}
