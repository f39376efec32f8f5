/* Forks 1,000 times while threads allocate. The last two children outlive it. */
#include "program.h"

#include <sys/wait.h>

static void end_child(int way)
{
    if (way == 0) {
        execl("/bin/true", "true", NULL);
    } else if (way % 2) {
        exit(0);
    }
    _exit(way == 0);
}

int main(void)
{
    static Crowd crowd;
    start_cuda();
    allocate(4 * MIB);
    start_crowd(&crowd);
    for (int i = 0; i < 1000; i++) {
        pid_t child = fork();
        if (child == 0) {
            end_child(i % 20);
        }
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    int parent_lives[2];
    CHECK(pipe(parent_lives) == 0);
    for (int way = 0; way < 2; way++) {
        if (fork() == 0) {
            close(parent_lives[1]);
            CHECK(read(parent_lives[0], &(char){0}, 1) == 0);
            end_child(way);
        }
    }
    stop_crowd(&crowd);
    puts("done");
}
