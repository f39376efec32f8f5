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
    static char library[PATH_MAX];
    if (!dladdr(command_beside, &self)) {
        return;
    }
    bool is_relative = self.dli_fname[0] != '/';
    static char given[2 * PATH_MAX];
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
} Job;

/* The outcome of a job: 0, this, or the errno for which the command would not start. */
enum {
    COMMAND_FAILED = 255
};

/* exec makes any child one that sends SIGCHLD and that wait() sees. So this go-between, which
 * never calls exec and sends no signal, is the command's parent. It shares the program's memory,
 * with every signal blocked, while the calling thread is suspended. */
static int go_between(void *argument)
{
    Job *job = argument;
    const unsigned long default_action[4] = {0};
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(unsigned long));
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, job->arguments[0], &job->actions, &job->attributes,
                               job->arguments, job->variables);
    int status = -1;
    if (!failure) {
        syscall(SYS_wait4, pid, &status, 0, NULL);
    }
    return failure ? failure : status == 0 ? 0 : COMMAND_FAILED;
}

static int run_job(Job *job)
{
    enum {
        STACK_SIZE = 256 << 10
    };
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        return errno;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* By its inner name: sanitizers intercept clone, and take it for fork. */
    extern int __clone(int (*)(void *), void *, int, void *, ...);
    pid_t pid = __clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, job);
    int outcome = errno;
    int status = -1;
    if (pid > 0) {
        syscall(SYS_wait4, pid, &status, __WCLONE, NULL);
        outcome = WIFEXITED(status) ? WEXITSTATUS(status) : COMMAND_FAILED;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(stack, STACK_SIZE);
    return outcome;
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
    int outcome = cmt_process_has_stderr()
                      ? 0
                      : posix_spawn_file_actions_addopen(&job.actions, STDERR_FILENO, "/dev/null",
                                                         O_WRONLY, 0);
    outcome = outcome ? outcome : run_job(&job);
    posix_spawn_file_actions_destroy(&job.actions);
    posix_spawnattr_destroy(&job.attributes);

    bool has_started = outcome == COMMAND_FAILED;
    static atomic_bool has_complained;
    if (outcome != 0 && !atomic_exchange(&has_complained, true)) {
        cmt_complain("no report%s%s; 'cumemtrace snapshot JOURNAL -o REPORT' makes it from %s",
                     has_started ? "" : ", as the cumemtrace command would not start: ",
                     has_started ? "" : strerror(outcome), journal);
    }
    return outcome == 0;
}
