/* Many threads and many processes, in every kind of build. */
#include "api.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    STEPS = 500,
    SLOTS = 32,
    WORKERS = 2,
};

typedef struct {
    pthread_t thread;
    unsigned seed;
    uint64_t asked_bytes, live_bytes;
} Tally;

static pthread_barrier_t starting_line;

static void *replace_at_random(void *argument)
{
    Tally *tally = argument;
    Pointer pointers[SLOTS];
    size_t sizes[SLOTS] = {0};
    cmt_case_select(0);
    pthread_barrier_wait(&starting_line);
    for (int step = 0; step < STEPS; step++) {
        int slot = rand_r(&tally->seed) % SLOTS;
        if (sizes[slot]) {
            MUST(FREE(pointers[slot])); /* site: thread_free */
            tally->live_bytes -= sizes[slot];
        }
        sizes[slot] = 1 + rand_r(&tally->seed) % (step % 8 ? MIB : 6 * MIB);
        MUST(MALLOC(&pointers[slot], sizes[slot])); /* site: thread_malloc */
        tally->asked_bytes += sizes[slot];
        tally->live_bytes += sizes[slot];
    }
    return NULL;
}

CASE(threads)
{
    Tally tallies[THREADS] = {0};
    MUST(pthread_barrier_init(&starting_line, NULL, THREADS));
    for (int i = 0; i < THREADS; i++) {
        tallies[i].seed = i + 1;
        MUST(pthread_create(&tallies[i].thread, NULL, replace_at_random, &tallies[i]));
    }
    uint64_t asked_bytes = 0, live_bytes = 0;
    for (int i = 0; i < THREADS; i++) {
        MUST(pthread_join(tallies[i].thread, NULL));
        asked_bytes += tallies[i].asked_bytes;
        live_bytes += tallies[i].live_bytes;
    }
    cmt_case_fact("calls", THREADS * STEPS);
    cmt_case_fact("asked", asked_bytes);
    cmt_case_fact("live", live_bytes);
    cmt_case_select(0);
    cmt_case_read("end");
}

static void wait_for_writers_to_close(const int ends[2])
{
    char byte;
    close(ends[1]);
    MUST(read(ends[0], &byte, 1));
}

CASE(idle_workers)
{
    int started[2], finished[2];
    MUST(pipe(started));
    MUST(pipe(finished));
    for (int i = 0; i < WORKERS; i++) {
        pid_t worker = fork();
        MUST(worker < 0);
        if (worker == 0) {
            if (!cmt_case_mended()) {
                cmt_case_select(0);
            }
            close(started[1]);
            wait_for_writers_to_close(finished);
            exit(EXIT_SUCCESS);
        }
    }
    wait_for_writers_to_close(started);

    Pointer pointer;
    BEGIN();
    MUST(MALLOC(&pointer, 64 * MIB));
    cmt_case_read("end");
    close(finished[1]);
    for (int status; wait(&status) > 0;) {
        MUST(status);
    }
}

/* Allocates and frees until standard input ends. */
CASE(busy_neighbour)
{
    Pointer small, large;
    cmt_case_select(0);
    puts("ready");
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    for (size_t turn = 0; poll(&input, 1, 0) == 0; turn++) {
        MUST(MALLOC(&small, 4 * KIB));
        MUST(MALLOC(&large, (2 + turn % 60) * MIB));
        MUST(FREE(small));
        MUST(FREE(large));
    }
}
