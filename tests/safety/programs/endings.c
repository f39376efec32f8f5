/* Holds 4 MiB, then ends in the way that its argument names. */
#include "program.h"

#include <signal.h>
#include <sys/resource.h>

static void *exit_now(void *unused)
{
    (void)unused;
    exit(5);
}

static void exit_on_signal(int number)
{
    (void)number;
    exit_now(NULL);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    const char *way = arguments[1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    start_cuda();
    allocate(4 * MIB);
    puts("still in the buffer");
    if (is(way, "_exit")) {
        _exit(5);
    } else if (is(way, "abort")) {
        abort();
    } else if (is(way, "SIGTERM") || is(way, "SIGKILL")) {
        raise(is(way, "SIGTERM") ? SIGTERM : SIGKILL);
    } else if (is(way, "exec")) {
        execl("/bin/echo", "echo", "replaced", NULL);
    } else if (is(way, "exec-self")) {
        execl(arguments[0], arguments[0], "return", NULL);
    } else if (is(way, "exit-in-thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, exit_now, NULL);
        pthread_join(thread, NULL);
    } else if (is(way, "exit-in-handler")) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_on_signal}, NULL);
        ualarm(5000, 0);
        for (;;) {
            CUDA(cuMemFree(allocate(4096)));
        }
    } else if (is(way, "pthread_exit")) {
        pthread_exit(NULL);
    } else if (is(way, "exit-under-threads")) {
        static Crowd crowd;
        start_crowd(&crowd);
    }
    return 5;
}
