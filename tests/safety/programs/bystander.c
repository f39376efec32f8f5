/* Prints what it can see of the process that a tool might disturb: handlers, mask,
 * children, threads, descriptors that exec passes on. With an argument it ignores SIGCHLD instead
 * of handling it. */
#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void on_signal(int number)
{
    dprintf(STDOUT_FILENO, "signal %d\n", number);
}

static void look(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        putchar(sigismember(&blocked, number) == 1 ? 'b'
                : action.sa_handler == on_signal   ? 'h'
                : action.sa_handler == SIG_DFL     ? 'd'
                : action.sa_handler == SIG_IGN     ? 'i'
                                                   : '?');
    }
    bool has_child = waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD;
    struct stat tasks;
    CHECK(stat("/proc/self/task", &tasks) == 0);
    int inherited = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        inherited += fcntl(descriptor, F_GETFD) == 0;
    }
    printf(" child %d, threads %d, descriptors %d\n", has_child, (int)tasks.st_nlink - 2,
           inherited);
}

int main(int count, char **arguments)
{
    (void)arguments;
    const int handled[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGABRT, SIGUSR1, SIGCHLD};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++) {
        signal(handled[i], count > 1 && handled[i] == SIGCHLD ? SIG_IGN : on_signal);
    }
    atexit(look);
    start_cuda();
    allocate(4 * MIB);
    look();
    CUdeviceptr pointer;
    CHECK_EQUAL(cuMemAlloc(&pointer, (size_t)1 << 40), CUDA_ERROR_OUT_OF_MEMORY);
    look();
    fflush(stdout);
    raise(SIGTERM);
}
