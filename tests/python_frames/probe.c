/* The frame reader alone, for Python to call through ctypes, which lets go of the GIL. */
#include "stack/python.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CAPACITY = 64
};

/* True if it left no error for the program's next dlerror. */
bool probe_attach(void)
{
    cmt_python_attach();
    return dlerror() == NULL;
}

/* Writes a line for each frame, and returns the hash. */
uint64_t probe_stack(char *text, size_t size)
{
    PythonFrame frames[CAPACITY];
    uint64_t hash = 0;
    size_t count = cmt_python_frames(frames, CAPACITY, &hash);
    FILE *out = fmemopen(text, size, "w");
    for (size_t i = 0; out && i < count; i++) {
        PythonPlace place;
        cmt_python_describe(&frames[i], &place);
        fprintf(out, "%s\t%s\t%u\t%d\n", place.file, place.function, place.line,
                frames[i].is_entry);
    }
    if (out) {
        fclose(out);
    }
    return hash;
}

uint32_t probe_line(const void *code, uint32_t instruction)
{
    PythonPlace place;
    cmt_python_describe(&(PythonFrame){.code = code, .instruction = instruction}, &place);
    return place.line;
}

static void *count_frames(void *unused)
{
    (void)unused;
    PythonFrame frames[CAPACITY];
    uint64_t hash = 0;
    return (void *)cmt_python_frames(frames, CAPACITY, &hash);
}

size_t probe_native_thread(void)
{
    pthread_t thread;
    void *count = (void *)SIZE_MAX;
    if (pthread_create(&thread, NULL, count_frames, NULL) == 0) {
        pthread_join(thread, &count);
    }
    return (size_t)count;
}

/* Deep, so that the thread is nearly always in the middle of a walk. */
void probe_forever(void)
{
    PythonFrame frames[1024];
    for (uint64_t hash = 0;;) {
        cmt_python_frames(frames, sizeof frames / sizeof *frames, &hash);
    }
}

static void stall(int signal_number)
{
    (void)signal_number;
    nanosleep(&(struct timespec){.tv_nsec = 150000000}, NULL);
}

static void linger(void)
{
    usleep(200000);
}

/* Holds a thread where it is, as the scheduler might, for longer than Python takes to shut down;
 * and keeps the process alive until the thread has gone on. */
void probe_stall(pthread_t thread)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stall}, NULL);
    pthread_kill(thread, SIGUSR1);
    atexit(linger);
}
