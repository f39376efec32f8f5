#include "cli/child.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_and_relay(pid_t pid, const sigset_t *awaited)
{
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        /* What the terminal sends, such as Ctrl-C, has reached the whole group already. */
        if (number > 0 && number != SIGCHLD && (info.si_code != SI_KERNEL || number == SIGHUP) &&
            info.si_pid != pid) {
            kill(pid, number);
        }
    }
    return status;
}

int cmt_child_run(char **command, pid_t *pid, int *status)
{
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGXCPU};
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < CMT_COUNT(signals); i++) {
        sigaddset(&awaited, signals[i]);
    }
    /* They stay blocked, so that the reports are recovered whatever comes. */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    int news[2];
    if (pipe2(news, O_CLOEXEC) != 0 || (*pid = fork()) < 0) {
        return errno;
    }
    if (*pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(command[0], command);
        int failure = errno;
        _exit(write(news[1], &failure, sizeof failure) < 0 ? 126 : 127);
    }
    close(news[1]);
    int failure = 0;
    bool has_started = read(news[0], &failure, sizeof failure) <= 0;
    close(news[0]);
    *status = wait_and_relay(*pid, &awaited);
    return has_started ? 0 : failure;
}

int cmt_child_end_alike(int status)
{
    if (!WIFSIGNALED(status)) {
        return WEXITSTATUS(status);
    }
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    fflush(NULL);
    /* The child's core is the one that matters. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
